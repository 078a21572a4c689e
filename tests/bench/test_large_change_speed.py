"""What a huge scratchpad, task list or report costs. Each figure is the least CPU time of three."""

import time

import pytest

from opsx_host.openspec import NewNote, Project
from opsx_render.secrets import mask

FACTS = "## Facts\n" + "".join(f"- F{n} (coder): {'word ' * 14}\n" for n in range(1, 5200))
REPEATED = [
    *("a", " ", "ab=", "token=", "token: it ", "token=a((", "key=a.", "key=“", "key='''"),
    *("key: |\n ", "token: |\n ", "://a:", "sk-", "eyJaaaaaaaaaa.", "bearer a.", "密码："),
    "-----BEGIN PRIVATE KEY----- a",
]


def least_ms(work, prepare=lambda run: None):
    times = []
    for run in range(3):
        prepare(run)
        start = time.process_time()
        work()
        times.append((time.process_time() - start) * 1000)
    return min(times)


@pytest.fixture
def change(tmp_path):
    change = Project(tmp_path).change("add-login")
    change.path.mkdir(parents=True)
    (change.path / "proposal.md").touch()
    return change


def test_200_closures_on_a_460_kb_scratchpad_take_200_ms(change):
    pad = change.scratchpad
    closures = [NewNote("verification", "a", "Closed.", f"F{n}", "x") for n in range(1, 201)]

    ms = least_ms(lambda: pad.extend(lambda _: closures), lambda _: pad.path.write_text(FACTS))

    print(f"\n200 closures: {ms:.0f} ms")
    assert ms <= 200


def test_19_mb_of_tasks_are_counted_in_500_ms(change):
    tasks = "- [x] 1.1 Write the form and test it in a browser\n" * 380_000

    ms = least_ms(
        change.progress, lambda run: (change.path / "tasks.md").write_text(f"{tasks}{run}")
    )

    print(f"\n19 MB of tasks: {ms:.0f} ms, and {least_ms(change.progress):.0f} ms unchanged")
    assert ms <= 500


@pytest.mark.parametrize("unit", ["The token and the password are checked. ", *REPEATED])
def test_masking_takes_linear_time(unit):
    short, long = (unit * (size // len(unit)) for size in (100_000, 1_000_000))

    short_ms, long_ms = least_ms(lambda: mask(short)), least_ms(lambda: mask(long))

    print(f"\nmasking a million characters of {unit!r}: {long_ms:.0f} ms")
    assert long_ms <= 25 * short_ms
