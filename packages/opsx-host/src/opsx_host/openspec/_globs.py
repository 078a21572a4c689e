"""The patterns with which a schema names an artifact's files."""

import posixpath
import re
from fnmatch import fnmatchcase
from functools import lru_cache

_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}|@\(([^()]*)\)|\{([0-9]{1,3})\.\.([0-9]{1,3})\}")
_MAX_CHOICES = 1_000


def matches(pattern: str, path: str) -> bool:
    """Match a relative POSIX path. As in OpenSpec, wildcards pass over names with a leading dot."""
    return any(_matches(parts, path.split("/")) for parts in _expand(pattern))


@lru_cache(maxsize=256)
def _expand(pattern: str) -> list[list[str]]:
    pending = [pattern.replace("\\", "/").replace("[^", "[!")]
    plain: list[list[str]] = []
    while pending and len(plain) < _MAX_CHOICES:
        text = pending.pop()
        if not (found := _CHOICE.search(text)):
            plain.append(posixpath.normpath(text).split("/"))
            continue
        if found[3]:
            low, high = sorted((int(found[3]), int(found[4])))
            width = len(found[3]) if found[3].startswith("0") else 1
            choices = [str(number).zfill(width) for number in range(low, high + 1)]
        else:
            choices = found[1].split(",") if found[1] else found[2].split("|")
        pending += [text[: found.start()] + choice + text[found.end() :] for choice in choices]
    return plain


def _matches(parts: list[str], names: list[str]) -> bool:
    reached = {0}
    for name in names:
        for place, part in enumerate(parts):
            if place in reached and part == "**":
                reached.add(place + 1)
        fitting = [
            place
            for place in reached
            if place < len(parts)
            and fnmatchcase(name, parts[place])
            and (parts[place].startswith(".") or not name.startswith("."))
        ]
        reached = {place + 1 for place in fitting} | {p for p in fitting if parts[p] == "**"}
    return len(parts) in reached
