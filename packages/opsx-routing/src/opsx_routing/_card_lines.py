"""Finds the `change:`, `kind:` and `budget:` lines of a text."""

import re
import unicodedata
from collections.abc import Iterator

#: Lines are looked for this far into a text, so that a pasted log costs nothing.
HORIZON = 100_000
#: Values that set nothing.
NOTHING = ("none", "null", "n/a", "")

_LONGEST_LINE = 300
# Models decorate: `- **change:** add-login`.
_KEY = r"(change|kind|budget)[*_` \t]{0,6}:[*_`'\" \t]{0,8}"
_LINE = re.compile(rf"(?:\d\d?[.)])?[-+*_#>`•\ufeff \t]{{0,12}}{_KEY}(.*)", re.I)
_NEXT_KEY = re.compile(rf"[,;| \t][*_`]{{0,3}}{_KEY}", re.I)


def card_lines(text: str) -> Iterator[tuple[str, str, bool]]:
    """Yield each key and value, and whether it is in a code fence. A line may hold several."""
    fenced = False
    for line in text[:HORIZON].splitlines():
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
        elif found := _LINE.match(unicodedata.normalize("NFKC", line[:_LONGEST_LINE])):
            parts = [found[1], *_NEXT_KEY.split(found[2])]
            for key, value in zip(parts[::2], parts[1::2], strict=True):
                yield key.lower(), value.strip(" \t,;|"), fenced
