"""Names the typing slips that YAML misreads or reports obscurely."""

import re

from ._diagnostic import Rejected, quoted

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
        space = " and a space" if twin in ":," else ""
        return Rejected(f'"{char}" is a full-width character.', f'Type "{twin}"{space} instead.')
    if found := _CURLY_QUOTE.search(text):
        return Rejected(f"{found[0]} is a curly quote.", 'Use straight quotes (").')
    if found := _LONG_DASH.search(text):
        return Rejected(f'"{found[0]}" is a typographic dash.', 'Type "-" instead.')
    if found := _ODD_SPACE.search(text):
        kind = "a full-width" if found[0] == "\u3000" else "a non-breaking or invisible"
        return Rejected(f"U+{ord(found[0]):04X} is {kind} space.", "Use ordinary spaces.")
    return None


def failed_entry(text: str) -> Rejected | None:
    """Text that was meant as `key: value`."""
    if slip := lookalike(text):
        return slip
    if found := _TIGHT_COLON.match(text):
        return Rejected(f"The colon after {quoted(found[1])} has no space after it.", "Add one.")
    if found := _EQUALS_SIGN.match(text):
        return Rejected(f'{quoted(found[1])} is followed by "=".', 'Write "key: value".')
    return None


def missing_quotes(text: str) -> Rejected:
    return Rejected(
        f'YAML gives an unquoted "{text[0]}" a meaning of its own.',
        f"Put the value in quotes: {quoted(text)}.",
    )


def suggestion(word: str, choices: list[str]) -> str | None:
    """The question to ask when `word` is probably a misspelt choice."""
    import difflib  # Only a file with a mistake pays for the import.

    close = difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0.7)
    return f'Did you mean "{close[0]}"?' if close else None
