"""The command grammar: `[roleList:]<selector>… [--china]`."""

import re
from collections.abc import Iterable, Mapping

import attrs

from opsx_select._errors import SelectorSyntaxError, SyntaxCode
from opsx_select._patterns import reserved_colon

_EVERY_ROLE = "all"
_CHINA = "--china"
# Editors and input methods turn `--` into these; as a selector the flag would be lost silently.
_DASHES = ("-", "–", "—", "－")
_FULL_WIDTH = re.compile("[：，＊／]")


@attrs.frozen
class Constraint:
    """What a command asks for. `scope` holds canonical roles, and is empty for all of them."""

    selectors: tuple[str, ...] = ()
    scope: tuple[str, ...] = ()
    china: bool = False


def parse_command(command: str | Iterable[str], roles: Mapping[str, str]) -> Constraint:
    """Read a command, given as text or as words.

    Args:
        roles: Each accepted lower-case word, mapped to its canonical role. `all` is built in.

    Raises:
        SelectorSyntaxError: With a span into the text, or into the words joined by spaces.
    """
    text = command if isinstance(command, str) else " ".join(command)
    return _Parser(text, roles).parse()


@attrs.frozen
class _Parser:
    text: str
    roles: Mapping[str, str]

    def parse(self) -> Constraint:
        if wide := _FULL_WIDTH.search(self.text):
            raise self._error("full_width", *wide.span())
        selectors: list[str] = []
        scope: tuple[str, ...] | None = None
        china = False
        for found in re.finditer(r"\S+", self.text):
            word, (start, end) = found.group(), found.span()
            if word.lower() == _CHINA:
                china = True
                continue
            colon = reserved_colon(word)
            if colon is not None and not word.startswith(_DASHES):
                named = self._scope(start, start + colon)
                if selectors or scope is not None:
                    raise self._error("misplaced_roles", start, start + colon + 1)
                scope = named
                start += colon + 1
            if start < end:
                selectors.append(self._selector(start, end))
        if not selectors and (scope is not None or not china):
            raise self._error("missing_selector", len(self.text), len(self.text))
        return Constraint(tuple(dict.fromkeys(selectors)), scope or (), china)

    def _scope(self, start: int, end: int) -> tuple[str, ...]:
        words = []
        for word in self.text[start:end].split(","):
            if word.lower() not in self.roles and word.lower() != _EVERY_ROLE:
                raise self._error("unknown_role", start, start + len(word))
            words.append(word.lower())
            start += len(word) + 1
        if _EVERY_ROLE in words:
            return ()
        return tuple(dict.fromkeys(self.roles[word] for word in words))

    def _selector(self, start: int, end: int) -> str:
        selector = self.text[start:end]
        if selector.startswith(_DASHES):
            raise self._error("unknown_option", start, end)
        colon = reserved_colon(selector)
        if colon is not None:
            raise self._error("reserved_colon", start + colon, start + colon + 1)
        return selector

    def _error(self, code: SyntaxCode, start: int, end: int) -> SelectorSyntaxError:
        vocabulary = tuple(dict.fromkeys([*self.roles, _EVERY_ROLE]))
        return SelectorSyntaxError(code, self.text, (start, end), vocabulary)
