"""Rules on a thread's requests, under every cap that binds it.

That is its work item's cap and, for as long as its change does not exist, the session's.
"""

from collections.abc import Iterable, Sequence

import attrs

from opsx_host.ledger import WorkItem
from opsx_host.workflow._gate import Gate
from opsx_host.workflow._workspace import Workspace
from opsx_render import Notice
from opsx_routing.budget import Ruling


@attrs.frozen
class Permit:
    """A request may leave. This much more could be spent without asking again."""

    money: int | None
    tokens: int | None


@attrs.frozen
class Pause:
    """A request may not leave."""

    gate: Gate
    ruling: Ruling

    def record(self) -> Notice:
        """Open the attention item, and return the message for the user."""
        return self.gate.record_pause(self.ruling)


class ThreadBudget:
    """The gates through which one thread's requests pass."""

    def __init__(self, gate: Gate, session: WorkItem) -> None:
        self.gate = gate
        self._session_gate: Gate | None = None
        if _is_draft(gate.workspace, gate.item):
            gate.workspace.note_draft(session, gate.item)
            self._session_gate = Gate(gate.workspace, session, gate.agent)

    def admit(self, *, metered: bool, beginning: bool) -> Permit | Pause:
        """Rule on the next request. One that begins a run also ends the pauses that are over."""
        gates = [self.gate]
        if self._session_gate and _is_draft(self.gate.workspace, self.gate.item):
            gates.append(self._session_gate)
        for gate in gates:
            ruling = gate.read_and_reserve(metered=metered)
            if ruling.state == "paused":
                return Pause(gate, ruling)
        if beginning:
            for gate in gates:
                gate.end_pauses()
        return _permit(gates)


def check_request(
    workspace: Workspace, item: WorkItem, session: WorkItem, agent: str, *, metered: bool
) -> Permit | Pause:
    """Rule on a request without reserving anything for it."""
    gates = [Gate(workspace, item, agent)]
    if _is_draft(workspace, item):
        gates.append(Gate(workspace, session, agent))
    for gate in gates:
        ruling = gate.read(metered=metered)
        if ruling.state == "paused":
            return Pause(gate, ruling)
    return _permit(gates)


def _is_draft(workspace: Workspace, item: WorkItem) -> bool:
    return item.change is not None and not workspace.change(item.change)


def _permit(gates: Sequence[Gate]) -> Permit:
    money, tokens = zip(*(gate.left() for gate in gates), strict=True)
    return Permit(_least(money), _least(tokens))


def _least(amounts: Iterable[int | None]) -> int | None:
    return min((amount for amount in amounts if amount is not None), default=None)
