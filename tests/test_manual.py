"""The README and the manual say what the product does: their links, commands and examples work."""

import re
import shlex
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from opsx_config import load
from opsx_host.cli import main
from opsx_host.openspec import find_project
from opsx_routing.cards import read_card

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("packages/*/README.md")]
# These need omp, a vendor's API or the reader's own files, so they are parsed and not run.
ELSEWHERE = re.compile(r"install|doctor|batch|ledger|^run |\.json\b")


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [text for language, text in found if language in languages]


def examples():
    for page in PAGES:
        for line in "".join(blocks(page, "sh")).splitlines():
            if found := re.match(r"(?:uv run )?opsx (.*)", line):
                yield pytest.param(shlex.split(found[1], comments=True), id=found[1][:60])


def leaves(command, name="opsx"):
    if not isinstance(command, click.Group) or command.invoke_without_command:
        yield name
    for word, child in getattr(command, "commands", {}).items():
        yield from leaves(child, f"{name} {word}")


@pytest.fixture
def opsx(tmp_path, monkeypatch):
    change = tmp_path / "openspec" / "changes" / "add-login"
    change.mkdir(parents=True)
    (change / "tasks.md").write_text("- [ ] Write it\n")
    monkeypatch.chdir(tmp_path)
    env = {"PI_CODING_AGENT_DIR": str(tmp_path), "LC_ALL": "C.UTF-8", "PATH": str(tmp_path)}
    env |= {"OPSX_LEDGER_URL": None, "OMP_PROFILE": None}
    return lambda *words: CliRunner().invoke(main, words, env=env, catch_exceptions=False)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


@pytest.mark.parametrize("words", list(examples()))
def test_commands_run(words, opsx):
    if ELSEWHERE.search(" ".join(words)):
        command = main
        while isinstance(command, click.Group):
            command, words = command.commands[words[0]], words[1:]
        known = {option for parameter in command.params for option in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= known
    else:
        assert opsx(*words).exit_code == 0


def test_captures_show_what_is_printed(opsx):
    captures = [text for page in PAGES for text in blocks(page, "console") if "$ opsx " in text]
    assert captures
    for capture in captures:
        command, *shown = capture.splitlines()
        words = shlex.split(command)[2:]
        if not ELSEWHERE.search(" ".join(words)):
            lines = (r"(?:.*\n)*" if line == "…" else re.escape(f"{line}\n") for line in shown)
            assert re.match("".join(lines), opsx(*words).stdout), command


def test_yaml_examples_load_without_a_diagnostic(tmp_path):
    pages = [page for page in PAGES if page.parent.name == "docs" and page.stem != "configuration"]
    texts = [text for page in pages for text in blocks(page, "yaml")]
    assert texts
    for text in texts:
        (tmp_path / "opsx.yml").write_text(text, "utf-8")
        assert load([tmp_path / "opsx.yml"]).diagnostics == ()


def test_every_command_is_listed():
    listed = re.findall(r"`(opsx [a-z ]+)`", (ROOT / "docs" / "commands.md").read_text("utf-8"))
    assert set(listed) == set(leaves(main))


def test_the_card_and_the_scratchpad_read_as_described(opsx, tmp_path):
    page = ROOT / "docs" / "workflow.md"
    scratchpad = find_project(tmp_path).change("add-login").scratchpad
    scratchpad.path.write_text(*blocks(page, "markdown"))

    card = read_card(*blocks(page, "text"), bool)

    assert (card.change, card.kind, card.budget) == ("add-login", "mechanical", 2)
    assert [entry.id for entry in scratchpad.live()] == ["F2", "O1"]


def test_the_readme_links_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [p.name for p in ROOT.glob("docs/*.md") if f"(docs/{p.name})" not in readme] == []
