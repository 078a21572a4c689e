"""Finds the vocabulary's concepts in a list of words."""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from ._vocabulary import Node, Vocabulary, of_kinds
from ._words import FIRST_CHINESE, grammar, read_toml

_PAUSES = frozenset(".!?,:;\n")
_PAUSE = Node()
_PLEASANTRIES = frozenset({"courtesy", "assent", "plain"})
_VERBS = of_kinds(*read_toml("orders")).union(read_toml("orders"))
# The first order says what kind of request it is, so these verbs do not count in a later one.
_FIRST_ORDER_ONLY = {verb for verb in _VERBS if verb.startswith(("show", "run", "move", "build"))}
# A shorter Chinese term that starts inside another is an accident of where two words meet.
_SHORTEST_OVERLAP = 4


class Opening(NamedTuple):
    """The first line that is more than pleasantries, or the start of a long one."""

    concepts: set[str]
    end: int
    is_request: bool


def scan_opening(words: Sequence[str], vocabulary: Vocabulary) -> Opening:
    """Find the opening and its concepts. A verb counts only where it gives an order."""
    words = [*words[: vocabulary.paragraph], "\n", ""]
    found: set[str] = set()
    technologies: set[Node] = set()
    is_request = clause_has_order = has_order = False
    starts_clause, at = True, 0
    for start, end, term in _terms(words, vocabulary):
        if start > at:
            is_request |= not vocabulary.skipped.issuperset(words[at:start])
            starts_clause = False
        at, meaning = end, term.meaning
        if words[start] in _PAUSES:
            found |= meaning
            starts_clause, clause_has_order = True, False
            if is_request and words[start] == "\n":
                break
            continue
        if meaning & _VERBS:
            is_order = starts_clause
            if vocabulary.chinese:
                is_order = _is_chinese_order(words, start, end, starts_clause, clause_has_order)
            if not is_order:
                meaning -= _VERBS
            elif has_order:
                if "build" in meaning:
                    meaning |= {"further"}
                meaning -= _FIRST_ORDER_ONLY
            clause_has_order |= is_order
            has_order |= is_order
        found |= meaning
        if "stack" in meaning:
            if any(other.meaning & meaning > {"stack"} for other in technologies - {term}):
                found.add("rivals")
            technologies.add(term)
        is_request |= _PLEASANTRIES.isdisjoint(meaning)
        if "lead" in meaning:
            starts_clause, clause_has_order = True, False
        else:
            starts_clause = "courtesy" in meaning or (starts_clause and not is_request)
    return Opening(found, min(at, vocabulary.paragraph), is_request)


def find_concepts(kinds: Set[str], words: Sequence[str], vocabulary: Vocabulary) -> set[str]:
    """Return what the terms of some kinds mean."""
    meanings = {term.meaning for _, _, term in _terms([*words, "", ""], vocabulary)}
    return {concept for meaning in meanings if meaning & kinds for concept in meaning}


def _is_chinese_order(
    words: Sequence[str], start: int, end: int, starts_clause: bool, clause_has_order: bool
) -> bool:
    """Say whether a verb gives an order. Chinese puts it before or after its object."""
    rules, following = grammar("zh"), words[end]
    if following in rules.describing:
        return False
    if following in rules.ordering or words[end - 1] in rules.ordering:
        return True
    if clause_has_order or max(words[start], words[end - 1]) < FIRST_CHINESE:
        return False
    # A lone character is often part of an unlisted word, unless it is at an edge.
    at_edge = starts_clause or min(words[start - 1], following) < FIRST_CHINESE
    return end - start > 1 or at_edge


def _terms(words: Sequence[str], vocabulary: Vocabulary) -> Iterator[tuple[int, int, Node]]:
    """Yield each pause, and the longest term at each place unless it lies within another."""
    roots, skipped, covered = vocabulary.roots, vocabulary.skipped, 0
    for start, word in enumerate(words):
        if word in _PAUSES:
            yield start, start + 1, roots.get(word, _PAUSE)
        elif node := roots.get(word):
            second = words[start + 1]
            if second not in node.following and second not in skipped:
                if node.meaning and start >= covered:
                    yield start, start + 1, node
                continue
            term, end = _longest_term(words, start, node, skipped)
            if term is None or end <= covered:
                continue
            if start >= covered or word < FIRST_CHINESE or end - start >= _SHORTEST_OVERLAP:
                covered = end
                yield start, end, term


def _longest_term(
    words: Sequence[str], start: int, node: Node, skipped: Set[str]
) -> tuple[Node | None, int]:
    term, end, at = None, start, start + 1
    while True:
        if node.meaning:
            term, end = node, at
        child = node.following.get(words[at])
        # A small word is passed over, unless a term goes on through it.
        passed_over = words[at] in skipped and not (child and words[at + 1] in child.following)
        if passed_over and words[at + 1] in node.following:
            at += 1
            child = node.following[words[at]]
        if child is None:
            return term, end
        node, at = child, at + 1
