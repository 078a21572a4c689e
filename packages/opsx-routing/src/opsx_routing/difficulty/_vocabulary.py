"""The terms that the classifier knows, read from `vocabulary/` on first use.

A table such as `[hazard.race]` is one concept, of the kind `hazard`. It lists its terms in `en`,
`zh` and `pt`, and those spelt alike everywhere in `names`. A concept weighs the same in every
language.

Terms are separated by commas or line ends. `{a|b|}` is a choice, `~` conjugates the verb before it,
`0` is any number and `quoted_text` any short quotation. `grammar.toml` supplies plurals,
contractions and the small words that a term may pass over.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from ._words import FIRST_CHINESE, Language, fold, grammar, pieces, read_toml, words

TOPICS = (
    "orders",
    "things",
    "stacks",
    "behaviour",
    "hazards",
    "domains",
    "reach",
    "judgement",
    "talk",
)


class Node:
    """A place in the tree: what the term that ends here means, and the words that may follow."""

    __slots__ = ("following", "meaning")

    def __init__(self) -> None:
        self.following: dict[str, Node] = {}
        #: The term's concepts, such as `hazard.race`, and their kinds, such as `hazard`.
        self.meaning: frozenset[str] = frozenset()


class Vocabulary(NamedTuple):
    """The terms of one text's languages: one in Latin script, and perhaps Chinese."""

    latin: Language
    chinese: bool
    #: The terms, by their first word.
    roots: Mapping[str, Node]
    #: The small words that a term may pass over.
    skipped: frozenset[str]
    #: The words in a short paragraph. Chinese has more, each being one character.
    paragraph: int


@cache
def concepts() -> dict[str, Mapping[str, str]]:
    """Return each concept's listings, by language."""
    return {
        f"{kind}.{name}": listings
        for topic in TOPICS
        for kind, named in read_toml(topic).items()
        for name, listings in named.items()
    }


@cache
def of_kinds(*kinds: str) -> frozenset[str]:
    """Return the concepts of some kinds."""
    return frozenset(name for name in concepts() if name.partition(".")[0] in kinds)


def vocabulary_for(split: Sequence[str]) -> Vocabulary:
    """Choose by a text's pieces. "some", "time" and "no" are both English and Portuguese."""
    portuguese = len(grammar("pt").telltale.intersection(split))
    chinese = max(split, default="") >= FIRST_CHINESE
    if portuguese > 2 or chinese:
        return _load("pt" if portuguese > 1 else "en", chinese)
    if lead := portuguese - len(grammar("en").telltale.intersection(split)):
        return _load("pt" if lead > 0 else "en", False)
    english = _load("en", False)
    for piece in filter(str.isalpha, split[:20]):
        is_english = piece in english.roots or piece.removesuffix("s") in english.roots
        if not is_english and words([piece], "pt")[0] in _load("pt", False).roots:
            return _load("pt", False)
    return english


@cache
def _load(latin: Language, chinese: bool) -> Vocabulary:
    root = Node()
    for concept, listings in concepts().items():
        meaning = frozenset((concept, concept.partition(".")[0]))
        # Every language borrows English terms.
        listed = {*terms(listings.get("en", ""), "en")} - grammar(latin).false_friends
        listed.update(terms(listings.get("names", ""), "en"))
        if latin == "pt":
            listed.update(terms(listings.get("pt", ""), "pt"))
        if chinese:
            listed.update(terms(listings.get("zh", ""), "zh"))
        for term in listed:
            node = root
            for word in words(pieces(term), latin):
                node = node.following.setdefault(word, Node())
            node.meaning = node.meaning | meaning if node.meaning else meaning
    if chinese:
        return Vocabulary(latin, chinese, root.following, grammar("zh").skipped, paragraph=90)
    return Vocabulary(latin, chinese, root.following, grammar(latin).skipped, paragraph=60)


def terms(listing: str, language: Language) -> list[str]:
    """Spell out every choice and conjugation of a listing, folded."""
    spelt: list[str] = []
    for entry in listing.replace("\n", ",").split(","):
        parts = [part.split("|") for part in re.split("[{}]", entry)]
        for choice in product(*parts):
            if term := "".join(choice).strip():
                spelt += _conjugated(term, language)
    return fold("\n".join(spelt)).splitlines()


def _conjugated(term: str, language: Language) -> list[str]:
    verb, mark, rest = term.partition("~")
    if not mark:
        return [term]
    endings = grammar(language).verb
    cut = next(at for at in range(max(len(verb) - 3, 0), len(verb) + 1) if verb[at:] in endings)
    rests = _conjugated(rest, language)
    return [verb[:cut] + ending + rest for ending in endings[verb[cut:]] for rest in rests]
