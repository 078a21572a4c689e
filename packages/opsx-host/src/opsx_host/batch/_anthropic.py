"""Anthropic's Message Batches API."""

import json
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Any, cast

from opsx_host.batch._access import RETRIES, Access
from opsx_host.batch.port import Answer, Job, Order, Progress, State, Status, Usage

if TYPE_CHECKING:
    import anthropic
    from anthropic.types import Message
    from anthropic.types.messages import MessageBatch, MessageBatchIndividualResponse
    from anthropic.types.messages.batch_create_params import Request

_STOPS: Mapping[str | None, Status] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refused",
    "schema_enforcement_failed": "failed",
}
# The catalogue gives `minimal` to the models that take a thinking budget in place of an effort.
_THINKING_SHARES = {"minimal": 0.0, "low": 0.1, "medium": 0.25, "high": 0.5, "xhigh": 0.75}
_LEAST_THINKING = 1024


class Anthropic:
    """Requests go inline, and results come as one stream once the batch has ended."""

    name = "anthropic"
    most_requests = 100_000
    most_bytes = 256_000_000

    def __init__(self, env: Mapping[str, str]) -> None:
        self._access = Access(self.name, "https://api.anthropic.com", env)

    def size(self, order: Order) -> int:
        body = {"requests": [_request(order, job) for job in order.jobs]}
        return len(json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode())

    def dearest(self, order: Order, job: Job, system: int, prompt: int) -> Usage:
        cached = system if job.system in order.shared else 0
        return Usage(input=system + prompt - cached, hour_write=cached, output=job.max_tokens)

    def connect(self) -> str:
        self._client  # noqa: B018
        return self._access.account

    def stage(self, order: Order) -> Callable[[str], str]:
        batches = self._client.with_options(max_retries=0).messages.batches
        requests = [_request(order, job) for job in order.jobs]
        return lambda _: self._access.create_once(lambda: batches.create(requests=requests).id)

    def progress(self, batch: str) -> Progress:
        with self._access.calling():
            return _progress(self._client.messages.batches.retrieve(batch))

    def recent(self, since: float) -> list[Progress]:
        with self._access.calling():
            newest_first = map(_progress, self._client.messages.batches.list(limit=100))
            return list(takewhile(lambda batch: batch.created >= since, newest_first))

    def cancel(self, batch: str) -> Progress:
        with self._access.calling():
            return _progress(self._client.messages.batches.cancel(batch))

    def answers(self, batch: str) -> list[Answer]:
        with self._access.calling():
            return [self._answer(line) for line in self._client.messages.batches.results(batch)]

    @cached_property
    def _client(self) -> "anthropic.Anthropic":
        key, url = self._access.key, self._access.url
        client = self._access.sdk.Anthropic(api_key=key, base_url=url, max_retries=RETRIES)
        return cast("anthropic.Anthropic", client)

    def _answer(self, line: "MessageBatchIndividualResponse") -> Answer:
        id, result, hide = line.custom_id, line.result, self._access.hide
        if result.type == "errored":
            return Answer(id, "failed", error=hide(result.error.error.message))
        if result.type != "succeeded":
            return Answer(id, "expired" if result.type == "expired" else "cancelled")
        message = result.message
        text = "".join(block.text for block in message.content if block.type == "text")
        status = _STOPS.get(message.stop_reason, "ok")
        error = str(message.stop_reason) if status == "failed" else ""
        return Answer(id, status, hide(text), error, message.model, _usage(message))


def _request(order: Order, job: Job) -> "Request":
    params: dict[str, Any] = {
        "model": order.model,
        "max_tokens": job.max_tokens,
        "messages": [{"role": "user", "content": job.prompt}],
    }
    if job.system:
        params["system"] = [{"type": "text", "text": job.system}]
    if job.system in order.shared:
        # A batch usually outlasts the five-minute cache.
        params["system"][0]["cache_control"] = {"type": "ephemeral", "ttl": "1h"}
    if order.schema:
        params["output_config"] = {"format": {"type": "json_schema", "schema": order.schema}}
    if order.effort and "minimal" not in order.efforts:
        params["thinking"] = {"type": "adaptive"}
        params.setdefault("output_config", {})["effort"] = order.effort
    elif order.effort and job.max_tokens > _LEAST_THINKING:
        tokens = max(_LEAST_THINKING, int(job.max_tokens * _THINKING_SHARES[order.effort]))
        params["thinking"] = {"type": "enabled", "budget_tokens": tokens}
    return cast("Request", {"custom_id": job.id, "params": params})


def _usage(message: "Message") -> Usage:
    """`input_tokens` leaves out what was read from the cache or written to it."""
    usage = message.usage
    hour = usage.cache_creation.ephemeral_1h_input_tokens if usage.cache_creation else None
    written = usage.cache_creation_input_tokens or hour or 0
    # With no breakdown, a write is of the only kind that opsx asks for.
    hour = written if hour is None else min(hour, written)
    return Usage(
        input=int(usage.input_tokens),
        output=int(usage.output_tokens),
        cache_read=usage.cache_read_input_tokens or 0,
        cache_write=written - hour,
        hour_write=hour,
    )


def _progress(batch: "MessageBatch") -> Progress:
    counts = batch.request_counts
    failed = counts.errored + counts.expired + counts.canceled
    state: State = "cancelling" if batch.processing_status == "canceling" else "running"
    if batch.processing_status == "ended":
        state = "cancelled" if counts.canceled else "expired" if counts.expired else "ended"
    return Progress(
        id=batch.id,
        state=state,
        created=batch.created_at.timestamp(),
        total=counts.processing + counts.succeeded + failed,
        succeeded=counts.succeeded,
        failed=failed,
    )
