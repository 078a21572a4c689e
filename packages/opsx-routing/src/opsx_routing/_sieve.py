"""Ruling out, by plain lookups, the places in a long text where no wanted term can start."""

from collections.abc import Container, Iterator, Sequence, Set
from functools import cache
from itertools import compress, count, repeat
from operator import contains

from opsx_routing._vocabulary import Node, tree
from opsx_routing._words import Language, grammar

_DEPTH = 4
_Path = tuple[str, ...]


class _Anything:
    def __contains__(self, word: object) -> bool:
        return True


class Sieve:
    """How the terms of some kinds begin, without the small words that a text may put in them."""

    def __init__(self, kinds: frozenset[str], latin: Language, chinese: bool) -> None:
        self._skipped = grammar("zh" if chinese else latin).skipped
        self._roots: dict[str, Node] = {}
        found = (
            each
            for word, node in tree(latin, chinese).items()
            for each in self._below(node, (word,), kinds)
        )
        # Shorter ones first, so that a branch ends at the first term on it.
        for path, meaning in sorted(found, key=lambda each: len(each[0])):
            self._add(path[:_DEPTH], meaning)
        self._seconds: dict[str, Container[str]] = {
            word: _Anything() if node.meaning else self._skipped.union(node.following)
            for word, node in self._roots.items()
        }

    def places(self, words: Sequence[str]) -> Iterator[tuple[int, Set[str]]]:
        """Yield where a term may start and what it could mean. The last word must be empty."""
        roots, skipped = self._roots, self._skipped
        # Few pairs of words start a term, and sifting them needs no Python loop.
        wanted = map(self._seconds.get, words, repeat(()))
        for start in compress(count(), map(contains, wanted, words[1:])):
            node, at = roots[words[start]], start
            while not node.meaning:
                at += 1
                if words[at] in node.following:
                    node = node.following[words[at]]
                # No term has three small words in a row, and a long run would take quadratic time.
                elif words[at] not in skipped or (
                    words[at + 1] in skipped and words[at + 2] in skipped
                ):
                    break
            else:
                yield start, node.meaning

    def _below(
        self, node: Node, path: _Path, kinds: frozenset[str]
    ) -> Iterator[tuple[_Path, frozenset[str]]]:
        if not kinds.isdisjoint(node.meaning):
            yield path, node.meaning
        for word, then in node.following.items():
            yield from self._below(then, path if word in self._skipped else (*path, word), kinds)

    def _add(self, path: _Path, meaning: frozenset[str]) -> None:
        branches = self._roots
        for word in path:
            node = branches.get(word) or branches.setdefault(word, Node())
            if node.meaning:
                break
            branches = node.following
        node.meaning = node.meaning | meaning if node.meaning else meaning


sieve = cache(Sieve)
