"""`opsx run --dry-run` on 500 changes, with real omp."""

import statistics
import time

from harness import BASE_VERSION
from harness.runs import add_project


def test_a_dry_run_of_500_changes_takes_at_most_two_seconds(make_world, capsys):
    world, names = make_world(BASE_VERSION), [f"change-{number:03}" for number in range(500)]
    world.install()
    add_project(world, *names)
    for name, dependency in zip(names[::5], names[1::5], strict=True):
        world.write(f"openspec/changes/{name}/.openspec.yaml", f"depends_on: [{dependency}]\n")

    def seconds(*command):
        began = time.perf_counter()
        world.run(*command).check()
        return time.perf_counter() - began

    command = ("opsx", "run", "--all", "--dry-run", "--json")
    assert len(world.run(*command).check().json()["changes"]) == 500
    pairs = [(seconds(*command), seconds("omp", "models", "--json")) for _ in range(5)]
    dry_run, omp = map(statistics.median, zip(*pairs, strict=True))
    with capsys.disabled():
        print(f"\ndry run {dry_run:.2f} s; `omp models` alone {omp:.2f} s")
    assert dry_run <= 2
