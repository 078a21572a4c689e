"""Gathers how changes stand."""

from opsx_host.workflow._bench import Bench
from opsx_host.workflow._budgets import budget_row
from opsx_host.workflow._rounds import loops_of
from opsx_render.status import ChangeStatus, LoopRow


def change_status(bench: Bench, name: str) -> ChangeStatus:
    """Gather one work item's tasks, loops and spend."""
    item = bench.item(name)
    change = bench.change(item.change)
    progress = change.progress() if change else None
    return ChangeStatus(
        name=name,
        done=progress.done if progress else 0,
        total=progress.total if progress else 0,
        loops=tuple(
            LoopRow(loop.name, loop.phase, loop.round, loop.rounds)
            for loop in loops_of(bench, item).values()
        ),
        budget=budget_row(bench, item),
        attention=len(bench.store.attention(bench.scope(item))),
    )


def project_status(bench: Bench) -> list[ChangeStatus]:
    """Gather every change that is not archived."""
    return [change_status(bench, name) for name in bench.names()]
