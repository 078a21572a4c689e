"""Recognises the typos that YAML misreads or reports obscurely."""

import re

from ._diagnostic import Phrase, Rejected, quoted

_FULL_WIDTH = re.compile("[\uff01-\uff5e、。【】]")
_ASCII_TWINS = {"、": ",", "。": ".", "【": "[", "】": "]"}
_FULL_WIDTH_OFFSET = 0xFEE0
_CURLY_QUOTE = re.compile("[“”„‘’«»「」]")
_LONG_DASH = re.compile("[\u2010-\u2015\u2212]")
_ODD_SPACE = re.compile("[\u00a0\u2000-\u200d\u202f\u2060\u3000\ufeff]")
_TIGHT_COLON = re.compile(r"\s*(?:- +)?([\w-]+):[^\s:]")
_EQUALS_SIGN = re.compile(r"\s*([\w-]+) *=")


def lookalike(text: str) -> Rejected | None:
    """A character that looks like YAML's punctuation and is not."""
    if found := _FULL_WIDTH.search(text):
        char = found[0]
        twin = _ASCII_TWINS.get(char) or chr(ord(char) - _FULL_WIDTH_OFFSET)
        code = "full_width_separator" if twin in ":," else "full_width"
        return Rejected(code, char=char, twin=twin)
    if found := _CURLY_QUOTE.search(text):
        return Rejected("curly_quote", char=found[0])
    if found := _LONG_DASH.search(text):
        return Rejected("long_dash", char=found[0])
    if found := _ODD_SPACE.search(text):
        code = "full_width_space" if found[0] == "\u3000" else "invisible_space"
        return Rejected(code, point=f"{ord(found[0]):04X}")
    return None


def failed_entry(text: str) -> Rejected | None:
    """Text that was meant as `key: value`."""
    if typo := lookalike(text):
        return typo
    if found := _TIGHT_COLON.match(text):
        return Rejected("tight_colon", text=quoted(found[1]))
    if found := _EQUALS_SIGN.match(text):
        return Rejected("equals_sign", text=quoted(found[1]))
    return None


def missing_quotes(text: str) -> Rejected:
    return Rejected("missing_quotes", char=text[0], text=quoted(text))


def suggestion(word: str, choices: list[str]) -> Phrase | None:
    """The question to ask when `word` is probably a misspelt choice."""
    import difflib  # Only a file with a mistake pays for the import.

    close = difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0.7)
    return Phrase("did_you_mean", word=close[0]) if close else None
