"""Splits text into words, in the one form that the vocabulary lists.

A word is a whole Latin word or identifier, or one Chinese character: `capital` does not hold `api`,
and Chinese needs no spaces. Plurals become singular and every number becomes `0`.
"""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any, Literal

import attrs

Language = Literal["en", "pt", "zh"]

FIRST_CHINESE = "\u3400"

_PIECE = re.compile(
    r"[a-z_][a-z0-9_]*+(?:(?:-[a-z0-9_]++){0,3}+[./\\][a-z0-9_][a-z0-9_-]*+)*+\(?"
    r"|[\u3400-\u9fff][\u3400-\u9fff,:;!?\n]*+|[0-9]++(?:[.,][0-9]++)*+|[,:;!?`\n]|\.(?![a-z0-9./])"
)
# Accented Latin letters, accents by themselves, and full-width letters, digits and marks.
_FOLDED = ((0xC0, 0x17F), (0x300, 0x36F), (0xFF01, 0xFF5A))
_SHORTEST_PLURAL = 4


@attrs.frozen
class Grammar:
    """What `vocabulary/grammar.toml` says of one language."""

    telltale: frozenset[str]
    skipped: frozenset[str]
    describing: frozenset[str]
    ordering: frozenset[str]
    false_friends: frozenset[str]
    same: Mapping[str, list[str]]
    singular: Mapping[str, str]
    verb: Mapping[str, list[str]]


@cache
def read_toml(name: str) -> dict[str, Any]:
    """Return the tables of a file of `vocabulary/`."""
    path = files("opsx_routing.difficulty") / "vocabulary" / f"{name}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))


@cache
def grammar(language: Language) -> Grammar:
    """Return a language's rules."""
    rules = read_toml("grammar")[language]
    lists = ("telltale", "skipped", "describing", "ordering", "false_friends")
    same = rules.get("same", {})
    return Grammar(
        **{name: frozenset(rules.get(name, "").split()) for name in lists},
        same={word: form.split() for form in same for word in same[form].split()},
        singular=rules.get("singular", {}),
        verb=rules.get("verb", {}),
    )


def fold(text: str) -> str:
    """Drop case, accents and character width, and simplify traditional Chinese."""
    text = text.lower()
    if text.isascii():
        return text
    # Replacing only what needs it is several times faster than translating every character.
    text = text.replace("，", ",").replace("。", "!")
    return _folded_runs().sub(lambda run: run[0].translate(_plain_characters()), text)


def pieces(folded: str) -> list[str]:
    """Split folded text into Latin words, numbers, punctuation and runs of Chinese."""
    return _PIECE.findall(folded)


def words(split: Iterable[str], language: Language) -> list[str]:
    """Bring pieces to their listed form, by the rules of a language in Latin script."""
    rules = grammar(language)
    same, found = rules.same, list[str]()
    for piece in split:
        if piece >= FIRST_CHINESE:
            found += piece
        elif piece in same:
            found += same[piece]
        elif piece[-1] == "s" and len(piece) >= _SHORTEST_PLURAL and piece.isalpha():
            found.append(_singular(piece, rules.singular))
        else:
            found.append("0" if piece[0].isdigit() else piece)
    return found


def _singular(word: str, endings: Mapping[str, str]) -> str:
    for start in range(max(len(word) - 6, 1), len(word)):
        if word[start:] in endings:
            return word[:start] + endings[word[start:]]
    return word


@cache
def _plain_characters() -> dict[int, str]:
    # A table, since normalising the text itself takes quadratic time on a run of accents.
    table = {}
    for first, last in _FOLDED:
        for code in range(first, last + 1):
            table[code] = (
                unicodedata.normalize("NFKD", chr(code)).encode("ascii", "ignore").decode()
            )
    chinese = read_toml("grammar")["zh"]
    table |= {ord(old): new for old, new in chinese["traditional"].split()}
    table |= {ord(numeral): "0" for numeral in chinese["numerals"]}
    return table


@cache
def _folded_runs() -> re.Pattern[str]:
    # Not `+`: `re` searches faster for a pattern that starts with a plain set.
    return re.compile("[{0}][{0}]*".format("".join(map(chr, _plain_characters()))))
