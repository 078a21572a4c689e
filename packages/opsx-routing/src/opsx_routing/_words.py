"""Text as words, in the one form that the vocabulary lists.

A word is a whole Latin word or identifier, or one Chinese character: `capital` does not hold `api`,
and Chinese needs no spaces. Plurals become singular and every number becomes `0`.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, Literal

import attrs

Language = Literal["en", "pt", "zh"]

FIRST_CHINESE = "\u3400"

_PIECE = (
    r"[a-z_][a-z0-9_]*+(?:(?:-[a-z0-9_]++){0,3}+[./\\][a-z0-9_][a-z0-9_-]*+)*+\(?"
    r"|[\u3400-\u9fff][\u3400-\u9fff,:;!?\n]*+|[0-9]++(?:[.,][0-9]++)*+|[,:;!?`\n]|\.(?![a-z0-9./])"
)
_CHINESE = r"[\u3400-\u9fff]"
# Accented Latin letters, accents by themselves, and full-width letters, digits and marks.
_FOLDED = ((0xC0, 0x17F), (0x300, 0x36F), (0xFF01, 0xFF5A))
_MARKS = (("，", ","), ("。", "!"))
_SHORTEST_PLURAL = 4

# Compiled on first use, to keep importing quick; the lookup is cheaper than that of `re.findall`.
compiled = cache(re.compile)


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


def text_of(name: str) -> str:
    """Return a file of `vocabulary/`."""
    from importlib.resources import files

    return (files("opsx_routing") / "vocabulary" / name).read_text(encoding="utf-8")


@cache
def data(name: str) -> dict[str, Any]:
    """Return the tables of a TOML file of `vocabulary/`."""
    import tomllib

    return tomllib.loads(text_of(f"{name}.toml"))


@cache
def grammar(language: Language) -> Grammar:
    """Return a language's rules."""
    rules = data("grammar")[language]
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
    for wide, narrow in _MARKS:
        text = text.replace(wide, narrow)
    return _unusual().sub(lambda run: run[0].translate(_plain_characters()), text)


def has_chinese(text: str) -> bool:
    """Say whether a text has any Chinese character."""
    return not text.isascii() and bool(compiled(_CHINESE).search(text))


def pieces(folded: str) -> list[str]:
    """Split folded text into Latin words, numbers, punctuation and runs of Chinese."""
    return compiled(_PIECE).findall(folded)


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
            found.append("0" if "0" <= piece < ":" else piece)
    return found


def _singular(word: str, endings: Mapping[str, str]) -> str:
    for start in range(max(len(word) - 6, 1), len(word)):
        if word[start:] in endings:
            return word[:start] + endings[word[start:]]
    return word


@cache
def _plain_characters() -> dict[int, str]:
    # A table, since normalising the text itself takes quadratic time on a run of accents.
    chinese = data("grammar")["zh"]
    return {
        **{
            code: unicodedata.normalize("NFKD", chr(code)).encode("ascii", "ignore").decode()
            for first, last in _FOLDED
            for code in range(first, last + 1)
        },
        **{ord(old): new for old, new in chinese["traditional"].split()},
        **{ord(numeral): "0" for numeral in chinese["numerals"]},
    }


@cache
def _unusual() -> re.Pattern[str]:
    # Not `+`: `re` searches faster for a pattern that starts with a plain set.
    return re.compile("[{0}][{0}]*".format("".join(map(chr, _plain_characters()))))
