"""What each clue counts for or against a band, from `vocabulary/weights.txt`.

A clue is a concept, the stem of a word, or two stems in a row. Weights add up, so that a word lost
in translation seldom decides alone. `tests/bench/fit_weights.py` writes the file.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import filterfalse, pairwise
from operator import itemgetter
from typing import NamedTuple

from opsx_routing._words import text_of

Clue = str | tuple[str, ...]

#: The clue that every request has. It weighs against every band but `standard`.
ALWAYS = "always"

_START = "^"
_STEM = itemgetter(slice(6))
_STOPS = frozenset(".!\n")


class Leads(NamedTuple):
    """How far each band is ahead of `standard`, in hundredths of the log of the odds."""

    simple: int
    complex: int
    reasoning: int


def clues(concepts: Iterable[str], words: Sequence[str]) -> set[Clue]:
    """Return the clues in an opening. Each counts once."""
    stems = [_START, *map(_STEM, filterfalse(_STOPS.__contains__, words))]
    return {ALWAYS, *concepts, *zip(stems[1:]), *pairwise(stems)}


def leads(found: Iterable[Clue]) -> Leads:
    """Add up the weights of some clues."""
    return Leads(*map(sum, zip(*filter(None, map(weights().get, found)), strict=True)))


def spelt(clue: Clue) -> str:
    """Return a clue as the file has it: words in quotes, and a concept bare."""
    return clue if isinstance(clue, str) else f'"{" ".join(clue)}"'


@cache
def weights() -> dict[Clue, tuple[int, int, int]]:
    """Return each clue's part in the three `Leads`."""
    table: dict[Clue, tuple[int, int, int]] = {}
    for line in text_of("weights.txt").splitlines():
        if not line.startswith("#"):
            simple, hard, reasoning, name = line.split(maxsplit=3)
            clue = tuple(name[1:-1].split()) if name[0] == '"' else name
            table[clue] = int(simple), int(hard), int(reasoning)
    return table
