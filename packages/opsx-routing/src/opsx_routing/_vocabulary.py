"""The terms that the classifier knows, read from `vocabulary/` on first use.

A table such as `[hazard.race]` is one concept, of the kind `hazard`. It lists its terms in `en`,
`zh` and `pt`, and those spelt alike everywhere in `names`. A concept weighs the same in every
language.

Terms are separated by commas or line ends. `{a|b|}` is a choice, `~` conjugates the verb before it,
`0` is any number and `quoted_text` any short quotation. `grammar.toml` supplies plurals,
contractions and the small words that a term may pass over.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from sys import intern

from opsx_routing._words import (
    FIRST_CHINESE,
    Language,
    compiled,
    data,
    fold,
    grammar,
    pieces,
    words,
)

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


@cache
def concepts() -> dict[str, Mapping[str, str]]:
    """Return each concept's listings, by language."""
    return {
        intern(f"{kind}.{name}"): listings
        for topic in TOPICS
        for kind, named in data(topic).items()
        for name, listings in named.items()
    }


@cache
def of_kinds(*kinds: str) -> frozenset[str]:
    """Return the concepts of some kinds."""
    return frozenset(name for name in concepts() if name.partition(".")[0] in kinds)


@cache
def tree(latin: Language, chinese: bool) -> dict[str, Node]:
    """Return the terms of a text's languages, by first word. English ones are borrowed by all."""
    root, rules = Node(), grammar(latin)
    for concept, listings in concepts().items():
        meaning = frozenset((concept, intern(concept.partition(".")[0])))
        listed = {*terms(listings.get("en", ""), "en")} - rules.false_friends
        listed.update(terms(listings.get("names", ""), "en"))
        listed.update(terms(listings.get("pt", ""), "pt") if latin == "pt" else ())
        listed.update(terms(listings.get("zh", ""), "zh") if chinese else ())
        for term in listed:
            spelt: Sequence[str] = term
            if min(term) < FIRST_CHINESE:
                plain = term.isascii() and term.replace(" ", "").isalpha()
                spelt = words(term.split() if plain else pieces(term), latin)
            node = root
            for word in spelt:
                node = node.following.get(word) or node.following.setdefault(word, Node())
            node.meaning = node.meaning | meaning if node.meaning else meaning
    return root.following


def terms(listing: str, language: Language) -> list[str]:
    """Spell out every choice and conjugation of a listing, folded."""
    spelt: list[str] = []
    for entry in listing.replace("\n", ",").split(","):
        if "{" in entry:
            parts = [part.split("|") for part in compiled("[{}]").split(entry)]
            for choice in product(*parts):
                spelt += _conjugated("".join(choice).strip(), language)
        elif entry := entry.strip():
            spelt += _conjugated(entry, language)
    return fold("\n".join(spelt)).splitlines()


def _conjugated(term: str, language: Language) -> list[str]:
    verb, mark, rest = term.partition("~")
    if not mark:
        return [term]
    endings = grammar(language).verb
    cut = next(at for at in range(max(len(verb) - 3, 0), len(verb) + 1) if verb[at:] in endings)
    rests = _conjugated(rest, language)
    return [verb[:cut] + ending + rest for ending in endings[verb[cut:]] for rest in rests]
