"""A batch's estimate, state and results, as text and JSON. Money is in billionths of a dollar."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

import attrs

from opsx_render._voice import Notice, Voice, plain
from opsx_render.costs import NANO, count, money
from opsx_render.prompts import finding_line

__all__ = [
    "BatchEstimate",
    "BatchOutcome",
    "BatchRow",
    "ItemEstimate",
    "Remark",
    "Result",
    "Review",
    "estimate_json",
    "estimate_text",
    "outcome_json",
    "outcome_text",
    "result_lines",
    "row_json",
    "rows_text",
]

_TOKENS = ("input", "output", "cache_read", "cache_write")
_SHOWN_FAILURES = 5
_READY = ("ended", "expired", "cancelled", "failed")


@attrs.frozen
class ItemEstimate:
    """One work item's part of an estimate."""

    change: str | None
    requests: int
    most: int


@attrs.frozen(kw_only=True)
class BatchEstimate:
    """What a batch costs if no cache is hit and each request writes all that it may."""

    provider: str
    model: str
    effort: str | None
    purpose: str
    input: int
    output: int
    shares: tuple[ItemEstimate, ...]
    warnings: tuple[Notice, ...] = ()


@attrs.frozen(kw_only=True)
class BatchRow:
    """How a batch stands. `billed` is known once it is collected."""

    id: str
    provider: str
    model: str
    purpose: str
    changes: tuple[str, ...]
    submitted: float
    state: str
    requests: int
    succeeded: int
    failed: int
    estimate: int
    billed: int | None
    error: str


@attrs.frozen
class Remark:
    """One finding of a review."""

    severity: str
    message: str
    file: str | None


@attrs.frozen
class Review:
    """A review's outcome. One that is `stale` read documents that have changed since."""

    outcome: str
    summary: str
    findings: tuple[Remark, ...]


@attrs.frozen
class Result:
    """What became of one request. `tokens` are input, output, cache reads and cache writes."""

    id: str
    change: str | None
    status: str
    text: str
    error: str
    model: str | None = None
    tokens: tuple[int, int, int, int] = (0, 0, 0, 0)
    billed: int = 0
    review: Review | None = None


@attrs.frozen
class BatchOutcome:
    """A batch's results in the order of its requests. `booked` counts the costs that were new."""

    batch: str
    purpose: str
    results: tuple[Result, ...]
    booked: int
    notices: tuple[Notice | str, ...] = ()

    @property
    def succeeded(self) -> int:
        """How many requests have a whole answer."""
        return sum(result.status == "ok" for result in self.results)

    @property
    def billed(self) -> int:
        """What the batch cost."""
        return sum(result.billed for result in self.results)


def estimate_text(voice: Voice, estimate: BatchEstimate) -> str:
    """Word what is about to be bought."""
    shares, model = estimate.shares, f"{estimate.provider}/{estimate.model}"
    return "\n".join(
        [
            voice.say(
                f"batch.plan_{estimate.purpose}",
                requests=f"{sum(share.requests for share in shares):,}",
                model=f"{model}:{estimate.effort}" if estimate.effort else model,
            ),
            *(
                f"  {voice.say('batch.share', item=share.change, most=money(share.most))}"
                for share in shares
                if share.change
            ),
            voice.say("batch.tokens", input=count(estimate.input), output=count(estimate.output)),
            voice.say("batch.estimate", most=money(sum(share.most for share in shares))),
        ]
    )


def estimate_json(estimate: BatchEstimate) -> dict[str, object]:
    """Give an estimate as data."""
    return {
        "provider": estimate.provider,
        "model": estimate.model,
        "effort": estimate.effort,
        "purpose": estimate.purpose,
        "requests": sum(share.requests for share in estimate.shares),
        "input": estimate.input,
        "max_output": estimate.output,
        "estimate_usd": sum(share.most for share in estimate.shares) / NANO,
        "items": [
            {"change": share.change, "requests": share.requests, "estimate_usd": share.most / NANO}
            for share in estimate.shares
        ],
    }


