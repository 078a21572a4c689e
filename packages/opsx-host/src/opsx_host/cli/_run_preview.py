"""`opsx run --dry-run`: the order, the models and the caps."""

from collections.abc import Iterator
from concurrent.futures import Executor
from typing import TYPE_CHECKING

import opsx_catalog as catalog
from opsx_host import picking, workflow
from opsx_host.cli._console import Console
from opsx_host.cli._sources import ask_omp, available_of
from opsx_host.ledger import Built
from opsx_host.picking import Picker
from opsx_render import Notice
from opsx_render.queue import Planned, preview_text
from opsx_routing import AGENTS
from opsx_routing.budget import NANO

if TYPE_CHECKING:
    from opsx_routing.queue import Queue


class Preview:
    """Begins to ask omp when it is made, so that the changes can be read meanwhile."""

    def __init__(self, console: Console, pool: Executor) -> None:
        self._console = console
        self._problems: list[Notice | str] = []
        self._models = pool.submit(ask_omp, "models", catalog.read_models)
        self._usage = pool.submit(console.usage_reports, self._problems)

    def show(self, queue: "Queue", deadline: float, *, pay: bool, as_json: bool) -> None:
        """Print what a run would do."""
        console = self._console
        changes = list(self._planned(queue))
        models = self._picks(pay=pay)
        console.warn(self._problems)
        if as_json:
            console.print_json({"changes": list(map(_planned_json, changes)), "models": models})
        else:
            until = picking.reset_time(deadline)
            console.echo(preview_text(console.voice, changes, models, until))

    def _planned(self, queue: "Queue") -> Iterator[Planned]:
        from opsx_host.runner import built

        workspace = self._console.workspace
        once_built = {event.item for event in workspace.store.history(workspace.scope(), Built)}
        for name in queue.order:
            item = workspace.item(name)
            balance = workspace.store.balance(item)
            limits = workflow.limits_of(workspace.config, item, balance.cap)
            yield Planned(
                name=name,
                depends_on=queue.needs[name],
                verified=item in once_built and built(workspace, name) is not None,
                billed=balance.spent.billed,
                money_cap=limits.money,
                token_cap=limits.tokens,
            )

    def _picks(self, *, pay: bool) -> dict[str, str | None]:
        models, reports = self._models.result(), tuple(self._usage.result())
        found = available_of(self._console.paths, models, reports)
        found.settings.leave_unattended("pay" if pay else "wait")
        picker = Picker(self._console.with_records(found))
        if not models:
            self._problems.append(Notice("picking.no_models"))
        picks = {agent: picker.agent(agent) for agent in AGENTS}
        return {agent: pick.spec if pick else None for agent, pick in picks.items()}


def _planned_json(change: Planned) -> dict[str, object]:
    return {
        "name": change.name,
        "depends_on": change.depends_on,
        "verified": change.verified,
        "billed_usd": change.billed / NANO,
        "cap_usd": None if change.money_cap is None else change.money_cap / NANO,
        "cap_tokens": change.token_cap,
    }
