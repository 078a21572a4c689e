"""The wire formats that the scripted server speaks, by omp's name for each API."""

from collections.abc import Mapping
from typing import Any, Protocol

from harness.requests import Request
from harness.steps import Step
from harness.wires import anthropic_messages, openai_chat, openai_responses


class Wire(Protocol):
    """What a module must offer to be a wire format."""

    THINKING_MODE: str
    """The `thinking.mode` under which omp sends an effort by its name."""

    def read(self, provider: str, headers: Mapping[str, str], body: dict[str, Any]) -> Request:
        """Decode a request. Header names are in lower case."""

    def stream(self, request: Request, step: Step, number: int) -> str:
        """The server-sent events of an answer. `number` is unique, for making ids."""

    def error(self, step: Step) -> dict[str, Any]:
        """The body of a failure."""


WIRES: dict[str, Wire] = {
    "openai-completions": openai_chat,
    "openai-responses": openai_responses,
    "anthropic-messages": anthropic_messages,
}
