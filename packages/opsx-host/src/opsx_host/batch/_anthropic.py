"""Anthropic's Message Batches API."""

import json
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, cast

from opsx_host.batch._vendor import SdkProvider
from opsx_host.batch.port import Answer, Job, Payload, Progress, State, Status, Usage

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


class Anthropic(SdkProvider):
    """Requests go inline, and results come as one stream once the batch has ended."""

    name = "anthropic"
    most_requests = 100_000
    most_bytes = 256_000_000
    default_url = "https://api.anthropic.com"
    client_class = "Anthropic"
    client: "anthropic.Anthropic"

    @property
    def batches(self) -> Any:
        return self.client.messages.batches

    def size(self, payload: Payload) -> int:
        body = {"requests": [_request(payload, job) for job in payload.jobs]}
        return len(json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode())

    def worst_usage(self, payload: Payload, job: Job, system: int, prompt: int) -> Usage:
        cached = system if job.system in payload.shared else 0
        return Usage(input=system + prompt - cached, hour_write=cached, output=job.max_tokens)

    def stage(self, payload: Payload) -> Callable[[str], str]:
        batches = self.client.with_options(max_retries=0).messages.batches
        requests = [_request(payload, job) for job in payload.jobs]
        return lambda _: self.create_once(lambda: batches.create(requests=requests).id)

    def answers(self, batch: str) -> list[Answer]:
        with self.calling():
            return [self._answer(line) for line in self.client.messages.batches.results(batch)]

    def read_progress(self, batch: "MessageBatch") -> Progress:
        counts = batch.request_counts
        failed = counts.errored + counts.expired + counts.canceled
        state: State = "ended"
        if batch.processing_status != "ended":
            state = "cancelling" if batch.processing_status == "canceling" else "running"
        elif counts.canceled:
            state = "cancelled"
        elif counts.expired:
            state = "expired"
        return Progress(
            id=batch.id,
            state=state,
            created=batch.created_at.timestamp(),
            total=counts.processing + counts.succeeded + failed,
            succeeded=counts.succeeded,
            failed=failed,
        )

    def _answer(self, line: "MessageBatchIndividualResponse") -> Answer:
        id, result, hide = line.custom_id, line.result, self.hide
        if result.type == "errored":
            return Answer(id, "failed", error=hide(result.error.error.message))
        if result.type != "succeeded":
            return Answer(id, "expired" if result.type == "expired" else "cancelled")
        message = result.message
        text = "".join(block.text for block in message.content if block.type == "text")
        status = _STOPS.get(message.stop_reason, "ok")
        error = str(message.stop_reason) if status == "failed" else ""
        return Answer(id, status, hide(text), error, message.model, _usage(message))


def _request(payload: Payload, job: Job) -> "Request":
    params: dict[str, Any] = {
        "model": payload.model,
        "max_tokens": job.max_tokens,
        "messages": [{"role": "user", "content": job.prompt}],
    }
    if job.system:
        params["system"] = [{"type": "text", "text": job.system}]
    if job.system in payload.shared:
        # A batch usually outlasts the five-minute cache.
        params["system"][0]["cache_control"] = {"type": "ephemeral", "ttl": "1h"}
    if payload.schema:
        params["output_config"] = {"format": {"type": "json_schema", "schema": payload.schema}}
    if payload.effort and "minimal" not in payload.efforts:
        params["thinking"] = {"type": "adaptive"}
        params.setdefault("output_config", {})["effort"] = payload.effort
    elif payload.effort and job.max_tokens > _LEAST_THINKING:
        tokens = max(_LEAST_THINKING, int(job.max_tokens * _THINKING_SHARES[payload.effort]))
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
