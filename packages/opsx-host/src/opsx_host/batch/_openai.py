"""OpenAI's Batch API, over its Responses endpoint."""

import json
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Final

from opsx_host.batch._vendor import SdkProvider
from opsx_host.batch.port import Answer, Job, Payload, Progress, State, Status, Usage

if TYPE_CHECKING:
    import openai
    from openai.types import Batch

_ENDPOINT: Final = "/v1/responses"
_TAG = "opsx_attempt"
_STATES: Mapping[str, State] = {
    "completed": "ended",
    "failed": "failed",
    "expired": "expired",
    "cancelling": "cancelling",
    "cancelled": "cancelled",
}
_UNRUN: Mapping[str, Status] = {"batch_expired": "expired", "batch_cancelled": "cancelled"}
# A batch has a day to run. After that its prompts need not stay on the server.
_KEEP_INPUT = 3 * 24 * 3600


class OpenAI(SdkProvider):
    """Requests go up as a file, and results come in two: outputs and errors."""

    name = "openai"
    most_requests = 50_000
    most_bytes = 200_000_000
    default_url = "https://api.openai.com/v1"
    client_class = "OpenAI"
    client: "openai.OpenAI"

    @property
    def batches(self) -> Any:
        return self.client.batches

    def size(self, payload: Payload) -> int:
        return len(_file(payload))

    def worst_usage(self, payload: Payload, job: Job, system: int, prompt: int) -> Usage:
        # Caching is automatic, and newer models charge for writing.
        return Usage(cache_write=system + prompt, output=job.max_tokens)

    def stage(self, payload: Payload) -> Callable[[str], str]:
        with self.calling():
            file = self.client.files.create(
                file=("opsx-batch.jsonl", _file(payload)),
                purpose="batch",
                expires_after={"anchor": "created_at", "seconds": _KEEP_INPUT},
            ).id
        batches = self.client.with_options(max_retries=0).batches

        def create(tag: str) -> str:
            return batches.create(
                input_file_id=file,
                endpoint=_ENDPOINT,
                completion_window="24h",
                metadata={_TAG: tag},
            ).id

        return lambda tag: self.create_once(lambda: create(tag))

    def answers(self, batch: str) -> list[Answer]:
        with self.calling():
            found = self.client.batches.retrieve(batch)
            return [
                self._answer(json.loads(line))
                for file in filter(None, (found.output_file_id, found.error_file_id))
                for line in self.client.files.content(file).content.splitlines()
                if line.strip()
            ]

    def read_progress(self, batch: "Batch") -> Progress:
        counts, errors = batch.request_counts, batch.errors and batch.errors.data
        return Progress(
            id=batch.id,
            state=_STATES.get(batch.status, "running"),
            created=float(batch.created_at),
            total=counts.total if counts else 0,
            succeeded=counts.completed if counts else 0,
            failed=counts.failed if counts else 0,
            error=self.hide(errors[0].message or errors[0].code or "") if errors else "",
            tag=(batch.metadata or {}).get(_TAG, ""),
        )

    def _answer(self, line: dict[str, Any]) -> Answer:
        id, response, hide = line["custom_id"], line.get("response") or {}, self.hide
        body = response.get("body") or {}
        error = line.get("error") or body.get("error") or {}
        if response.get("status_code") != 200:
            status = _UNRUN.get(error.get("code") or "", "failed")
            cause = error.get("message") or str(response.get("status_code") or "")
            return Answer(id, status, error=hide(cause) if status == "failed" else "")
        parts = [p for item in body["output"] if item["type"] == "message" for p in item["content"]]
        text = "".join(part.get("text") or part.get("refusal") or "" for part in parts)
        reason = (body.get("incomplete_details") or {}).get("reason")
        if error:
            status = "failed"
        elif reason == "content_filter" or any(part["type"] == "refusal" for part in parts):
            status = "refused"
        else:
            status = "truncated" if body.get("status") == "incomplete" else "ok"
        usage = None if error and not body.get("usage") else _usage(body["usage"])
        cause = hide(error.get("message") or "")
        return Answer(id, status, hide(text), cause, body.get("model") or "", usage)


def _file(payload: Payload) -> bytes:
    lines = (json.dumps(_request(payload, job), separators=(",", ":")) for job in payload.jobs)
    return "".join(f"{line}\n" for line in lines).encode()


def _request(payload: Payload, job: Job) -> dict[str, object]:
    body: dict[str, object] = {
        "model": payload.model,
        "input": job.prompt,
        "max_output_tokens": job.max_tokens,
        "store": False,
    }
    if job.system:
        body["instructions"] = job.system
    if payload.effort:
        body["reasoning"] = {"effort": payload.effort}
    if payload.schema:
        shape = {"type": "json_schema", "name": "report", "strict": True, "schema": payload.schema}
        body["text"] = {"format": shape}
    return {"custom_id": job.id, "method": "POST", "url": _ENDPOINT, "body": body}


def _usage(usage: dict[str, Any]) -> Usage:
    """`input_tokens` includes what was read from the cache or written to it."""
    details = usage.get("input_tokens_details") or {}
    read, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
    return Usage(
        input=max(0, usage["input_tokens"] - read - written),
        output=int(usage["output_tokens"]),
        cache_read=read,
        cache_write=written,
    )
