"""Fills the records that `why` draws."""

from collections.abc import Callable, Iterator

import attrs

from opsx_host.errors import UserError
from opsx_host.picking._picker import Picker
from opsx_render import Contest, Standing
from opsx_routing import AGENTS, ROLES
from opsx_select import Candidate, Loss, Result, Selector


def explain(picker: Picker, model: str | None = None) -> list[Contest]:
    """Give each distinct ranking with the seats that share it, for one model or for all."""
    wanted = _matching(picker, model)
    seats: dict[Contest, list[str]] = {}
    for seat, outcome in _outcomes(picker):
        if isinstance(outcome, str):
            contest = Contest((), None, outcome)
        else:
            contest = _contest(picker, outcome, wanted)
        seats.setdefault(contest, []).append(seat)
    return [attrs.evolve(contest, seats=tuple(names)) for contest, names in seats.items()]


def _outcomes(picker: Picker) -> Iterator[tuple[str, Result | str]]:
    for role in ROLES:
        if result := picker.role_ranking(role):
            yield f"@{role}", result
    for agent in AGENTS:
        pick = picker.agent(agent)
        yield agent, pick.model if pick and pick.source != "auto" else picker.agent_ranking(agent)


def _matching(picker: Picker, model: str | None) -> Callable[[Candidate], bool]:
    """A whole name means that model alone; anything else is a selector."""
    if model is None:
        return lambda _: True
    candidates = picker.available.candidates.values()
    names = {c.model for c in candidates if model.lower() in (c.model.lower(), c.id.lower())}
    if not names:
        selector = Selector(model)
        names = {c.model for c in candidates if selector.matches(c.provider, c.id)}
    if not names:
        raise UserError("picking.no_such_model", model=model)
    return lambda candidate: candidate.model in names


def _contest(picker: Picker, result: Result, wanted: Callable[[Candidate], bool]) -> Contest:
    losses = {loss.candidate.model: loss for loss in result.losses}

    def standing(candidate: Candidate, place: int | None) -> Standing:
        loss: Loss | None = losses.get(candidate.model)
        return Standing(
            model=candidate.model,
            tier=candidate.tier,
            tier_source=picker.available.rated[candidate.model].tier_source,
            billing=candidate.billing,
            cost=round(candidate.cost, 6),
            score=candidate.score,
            remaining=candidate.remaining,
            place=place,
            lost_on=loss.on if loss else None,
            lost_to=loss.to.model if loss and loss.to else None,
            detail=candidate.unusable,
        )

    return Contest(
        (),
        result.tier,
        result.pick.model if result.pick else None,
        tuple(standing(c, place) for place, c in enumerate(result.ranking, 1) if wanted(c)),
        tuple(standing(x.candidate, None) for x in result.pool.losses if wanted(x.candidate)),
    )
