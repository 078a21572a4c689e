"""The terms that the classifier knows, read from `vocabulary/` on first use.

A table such as `[hazard.race]` is one concept, of the kind `hazard`. It lists its terms in `en`,
`zh` and `pt`, and those spelt alike everywhere in `names`. The rules see only concepts and kinds,
so they cannot tell one language from another.

Terms are separated by commas or line ends. `{a|b|}` is a choice, `~` conjugates the verb before it,
and `0` is any number. `grammar.toml` supplies plurals, contractions and articles.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import product

from opsx_routing._words import Language, compiled, data, fold, grammar, pieces, words

TOPICS = ("orders", "things", "stacks", "behaviour", "hard", "reach", "judgement", "talk")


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
        f"{kind}.{name}": listings
        for topic in TOPICS
        for kind, named in data(topic).items()
        for name, listings in named.items()
    }


@cache
def tree(latin: Language, chinese: bool) -> dict[str, Node]:
    """Return the terms of a text's languages, by first word. English ones are borrowed by all."""
    root, rules = Node(), grammar(latin)
    skipped = rules.skipped | grammar("zh").skipped
    languages: list[Language] = ["en", latin] if latin != "en" else ["en"]
    for concept, listings in concepts().items():
        meaning = frozenset((concept, concept.partition(".")[0]))
        listed = [*terms(listings.get("names", ""), "en")]
        for language in [*languages, "zh"] if chinese else languages:
            own = terms(listings.get(language, ""), language)
            listed += [t for t in own if language != "en" or t not in rules.false_friends]
        for term in listed:
            node, spelt = root, words(pieces(term), latin)
            for word in spelt[:1] + [w for w in spelt[1:-1] if w not in skipped] + spelt[1:][-1:]:
                node = node.following.get(word) or node.following.setdefault(word, Node())
            node.meaning = node.meaning | meaning if node.meaning else meaning
    return root.following


def terms(listing: str, language: Language) -> Iterator[str]:
    """Spell out every choice and conjugation of a listing."""
    for entry in fold(listing).replace("\n", ",").split(","):
        if "{" in entry:
            parts = [part.split("|") for part in compiled("[{}]").split(entry)]
            for choice in product(*parts):
                yield from _conjugated("".join(choice).strip(), language)
        elif entry := entry.strip():
            yield from _conjugated(entry, language)


def _conjugated(term: str, language: Language) -> list[str]:
    verb, mark, rest = term.partition("~")
    if not mark:
        return [term]
    endings = grammar(language).verb
    cut = next(at for at in range(max(len(verb) - 3, 0), len(verb) + 1) if verb[at:] in endings)
    rests = _conjugated(rest, language)
    return [verb[:cut] + ending + rest for ending in endings[verb[cut:]] for rest in rests]