def rows_text(voice: Voice, rows: Sequence[BatchRow]) -> str:
    """List batches, a paragraph each, because their ids leave no room for columns."""
    return "\n\n".join("\n  ".join(_row(voice, row)) for row in rows) or voice.say("batch.none")


def row_json(row: BatchRow) -> dict[str, object]:
    """Give a batch's state as data."""
    return attrs.asdict(row, filter=attrs.filters.exclude("estimate", "billed")) | {
        "submitted": datetime.fromtimestamp(row.submitted, UTC).isoformat(timespec="seconds"),
        "estimate_usd": row.estimate / NANO,
        "usd": None if row.billed is None else row.billed / NANO,
    }


def outcome_text(voice: Voice, outcome: BatchOutcome) -> str:
    """Word each review, or the first failures among prompts, and the sum."""
    shown = outcome.results
    if outcome.purpose == "prompts":
        shown = tuple(result for result in shown if result.status != "ok")[:_SHOWN_FAILURES]
    tally = [
        Notice("batch.tally", number=f"{number:,}", status=Notice(f"batch.status_{status}"))
        for status, number in Counter(result.status for result in outcome.results).most_common()
    ]
    key = "batch.booked_before" if outcome.billed and not outcome.booked else "batch.booked"
    return "\n".join(
        [
            *(line for result in shown for line in _result(voice, outcome, result)),
            voice.say(key, id=outcome.batch, tally=tally, billed=money(outcome.billed)),
        ]
    )


def outcome_json(outcome: BatchOutcome) -> dict[str, object]:
    """Give a batch's results as data."""
    return {
        "id": outcome.batch,
        "purpose": outcome.purpose,
        "succeeded": outcome.succeeded,
        "failed": len(outcome.results) - outcome.succeeded,
        "usd": outcome.billed / NANO,
        "newly_booked": outcome.booked,
        "results": [_result_json(outcome, result) for result in outcome.results],
    }


def result_lines(outcomes: Iterable[BatchOutcome]) -> Iterator[str]:
    """Write results as JSONL. It is ASCII, so no answer can steer a terminal or split a line."""
    return (json.dumps(_result_json(it, result)) for it in outcomes for result in it.results)


def _row(voice: Voice, row: BatchRow) -> Iterator[str]:
    state = Notice(f"batch.state_{row.state}")
    yield voice.say("batch.row", id=row.id, state=state)
    model, at = f"{row.provider}/{row.model}", datetime.fromtimestamp(row.submitted, UTC)
    yield voice.say(f"batch.row_{row.purpose}", changes=row.changes, model=model, at=at)
    if row.billed is None:
        cost = Notice("batch.row_most", amount=money(row.estimate))
    else:
        cost = Notice("batch.row_billed", amount=money(row.billed))
    yield voice.say(
        "batch.row_counts",
        succeeded=f"{row.succeeded:,}",
        failed=f"{row.failed:,}",
        requests=f"{row.requests:,}",
        cost=cost,
    )
    if row.error:
        yield plain(row.error)
    if row.state in _READY:
        yield voice.say("batch.row_ready", id=row.id)


def _result(voice: Voice, outcome: BatchOutcome, result: Result) -> Iterator[str]:
    name = result.change if outcome.purpose == "review" else result.id
    review = result.review
    word = f"batch.outcome_{review.outcome}" if review else f"batch.status_{result.status}"
    symbol = voice.symbol("success" if review and review.outcome == "approve" else "error")
    yield f"{symbol} {voice.say('batch.result', name=name, outcome=Notice(word))}"
    details = [review.summary, *map(finding_line, review.findings)] if review else [result.error]
    yield from (f"  {plain(line)}" for line in details if line)


def _result_json(outcome: BatchOutcome, result: Result) -> dict[str, object]:
    fields: dict[str, object] = {
        "id": result.id,
        "batch": outcome.batch,
        "status": result.status,
        "text": result.text,
        "error": result.error or None,
        "model": result.model,
        "usage": dict(zip(_TOKENS, result.tokens, strict=True)),
        "usd": result.billed / NANO,
    }
    if outcome.purpose == "review":
        fields |= {"change": result.change, "review": result.review and attrs.asdict(result.review)}
    return fields
