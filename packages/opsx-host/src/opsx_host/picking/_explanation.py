"""Builds the rankings that `opsx why` and `/pick-model why` show."""

from collections.abc import Callable, Iterator
from functools import cache

import attrs

from opsx_host.errors import UserError
from opsx_host.picking._picker import Picker
from opsx_render import Contest, ModelRow, Voice, why_text
from opsx_render.ladder import ladder_text
from opsx_routing import AGENTS, ROLES
from opsx_select import Candidate, Loss, Pool, Result, Selector


def explain(picker: Picker, model: str | None = None) -> list[Contest]:
    """Give each distinct ranking with the seats that share it, for one model or for all."""
    wanted = _matching(picker, model)

    # Most rankings have the same pool, and share its rows.
    @cache
    def filtered(pool: Pool) -> tuple[ModelRow, ...]:
        losses = [loss for loss in pool.losses if wanted(loss.candidate)]
        return tuple(_row(picker, loss.candidate, None, loss) for loss in losses)

    seats: dict[Contest, list[str]] = {}
    for seat, outcome in _outcomes(picker):
        if isinstance(outcome, str):
            contest = Contest((), None, outcome)
        else:
            pick = outcome.pick.model if outcome.pick else None
            ranking = tuple(_ranked(picker, outcome, wanted))
            contest = Contest((), outcome.tier, pick, ranking, filtered(outcome.pool))
        seats.setdefault(contest, []).append(seat)
    if picker.by_cost:
        rungs = [picker.available.candidates[rung.model] for rung in picker.by_cost.rungs]
        rows = tuple(_row(picker, it, n, None) for n, it in enumerate(rungs, 1) if wanted(it))
        pool = filtered(picker.pool("coder"))
        seats.setdefault(Contest((), rungs[0].tier, rungs[0].model, rows, pool), []).append("coder")
    return [attrs.evolve(contest, seats=tuple(names)) for contest, names in seats.items()]


def explanation_text(voice: Voice, picker: Picker, model: str | None) -> str:
    """Word the rankings, and the arithmetic of the coder's ladder."""
    ladder, contests = picker.by_cost, explain(picker, model)
    if ladder:
        contests = [_without_coder(contest) for contest in contests if contest.seats != ("coder",)]
    parts = [why_text(voice, contests, in_full=model is not None)]
    if ladder:
        wanted, candidates = _matching(picker, model), picker.available.candidates
        others = [row for row in ladder.others if wanted(candidates[row.model])]
        parts.append(ladder_text(voice, attrs.evolve(ladder, others=others)))
    return "\n\n".join(parts)


def _without_coder(contest: Contest) -> Contest:
    return attrs.evolve(contest, seats=tuple(seat for seat in contest.seats if seat != "coder"))


def _outcomes(picker: Picker) -> Iterator[tuple[str, Result | str]]:
    for role in ROLES:
        if result := picker.role_ranking(role):
            yield f"@{role}", result
    for agent in AGENTS:
        pick = picker.agent(agent)
        if pick and pick.source != "auto":
            yield agent, pick.model
        elif agent != "coder" or not picker.by_cost:
            yield agent, picker.agent_ranking(agent)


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


def _ranked(
    picker: Picker, result: Result, wanted: Callable[[Candidate], bool]
) -> Iterator[ModelRow]:
    losses = {loss.candidate.model: loss for loss in result.losses if loss.stage == "key"}
    for place, candidate in enumerate(result.ranking, 1):
        if wanted(candidate):
            yield _row(picker, candidate, place, losses.get(candidate.model))


def _row(picker: Picker, candidate: Candidate, place: int | None, loss: Loss | None) -> ModelRow:
    return ModelRow(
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
