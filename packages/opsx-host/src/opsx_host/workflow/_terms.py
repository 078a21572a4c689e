"""Reads a subagent's card into the terms on which it works: which change pays, and how much."""

import uuid
from collections.abc import Collection

import attrs

from opsx_config import parse_usd
from opsx_host.ledger import Dispatch, Moved, WorkItem
from opsx_host.openspec import is_change_name
from opsx_host.workflow._workspace import Workspace
from opsx_render.prompts import prompt
from opsx_routing import CRITICS
from opsx_routing.budget import nano
from opsx_routing.cards import read_card
from opsx_routing.changes import reference

_MOST_NAMES = 40
_WRITING_TOOLS = frozenset(("write", "edit", "ast_edit", "bash", "eval", "task"))


@attrs.frozen(kw_only=True)
class Terms:
    """What a card comes to. They are kept in the subagent's session, to outlive the sidecar."""

    #: The name of the work item that pays.
    item: str
    #: Whether the card named that change, rather than falling to the active one.
    named: bool = False
    #: Whether the subagent has created that change.
    created: bool = False
    #: Whether the subagent can change files.
    writes: bool = True
    kind: str | None = None
    #: The card's own limit.
    budget: int | None = None
    #: Reviews that were asked for in one answer are one round.
    round: str = ""
    #: Why the card cannot be worked on, in words for the model that wrote it.
    refusal: str | None = None


def read_terms(
    workspace: Workspace,
    agent: str,
    card: str,
    context: str,
    *,
    active: WorkItem,
    round: str,
    tools: Collection[str] | None,
) -> Terms:
    """Read a card. The call's shared `context` fills in what it leaves out.

    `tools` are the agent's, or `None` if it has all.
    """
    own, shared = (read_card(text, is_change_name, parse_usd) for text in (card, context))
    limit = own if own.budget is not None or own.bad_budget else shared
    existing = workspace.names()
    meant = reference([card, context], existing, is_change_name)
    name = refusal = None
    if len(meant.names) > 1:
        refusal = prompt("refused_several_changes", names=_listed(list(meant.names)))
    elif meant.names:
        [name] = meant.names
    elif meant.unknown and agent != "planner":
        refusal = prompt("refused_change_line", name=meant.unknown, known=_listed(existing))
        # Costs that waited for a sidecar may arrive after their change was archived.
        active = workspace.latest_item(meant.new_name) if meant.new_name else active
    elif meant.unknown and not meant.new_name:
        refusal = prompt("refused_new_name", name=meant.unknown, known=_listed(existing))
    else:
        name = meant.new_name
    if limit.bad_budget:
        refusal = prompt("refused_budget_line", text=limit.bad_budget)
    return Terms(
        item=(workspace.claim(name) if name else active).name,
        named=name is not None,
        writes=agent not in CRITICS and (tools is None or not _WRITING_TOOLS.isdisjoint(tools)),
        kind=own.kind or shared.kind,
        budget=None if limit.budget is None else nano(limit.budget),
        round=round,
        refusal=refusal,
    )


def follow_creation(workspace: Workspace, terms: Terms, thread: str, name: str) -> Terms:
    """Put a planner on the change that it has just created.

    What it has spent so far was the planning of that change, unless it had created another first.
    """
    old, new = WorkItem(workspace.project_id, terms.item), workspace.claim(name)
    if old != new and not terms.created:
        dispatches = [
            attrs.evolve(dispatch, id=uuid.uuid4().hex, item=new)
            for dispatch in workspace.store.history(workspace.scope(old), Dispatch)
            if dispatch.thread == thread
        ]
        move = Moved(at=workspace.clock(), item=old, thread=thread, to=new.name)
        workspace.store.append([move, *dispatches])
    return attrs.evolve(terms, item=new.name, named=True, created=True)


def _listed(names: list[str]) -> str:
    more = ", …" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more or "none"
