"""Which change a card means. Models misspell names in ordinary ways, and those are forgiven."""

import re
from collections.abc import Callable, Collection, Sequence

import attrs

from opsx_routing._card_lines import HORIZON, NOTHING, card_lines

__all__ = ["Reference", "meant_by", "reference"]

_FOLDER = re.compile(r"^\S*?\bchanges/")
_PIECE = re.compile(r"[A-Za-z0-9]+(?:[-_.][A-Za-z0-9]+)*|[^\W\x00-\x7f]")
_FIRST_WORD = re.compile(r"([A-Za-z0-9]+(?:[-_][A-Za-z0-9]+)*)[`'\"*./。]*(\s*$|[,;]|\s+[(#|–—-])?")
_SEPARATORS = re.compile(r"[\W_]+")
# A word, with what shows it to be a change's folder, or part of some other path or file name.
_WORD = re.compile(
    r"(?P<folder>changes[/\\])?(?P<inside>(?<=[/\\]))?"
    r"(?P<word>[A-Za-z0-9_]+(?:-[A-Za-z0-9_]+)*)(?P<path>(?=[/\\.][A-Za-z0-9_]))?"
)


@attrs.frozen
class Reference:
    """What a card says about its change. With every field empty, it says nothing."""

    #: The existing changes that it may mean.
    names: tuple[str, ...] = ()
    #: The value of a `change:` line that means no existing change.
    unknown: str | None = None
    #: That value as the name of a new change, if it can be one.
    new_name: str | None = None


def reference(
    texts: Sequence[str], existing: Collection[str], is_name: Callable[[str], bool]
) -> Reference:
    """Read a card, then its shared context. A `change:` line in either beats any mention."""
    for text in texts:
        if (stated := stated_change(text, existing, is_name)) != Reference():
            return stated
    for text in texts:
        if names := _mentioned(text[:HORIZON], existing):
            return Reference(names)
    return Reference()


def stated_change(
    text: str, existing: Collection[str], is_name: Callable[[str], bool]
) -> Reference:
    """Read the first `change:` line that holds a name. Lines of prose count only if none does."""
    prose = Reference()
    for key, value, fenced in card_lines(text):
        if key != "change":
            continue
        bare = _FOLDER.sub("", value)
        if names := meant_by(bare, existing):
            return Reference(names)
        if bare.strip("`'\"*.()").lower() in NOTHING:
            continue
        if (name := _as_name(bare)) and is_name(name):
            return Reference(unknown=value, new_name=name)
        # Quoted code may have a field of that name.
        if not fenced and not prose.unknown:
            prose = Reference(unknown=value)
    return prose


def meant_by(value: str, existing: Collection[str]) -> tuple[str, ...]:
    """List the changes from which a value differs only in case, separators or trailing words."""
    by_letters: dict[str, list[str]] = {}
    for name in existing:
        by_letters.setdefault(_letters(name), []).append(name)
    for piece in reversed(list(_PIECE.finditer(value))):
        start = value[: piece.end()]
        if names := by_letters.get(_letters(start)):
            return (start,) if start in names else tuple(names)
    return ()


def _as_name(value: str) -> str | None:
    """A word that prose goes on from is a name only if it has a separator."""
    found = _FIRST_WORD.match(value)
    if not found:
        return None
    name = found[1].lower().replace("_", "-")
    return name if "-" in name or found[2] is not None else None


def _mentioned(text: str, existing: Collection[str]) -> tuple[str, ...]:
    words = set()
    for found in _WORD.finditer(text):
        in_other_path = found["inside"] is not None or found["path"] is not None
        if found["folder"] or not in_other_path:
            words.add(_spelling(found["word"]))
    return tuple(
        name
        for name in existing
        # A folder that was made by hand may have any name.
        if _spelling(name) in words or (not _is_word(name) and name in text)
    )


def _is_word(name: str) -> bool:
    return _WORD.fullmatch(name) is not None


def _spelling(word: str) -> str:
    return word.lower().replace("_", "-")


def _letters(text: str) -> str:
    return _SEPARATORS.sub("", text).casefold()
