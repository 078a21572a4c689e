"""What a prompt says, as concepts that are the same in every language."""

import re
from collections.abc import Iterator, Sequence, Set
from functools import cache

import attrs

from opsx_routing._own_words import SEARCHED, own_words
from opsx_routing._vocabulary import Node, concepts, tree
from opsx_routing._words import Language, compiled, data, fold, grammar, has_chinese, pieces, words

_OPENING_SENTENCES = 3
_OPENING_CHARACTERS = 400
_STOPS = frozenset(".!?")
_PAUSES = frozenset(",:;\n") | _STOPS
_PLEASANTRIES = frozenset({"courtesy", "assent", "plain"})
_LIST_ITEM = r"\n[ \t]{0,8}(\d{1,2})(?:[.)] |、)"
_QUOTED = r"""["“「][^"“”「」\n]{1,80}["”」]|['‘](?<![a-z0-9]['‘])[^'‘’\n]{1,80}['’](?![a-z])"""
# What is typed alike in every language. Each group is named after the kind that it shows.
_LITERAL = (
    r"(?P<filename>\.[a-z]{2}|\w\.[chr]\b|\w/|/\w)"
    r"|(?P<identifier>_[A-Za-z]|[a-z][A-Z][a-z])"
    r"|(?P<value>\d\.\d|#[0-9A-Fa-f]{3}|=|->|→)"
    r"|(?P<number>(?<![A-Za-z\d])\d)"
)


@attrs.frozen
class Reading:
    """The evidence in a prompt. A concept counts once, however often and however it is put."""

    #: The concepts found, and their kinds. A verb counts only where it gives an order.
    found: Set[str]
    #: Those in the first line that is more than pleasantries, up to its third sentence.
    opening: Set[str]
    #: Those after the opening.
    rest: Set[str]
    #: Whether there is nothing but assent, thanks and courtesy.
    bare: bool
    #: Whether it opens in a script that the vocabulary lacks.
    foreign: bool
    length: int


def read(prompt: str) -> Reading:
    """Gather the evidence in a prompt."""
    text = own_words(prompt)
    folded, quotes = _without_quotes(fold(text))
    split, chinese = pieces(folded), has_chinese(folded)
    latin = _latin_language(split, chinese)
    opening, rest, begun = _concepts(words(split, latin), latin, chinese)
    if quotes:
        # Quoted words are only mentioned, but a quoted error may name the trouble.
        quoted, _, _ = _concepts(words(pieces(" ".join(quotes)), latin), latin, chinese)
        named = {concept for concept in quoted if concept.startswith("hazard")}
        if "quoted_text" in folded.partition("\n")[0]:
            opening |= {"quote", *named}
        else:
            rest |= named
    first_line = text[:_OPENING_CHARACTERS].partition("\n")[0]
    opening.update(match.lastgroup or "" for match in compiled(_LITERAL).finditer(first_line))
    if "```" in text:
        rest.add("code")
    if "\n" in text and len(set(compiled(_LIST_ITEM).findall("\n" + text))) > 1:
        rest |= {"step", "list"}
    foreign = not text.isascii() and _is_foreign(text)
    # What was skipped in the middle of a huge prompt may be a request.
    bare = not (begun or foreign or quotes) and len(prompt) <= 2 * SEARCHED
    return Reading(opening | rest, opening, rest, bare, foreign, len(text))


def _without_quotes(text: str) -> tuple[str, list[str]]:
    quotes: list[str] = compiled(_QUOTED).findall(text)
    if not quotes or quotes[0] == text:
        return text, []
    return compiled(_QUOTED).sub(" quoted_text ", text), quotes


def _latin_language(split: Sequence[str], chinese: bool) -> Language:
    """Tell English from Portuguese, since "some", "time" and "no" are words of both."""
    english = len(grammar("en").telltale.intersection(split))
    portuguese = len(grammar("pt").telltale.intersection(split))
    if portuguese > min(english, 2):
        return "pt"
    if portuguese < english or chinese:
        return "en"
    known = tree("en", False)
    unknown = [piece for piece in split if piece not in known and piece.isalpha()]
    return "pt" if any(piece in tree("pt", False) for piece in unknown) else "en"


def _concepts(said: list[str], latin: Language, chinese: bool) -> tuple[set[str], set[str], bool]:
    """Return what is in the opening, what is after it, and whether anything is asked."""
    verbs, zh = _verbs(), grammar("zh")
    found: set[str] = set()
    opening: set[str] | None = None
    stacks: set[Node] = set()
    begun, ordering, ordered, sentences, at = False, True, False, 0, 0
    articles = grammar(latin).skipped
    for start, end, term in _matches(said, latin, chinese):
        if start > at:
            begun, ordering = begun or not articles.issuperset(said[at:start]), False
        at, meaning, word = end, term.meaning, said[start]
        if word in _PAUSES:
            found |= meaning
            ordering, ordered = True, False
            sentences += begun and word in _STOPS
            if opening is None and begun and (word == "\n" or sentences == _OPENING_SENTENCES):
                opening, found = found, set()
            continue
        if word >= "\u3400":
            # A lone character is often part of an unlisted word, unless it is at an edge.
            alone = end - start > 1 or ordering or said[end] < "\u3400" or said[end] in zh.ordering
            orders = alone and not ordered and said[end] not in zh.describing
        else:
            orders = ordering or said[end] in zh.ordering
        if not orders:
            meaning -= verbs
        elif not found.isdisjoint(verbs):
            # The first order says what kind of request it is. Later ones can only add work.
            meaning -= _light_verbs()
        found |= meaning
        ordered = (ordered or (orders and not verbs.isdisjoint(meaning))) and "lead" not in meaning
        if "stack" in meaning:
            if any(other is not term and other.meaning & meaning > {"stack"} for other in stacks):
                found.add("rivals")
            stacks.add(term)
        begun = begun or _PLEASANTRIES.isdisjoint(meaning)
        ordering = "lead" in meaning or "courtesy" in meaning or (ordering and not begun)
    return (found, set(), begun) if opening is None else (opening, found, begun)


def _matches(said: list[str], latin: Language, chinese: bool) -> Iterator[tuple[int, int, Node]]:
    """Yield each pause, and the longest term at each place. Terms do not overlap."""
    roots, end, pause = tree(latin, chinese), 0, Node()
    skipped = grammar("zh" if chinese else latin).skipped
    said += ("\n", "")
    for start, word in enumerate(said):
        if word in _PAUSES:
            yield start, start + 1, roots.get(word, pause)
        elif word in roots and start >= end:
            node, at, term = roots[word], start + 1, None
            while True:
                if node.meaning:
                    term, end = node, at
                following = node.following
                if said[at] in skipped and said[at + 1] in following:
                    at += 1
                elif said[at] not in following:
                    break
                node, at = following[said[at]], at + 1
            if term:
                yield start, end, term


@cache
def _verbs() -> frozenset[str]:
    kinds = data("orders").keys()
    return frozenset({*kinds, *(name for name in concepts() if name.partition(".")[0] in kinds)})


@cache
def _light_verbs() -> frozenset[str]:
    return frozenset(v for v in _verbs() if v.startswith(("show", "run", "move")))


def _is_foreign(text: str) -> bool:
    sample = text[:80]
    strange = re.findall(r"[^\x00-\u036f\u3400-\u9fff\uff00-\uff5e\W]", sample)
    return bool(strange) and 2 * len(strange) > sum(map(str.isalpha, sample))
