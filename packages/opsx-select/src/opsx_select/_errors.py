"""What bad input raises."""

import reprlib
from collections.abc import Collection
from typing import Literal
from unicodedata import east_asian_width

SyntaxCode = Literal[
    "missing_selector",
    "unknown_role",
    "misplaced_roles",
    "reserved_colon",
    "full_width",
    "unknown_option",
]

_MESSAGES: dict[SyntaxCode, str] = {
    "missing_selector": "expected a selector, such as glm, glm* or zai/glm*",
    "unknown_role": "{word!r} is not a role; to name a provider, write provider/model",
    "misplaced_roles": "only the first selector may carry a role list",
    "reserved_colon": "a colon may only end the role list or follow a '/'",
    "full_width": "{word!r} is full-width punctuation; type its ASCII form",
    "unknown_option": "unknown option {word!r}; the only option is --china",
}


class InvalidInput(ValueError):
    """A candidate, policy, tier or selector that cannot be used."""


class SelectorSyntaxError(InvalidInput):
    """A malformed selector or command, with the parts needed to word it in any language."""

    def __init__(
        self, code: SyntaxCode, text: str, span: tuple[int, int], vocabulary: tuple[str, ...] = ()
    ) -> None:
        super().__init__(code, text, span, vocabulary)
        self.code = code
        self.text = text
        self.span = span
        self.vocabulary = vocabulary

    @property
    def word(self) -> str:
        """The offending part of the text."""
        return self.text[slice(*self.span)]

    @property
    def caret(self) -> str:
        """A line that underlines the offending part when printed below the text."""
        return " " * _columns(self.text[: self.span[0]]) + "^" * max(1, _columns(self.word))

    def __str__(self) -> str:
        lines = [_MESSAGES[self.code].format(word=self.word), f"  {self.text}", f"  {self.caret}"]
        if self.vocabulary:
            lines.append(f"roles: {', '.join(self.vocabulary)}")
        return "\n".join(lines)


def _columns(text: str) -> int:
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in text)


def wrong(name: str, expected: str, value: object) -> InvalidInput:
    """Build the error for a field that holds something other than what it should."""
    return InvalidInput(f"{name} must be {expected}, got {reprlib.repr(value)}")


def require_one_of(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise wrong(name, f"one of {', '.join(choices)}", value)


def require_flag(name: str, value: object) -> None:
    if value is not True and value is not False:
        raise wrong(name, "true or false", value)
