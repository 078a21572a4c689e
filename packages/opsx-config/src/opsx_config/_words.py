"""Values that are one word: booleans, keywords, and the names of providers and models."""

import re
from typing import Any, get_args

from ._diagnostic import Rejected, printable, quoted
from ._form import Form, Place, mismatch, text_of
from ._nodes import Node
from ._slips import failed_entry, suggestion

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_AGENT_KEYWORDS = ("auto", "smol", "default", "slow")
_PLAIN_NAME = re.compile(r"\w[\w.-]*")
_NAME_SCHEMA = {"type": "string", "minLength": 1}


def _read_boolean(node: Node, place: Place) -> bool:
    wanted = ("a boolean", "Use true or false.")
    text = text_of(node, *wanted).lower()
    if text not in _TRUTH:
        raise mismatch(node, *wanted)
    return _TRUTH[text]


def keyword(noun: str, literal: object, *extra: str) -> Form[Any]:
    """One of the words of a `Literal` type, in any letter case."""
    choices = [*get_args(literal), *extra]
    fix = f"Use one of: {', '.join(choices)}."

    def read(node: Node, place: Place) -> str:
        text = text_of(node, noun, fix).lower()
        if text not in choices:
            raise mismatch(node, noun, suggestion(text, choices) or fix)
        return text

    return Form(read, {"type": "string", "enum": choices})


def _name(node: Node, noun: str, example: str) -> str:
    fix = f"Write one such as {example}."
    text = text_of(node, noun, fix)
    if text.startswith("-"):
        raise Rejected(f"{quoted(text)} starts with a dash.", 'Put a space after a list\'s "-".')
    if text.endswith((".", ",", ";")):
        raise Rejected(f'{quoted(text)} ends with "{text[-1]}".', "Remove it.")
    if "#" in text:
        raise Rejected(f'{quoted(text)} holds a "#".', "Put a space before a comment.")
    if re.search(r"[\s,;]", text):
        raise mismatch(node, noun, "Give one name, without spaces; a list is written [a, b].")
    if not text or not text.isprintable() or re.search("[\"']", text):
        raise mismatch(node, noun, fix)
    return text


def _plain_name(node: Node, noun: str, example: str) -> str:
    text = _name(node, noun, example)
    if not _PLAIN_NAME.fullmatch(text) or not any(char.isalpha() for char in text):
        raise failed_entry(text) or mismatch(node, noun, f"Write one such as {example}.")
    return text


def _read_provider(node: Node, place: Place) -> str:
    return place.provider_id(_plain_name(node, "a provider name", "deepseek, with no model or *"))


def _read_role(node: Node, place: Place) -> str:
    return _plain_name(node, "a model role", "smol").lower()


def _read_model_id(node: Node, place: Place) -> str:
    return _name(node, "a model id", "ark-code-latest")


def _read_pattern(node: Node, place: Place) -> str:
    text = _name(node, "a model pattern", '"anthropic/claude-opus-*"')
    if place.check_pattern and (problem := place.check_pattern(text)):
        raise Rejected(
            f"{quoted(text)} is not a usable pattern: {printable(problem).rstrip('.')}.",
            'Write one such as "anthropic/claude-opus-*".',
        )
    return text


def _read_agent_model(node: Node, place: Place) -> str:
    text = _name(node, "auto, a role or a model", "auto, slow or anthropic/claude-opus-4-6")
    word = text.lower().removeprefix("@")
    return word if word in _AGENT_KEYWORDS else text


BOOLEAN = Form(_read_boolean, {"type": "boolean"})
PROVIDER = Form(_read_provider, _NAME_SCHEMA)
ROLE = Form(_read_role, _NAME_SCHEMA)
MODEL_ID = Form(_read_model_id, _NAME_SCHEMA)
PATTERN = Form(_read_pattern, _NAME_SCHEMA)
AGENT_MODEL = Form(_read_agent_model, {**_NAME_SCHEMA, "examples": list(_AGENT_KEYWORDS)})
