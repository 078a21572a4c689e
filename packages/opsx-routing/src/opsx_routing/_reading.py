"""What a prompt says: the user's own words, and the known terms among them."""

import re
from collections import defaultdict
from collections.abc import Mapping, Set

import attrs

from opsx_routing._vocabulary import FIRST_HANZI, Kind, tokens, tree

# A request sits at one end of a long paste. Reading only the ends bounds the time on any input.
_SEARCHED = 24_000
_HEAD, _TAIL = 3_000, 1_000
_MOST_BLOCKS = 200

_HOST_TAG = r"<(system[-_][a-z]{1,16}|context-window-reminder)[ >]"
_CARD_LINE = r"(?im)^[ \t>*-]{0,8}(?:change|kind|budget)\*{0,2}[:：][ \t*]{0,8}\S{1,120}[ \t\r]*$"
_AGENT = r"@(?:coder|planner|code-reviewer|proposal-reviewer)\b"
_LIST_ITEM = r"\n[ \t]{0,8}(\d{1,2})(?:[.)] |、)"
_PLAIN_FILES = (".txt", ".md", ".log", ".tmp", ".bak")
_STOPS = frozenset(".!?。\n;")
_PAUSES = frozenset(",:")


@attrs.frozen
class Reading:
    """The evidence in a prompt. A term counts once, however often it is repeated."""

    #: The distinct terms of each kind that was found.
    terms: Mapping[Kind, Set[object]]
    #: The kinds found in the first sentence. A verb counts only where it gives an order.
    opening: Set[Kind]
    #: Whether there is nothing but assent, thanks and courtesy.
    bare: bool
    #: Whether most of it is in a script that the vocabulary lacks.
    foreign: bool
    length: int


def read(prompt: str) -> Reading:
    """Find the vocabulary's terms, the longest at each place."""
    text = _own_words(prompt)
    words = tokens(text)
    roots = tree()
    terms: defaultdict[Kind, set[object]] = defaultdict(set)
    opening: set[Kind] = set()
    bare = first_sentence = ordering = True
    end, count = 0, len(words)
    for start, word in enumerate(words):
        if start < end:
            continue
        node, term, at = roots.get(word), None, start
        while node:
            at += 1
            if node.kinds:
                term, end = node, at
            node = node.following.get(words[at]) if at < count else None
        if term:
            kinds = term.kinds
            for kind in kinds:
                terms[kind].add(term)
            if first_sentence:
                # Chinese puts the object or the place before the verb.
                orders = ordering or word >= FIRST_HANZI
                opening |= kinds if orders else kinds - {"mechanical", "edit"}
                if "courtesy" not in kinds and "follow_up" not in kinds:
                    bare = ordering = False
            elif bare:
                bare = "courtesy" in kinds or "follow_up" in kinds
        elif word in _STOPS:
            first_sentence = first_sentence and bare
        elif word in _PAUSES:
            ordering = True
        else:
            bare = ordering = False
            if "." in word or "_" in word:
                if not word.endswith(_PLAIN_FILES):
                    terms["code"].add("identifier")
                elif first_sentence:
                    opening.add("object")
    if "```" in text:
        terms["code"].add("block")
    if "\n" in text and len(items := set(re.findall(_LIST_ITEM, "\n" + text))) > 1:
        terms["step"] |= items
    foreign = not text.isascii() and _is_foreign(text)
    bare = bare and not foreign and len(prompt) <= 2 * _SEARCHED
    return Reading(terms, opening, bare, foreign, len(text))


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
    sample = text[:200]
    strange = re.findall(r"[^\W\d_a-zA-Z\u00aa-\u024f\u3400-\u9fff\uff21-\uff5a]", sample)
    return bool(strange) and 2 * len(strange) > sum(map(str.isalpha, sample))
