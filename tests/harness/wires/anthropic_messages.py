"""Anthropic's streaming Messages API."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from harness.requests import Message, Request, Usage
from harness.sections import Item, blocks, cache_marks, sections
from harness.steps import Step
from harness.wires.events import named_events

THINKING_MODE = "anthropic-adaptive"
_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def read(provider: str, headers: Mapping[str, str], body: dict[str, Any]) -> Request:
    """Decode a request."""
    parts = body.get("tools") or [], blocks(body.get("system")), body["messages"]
    return Request(
        provider=provider,
        model=body["model"],
        effort=_effort(body),
        key=headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer "),
        system=_text(blocks(body.get("system"))),
        tools=tuple(tool["name"] for tool in parts[0]),
        messages=tuple(message for item in body["messages"] for message in _messages(item)),
        body=body,
        sections=sections(*parts),
        cache_marks=cache_marks(*parts),
    )


def stream(request: Request, step: Step, number: int) -> str:
    """Each block in one delta. The input counts come first, and the output count last."""
    message = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": [],
        "usage": _input_usage(step.usage),
    }
    events: list[Item] = [{"type": "message_start", "message": message}]
    for index, (block, delta) in enumerate(_answer(step, number)):
        events += [
            {"type": "content_block_start", "index": index, "content_block": block},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    stop = {"stop_reason": "tool_use" if step.calls else "end_turn", "stop_sequence": None}
    events += [
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": step.usage.output}},
        {"type": "message_stop"},
    ]
    return named_events(events)


def error(step: Step) -> dict[str, Any]:
    """The body of a failure."""
    kind = _ERROR_TYPES.get(step.status, "api_error")
    return {"type": "error", "error": {"type": kind, "message": step.text}}


def _effort(body: Item) -> str | None:
    # A system message may change the effort, so that the cached prefix stays as it is.
    configs = (item.get("output_config", {}) for item in (*reversed(body["messages"]), body))
    return next((config["effort"] for config in configs if "effort" in config), None)


def _messages(item: Item) -> Iterator[Message]:
    content = blocks(item["content"])
    results = [block for block in content if block["type"] == "tool_result"]
    for result in results:
        yield Message("tool", _text(blocks(result.get("content"))))
    said = [block for block in content if block["type"] not in ("tool_result", "tool_use")]
    if said or not results:
        yield Message("developer" if item["role"] == "system" else item["role"], _text(said))


def _text(content: list[Item]) -> str:
    return "\n".join(block.get("text", f"[{block['type']}]") for block in content)


def _answer(step: Step, number: int) -> Iterator[tuple[Item, Item]]:
    if step.text:
        yield {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
    for index, call in enumerate(step.calls):
        yield (
            {"type": "tool_use", "id": f"toolu_{number}x{index}", "name": call.name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(call.args)},
        )


def _input_usage(usage: Usage) -> Item:
    return {
        "input_tokens": usage.input,
        "output_tokens": 0,
        "cache_read_input_tokens": usage.cache_read,
        "cache_creation_input_tokens": usage.cache_write,
        "cache_creation": {
            "ephemeral_5m_input_tokens": usage.cache_write - usage.cache_write_1h,
            "ephemeral_1h_input_tokens": usage.cache_write_1h,
        },
    }
