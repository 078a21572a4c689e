"""What a prompt says, as concepts that are the same in every language."""

from collections.abc import Sequence, Set
from typing import NamedTuple

from opsx_routing._literals import literals
from opsx_routing._own_words import SEARCHED, own_words
from opsx_routing._scanning import find, opening_of, span
from opsx_routing._vocabulary import tree
from opsx_routing._words import Language, compiled, fold, grammar, has_chinese, pieces, words

_OPENING_CHARACTERS = 400
_SAMPLE = 20
# More words than this after the opening are taken to add to it, unread. That bounds the time.
_MOST_LATER = 1_000
_QUOTE = "quoted_text"
_LIST_ITEM = r"\n[ \t]{0,8}(\d{1,2})(?:[.)] |、)"
_QUOTED = r"""["“「«][^"“”「」»\n]{1,80}["”」»]|['‘](?<![a-z0-9]['‘])[^'‘’\n]{1,80}['’](?![a-z])"""
# What counts after the opening too. Other kinds are too common in a long text to mean anything.
_ANYWHERE = frozenset({"hazard", "domain", "step", "plan"})
# A question after a long paste comes at its end. Earlier, "assume" and "worth" are only prose.
_IN_CLOSING = _ANYWHERE | {"reasoning"}
_MORE_WORK = frozenset(
    {"fault", "feature", "question", "condition", "need", "proviso", "stake", "scope", "inquiry"}
)
_NEW_WORK = frozenset({"build", "design", "repair"})

#: Found by where words stand, not by what they are: a short quotation, a numbered list, two
#: technologies of one concept, and an order for new work that follows another order.
DERIVED = frozenset({"quote", "list", "rivals", "further"})


class Reading(NamedTuple):
    """The evidence in a prompt. A concept counts once, however often and however it is put."""

    #: The concepts in the opening, and their kinds. A verb counts only where it gives an order.
    opening: Set[str]
    #: Those after it, of the kinds that count anywhere.
    rest: Set[str]
    #: Whether there is nothing but assent, thanks and courtesy.
    bare: bool
    #: Whether it opens in a script that the vocabulary lacks.
    foreign: bool
    length: int
    #: The words of the opening.
    words: Sequence[str]
    #: The words after the opening, and their languages.
    later: tuple[Sequence[str], Language, bool]

    def asks_for_more(self) -> bool:
        """Say whether what follows the opening adds work, a fault or a condition to it."""
        if not self.later[0]:
            return False
        if len(self.later[0]) > _MOST_LATER:
            return True
        orders = opening_of(*self.later)[0] & _NEW_WORK
        return not find(_MORE_WORK, *self.later) | orders <= self.opening


def read(prompt: str) -> Reading:
    """Gather the evidence in a prompt."""
    text = own_words(prompt)
    folded, quotes = _without_quotes(fold(text))
    split, chinese = pieces(folded), has_chinese(folded)
    latin = _latin_language(split, chinese)
    said = words(split, latin)
    opening, end, begun = opening_of(said, latin, chinese)
    later = said[end:]
    rest: set[str] = set()
    if later:
        # The middle of a long prompt is most likely pasted, and says little about the request.
        most = span(chinese)
        if len(later) > most:
            rest = find(_ANYWHERE, later[: 2 * most], latin, chinese)
        rest = find(_IN_CLOSING, later[-most:], latin, chinese, rest)
    if quotes:
        # Quoted words are only mentioned, but a quoted error may name the trouble.
        named = find(frozenset({"hazard"}), words(pieces(quotes), latin), latin, chinese)
        if _QUOTE in said[:end]:
            opening |= {"quote", *named}
        else:
            rest |= named
    opening.update(literals(text[:_OPENING_CHARACTERS].partition("\n")[0]))
    if "```" in text:
        rest.add("code")
    if "\n" in text and len(set(compiled(_LIST_ITEM).findall("\n" + text))) > 1:
        rest |= {"step", "list"}
    foreign = not text.isascii() and _is_foreign(text)
    # What was skipped in the middle of a huge prompt may be a request.
    bare = not (begun or later or foreign) and len(prompt) <= 2 * SEARCHED
    after = later, latin, chinese
    return Reading(opening, rest, bare, foreign, len(text), said[:end], after)


def _without_quotes(text: str) -> tuple[str, str]:
    """Return the text with a mark for each short quotation, and the quoted words."""
    # Looking for each mark is far quicker than running the pattern over a text without any.
    if '"' in text or "'" in text or ("“" in text or "‘" in text or "「" in text or "«" in text):
        quotes = compiled(_QUOTED).findall(text)
        if quotes and quotes[0] != text:
            return compiled(_QUOTED).sub(f" {_QUOTE} ", text), "\n".join(quotes)
    return text, ""


def _latin_language(split: Sequence[str], chinese: bool) -> Language:
    """Tell English from Portuguese, since "some", "time" and "no" are words of both."""
    portuguese = len(grammar("pt").telltale.intersection(split))
    if portuguese > 2 or chinese:
        return "pt" if portuguese > 1 else "en"
    if lead := portuguese - len(grammar("en").telltale.intersection(split)):
        return "pt" if lead > 0 else "en"
    english = tree("en", False)
    for piece in split[:_SAMPLE]:
        unknown = (
            piece.isalpha() and piece not in english and piece.removesuffix("s") not in english
        )
        if unknown and words([piece], "pt")[0] in tree("pt", False):
            return "pt"
    return "en"


def _is_foreign(text: str) -> bool:
    sample = text[:80]
    strange = compiled(r"[^\x00-\u036f\u3400-\u9fff\uff00-\uff5e\W]").findall(sample)
    return bool(strange) and 2 * len(strange) > sum(map(str.isalpha, sample))
