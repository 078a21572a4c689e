"""The compact report of `/pick-model` and `opsx pick`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

import attrs

from opsx_render._layout import columns, flow
from opsx_render._voice import Notice, Voice, plain

Action = Literal["choices", "switched", "refreshed", "reset", "picked"]

_GROUPS = ("project", "user", "bundled")
# omp keeps a column free on either side of a terminal of 80.
_WIDTH = 78
_BEFORE_DETAILS = re.compile(r" (?=— |\(|· constraint: )|(?=（)")


@attrs.frozen
class Seat:
    """Who runs on which model. `name` is `main`, an agent or `@role`; no model means no pick."""

    name: str
    model: str | None = None
    billing: str | None = None
    tier: str | None = None
    source: Literal["auto", "pinned", "alias"] | None = None


@attrs.frozen
class ListedAgent:
    """One of omp's agents, and where its model comes from."""

    name: str
    group: str
    follows: bool
    origin: Notice


@attrs.frozen
class Offer:
    """The models of one provider that are in the ranking, as (tier, id), strongest first."""

    provider: str
    billing: str
    models: tuple[tuple[str, str], ...]


@attrs.frozen
class Choices:
    """Everything that one report shows."""

    action: Action
    seats: Sequence[Seat]
    offers: Sequence[Offer] = ()
    agents: Sequence[ListedAgent] = ()
    selectors: Sequence[str] = ()
    scope: Sequence[str] = ()
    china: bool = False
    metered_held_back: bool = False
    notes: Sequence[Notice] = ()


@attrs.frozen
class Failure:
    """Why a command changed nothing, and the constraint that still holds."""

    kind: Literal["usage", "refused"]
    details: Sequence[str]
    notes: Sequence[Notice] = ()
    selectors: Sequence[str] = ()
    scope: Sequence[str] = ()
    china: bool = False


def choices_text(voice: Voice, choices: Choices) -> str:
    """Lay out a report: status line, seats, agent list, candidates and footnotes."""
    changed = choices.action not in ("choices", "picked")
    blocks = (
        [folded(_status(voice, choices))],
        [folded(_seat(voice, seat, changed)) for seat in choices.seats],
        list(map(folded, _agent_list(voice, choices.agents))),
        list(_offers(voice, choices.offers)),
        list(_footnotes(voice, choices)),
    )
    return _joined(blocks)


def failure_text(voice: Voice, failure: Failure) -> str:
    """Lay out an error as a report is: status line, details and footnotes."""
    status = f"{voice.symbol('error')} {voice.say(f'choices.failed_{failure.kind}')}"
    if constraint := _constraint(failure):
        status = f"{status} · constraint: {constraint}"
    blocks = ([folded(status)], failure.details, list(map(voice.tell, failure.notes)))
    return _joined(blocks)


def reason_text(
    tier: str, gap: int, remaining: float | None, speed: float | None, sentinel: bool
) -> str:
    """Give the raw figures behind an automatic pick, for logs and JSON."""
    parts = [f"tier={tier}", f"gap={gap}"]
    parts.append("remaining=unknown" if remaining is None else f"remaining={remaining:.2f}")
    if sentinel:
        parts.append(f"auto, declared tier={tier}")
    elif speed is not None:
        parts.append(f"speed={speed:.0f}tok/s")
    return ", ".join(parts)


def decision_line(name: str, model: str, reason: str) -> str:
    """Give one line of the decision log."""
    return plain(f"[omp-opsx-addon] {name} → {model} ({reason})")


def folded(line: str) -> str:
    """Put the details of a line that is too wide under it, so that no name is cut in two."""
    return line if columns(line) <= _WIDTH else _BEFORE_DETAILS.sub("\n    ", line, count=1)


def _joined(blocks: Sequence[Sequence[str]]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _constraint(report: Choices | Failure) -> str:
    parts = [
        f"{name}={','.join(values)}"
        for name, values in (("selectors", report.selectors), ("scope", report.scope))
        if values
    ]
    if report.china:
        parts.append("china=on")
    return plain(" · ".join(parts))


def _status(voice: Voice, choices: Choices) -> str:
    constraint = _constraint(choices)
    line = f"{voice.symbol('info')} {voice.say(f'choices.{choices.action}')}"
    if not constraint:
        return line
    if choices.action == "switched":
        return f"{line} ({constraint})"
    return f"{line} · constraint: {constraint}"


def _seat(voice: Voice, seat: Seat, changed: bool) -> str:
    name = voice.say("choices.main") if seat.name == "main" else seat.name
    if seat.model is None:
        return voice.say("choices.empty_seat", name=name)
    labels = (("billing", seat.billing), ("tier", seat.tier), ("source", seat.source))
    facts = " · ".join(voice.say(f"choices.{kind}_{value}") for kind, value in labels if value)
    if not facts:
        return voice.say("choices.unrated_seat", name=name, model=seat.model)
    layout = "main_seat" if seat.name == "main" else "seat"
    if changed:
        layout = "changed_seat"
    return voice.say(f"choices.{layout}", name=name, model=seat.model, facts=facts)


def _agent_list(voice: Voice, agents: Sequence[ListedAgent]) -> Iterator[str]:
    if agents:
        yield voice.say("choices.agents", count=len(agents))
    for group in _GROUPS:
        members = sorted((a for a in agents if a.group == group), key=lambda a: a.name)
        if members:
            yield voice.say(f"choices.group_{group}")
        for agent in members:
            mark = voice.symbol("pending" if agent.follows else "shadowed")
            yield f"  {mark} {plain(agent.name)} — {voice.tell(agent.origin)}"


def _offers(voice: Voice, offers: Sequence[Offer]) -> Iterator[str]:
    if offers:
        yield voice.say("choices.candidates")
    for offer in offers:
        head = f"{plain(offer.provider)} [{voice.say(f'choices.billing_{offer.billing}')}]:"
        models = [f"{voice.say(f'choices.tier_{tier}')}→{plain(id)}" for tier, id in offer.models]
        yield from flow(head, models, gap="  ")


def _footnotes(voice: Voice, choices: Choices) -> Iterator[str]:
    counts = Counter(offer.billing for offer in choices.offers for _ in offer.models)
    summary = voice.say(
        "choices.summary",
        total=counts.total(),
        **{billing: counts[billing] for billing in ("plan", "standard", "payg")},
    )
    yield summary + (voice.say("choices.held_back") if choices.metered_held_back else "")
    yield from map(voice.tell, choices.notes)
    yield voice.say("choices.hint_cli" if choices.action == "picked" else "choices.hint")
