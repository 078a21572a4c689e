"""What `opsx run` would do, and how its changes ended."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Protocol

import attrs

from opsx_render._layout import table
from opsx_render._voice import Notice, Voice, plain
from opsx_render.costs import count, money

__all__ = ["Ended", "Planned", "endings_text", "preview_text"]


@attrs.frozen
class Planned:
    """A change in the queue. Money is in billionths of a dollar, and `None` is no cap."""

    name: str
    depends_on: tuple[str, ...]
    verified: bool
    billed: int
    money_cap: int | None
    token_cap: int | None


class Ended(Protocol):
    """How a change ended."""

    @property
    def name(self) -> str: ...
    @property
    def outcome(self) -> str: ...
    @property
    def message(self) -> str: ...
    @property
    def billed(self) -> int: ...
    @property
    def next_command(self) -> str: ...


def preview_text(
    voice: Voice, changes: Sequence[Planned], models: Mapping[str, str | None], until: datetime
) -> str:
    """List the changes in order, and then each agent's model."""
    lines = [
        voice.say("queue.planned", place=place, name=change.name, facts=_facts(change))
        for place, change in enumerate(changes, start=1)
    ]
    lines = [*(lines or [voice.say("workflow.no_changes")]), ""]
    for agent, model in models.items():
        lines.append(voice.say("queue.model", agent=agent, model=model or Notice("queue.no_model")))
    return "\n".join([*lines, "", voice.say("queue.dry_run", until=until)])


def endings_text(voice: Voice, endings: Sequence[Ended]) -> str:
    """Draw a table with each change's next command, and under it why any is not verified."""
    rows = [[voice.say(f"queue.column_{it}") for it in ("change", "outcome", "billed", "next")]]
    for it in endings:
        outcome = voice.say(f"queue.outcome_{it.outcome}")
        rows.append([plain(it.name), outcome, money(it.billed), plain(it.next_command)])
    lines = ["", *(line.rstrip() for line in table(rows, left=len(rows[0])))]
    if unverified := [it for it in endings if it.outcome != "verified"]:
        lines += ["", *map(_reason, unverified)]
    return "\n".join(lines)


def _reason(ending: Ended) -> str:
    return plain(f"{ending.name}: {ending.message.removeprefix(f'{ending.name}: ')}")


def _facts(change: Planned) -> list[Notice]:
    facts = []
    if change.verified:
        facts.append(Notice("queue.already_verified"))
    if change.depends_on:
        facts.append(Notice("queue.after", names=" + ".join(change.depends_on)))
    if change.billed:
        facts.append(Notice("queue.billed", amount=money(change.billed)))
    if change.money_cap is None:
        facts.append(Notice("queue.no_money_cap"))
    else:
        facts.append(Notice("queue.money_cap", amount=money(change.money_cap)))
    if change.token_cap is not None:
        facts.append(Notice("queue.token_cap", amount=count(change.token_cap)))
    return facts
