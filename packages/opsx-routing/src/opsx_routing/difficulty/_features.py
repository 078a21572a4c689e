"""Extracts a prompt's features: concepts that have the same name in every language."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ._literals import literals
from ._scanning import find_concepts, scan_opening
from ._user_text import SEARCHED, user_text
from ._vocabulary import Vocabulary, vocabulary_for
from ._words import fold, pieces, words

_OPENING_CHARACTERS = 400
# More words than this after the opening are taken to add to it, unread. That bounds the time.
_MOST_LATER = 1_000
_QUOTE = "quoted_text"
_QUOTED = re.compile(
    r"""["“「«][^"“”「」»\n]{1,80}["”」»]|['‘](?<![a-z0-9]['‘])[^'‘’\n]{1,80}['’](?![a-z])"""
)
_LIST_ITEM = re.compile(r"\n[ \t]{0,8}(\d{1,2})(?:[.)] |、)")
_OTHER_SCRIPT = re.compile(r"[^\x00-\u036f\u3400-\u9fff\uff00-\uff5e\W]")
# What counts after the opening too. Other kinds are too common in a long text to mean anything.
_ANYWHERE = {"hazard", "domain", "step", "plan"}
_MORE_WORK = {
    "fault",
    "feature",
    "question",
    "condition",
    "need",
    "proviso",
    "stake",
    "scope",
    "inquiry",
}
_NEW_WORK = {"build", "design", "repair"}


class Features(NamedTuple):
    """The evidence in a prompt. A concept counts once, however often it appears."""

    #: The concepts in the opening, and their kinds. A verb counts only where it gives an order.
    opening: set[str]
    #: Those after it, of the kinds that count anywhere.
    rest: set[str]
    #: Whether there is nothing but assent, thanks and courtesy.
    follow_up: bool
    unknown_script: bool
    length: int
    later_words: Sequence[str]
    vocabulary: Vocabulary

    @property
    def found(self) -> set[str]:
        """Every concept that counts."""
        return self.opening | self.rest

    def asks_for_more(self) -> bool:
        """Say whether what follows the opening adds work, a fault or a condition to it."""
        if not self.later_words:
            return False
        if len(self.later_words) > _MOST_LATER:
            return True
        added = find_concepts(_MORE_WORK, self.later_words, self.vocabulary)
        added |= scan_opening(self.later_words, self.vocabulary).concepts & _NEW_WORK
        return not added <= self.opening


def extract_features(prompt: str) -> Features:
    """Gather the evidence in a prompt."""
    text = user_text(prompt)
    folded = fold(text)
    quotes = _QUOTED.findall(folded)
    if quotes and quotes != [folded]:
        folded = _QUOTED.sub(f" {_QUOTE} ", folded)
    split = pieces(folded)
    vocabulary = vocabulary_for(split)
    said = words(split, vocabulary.latin)
    opening, end, is_request = scan_opening(said, vocabulary)
    opening |= literals(text[:_OPENING_CHARACTERS].partition("\n")[0])
    later = said[end:]
    rest = _after_opening(later, vocabulary) if later else set()
    if quotes:
        # Quoted words are only mentioned, but a quoted error may name a hazard.
        quoted = words(pieces("\n".join(quotes)), vocabulary.latin)
        hazards = find_concepts({"hazard"}, quoted, vocabulary)
        if _QUOTE in said[:end]:
            opening |= {"quote", *hazards}
        else:
            rest |= hazards
    if "```" in text:
        rest.add("code")
    if len(set(_LIST_ITEM.findall("\n" + text))) > 1:
        rest |= {"step", "list"}
    unknown_script = _is_unknown_script(text[:80])
    # The unread middle of a huge prompt may hold a request.
    follow_up = not (is_request or later or unknown_script or len(prompt) > 2 * SEARCHED)
    return Features(opening, rest, follow_up, unknown_script, len(text), later, vocabulary)


def _after_opening(later: Sequence[str], vocabulary: Vocabulary) -> set[str]:
    """Read both ends. The middle is most likely pasted, and a question about it comes last."""
    span = vocabulary.paragraph
    found = find_concepts(_ANYWHERE | {"reasoning"}, later[-span:], vocabulary)
    if len(later) > span:
        found |= find_concepts(_ANYWHERE, later[: 2 * span], vocabulary)
    return found


def _is_unknown_script(sample: str) -> bool:
    unknown = len(_OTHER_SCRIPT.findall(sample))
    return unknown > 0 and 2 * unknown > sum(map(str.isalpha, sample))
