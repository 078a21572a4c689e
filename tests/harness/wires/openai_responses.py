"""OpenAI's streaming Responses API, whose format Codex uses too."""

import itertools
import json
from collections.abc import Iterator, Mapping
from typing import Any

from harness.requests import Message, Request, Usage
from harness.sections import Item, blocks, cache_marks, sections
from harness.steps import Step
from harness.wires import openai_chat
from harness.wires.events import named_events

THINKING_MODE = "effort"
error = openai_chat.error


class Conversations:
    """The stored responses that a request may continue with `previous_response_id`."""

    def __init__(self) -> None:
        self._items: dict[str, list[Item]] = {}

    def keep(self, request: Request, step: Step, number: int) -> None:
        """Store a request with its answer, if it asks for that."""
        if request.body.get("store") and "input" in request.body:
            self._items[_response_id(number)] = [*request.body["input"], *_output(step, number)]

    def whole(self, body: Item) -> Item:
        """The body, with the conversation that it continues put before its own input."""
        if previous := body.get("previous_response_id"):
            return {**body, "input": [*self._items[previous], *body["input"]]}
        return body


def read(provider: str, headers: Mapping[str, str], body: dict[str, Any]) -> Request:
    """Decode a request."""
    opening = list(itertools.takewhile(_is_instruction, body["input"]))
    items, tools = body["input"][len(opening) :], body.get("tools") or []
    instructions = blocks(body.get("instructions"))
    system = [instructions, *(item["content"] for item in opening)]
    parts = tools, [*instructions, *opening], items
    return Request(
        provider=provider,
        model=body["model"],
        effort=(body.get("reasoning") or {}).get("effort"),
        key=headers.get("authorization", "").removeprefix("Bearer "),
        system="\n".join(openai_chat.text_of(content) for content in system if content),
        tools=tuple(tool.get("name", tool.get("type")) for tool in tools),
        messages=tuple(map(_message, items)),
        body=body,
        sections=sections(*parts),
        cache_marks=cache_marks(*parts),
    )


def stream(request: Request, step: Step, number: int) -> str:
    """Each item in one delta, then the whole response with its usage."""
    output = list(_output(step, number))
    head = {"id": _response_id(number), "object": "response", "model": request.model}
    events = [{"type": "response.created", "response": {**head, "status": "in_progress"}}]
    for index, item in enumerate(output):
        place = {"output_index": index, "item_id": item["id"]}
        events += [{**event, **place} for event in _item_events(item)]
    whole = {**head, "status": "completed", "output": output, "usage": _usage(step.usage)}
    return named_events([*events, {"type": "response.completed", "response": whole}])


def _response_id(number: int) -> str:
    return f"resp_{number}"


def _is_instruction(item: Item) -> bool:
    return item.get("role") in ("system", "developer")


def _message(item: Item) -> Message:
    if "output" in item:
        return Message("tool", openai_chat.text_of(item["output"]))
    # A tool call is an item of its own, with no role.
    return Message(item.get("role", "assistant"), openai_chat.text_of(item.get("content")))


def _output(step: Step, number: int) -> Iterator[Item]:
    if step.text:
        yield {
            "type": "message",
            "id": f"msg_{number}",
            "role": "assistant",
            "status": "completed",
            "content": [{"type": "output_text", "text": step.text, "annotations": []}],
        }
    for index, call in enumerate(step.calls):
        yield {
            "type": "function_call",
            "id": f"fc_{number}x{index}",
            "call_id": f"call_{number}x{index}",
            "name": call.name,
            "arguments": json.dumps(call.args),
            "status": "completed",
        }


def _item_events(item: Item) -> Iterator[Item]:
    begun = {**item, "status": "in_progress"}
    if item["type"] == "message":
        [part] = item["content"]
        empty = {**part, "text": ""}
        yield {"type": "response.output_item.added", "item": {**begun, "content": []}}
        yield {"type": "response.content_part.added", "content_index": 0, "part": empty}
        yield {"type": "response.output_text.delta", "content_index": 0, "delta": part["text"]}
    else:
        yield {"type": "response.output_item.added", "item": {**begun, "arguments": ""}}
        yield {"type": "response.function_call_arguments.delta", "delta": item["arguments"]}
    yield {"type": "response.output_item.done", "item": item}


def _usage(usage: Usage) -> Item:
    prompt = usage.input + usage.cache_read + usage.cache_write
    return {
        "input_tokens": prompt,
        "output_tokens": usage.output,
        "total_tokens": prompt + usage.output,
        "input_tokens_details": {
            "cached_tokens": usage.cache_read,
            "cache_write_tokens": usage.cache_write,
        },
    }
