"""Runs a project's checks, and finds the content that their results are true of."""

from collections.abc import Callable, Mapping
from pathlib import Path

import attrs

from opsx_host.checks._command import Command, Result, run_until, stop_signal
from opsx_host.git import Repository


@attrs.frozen
class Job:
    """Commands to run in `root`. `skip` lists the files that earlier runs produced."""

    root: Path
    commands: tuple[Command, ...]
    skip: tuple[str, ...] = ()


@attrs.frozen
class Outcome:
    """The results, the tree that they describe (`None` outside git), and files newly produced."""

    results: tuple[Result, ...]
    tree: str | None
    produced: tuple[str, ...]


def run_job(
    job: Job, progress: Callable[[str], None], env: Mapping[str, str] | None = None
) -> Outcome:
    """Run every command, and once more if existing files changed meanwhile. `env` adds variables.

    A file that appears, or that changes in the second run, is taken for the checks' own product.
    """
    with stop_signal() as stop:

        def run_all() -> tuple[Result, ...]:
            results = []
            for command in job.commands:
                progress(command.run)
                results.append(run_until(stop, command, job.root, env))
            return tuple(results)

        repository = Repository.find(job.root)
        if repository is None:
            return Outcome(run_all(), None, ())

        produced: set[str] = set()
        tree = repository.snapshot(job.skip)
        for last_run in (False, True):
            results = run_all()
            before, tree = tree, repository.snapshot({*job.skip, *produced})
            changes = repository.changes(before, tree)
            own = {path for path in changes if last_run or changes[path].status == "added"}
            if own:
                produced |= own
                tree = repository.snapshot({*job.skip, *produced})
            if own == changes.keys():
                break
        return Outcome(results, tree, tuple(sorted(produced)))
