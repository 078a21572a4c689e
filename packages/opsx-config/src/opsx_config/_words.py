"""Values that are one word: booleans, keywords, and the names of providers and models."""

import re
from typing import Any, get_args

from ._diagnostic import Phrase, Rejected, printable, quoted
from ._form import Form, Place, mismatch, text_of
from ._nodes import Node
from ._typos import failed_entry, suggestion

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_AGENT_KEYWORDS = ("auto", "smol", "default", "slow")
_PLAIN_NAME = re.compile(r"\w[\w.-]*")
_NAME_SCHEMA = {"type": "string", "minLength": 1}


def _read_boolean(node: Node, place: Place) -> bool:
    wanted = (Phrase("boolean"), Phrase("use_boolean"))
    text = text_of(node, *wanted).lower()
    if text not in _TRUTH:
        raise mismatch(node, *wanted)
    return _TRUTH[text]


def keyword(noun: str, literal: object, *extra: str) -> Form[Any]:
    """One of the words of a `Literal` type, in any letter case. `noun` is a phrase's code."""
    choices = [*get_args(literal), *extra]
    fix = Phrase("use_one_of", words=", ".join(choices))

    def read(node: Node, place: Place) -> str:
        text = text_of(node, Phrase(noun), fix).lower()
        if text not in choices:
            raise mismatch(node, Phrase(noun), suggestion(text, choices) or fix)
        return text

    return Form(read, {"type": "string", "enum": choices})


def _name(node: Node, expected: Phrase, fix: Phrase) -> str:
    text = text_of(node, expected, fix)
    if text.startswith("-"):
        raise Rejected("leading_dash", text=quoted(text))
    if text.endswith((".", ",", ";")):
        raise Rejected("trailing_mark", text=quoted(text), char=text[-1])
    if "#" in text:
        raise Rejected("tight_comment", text=quoted(text))
    if re.search(r"[\s,;]", text):
        raise mismatch(node, expected, Phrase("write_one_name"))
    if not text or not text.isprintable() or re.search("[\"']", text):
        raise mismatch(node, expected, fix)
    return text


def _plain_name(node: Node, expected: Phrase, fix: Phrase) -> str:
    text = _name(node, expected, fix)
    if not _PLAIN_NAME.fullmatch(text) or not any(char.isalpha() for char in text):
        raise failed_entry(text) or mismatch(node, expected, fix)
    return text


def _read_provider(node: Node, place: Place) -> str:
    return place.provider_id(_plain_name(node, Phrase("provider"), Phrase("write_provider")))


def _read_role(node: Node, place: Place) -> str:
    return _plain_name(node, Phrase("role"), Phrase("write_like", example="smol")).lower()


def _read_model_id(node: Node, place: Place) -> str:
    return _name(node, Phrase("model_id"), Phrase("write_like", example="ark-code-latest"))


def _read_pattern(node: Node, place: Place) -> str:
    text = _name(node, Phrase("pattern"), Phrase("bad_pattern_fix"))
    if place.check_pattern and (problem := place.check_pattern(text)):
        raise Rejected("bad_pattern", text=quoted(text), cause=printable(problem).rstrip("."))
    return text


def _read_agent_model(node: Node, place: Place) -> str:
    text = _name(node, Phrase("agent_model"), Phrase("write_agent_model"))
    word = text.lower().removeprefix("@")
    return word if word in _AGENT_KEYWORDS else text


BOOLEAN = Form(_read_boolean, {"type": "boolean"})
PROVIDER = Form(_read_provider, _NAME_SCHEMA)
ROLE = Form(_read_role, _NAME_SCHEMA)
MODEL_ID = Form(_read_model_id, _NAME_SCHEMA)
PATTERN = Form(_read_pattern, _NAME_SCHEMA)
AGENT_MODEL = Form(_read_agent_model, {**_NAME_SCHEMA, "examples": list(_AGENT_KEYWORDS)})
