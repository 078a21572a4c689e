"""Reads each layer's file and merges the layers."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import attrs

from ._config import Config
from ._diagnostic import Diagnostic, Rejected
from ._form import Place, Unset
from ._legacy import LEGACY_FORMS, modernise, warn_of_legacy_keys
from ._nodes import Empty, Entries
from ._records import fields, forms, read_keys
from ._typos import suggestion

MAX_BYTES = 256 * 1024

_FORMS = forms(Config)


@attrs.frozen
class Loaded:
    """The merged config, the problems in file and line order, and the files that exist."""

    config: Config
    diagnostics: tuple[Diagnostic, ...] = ()
    files: tuple[Path, ...] = ()

    @property
    def checks_unreadable(self) -> bool:
        """Whether `config.checks` may lack a check that a file was meant to give."""
        return any(map(_may_hide_a_check, self.diagnostics))


def _may_hide_a_check(found: Diagnostic) -> bool:
    """A skipped file may, and so may a `checks` that is bad, misspelt or wrongly indented."""
    words = re.findall(r"[A-Za-z]+", found.key)
    return found.code == "skipped" or any(suggestion(word, ["checks"]) for word in words)


def load(
    paths: Sequence[Path],
    *,
    provider_id: Callable[[str], str] = str.lower,
    check_pattern: Callable[[str], str | None] | None = None,
) -> Loaded:
    """Merge opsx.yml files, lowest layer first. Nothing that a file holds makes this raise.

    `provider_id` gives a provider name's canonical form. `check_pattern` says what is wrong with
    a model pattern, or returns None for a good one.
    """
    merged = {name: default for name, _, default in fields(Config)}
    rules = {name: key.merge for name, key, _ in fields(Config)}
    diagnostics: list[Diagnostic] = []
    files: list[Path] = []
    for path in paths:
        place = Place(path, provider_id, check_pattern, _homes())
        try:
            text = _read_text(path)
            if text is None:
                continue
            for name, value in _read_layer(text, place).items():
                merged[name] = rules[name].combine(merged[name], value)
        except Rejected as problem:
            skipped = Rejected("skipped", problem.line, problem=problem.message, fix=problem.fix)
            diagnostics.append(skipped.diagnostic(path, key=""))
        else:
            diagnostics += sorted(place.diagnostics, key=lambda found: found.line or 0)
        files.append(path)
    return Loaded(Config(**merged), tuple(diagnostics), tuple(files))


def _read_text(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Rejected("unreadable_file", cause=error.strerror) from error
    if len(data) > MAX_BYTES:
        raise Rejected("large_file", size=MAX_BYTES // 1024)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Rejected("not_utf8", line, byte=f"{error.object[error.start]:02X}") from error


def _read_layer(text: str, place: Place) -> dict[str, Any]:
    from ._yaml import parse  # The parser costs more to import than the rest of the package.

    document = parse(text)
    if isinstance(document, Empty):
        return {}
    if isinstance(document, Entries):
        warn_of_legacy_keys(document, place)
    try:
        return modernise(read_keys(document, place, _FORMS | LEGACY_FORMS, "china: true"))
    except Rejected as problem:
        raise problem.at(document.line) from None
    except Unset:
        return {}


def _homes() -> dict[str, list[str]]:
    """Where each key belongs, to recognise one at the wrong indent."""
    homes = {name: [""] for name in _FORMS}
    for block, form in _FORMS.items():
        for name in form.schema.get("properties", ()):
            homes.setdefault(name, []).append(block)
    return homes
