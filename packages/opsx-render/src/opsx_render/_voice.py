"""Words messages in a language, and escapes the text that fills their gaps."""

import re
import tomllib
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Literal
from unicodedata import category

import attrs

Language = Literal["en", "zh"]

# Inside omp the host's preset replaces these.
_SYMBOLS = {
    "info": "ⓘ",
    "pending": "⏳",
    "shadowed": "○",
    "success": "✔",
    "warning": "⚠",
    "error": "✘",
}
_HIDDEN = frozenset(("Cc", "Cf", "Cs", "Zl", "Zp"))
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@attrs.frozen(init=False)
class Notice:
    """A message that has yet to be worded: its key in the tables, and what fills its gaps."""

    key: str
    fields: tuple[tuple[str, object], ...]

    def __init__(self, key: str, /, **fields: object) -> None:
        self.__attrs_init__(key, tuple(fields.items()))


@attrs.frozen
class Voice:
    """Words messages in one language. A key is `topic.name`, from `messages/<topic>.toml`."""

    language: Language = "en"
    symbols: Mapping[str, str] = attrs.field(factory=dict)

    def say(self, key: str, /, **fields: object) -> str:
        """Word one message. Control characters in its fields are shown, not obeyed."""
        topic, _, name = key.partition(".")
        return _table(topic)[self.language][name].format_map(
            {field: self._fill(value) for field, value in fields.items()}
        )

    def tell(self, notice: Notice) -> str:
        """Word a notice."""
        return self.say(notice.key, **dict(notice.fields))

    def symbol(self, name: str) -> str:
        """Return a status symbol: info, pending, shadowed, success, warning or error."""
        return self.symbols.get(name) or _SYMBOLS[name]

    def _fill(self, value: object) -> str:
        if isinstance(value, Notice):
            return self.tell(value)
        if isinstance(value, datetime):
            return value.astimezone().strftime("%Y-%m-%d %H:%M %Z")
        if isinstance(value, tuple | list):
            return ", ".join(map(self._fill, value))
        return plain(str(value))


def language_of(locale: Mapping[str, str]) -> Language:
    """Choose a language from the locale's environment variables."""
    name = locale.get("LC_ALL") or locale.get("LC_MESSAGES") or locale.get("LANG") or ""
    return "zh" if name.lower().startswith("zh") else "en"


def plain(text: str) -> str:
    """Escape whatever a terminal would obey or hide, line breaks included."""
    if text.isprintable():
        return text
    return "".join(ascii(char)[1:-1] if category(char) in _HIDDEN else char for char in text)


def multiline(text: str) -> str:
    """Escape what a terminal would obey, keeping line breaks and tabs."""
    return _CONTROLS.sub(lambda found: plain(found[0]), text)


@cache
def _table(topic: str) -> dict[str, dict[str, str]]:
    return tomllib.loads((Path(__file__).parent / "messages" / f"{topic}.toml").read_text("utf-8"))
