"""One canonical key for the many spellings of a model.

`claude-4.6-opus-high`, `us.anthropic.claude-opus-4-6-v1` and `duo-chat-opus-4-6` are all
`claude-opus-4-6`. The host's `identity` plays no part, because `omp models --json` omits it and a
model must rate the same from every source.
"""

import functools
import re
import string
from collections.abc import Mapping
from typing import NamedTuple

from ._data import read_table

_TABLE = read_table("names")
_PREFIXES = frozenset[str](_TABLE["prefixes"])
_NOISE = frozenset[str](_TABLE["noise"])
_REDUCED_EFFORT = frozenset[str](_TABLE["reduced_effort"])
_SPEED = frozenset[str](_TABLE["speed"])
_VARIANTS = _REDUCED_EFFORT | _SPEED | frozenset[str](_TABLE["full_effort"])
_VARIANTS_OF: Mapping[str, frozenset[str]] = {
    vendor: _VARIANTS.difference(_TABLE["products"].get(vendor, ())) for vendor in _TABLE["vendors"]
}
_VENDOR_OF: Mapping[str, str] = {
    word: vendor for vendor, words in _TABLE["vendors"].items() for word in words
}
_ALIASES: Mapping[str, str] = _TABLE["aliases"]
_CLAUDE_LINES = frozenset({"fable", "haiku", "mythos", "opus", "sonnet"})

_PUNCTUATION_TO_SPACE = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_DIGIT = re.compile(r"\d")
# Two letters must follow, so that `us.deepseek.r1` keeps its family.
_BEDROCK_NAMESPACE = re.compile(r"(?:[a-z-]+\.)+(?=[a-z]{2}|o\d)")
_BEDROCK_REVISION = re.compile(r"-v?\d:\d$")
_DECORATION = re.compile(
    r"""
    -(?:
        v1$                                             # a deployment's revision
      | (?: 20\d\d-\d\d-\d\d | \d\d-20\d\d | 0\d-\d\d   # dates
          | \d{4,}                                      # dates and thinking budgets
          | \d+k | 1m                                   # context sizes
        )(?![a-z\d])
    )
    """,
    re.VERBOSE,
)
_GLUED_VERSION = re.compile(r"([a-z]{2,})(\d\d?)")
_VERSION = re.compile(r"-([kmnrv]?)(\d\d?)(?:-(\d\d?))?(?=v?(?:-|$))")


class Name(NamedTuple):
    """What an id says about its model."""

    key: str
    line: str
    """The key without its version, which the revisions of one product share."""
    version: tuple[int, ...]
    vendor: str | None
    fast: bool
    reduced_effort: bool


def words(text: str) -> list[str]:
    """Split an id into its lower-case words."""
    # Several times faster than a regular expression, and this runs twice for every row.
    return text.lower().encode(errors="replace").translate(_PUNCTUATION_TO_SPACE).decode().split()


def parse_name(model_id: str, display_name: str = "") -> Name:
    """Read an id. A moving one such as `deepseek-flash` is read from its display name."""
    name = _parse(model_id)
    if not name.version and display_name != model_id and _DIGIT.search(display_name):
        shown = _parse("-".join(words(display_name.rpartition("/")[2])))
        if shown.vendor and shown.version and name.vendor in (None, shown.vendor):
            return shown
    return name


def revision_of(key: str) -> tuple[str, tuple[int, ...]]:
    """Return the line and version of a key that is already canonical."""
    return _split_version(key, known=False)[1:]


def vendor_named(maker: str) -> str:
    """Translate the host's word for a maker, which is often a family: `glm` is zhipu."""
    return _VENDOR_OF.get(maker, maker)


def _parse(model_id: str) -> Name:
    return _parse_own_name(model_id.rpartition("/")[2].lower())


# Gateways list the same models, so most names come up several times.
@functools.lru_cache(maxsize=4096)
def _parse_own_name(own_name: str) -> Name:
    parts = _own_words(_undecorated(own_name))
    if not parts:
        return Name(own_name, own_name, (), None, False, False)

    vendor = _VENDOR_OF.get(parts[0])
    variants = _VARIANTS_OF[vendor].intersection(parts) if vendor else frozenset()
    if variants:
        parts = [part for part in parts if part not in variants]
    key = "-".join(parts)
    if key in _ALIASES:
        key = _ALIASES[key]
        vendor = _VENDOR_OF.get(key.partition("-")[0])
    key, line, version = _split_version(key, known=vendor is not None)
    return Name(
        key,
        line,
        version,
        vendor,
        not _SPEED.isdisjoint(variants),
        not _REDUCED_EFFORT.isdisjoint(variants),
    )


def _undecorated(own_name: str) -> str:
    """Remove what tells a deployment apart, not a model: `us.`, `@default`, `[1m]`, dates."""
    text = own_name.partition("@")[0].partition("[")[0]
    if "." in text and (namespace := _BEDROCK_NAMESPACE.match(text)):
        text = text[namespace.end() :]
    if ":" in text:
        text = _BEDROCK_REVISION.sub("", text).replace(":", "-")
    return _DECORATION.sub("", _ALIASES.get(text, text))


def _own_words(text: str) -> list[str]:
    """Return the words of the model's own name, its family first."""
    parts = [word for word in words(text) if word not in _NOISE]
    start = 0
    while start < len(parts) - 1 and parts[start] in _PREFIXES:
        start += 1
    own = parts[start:]
    if not own:
        return own
    if own[0] not in _VENDOR_OF:
        if own[0] in _CLAUDE_LINES:
            own.insert(0, "claude")
        elif (glued := _GLUED_VERSION.fullmatch(own[0])) and glued[1] in _VENDOR_OF:
            own[:1] = glued.groups()
        else:
            return parts
    if own[0] == "claude":
        # Anthropic has put the line both before and after the version.
        own[1:] = sorted(own[1:], key=lambda word: word not in _CLAUDE_LINES)
    return own


def _split_version(key: str, *, known: bool) -> tuple[str, str, tuple[int, ...]]:
    found = _VERSION.search(key)
    if not found:
        return key, key, ()
    letter, major, minor = found.groups()
    if known and minor is None and int(major) > 20:
        # Some gateways drop the dot: claude-opus-45.
        major, minor = major[0], major[1]
    head, tail = f"{key[: found.start()]}-{letter}", key[found.end() :]
    if minor is None or int(minor) == 0:
        return f"{head}{major}{tail}", f"{head}#{tail}", (int(major),)
    # Grok 4.20 came before 4.3.
    revision = int(minor) if int(minor) < 20 else int(minor[0])
    return f"{head}{major}-{minor}{tail}", f"{head}#{tail}", (int(major), revision)
