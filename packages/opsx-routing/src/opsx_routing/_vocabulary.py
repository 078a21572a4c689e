"""The words that the classifier knows, read from `vocabulary/` on first use.

All languages share one tree of tokens, so a prompt may mix them. A token is a whole Latin word or
identifier, or one Chinese character: `capital` does not hold `api`, and Chinese needs no spaces.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, get_args

Kind = Literal[
    "reasoning",  # asks for a proof, a design or a weighed decision
    "design",  # a verb that asks for reasoning about a `system` or a hard subject
    "system",
    "hazard",  # hard work wherever it appears: a deadlock, a refactoring
    "domain",  # a hard subject, which may also just name a place: "the auth folder"
    "stake",  # something that others depend on: production data, a public API, a secret
    "proviso",  # something must stay true through a change: "without", "still"
    "scope",  # all of a project
    "stack",  # a named language, framework or store
    "advice",  # in a question, asks for a judgement: "is it worth"
    "choice",  # in a question, sets two things against each other
    "technical",
    "code",
    "construct",  # a piece of a program: adding one is not mechanical, renaming one is
    "product",  # something that users see: showing a thing there is a feature
    "work",  # asks for new behaviour or for judgement
    "fault",
    "repair",  # mechanical only for something `cosmetic`
    "question",
    "step",
    "also",  # joins a second request or a condition to the first
    "mechanical",  # a verb that is mechanical by itself
    "edit",  # a verb that is mechanical on an `object`
    "object",
    "change",  # an `edit` that alters what exists; it is mechanical on a `setting` too
    "causing",  # a `change` that can ask for anything, as "make it" does
    "setting",  # a single value, even one that users see: a colour, a port
    "filing",  # an `edit` that is mechanical on a `filename` too
    "filename",  # known by its extension, so no vocabulary lists it
    "addition",  # a verb that is mechanical on a `document`; on anything else it is a feature
    "document",
    "fronting",  # lets the verb come later in the sentence, as 把 does
    "cosmetic",  # a change that cannot alter behaviour
    "courtesy",
    "follow_up",
    "plan",
    "neutral",  # no evidence; hides the shorter terms inside it
]
KINDS: tuple[Kind, ...] = get_args(Kind)
LANGUAGES = ("en", "pt", "zh")
_IMPLIED: dict[Kind, tuple[Kind, ...]] = {
    "change": ("edit",),
    "causing": ("change", "edit"),
    "filing": ("edit",),
    "proviso": ("also",),
}

_TOKEN = (
    r"[a-z0-9_]++(?:[./\\][a-z0-9_]++)*|[\u3400-\u9fff。，：；！？]++|[,:;!?\n]|\.(?![a-z0-9./])"
)
# Accented Latin letters, accents by themselves, and full-width letters and digits.
_FOLDED = ((0xC0, 0x17F), (0x300, 0x36F), (0xFF10, 0xFF19), (0xFF41, 0xFF5A))
_ANY_FOLDED = "[" + "".join(f"{chr(first)}-{chr(last)}" for first, last in _FOLDED) + "]"
# Compiled on first use, to keep importing quick; the lookup is cheaper than that of `re.findall`.
_compiled = cache(re.compile)


class Node:
    """A place in the tree: the kinds of the term that ends here, and the tokens that may follow."""

    __slots__ = ("following", "kinds")

    def __init__(self) -> None:
        self.following: dict[str, Node] = {}
        self.kinds: frozenset[Kind] = frozenset()


def tokens(text: str) -> list[str]:
    """Split text into tokens, ignoring case, accents and character width."""
    text = text.lower()
    if not text.isascii() and _compiled(_ANY_FOLDED).search(text):
        text = text.translate(_plain_letters())
    pieces: list[str] = _compiled(_TOKEN).findall(text)
    if text.isascii():
        return pieces
    # Matching a run of Chinese and then splitting it is faster than matching each character.
    split: list[str] = []
    for piece in pieces:
        if piece.isascii():
            split.append(piece)
        else:
            split += piece
    return split


@cache
def _plain_letters() -> dict[int, str]:
    # A table, since normalising the text itself takes quadratic time on a run of accents.
    return {
        code: unicodedata.normalize("NFKD", chr(code)).encode("ascii", "ignore").decode()
        for first, last in _FOLDED
        for code in range(first, last + 1)
    }


@cache
def tree() -> dict[str, Node]:
    """Return every term of every language, by its first token."""
    import tomllib
    from importlib.resources import files

    root = Node()
    for language in LANGUAGES:
        path = files("opsx_routing") / "vocabulary" / f"{language}.toml"
        data = tomllib.loads(path.read_text(encoding="utf-8"))
        for kind in KINDS:
            kinds = frozenset((kind, *_IMPLIED.get(kind, ())))
            for term in _terms(data["terms"].get(kind, ""), data["endings"]):
                node = root
                for token in tokens(term):
                    node = node.following.get(token) or node.following.setdefault(token, Node())
                node.kinds = node.kinds | kinds if node.kinds else kinds
    return root.following


def _terms(listing: str, endings: Sequence[str]) -> Iterator[str]:
    """Spell out each choice, innermost first, until only plain terms are left."""
    listing = listing.replace("~", "{" + ",".join(endings) + "}")
    pending = []
    for line in listing.splitlines():
        depth = start = 0
        for mark in re.finditer(r"[{},]", line + ","):
            depth += (mark[0] == "{") - (mark[0] == "}")
            if mark[0] == "," and not depth:
                pending.append(line[start : mark.start()])
                start = mark.end()
    while pending:
        term = pending.pop()
        if "}" in term:
            head, _, after = term.partition("}")
            before, _, options = head.rpartition("{")
            pending += {before + option + after for option in options.split(",")}
        else:
            yield term
