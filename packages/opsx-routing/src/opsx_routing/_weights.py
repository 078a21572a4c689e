"""What each clue counts for or against a band, from `vocabulary/weights.txt`.

A clue is a concept, the stem of a word, or two stems in a row, and counts once. Weights add up, so
that a word lost in translation seldom decides alone. `tests/bench/fit_weights.py` writes the file.
"""

from collections.abc import Sequence, Set
from functools import cache
from itertools import pairwise, repeat
from sys import intern
from typing import NamedTuple

from opsx_routing._words import text_of

#: The clue that every request has. It weighs against every band but `standard`.
ALWAYS = "always"
#: The stem before a request's first word.
START = "^"

_STOPS = frozenset(".!\n")
# A clue's three weights are the digits of one number, since one sum is far quicker than three.
_BASE = 1 << 20
_HALF = _BASE // 2
_NOTHING = repeat(0)
_Stems = str | tuple[str, ...]


class Weights(NamedTuple):
    """Each clue's three weights, as one number."""

    concepts: dict[str, int]
    stems: dict[_Stems, int]


def stems_of(words: Sequence[str]) -> list[str]:
    """Return `START` and the first six letters of each word."""
    return [START] + [word[:6] for word in words if word not in _STOPS]


def leads(concepts: Set[str], words: Sequence[str]) -> tuple[int, int, int]:
    """Return how far `simple`, `complex` and `reasoning` are ahead of `standard`.

    The unit is a hundredth of the log of the odds.
    """
    of_concept, of_stem = weights()
    stems = stems_of(words)
    total = sum(map(of_concept.get, concepts, _NOTHING), of_concept[ALWAYS])
    said: set[_Stems] = {*stems, *pairwise(stems)}
    total += sum(map(of_stem.get, said, _NOTHING))
    total, simple = divmod(total + _HALF, _BASE)
    reasoning, hard = divmod(total + _HALF, _BASE)
    return simple - _HALF, hard - _HALF, reasoning


@cache
def weights() -> Weights:
    """Read the file, which has stems in quotes and concepts bare."""
    table = Weights({}, {})
    for line in text_of("weights.txt").splitlines():
        if not line.startswith("#"):
            simple, hard, reasoning, clue = line.split(maxsplit=3)
            weight = int(simple) + _BASE * (int(hard) + _BASE * int(reasoning))
            if clue[0] != '"':
                table.concepts[intern(clue)] = weight
            elif " " in clue:
                table.stems[tuple(map(intern, clue[1:-1].split()))] = weight
            else:
                table.stems[intern(clue[1:-1])] = weight
    return table
