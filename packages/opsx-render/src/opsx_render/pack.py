"""The context pack: a change's documents as one text for a model, the same bytes every time."""

import html
import re
from collections.abc import Iterable, Mapping, Sequence
from unicodedata import normalize

import attrs

from opsx_render._voice import plain
from opsx_render.prompts import prompt

__all__ = ["Conventions", "Document", "clean", "pack_text"]

PACK_LIMIT = 60_000
"""The most characters in a pack."""

_OUR_TAGS = re.compile(r"<(?=\s*+/?\s*+opsx-)", re.IGNORECASE)
# The order of reading, and the order in which a full pack keeps files. Others come between.
_READING = {"proposal.md": 0, "design.md": 1, "tasks.md": 3}
_KEEPING = {"proposal.md": 0, "tasks.md": 0, "design.md": 1}


@attrs.frozen
class Document:
    """A file by its POSIX path from the project's root. Without text, it may not be inlined."""

    path: str
    text: str | None


@attrs.frozen
class Conventions:
    """What OpenSpec's settings say about a change. `rules` are by artifact."""

    rules: Mapping[str, Sequence[str]] = attrs.field(factory=dict)
    guidance: Sequence[str] = ()
    skips_specs: bool = False
    is_in_store: bool = False


@attrs.frozen(order=True)
class _Section:
    reading: int
    path: str
    keeping: int
    inlined: str
    listed: str


def clean(text: str) -> str:
    """Drop a byte order mark, and end every line with a line feed alone."""
    return re.sub(r"\r\n?", "\n", text.lstrip("\ufeff"))


def pack_text(
    change_name: str,
    context: str,
    documents: Iterable[Document],
    limit: int = PACK_LIMIT,
    *,
    conventions: Conventions | None = None,
) -> str:
    """Serialise a change within `limit` characters, or the bare wrapper if that is longer.

    Files are inlined whole or not at all: first the proposal and the task list, then the design
    and the project's context and rules, then the rest, and among equals the shortest first.
    """
    head = f'<opsx-pack change="{_attribute(change_name)}">\n{prompt("pack")}\n'
    foot = "</opsx-pack>\n"
    sections = sorted(map(_file, documents))
    conventions = conventions or Conventions()
    if conventions.is_in_store:
        head += prompt("pack_store") + "\n"
    if conventions.skips_specs:
        head += prompt("pack_skip_specs") + "\n"
    if rules := _rules(conventions):
        listed = '<opsx-rules omitted="too long: see openspec/config.yaml"/>\n'
        inlined = f"<opsx-rules>\n{_body(rules)}\n</opsx-rules>\n"
        sections.insert(0, _Section(0, "", 1, inlined, listed))
    if clean(context).strip():
        listed = '<opsx-context omitted="too long: see openspec/config.yaml or project.md"/>\n'
        inlined = f"<opsx-context>\n{_body(context)}\n</opsx-context>\n"
        sections.insert(0, _Section(0, "", 1, inlined, listed))
    by_worth = sorted(sections, key=lambda section: (section.keeping, len(section.inlined)))
    room = limit - len(head) - len(foot)
    shown = {section: min(section.inlined, section.listed, key=len) for section in by_worth}
    if sum(map(len, shown.values())) > room:
        room -= len(_unlisted(len(sections)))
        # With this many files, names may take only half, or nothing could be inlined.
        names = sum(map(len, shown.values()))
        while shown and names > room // 2:
            names -= len(shown.popitem()[1])
        foot = _unlisted(len(sections) - len(shown)) + foot
    room -= sum(map(len, shown.values()))
    for section, short in shown.items():
        if (extra := len(section.inlined) - len(short)) <= room:
            shown[section], room = section.inlined, room - extra
    return head + "".join(shown.get(section, "") for section in sections) + foot


def _rules(conventions: Conventions) -> str:
    lists = {prompt("pack_rules", artifact=id): rules for id, rules in conventions.rules.items()}
    lists[prompt("pack_guidance")] = conventions.guidance
    lines = []
    for title, items in lists.items():
        if items:
            lines += [title, *(f"- {item.strip()}" for item in items)]
    return "\n".join(lines)


def _file(document: Document) -> _Section:
    path = _attribute(document.path)
    name = "" if "/specs/" in path else path.rpartition("/")[2]
    if document.text is None:
        reason = "outside the project, not text, or huge"
        inlined = listed = f'<opsx-file path="{path}" omitted="{reason}"/>\n'
    else:
        inlined = f'<opsx-file path="{path}">\n{_body(document.text)}\n</opsx-file>\n'
        listed = f'<opsx-file path="{path}" omitted="the pack is full"/>\n'
    return _Section(_READING.get(name, 2), path, _KEEPING.get(name, 2), inlined, listed)


def _unlisted(count: int) -> str:
    return f'<opsx-more files="{count}" omitted="list the folder of the change"/>\n'


def _attribute(text: str) -> str:
    return html.escape(plain(normalize("NFC", text)))


def _body(text: str) -> str:
    return _OUR_TAGS.sub("&lt;", clean(text).rstrip())
