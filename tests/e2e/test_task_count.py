"""Our count of a change's tasks, against the OpenSpec CLI's."""

import random

import pytest

from opsx_host.openspec import Progress, find_project, without_ticks

CASE = "- [x] a\n  - [ ] b\n1. [ ] c\n+ [X] d\n- [~] e\n- [A](u)\n```\n- [ ] f\n```\n"
BLANKS = ["", "", " ", " ", " ", "  ", *"\t\r\v\x1c\x85\xa0\u200b\u2028\u3000\ufeff"]
LINE = [
    BLANKS,
    ["-", "-", "-", "*", "+", "1.", "23)", "1234567890.", "٣.", "> -", "<!-- -", "```", "", "--"],
    BLANKS,
    ["["],
    BLANKS,
    ["", "x", "x", "x", "X", "~", "-", "✓", "✅", "🚧", "WIP", "[", "]", "ｘ", "e\u0301", "\n"],
    BLANKS,
    ["]", "]", "]", "]", ""],
    ["", " task", " task", "tight", "(url)", "[ref]", " - [x] twice", " 任务"],
    ["\n", "\n", "\n", "\r\n", "\r", "\u2028"],
]
FILES = [
    *("tasks.md", "todo.md", "scratchpad.md", "work/a.md", "work/b.txt", "work/1.md"),
    *("work/deep/er/c.md", "work/.draft.md", "work/.old/d.md"),
]
PATTERNS = [
    *("todo.md", "./todo.md", "*.md", "work/*", "work/**", "work/**/*.md", "**/?.md"),
    *("work/*.{md,txt}", "{todo,work/a}.md", "work/[a-b].*", "work/{1..3}.md", "work/@(a|1).md"),
    *(
        "work/.*.md",
        "work/[!a].md",
        "work/+(a|1).md",
        "work/!(a).md",
        "nothing/*.md",
        "?(to)do.md",
        "t*(o|d).md",
    ),
]


def schema(pattern, *, artifact="work", tracks=None, template="template: t.md"):
    apply = f"apply:\n  requires: [{artifact}]\n  tracks: '{tracks}'\n" if tracks else ""
    return (
        f"name: custom\nversion: 1\nartifacts:\n  - id: {artifact}\n    generates: '{pattern}'\n"
        f"    description: d\n    {template}\n{apply}"
    )


SCHEMAS = {
    **{f"glob-{n}": schema(pattern, tracks=pattern) for n, pattern in enumerate(PATTERNS)},
    "by-id": schema("todo.md", artifact="tasks"),
    "untracked": schema("todo.md"),
    "mismatched": schema("work/*.md", tracks="todo.md"),
    "incomplete": schema("todo.md", tracks="todo.md", template=""),
    "broken": "artifacts: [",
}


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def task_list(dice):
    lines = ("".join(map(dice.choice, LINE)) for _ in range(dice.randrange(200)))
    encoding = dice.choices(["utf-8", "utf-8-sig", "utf-16", "cp1252"], [12, 4, 1, 2])[0]
    return "".join(lines).encode(encoding, "replace")


def counts(world):
    listed = world.openspec("list", "--json").json()["changes"]
    project = find_project(world.project)
    ours = {name: project.change(name).progress() for name in project.names()}
    return ours, {c["name"]: Progress(c["completedTasks"], c["totalTasks"]) for c in listed}


def test_odd_boxes_count_and_a_list_without_boxes_is_not_done(omp_once):
    lists = {"odd": CASE, "reset": without_ticks(CASE), "prose": "- done\n", "all": "- [x] a"}
    for name, text in lists.items():
        save(omp_once.project / "openspec/changes" / name / "tasks.md", text)

    ours, theirs = counts(omp_once)

    assert ours == theirs
    assert (ours["odd"], ours["odd"].open, ours["reset"]) == (Progress(2, 6), 4, Progress(0, 6))
    assert [name for name, progress in ours.items() if progress.complete] == ["all"]


@pytest.mark.parametrize(("seed", "default"), [(1, "spec-driven"), (2, "glob-5")])
def test_generated_lists_count_as_in_the_cli(omp_once, monkeypatch, seed, default):
    monkeypatch.setenv("HOME", str(omp_once.home))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    dice, openspec = random.Random(seed), omp_once.project / "openspec"
    save(openspec / "config.yaml", f"schema: {default}\n")
    for name, text in SCHEMAS.items():
        save(openspec / "schemas" / name / "schema.yaml", text)
    users = omp_once.home / ".local/share/openspec/schemas"
    for name in ("users", "by-id"):
        save(users / name / "schema.yaml", schema("work/a.md", tracks="work/a.md"))
    for number, name in enumerate([*SCHEMAS, "users", "unknown", "spec-driven", None] * 6):
        change = openspec / "changes" / f"{name}-{number}".lower()
        save(change / "proposal.md", "")
        if name:
            save(change / ".openspec.yaml", f"schema: {name}\ncreated: 2026-01-01\n")
        for file in dice.sample(FILES, 7):
            save(change / file, task_list(dice))

    ours, theirs = counts(omp_once)

    assert ours == theirs
    assert len(set(ours.values())) > 40


def test_a_list_of_many_megabytes_counts_as_in_the_cli(omp_once):
    dice = random.Random(3)
    lines = "".join("".join(map(dice.choice, LINE)) for _ in range(5000)).encode()
    save(omp_once.project / "openspec/changes/huge/tasks.md", lines * (19_000_000 // len(lines)))

    ours, theirs = counts(omp_once)

    assert ours == theirs
    assert ours["huge"].open > 10_000
