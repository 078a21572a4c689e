"""OpenAI's streaming chat completions."""

import json
from collections.abc import Mapping
from typing import Any

from harness.requests import Message, Request, Usage
from harness.sections import cache_marks, sections
from harness.steps import Step

THINKING_MODE = "effort"


def read(provider: str, headers: Mapping[str, str], body: dict[str, Any]) -> Request:
    """Decode a request."""
    messages = [Message(item["role"], text_of(item.get("content"))) for item in body["messages"]]
    system = []
    while messages and messages[0].role in ("system", "developer"):
        system.append(messages.pop(0).text)
    cut = len(system)
    parts = body.get("tools") or [], body["messages"][:cut], body["messages"][cut:]
    return Request(
        provider=provider,
        model=body["model"],
        effort=body.get("reasoning_effort"),
        key=headers.get("authorization", "").removeprefix("Bearer "),
        system="\n".join(system),
        tools=tuple(tool["function"]["name"] for tool in body.get("tools") or ()),
        messages=tuple(messages),
        body=body,
        sections=sections(*parts),
        cache_marks=cache_marks(*parts),
    )


def stream(request: Request, step: Step, number: int) -> str:
    """The whole answer in one delta, then the stop reason with the usage."""
    delta: dict[str, Any] = {"role": "assistant", "content": step.text}
    for index, call in enumerate(step.calls):
        function = {"name": call.name, "arguments": json.dumps(call.args)}
        delta.setdefault("tool_calls", []).append(
            {
                "index": index,
                "id": f"call{number}x{index}",
                "type": "function",
                "function": function,
            }
        )
    stop = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if step.calls else "stop"}
    head = {"id": f"chatcmpl-{number}", "object": "chat.completion.chunk", "model": request.model}
    opening = json.dumps({**head, "choices": [{"index": 0, "delta": delta}]})
    closing = json.dumps({**head, "choices": [stop], "usage": _usage(step.usage)})
    return f"data: {opening}\n\ndata: {closing}\n\ndata: [DONE]\n\n"


def error(step: Step) -> dict[str, Any]:
    """The body of a failure."""
    return {"error": {"message": step.text}}


def text_of(content: str | list[dict[str, Any]] | None) -> str:
    """A message's content as one text."""
    if isinstance(content, list):
        return "\n".join(part.get("text") or f"[{part['type']}]" for part in content)
    return content or ""


def _usage(usage: Usage) -> dict[str, Any]:
    prompt = usage.input + usage.cache_read + usage.cache_write
    return {
        "prompt_tokens": prompt,
        "completion_tokens": usage.output,
        "total_tokens": prompt + usage.output,
        "prompt_tokens_details": {
            "cached_tokens": usage.cache_read,
            "cache_write_tokens": usage.cache_write,
        },
    }
