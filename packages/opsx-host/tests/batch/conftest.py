"""A scratch project whose SDKs are pointed at a stand-in vendor."""

import json
import os
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from opsx_host.cli import main
from opsx_host.ledger import Scope, open_ledger
from opsx_host.paths import Paths

from .vendors import KEY, Anthropic, OpenAI


class Project:
    """The `opsx` command in a scratch project. A traceback or a printed key fails the test."""

    key = KEY

    def __init__(self, vendor):
        self.vendor = vendor

    def run(self, *args, code=0, input=None):
        result = CliRunner().invoke(main, list(map(str, args)), input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        assert KEY not in result.output
        return result

    def batch(self, *args, **options):
        return self.run("batch", *args, **options)

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)

    def prompts(self, *ids, **fields):
        """Write a file of prompts, and return the arguments that submit it."""
        lines = (json.dumps({"id": id, "prompt": f"about {id}", **fields}) + "\n" for id in ids)
        Path("prompts.jsonl").write_text("".join(lines))
        return "submit", "--prompts", "prompts.jsonl", "--model", self.vendor.model, "--yes"

    def change(self, name, proposal="## Why\nUsers cannot log in.\n"):
        folder = Path("openspec/changes", name)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "proposal.md").write_text(proposal)
        (folder / "tasks.md").write_text("- [ ] 1.1 Add the form\n")
        return folder

    def config(self, text):
        Path(".omp").mkdir(exist_ok=True)
        Path(".omp/opsx.yml").write_text(text)

    def states(self, **options):
        return [row["state"] for row in self.json("batch", "status", **options)["batches"]]

    def events(self, kind):
        with closing(open_ledger(Paths.outside_omp(Path.cwd(), {}), {})) as ledger:
            return [event for event in ledger.export(Scope()) if isinstance(event, kind)]

    @property
    def spent(self):
        return self.json("cost")["total"]


@pytest.fixture(params=["anthropic", "openai"])
def vendor(request, tmp_path, monkeypatch):
    """One vendor has a key. Both addresses lead to its stand-in, so no default is ever used."""
    vendor = {"anthropic": Anthropic, "openai": OpenAI}[request.param]()
    for name in list(os.environ):
        ours = name.startswith(("LC_", "PI_", "OMP_", "XDG_", "OPSX_", "ANTHROPIC_", "OPENAI_"))
        if (ours and name != "OPSX_TEST_NETNS") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", vendor.url + Anthropic.base)
    monkeypatch.setenv("OPENAI_BASE_URL", vendor.url + OpenAI.base)
    monkeypatch.setenv(f"{vendor.name.upper()}_API_KEY", KEY)
    yield vendor
    vendor.server.shutdown()
    vendor.server.server_close()
    stored = [path for path in (tmp_path / "home").rglob("*") if path.is_file()]
    assert [path for path in stored if KEY.encode() in path.read_bytes()] == []


@pytest.fixture
def project(vendor):
    return Project(vendor)
