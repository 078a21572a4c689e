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
    "hazard",  # hard work wherever it appears: a deadlock, a refactoring
    "domain",  # a hard subject, which may also just name a place: "the auth folder"
    "technical",
    "code",
    "construct",  # a piece of a program: adding one is not mechanical, renaming one is
    "product",  # something that users see: showing a thing there is a feature
    "work",  # asks for new behaviour or for judgement
    "fault",
    "question",
    "step",
    "also",  # joins a second request or a condition to the first
    "mechanical",  # a verb that is mechanical by itself
    "edit",  # a verb that is mechanical on an `object`
    "object",
    "cosmetic",  # a change that cannot alter behaviour, whatever the verb
    "courtesy",
    "follow_up",
    "plan",
    "neutral",  # no evidence; hides the shorter terms inside it
]
KINDS: tuple[Kind, ...] = get_args(Kind)
LANGUAGES = ("en", "pt", "zh")

FIRST_HANZI = "\u3400"
_TOKEN = r"[a-z0-9_]+(?:[./\\][a-z0-9_]+)*|[\u3400-\u9fff]|[,:;.!?。\n]"


class Node:
    """A place in the tree: the kinds of the term that ends here, and the tokens that may follow."""

    __slots__ = ("following", "kinds")

    def __init__(self) -> None:
        self.following: dict[str, Node] = {}
        self.kinds: frozenset[Kind] = frozenset()


def tokens(text: str) -> list[str]:
    """Split text into tokens, ignoring case, accents and character width."""
    if not text.isascii():
        # A ligature can unfold to 18 characters, so the cut bounds the work that follows.
        unfolded = unicodedata.normalize("NFKD", text)[: 2 * len(text)]
        text = re.sub(r"[\u0300-\u036f]+", "", unfolded)
    return re.findall(_TOKEN, text.lower())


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
            for term in _terms(data["terms"][kind], data["endings"]):
                node = root
                for token in tokens(term):
                    node = node.following.get(token) or node.following.setdefault(token, Node())
                node.kinds |= {kind}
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
        if choice := re.search(r"\{([^{}]*)\}", term):
            before, after = term[: choice.start()], term[choice.end() :]
            pending += {before + option + after for option in choice[1].split(",")}
        else:
            yield term
