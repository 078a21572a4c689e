"""Books a batch's results. Every event's id follows from the batch, so each is booked once."""

import json
import os
from collections.abc import Collection, Iterable, Mapping

import attrs

from opsx_host.batch._history import Batch
from opsx_host.batch._polling import BatchStatus, Poller
from opsx_host.batch._prices import Rates
from opsx_host.batch._reviews import AGENT, digest_of, verdict_id
from opsx_host.batch.port import Answer, Progress, Provider, Status, Usage
from opsx_host.errors import UserError
from opsx_host.ledger import Collected, Cost, Submitted, Verdict
from opsx_host.workflow import Workspace, record_review
from opsx_render import Notice
from opsx_render.batch import BatchOutcome, Remark, Result, Review
from opsx_render.secrets import credentials_in, mask
from opsx_routing.budget import Money

_UNANSWERED: Mapping[str, Status] = {"expired": "expired", "cancelled": "cancelled"}


def collect_each(
    poller: Poller, seen: Iterable[BatchStatus]
) -> tuple[list[tuple[Batch, BatchOutcome]], list[Notice]]:
    """Collect the batches that can be, and say what keeps each of the others from it."""
    done, problems = [], []
    for it in seen:
        try:
            if not it.progress:
                raise UserError("batch.problem", problem=it.problem)
            provider = poller.provider(it.batch)
            done.append((it.batch, collect(poller.workspace, provider, it.batch, it.progress)))
        except UserError as error:
            problems.append(error.notice)
    return done, problems


def collect(
    workspace: Workspace, provider: Provider, batch: Batch, progress: Progress
) -> BatchOutcome:
    """Download and book a batch that is over. It stays outstanding until `close`."""
    if not progress.over:
        raise UserError("batch.not_over", id=batch.id)
    answers = {answer.id: answer for answer in provider.answers(batch.id)}
    _check_complete(batch, progress, answers)
    status = _UNANSWERED.get(progress.state, "failed")
    pairs = [
        (part, answers.get(id) or Answer(id, status, error=progress.error))
        for part in batch.parts
        for id, _ in part.jobs
    ]
    now = workspace.clock()
    costs = {it.id: _cost(part, it, it.usage, now) for part, it in pairs if it.usage}
    booked = workspace.store.append(costs.values())
    notices: list[Notice | str] = []
    secrets = credentials_in(os.environ)
    results = [
        attrs.evolve(
            _result(part, answer, costs.get(answer.id), secrets),
            review=_review(workspace, batch, part, answer, notices, secrets),
        )
        for part, answer in pairs
    ]
    return BatchOutcome(batch.id, batch.head.purpose, tuple(results), booked, tuple(notices))


def close(workspace: Workspace, batch: Batch, outcome: BatchOutcome) -> None:
    """Put on record that a batch's results have reached the user."""
    event = Collected(
        id=f"batch:{batch.head.provider}:{batch.id}:collected",
        at=workspace.clock(),
        item=batch.head.item,
        batch=batch.id,
        attempt=batch.head.attempt,
        succeeded=outcome.succeeded,
        failed=len(outcome.results) - outcome.succeeded,
        billed=Money(outcome.billed),
    )
    workspace.store.append([event])


def _check_complete(batch: Batch, progress: Progress, answers: Mapping[str, Answer]) -> None:
    if answers.keys() - {id for part in batch.parts for id, _ in part.jobs}:
        raise UserError("batch.foreign", id=batch.id)
    found = sum(answer.usage is not None or bool(answer.model) for answer in answers.values())
    if found < progress.succeeded:
        raise UserError("batch.incomplete", id=batch.id, found=found, counted=progress.succeeded)


def _cost(part: Submitted, answer: Answer, usage: Usage, now: float) -> Cost:
    review = part.purpose == "review"
    return Cost(
        id=f"batch:{part.provider}:{part.batch}:{answer.id}:cost",
        at=now,
        item=part.item,
        thread=part.batch,
        agent=AGENT if review else "batch",
        kind="critique" if review else "",
        provider=part.provider,
        model=answer.model or part.model,
        billing="payg",
        account=part.account,
        source="batch",
        value=Rates.of(part.prices).billed(usage) if part.prices else None,
        input=usage.input,
        output=usage.output,
        cache_read=usage.cache_read,
        cache_write=usage.cache_write + usage.hour_write,
    )


def _result(part: Submitted, answer: Answer, cost: Cost | None, secrets: Collection[str]) -> Result:
    # The answer to a prompt is the user's own data, and stays as it is.
    text = mask(answer.text, secrets) if part.purpose == "review" else answer.text
    result = Result(answer.id, part.item.change, answer.status, text, answer.error)
    if not cost:
        return result
    tokens = (cost.input, cost.output, cost.cache_read, cost.cache_write)
    return attrs.evolve(result, model=cost.model, tokens=tokens, billed=cost.billed)


def _review(
    workspace: Workspace,
    batch: Batch,
    part: Submitted,
    answer: Answer,
    notices: list[Notice | str],
    secrets: Collection[str],
) -> Review | None:
    """Record a review, if it ran to its end and the documents are still those that it read.

    Any other says nothing about the proposal as it stands, so it uses up no round either.
    """
    if part.purpose != "review" or answer.status != "ok":
        return None
    id, report = verdict_id(part.provider, part.batch, answer.id), _report(answer.text)
    if not batch.collected and digest_of(workspace, part.item) == part.digest:
        model = f"{part.provider}/{answer.model or part.model}"
        notices += record_review(
            workspace,
            part.item,
            report,
            id=id,
            thread=batch.id,
            agent=AGENT,
            round=id,
            model=model,
            secrets=secrets,
        )
    for verdict in workspace.store.history(workspace.scope(part.item), Verdict):
        if verdict.id == id:
            remarks = tuple(Remark(f.severity, f.message, f.file) for f in verdict.findings)
            return Review(verdict.outcome, verdict.summary, remarks)
    return _stale(report, secrets)


def _stale(report: Mapping[str, object], secrets: Collection[str]) -> Review:
    def shown(value: object) -> str:
        return mask(str(value or ""), secrets)

    listed = report.get("findings")
    remarks = tuple(
        Remark(str(it.get("severity")), shown(it.get("message")), shown(it.get("file")) or None)
        for it in (listed if isinstance(listed, list) else ())
        if isinstance(it, dict)
    )
    return Review("stale", shown(report.get("summary")), remarks)


def _report(text: str) -> dict[str, object]:
    try:
        report = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return report if isinstance(report, dict) else {}
