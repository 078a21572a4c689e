"""The patterns with which a schema names an artifact's files."""

import posixpath
import re
from fnmatch import fnmatchcase
from functools import lru_cache

_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}|@\(([^()]*)\)|\{([0-9]{1,3})\.\.([0-9]{1,3})\}")
_GROUP = re.compile(r"([?*+!])\(([^()]*)\)")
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
            and _fits(parts[place], name)
            and (parts[place].startswith((".", "!(")) or not name.startswith("."))
        ]
        reached = {place + 1 for place in fitting} | {p for p in fitting if parts[p] == "**"}
    return len(parts) in reached


@lru_cache(maxsize=4_096)
def _fits(part: str, name: str) -> bool:
    """Match one name, where `?(a|b)`, `*(a|b)`, `+(a|b)` and `!(a|b)` mean what they do in bash."""
    if not (group := _GROUP.search(part)):
        return fnmatchcase(name, part)
    before, after, kind = part[: group.start()], part[group.end() :], group[1]
    again = f"*({group[2]}){after}" if kind in "*+" else after
    for start in range(len(name) + 1):
        if not fnmatchcase(name[:start], before):
            continue
        if kind in "?*" and _fits(after, name[start:]):
            return True
        for end in range(start + (kind != "!"), len(name) + 1):
            listed = any(fnmatchcase(name[start:end], choice) for choice in group[2].split("|"))
            if listed != (kind == "!") and _fits(again, name[end:]):
                return True
    return False
