"""Finding the vocabulary's concepts in a list of words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import cache
from operator import itemgetter

from opsx_routing._sieve import sieve
from opsx_routing._vocabulary import Node, of_kinds, tree
from opsx_routing._words import FIRST_CHINESE, Language, data, grammar

_CONTEXT = 6
# Past this many, terms count unchecked: that bounds the time, and errs towards a harder band.
_MOST_HIDDEN = 50
_PAUSES = frozenset(".!?,:;\n")
_PAUSE = Node()
_PLEASANTRIES = frozenset({"courtesy", "assent", "plain"})
# A shorter Chinese term that starts inside another is an accident of where two words meet.
_SHORTEST_OVERLAP = 4


def span(chinese: bool) -> int:
    """Return the words in a short paragraph. Chinese has more, each being one character."""
    return 90 if chinese else 60


def opening_of(words: Sequence[str], latin: Language, chinese: bool) -> tuple[set[str], int, bool]:
    """Return the concepts in the opening, where it ends, and whether it asks for anything.

    The opening is the first line that is more than pleasantries, or the start of a long one.
    """
    roots, skipped = tree(latin, chinese), grammar("zh" if chinese else latin).skipped
    most = span(chinese)
    words = [*words[:most], "\n", ""]
    verbs, first_only = _verbs()
    found: set[str] = set()
    stacks: set[Node] = set()
    begun = clause_has_order = has_order = False
    leading, at = True, 0
    for start, end, term in _terms(words, roots, skipped):
        if start > at:
            begun, leading = begun or not skipped.issuperset(words[at:start]), False
        at, meaning = end, term.meaning
        if words[start] in _PAUSES:
            found |= meaning
            leading, clause_has_order = True, False
            if begun and words[start] == "\n":
                break
            continue
        if not verbs.isdisjoint(meaning):
            if chinese:
                orders = _orders_in_chinese(words, start, end, leading, clause_has_order)
            else:
                orders = leading
            if not orders:
                meaning -= verbs
            elif has_order:
                # The first order says what kind of request it is. A later one counts for less.
                meaning = meaning - first_only | ({"further"} if "build" in meaning else set())
            clause_has_order, has_order = clause_has_order or orders, has_order or orders
        found |= meaning
        if "stack" in meaning:
            for other in stacks:
                if other is not term and other.meaning & meaning > {"stack"}:
                    found.add("rivals")
            stacks.add(term)
        begun = begun or _PLEASANTRIES.isdisjoint(meaning)
        if "lead" in meaning:
            leading, clause_has_order = True, False
        else:
            leading = "courtesy" in meaning or (leading and not begun)
    return found, min(at, most), begun


def find(
    kinds: frozenset[str],
    words: Sequence[str],
    latin: Language,
    chinese: bool,
    known: Iterable[str] = (),
) -> set[str]:
    """Return the concepts of some kinds in any number of words, with those already `known`."""
    roots, skipped = tree(latin, chinese), grammar("zh" if chinese else latin).skipped
    words, found, hidden = [*words, "", ""], set(known), 0
    for start, possible in sieve(kinds, latin, chinese).places(words):
        if possible <= found:
            continue
        term, end = _longest(words, start, roots[words[start]], skipped)
        if term and not (term.meaning <= found or kinds.isdisjoint(term.meaning)):
            # The words before it may make it part of something else.
            first = max(start - _CONTEXT, 0)
            nearby = _terms([*words[first : end + _CONTEXT], "", ""], roots, skipped)
            if hidden == _MOST_HIDDEN or start - first in map(itemgetter(0), nearby):
                found |= term.meaning
            else:
                hidden += 1
    return found


def _orders_in_chinese(
    words: Sequence[str], start: int, end: int, leading: bool, second: bool
) -> bool:
    """Say whether a verb gives an order. Chinese puts it before or after its object."""
    rules, following = grammar("zh"), words[end]
    if following in rules.ordering or words[end - 1] in rules.ordering:
        return following not in rules.describing
    if second or (words[end - 1] < FIRST_CHINESE and words[start] < FIRST_CHINESE):
        return False
    # A lone character is often part of an unlisted word, unless it is at an edge.
    whole = (
        end - start > 1 or leading or following < FIRST_CHINESE or words[start - 1] < FIRST_CHINESE
    )
    return whole and following not in rules.describing


def _terms(
    words: Sequence[str], roots: Mapping[str, Node], skipped: Set[str]
) -> Iterator[tuple[int, int, Node]]:
    """Yield each pause, and the longest term at each place unless it lies within another."""
    covered = 0
    for start, word in enumerate(words):
        if word in _PAUSES:
            yield start, start + 1, roots.get(word, _PAUSE)
        elif node := roots.get(word):
            second = words[start + 1]
            if second not in node.following and second not in skipped:
                if node.meaning and start >= covered:
                    yield start, start + 1, node
                continue
            term, end = _longest(words, start, node, skipped)
            if term and (
                start >= covered
                or (end > covered and (word < FIRST_CHINESE or end - start >= _SHORTEST_OVERLAP))
            ):
                covered = end
                yield start, end, term


def _longest(
    words: Sequence[str], start: int, node: Node, skipped: Set[str]
) -> tuple[Node | None, int]:
    term, end, at = None, start, start + 1
    while True:
        if node.meaning:
            term, end = node, at
        word = words[at]
        then = node.following.get(word)
        at += 1
        # A small word is passed over, unless a term goes on through it.
        if (
            word in skipped
            and not (then and words[at] in then.following)
            and words[at] in node.following
        ):
            then, at = node.following[words[at]], at + 1
        if not then:
            return term, end
        node = then


@cache
def _verbs() -> tuple[frozenset[str], frozenset[str]]:
    """Return the kinds and concepts of `orders.toml`, and those that only a first order has."""
    kinds = data("orders").keys()
    verbs = of_kinds(*kinds).union(kinds)
    return verbs, frozenset(
        name for name in verbs if name.startswith(("show", "run", "move", "build"))
    )
