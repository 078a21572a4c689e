"""What a prompt says: the user's own words, and the known terms among them."""

import re
from collections.abc import Mapping, Sequence, Set

import attrs

from opsx_routing._vocabulary import Kind, Node, tokens, tree

# A request sits at one end of a long paste. Reading only the ends bounds the time on any input.
_SEARCHED = 24_000
_HEAD, _TAIL = 3_000, 1_000
_MOST_BLOCKS = 200

_HOST_TAG = r"<(system[-_][a-z]{1,16}|context-window-reminder)[ >]"
_CARD_LINE = r"(?im)^[ \t>*-]{0,8}(?:change|kind|budget)\*{0,2}[:：][ \t*]{0,8}\S{1,120}[ \t\r]*$"
_AGENT = r"@(?:coder|planner|code-reviewer|proposal-reviewer)\b"
_LIST_ITEM = r"\n[ \t]{0,8}(\d{1,2})(?:[.)] |、)"
_PLAIN_FILES = (".txt", ".md", ".log", ".tmp", ".bak")
_EXTENSIONS = frozenset(
    re.findall(
        r"\w+",
        "c cfg conf cpp cs css csv env gif go gz h html ini java jpg js json jsx kt lock pdf php "
        "png py rb rs scss sh sql svg swift tar toml ts tsx vue xml yaml yml zip",
    )
)
_STOPS = frozenset(".!?;。！？；\n")
_PAUSES = frozenset(",:，：")
_VERBS: frozenset[Kind] = frozenset(
    {"mechanical", "edit", "change", "filing", "addition", "design"}
)
_PLEASANTRIES: frozenset[Kind] = frozenset({"courtesy", "follow_up"})
_QUESTION = r"[^\n]*[?？吗]"
_IDENTIFIER = r"[_.][a-z]"


@attrs.frozen
class Reading:
    """The evidence in a prompt. A term counts once, however often it is repeated."""

    #: How many distinct terms there are of each kind that was found.
    terms: Mapping[Kind, int]
    #: The kinds found in the first sentence. A verb counts only where it gives an order.
    opening: Set[Kind]
    #: Whether there is nothing but assent, thanks and courtesy.
    bare: bool
    #: Whether it opens in a script that the vocabulary lacks.
    foreign: bool
    #: Whether it opens with a question that may ask for advice or a choice.
    asks: bool
    length: int


def read(prompt: str) -> Reading:
    """Gather the evidence in a prompt."""
    text = _own_words(prompt)
    words = tokens(text)
    matches = _matches(words)
    terms: dict[Kind, int] = {}
    for term in {term for term, _ in matches.values()}:
        for kind in term.kinds:
            terms[kind] = terms.get(kind, 0) + 1
    if "```" in text or (("_" in text or "." in text) and re.search(_IDENTIFIER, text)):
        terms["code"] = terms.get("code", 0) + 1
    if "\n" in text and len(items := set(re.findall(_LIST_ITEM, "\n" + text))) > 1:
        terms["step"] = terms.get("step", 0) + len(items)
    opening = _opening(words, matches)
    foreign = not text.isascii() and _is_foreign(text)
    # What was skipped in the middle of a huge prompt may be a request.
    bare = opening is None and not foreign and len(prompt) <= 2 * _SEARCHED
    asks = ("advice" in terms or "choice" in terms) and bool(re.match(_QUESTION, text))
    return Reading(terms, opening or set(), bare, foreign, asks, len(text))


def _matches(words: Sequence[str]) -> dict[int, tuple[Node, int]]:
    """Return the longest term at each place, and where it ends. Terms do not overlap."""
    roots, matches, end, padded = tree(), {}, 0, [*words, ""]
    for start, word in enumerate(words):
        if word in roots and start >= end:
            node, at = roots[word], start + 1
            while True:
                if node.kinds:
                    matches[start], end = (node, at), at
                if padded[at] not in node.following:
                    break
                node, at = node.following[padded[at]], at + 1
    return matches


def _opening(words: Sequence[str], matches: Mapping[int, tuple[Node, int]]) -> set[Kind] | None:
    """Return the kinds in the first sentence that is more than pleasantries, if there is one."""
    opening: set[Kind] = set()
    begun = fronted = False
    clause_start, at = True, 0
    while at < len(words):
        word = words[at]
        if at in matches:
            term, at = matches[at]
            kinds = term.kinds
            if "fronting" in kinds:
                fronted = True
                opening |= kinds
            elif (clause_start or fronted) and opening.isdisjoint(_VERBS):
                opening |= kinds
            else:
                opening |= kinds - _VERBS
            if kinds.isdisjoint(_PLEASANTRIES):
                begun, clause_start = True, False
            continue
        at += 1
        if word in _STOPS:
            if begun:
                break
        elif word in _PAUSES:
            clause_start = True
        else:
            begun, clause_start = True, False
            if "." in word:
                if word.endswith(_PLAIN_FILES):
                    opening.add("document")
                elif word.rpartition(".")[2] in _EXTENSIONS:
                    opening.add("filename")
    return opening if begun else None


def _own_words(prompt: str) -> str:
    """Drop the host's blocks, a card's fields and a leading `@agent`."""
    text = _ends(prompt, _SEARCHED, _SEARCHED)
    if "<" in text:
        text = _without_host_blocks(text)
    text = _ends(text.strip().removeprefix("\ufeff"), _HEAD, _TAIL)
    if ":" in text or "：" in text:
        text = re.sub(_CARD_LINE, "", text).strip()
    return re.sub(_AGENT, "", text, count=1) if text.startswith("@") else text


def _ends(text: str, head: int, tail: int) -> str:
    return text if len(text) <= head + tail else f"{text[:head]}\n{text[-tail:]}"


def _without_host_blocks(text: str) -> str:
    tag, kept, at = re.compile(_HOST_TAG), [], 0
    for _ in range(_MOST_BLOCKS):
        opened = tag.search(text, at)
        # A tag that never closes is the user's own text, such as a question about that tag.
        if not opened or (closed := text.find(f"</{opened[1]}>", opened.end())) < 0:
            break
        kept.append(text[at : opened.start()])
        at = closed + len(f"</{opened[1]}>")
    return " ".join([*kept, text[at:]])


def _is_foreign(text: str) -> bool:
    sample = text[:80]
    strange = re.findall(r"[^\x00-\u036f\u3400-\u9fff\uff00-\uff5e\W]", sample)
    return bool(strange) and 2 * len(strange) > sum(map(str.isalpha, sample))
