"""The scratchpad's format: written one way, and read however people and models edit it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, groupby
from typing import Literal

import attrs

from opsx_render.secrets import mask

Zone = Literal["facts", "decisions", "verification", "open-issues"]

TITLES: dict[Zone, str] = {
    "facts": "Facts",
    "decisions": "Decisions",
    "verification": "Verification",
    "open-issues": "Open issues",
}
_EMPTY = "\n\n".join(f"## {title}" for title in TITLES.values())
_BY_LETTER = {title[0]: zone for zone, title in TITLES.items()}
_SPELLINGS: dict[Zone, str] = {
    "facts": "facts?|事实",
    "decisions": "decisions?|决策|决定",
    "verification": "verifications?|验证",
    "open-issues": "open[ _-]*(?:issue|question)s?|未决问题|待解决问题",
}
_HEADING = re.compile(r" ?(#{1,6})(?!#)[ \t]*(.*)")
_FENCE = re.compile(r"```(?=[^`]*$|`+[^`]*$)|~~~")
_BULLET = re.compile(r"[ \t]*(?:[-*+]|[0-9]{1,9}[.)])(?:\s+|$)")
_HEAD = re.compile(
    r"[*\[]{0,2}(?P<id>[FDVO][0-9]{1,9})[*\]]{0,2}"
    r"(?:\s?[(（](?P<author>[^()（）\n]{0,80})[)）])?\*{0,2}\s?[:：](?:\*\*)?"
)
_ESCAPE = re.compile(r"\\(?=\[supersedes )", re.IGNORECASE)
_SUPERSEDES = re.compile(r"(?<!\\)\[supersedes ([FDVO][0-9]{1,9})(?:[:：] ?|(?=\]))", re.IGNORECASE)


@attrs.frozen
class Note:
    """One note. Written by hand, it may have no author, and an id that the file does not show."""

    id: str
    zone: Zone
    author: str
    text: str
    supersedes: str | None = None
    evidence: str | None = None


@attrs.define
class _Block:
    """A heading or an entry, with the zone that it stands in."""

    zone: Zone | None
    start: int
    lines: list[str]
    is_heading: bool = False
    opens_zone: bool = False
    indent: int = 0
    head: re.Match[str] | None = None

    @property
    def key(self) -> tuple[str, ...]:
        return tuple(_written(self.lines))

    @property
    def home(self) -> Zone:
        return self.zone or (_BY_LETTER[self.head["id"][0]] if self.head else "facts")


class Contents:
    """A scratchpad's text, parsed once: its entries, and the text with more of them."""

    def __init__(self, text: str) -> None:
        self._line_end = "\r\n" if "\r\n" in text else "\n"
        self._lines = _lines(text.rstrip() or _EMPTY)
        self._blocks = _blocks(self._lines)
        self.entries = _entries(self._blocks)

    def with_entries(self, entries: Iterable[Note]) -> str:
        """Add entries at the ends of their zones. Nothing that they say can pass for the format."""
        additions: dict[Zone, list[str]] = {}
        for entry in entries:
            additions.setdefault(entry.zone, []).extend(_entry_lines(entry))
        return self._with_lines(additions)

    def with_new_parts_of(self, other: "Contents") -> str:
        """Add what only `other` has. A rewritten entry counts as a new one."""
        old = Counter(block.key for block in self._blocks)
        used = {entry.id for entry in self.entries}
        free = next_ids([*self.entries, *other.entries])
        additions: dict[Zone, list[str]] = {}
        for block in other._blocks:
            old[block.key] -= 1
            if old[block.key] >= 0 or block.opens_zone:
                continue
            first, *rest = block.lines
            if block.head and block.head["id"] in used:
                first = first.replace(block.head["id"], next(free[block.home]), 1)
            gap = [] if _BULLET.match(first) else [""]
            additions.setdefault(block.home, []).extend([*gap, first.lstrip(), *rest])
        return self._with_lines(additions)

    def _with_lines(self, additions: Mapping[Zone, list[str]]) -> str:
        lines = list(self._lines)
        last = {block.zone: block for block in self._blocks}
        # From the end backwards, so that the places of the earlier zones hold.
        for block in sorted(last.values(), key=lambda block: -block.start):
            if block.zone and (added := additions.get(block.zone)):
                end = block.start + len(block.lines)
                lines[end:end] = ["", *added] if block.is_heading else added
        for zone, added in additions.items():
            if zone not in last:
                lines += ["", f"## {TITLES[zone]}", "", *added]
        return self._line_end.join([*lines, ""])


def live_entries(entries: Sequence[Note]) -> list[Note]:
    """List the entries that no other supersedes."""
    old = {entry.supersedes for entry in entries if entry.supersedes != entry.id}
    return [entry for entry in entries if entry.id not in old]


def next_ids(entries: Sequence[Note]) -> dict[Zone, Iterator[str]]:
    """Give each zone the ids that follow its highest."""
    taken = {entry.id for entry in entries}
    free = {}
    for letter, zone in _BY_LETTER.items():
        highest = max((int(name[1:]) for name in taken if name[0] == letter), default=0)
        free[zone] = _free_ids(zone, taken, highest + 1 if highest < 10**8 else 1)
    return free


def keeps_everything(before: str, after: str) -> bool:
    """Say whether every line is still there, in order. Blank lines and line ends do not count."""
    remaining = iter(_written(_lines(after)))
    return all(line in remaining for line in _written(_lines(before)))


def with_new_lines_masked(before: str, after: str) -> str:
    """Mask the credentials in the lines that `after` has and `before` has not."""
    old = set(_written(_lines(before)))
    parts = []
    for is_old, lines in groupby(after.splitlines(keepends=True), lambda it: it.rstrip() in old):
        part = "".join(lines)
        parts.append(part if is_old else mask(part))
    return "".join(parts)


def _entries(blocks: Sequence[_Block]) -> list[Note]:
    """Read every bullet and paragraph. One whose id is missing or taken gets the lowest free."""
    blocks = [block for block in blocks if not block.is_heading]
    written = {block.head["id"] for block in blocks if block.head}
    free = {zone: _free_ids(zone, written) for zone in TITLES}
    entries: dict[str, Note] = {}
    for block in blocks:
        head = block.head
        name = head["id"] if head and head["id"] not in entries else next(free[block.home])
        entries[name] = _entry(name, block)
    return list(entries.values())


def _entry_lines(entry: Note) -> list[str]:
    body = _escape(entry.text)
    if entry.supersedes:
        body += f" [supersedes {entry.supersedes}: {_escape(entry.evidence or '')}]"
    first, *rest = body.split("\n")
    return [f"- {entry.id} ({entry.author}): {first}", *(line and f"  {line}" for line in rest)]


def _lines(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", text.lstrip("\ufeff"))


def _written(lines: list[str]) -> list[str]:
    return [line.rstrip() for line in lines if line.strip()]


def _free_ids(zone: Zone, taken: set[str], start: int = 1) -> Iterator[str]:
    names = (f"{TITLES[zone][0]}{number}" for number in count(start))
    return (name for name in names if name not in taken)


def _blocks(lines: list[str]) -> list[_Block]:
    fenced = _fenced(lines)
    blocks: list[_Block] = []
    zone: Zone | None = None
    level = 0
    for number, line in enumerate(lines):
        if not line.strip():
            continue
        last = blocks[-1] if blocks and not blocks[-1].is_heading else None
        heading = None if number in fenced else _HEADING.match(line)
        named = _zone_named(heading[2]) if heading else None
        if heading and (named or not line[heading.end(1) :][:1].strip()):
            if named or len(heading[1]) <= level:
                zone, level = named, len(heading[1])
            blocks.append(_Block(zone, number, [line], True, named is not None))
        elif last and (number in fenced or _continues(last, number, line)):
            last.lines += lines[last.start + len(last.lines) : number + 1]
        else:
            bullet = _BULLET.match(line)
            head = _HEAD.match(line, bullet.end() if bullet else 0)
            blocks.append(_Block(zone, number, [line], indent=_indent(line), head=head))
    return blocks


def _fenced(lines: list[str]) -> set[int]:
    """Find the lines of unindented code blocks. A fence that is never closed is plain text."""
    inside: set[int] = set()
    opened = None
    for number, line in enumerate(lines):
        if opened is None:
            opened = number if _FENCE.match(line) else None
        elif line.startswith(lines[opened][:3]) and not line.strip("`~ \t"):
            inside.update(range(opened, number + 1))
            opened = None
    return inside


def _continues(block: _Block, number: int, line: str) -> bool:
    if _indent(line) >= block.indent + 2:
        return True
    adjoins = number == block.start + len(block.lines)
    return adjoins and not _BULLET.match(line) and not _HEAD.match(line)


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))


def _zone_named(title: str) -> Zone | None:
    for zone, spelling in _SPELLINGS.items():
        if re.match(rf"[\W\d_]*+(?:{spelling})[\s*_#:：]*+(?:$|[(（])", title, re.IGNORECASE):
            return zone
    return None


def _entry(name: str, block: _Block) -> Note:
    head = block.head
    prefix = head or _BULLET.match(block.lines[0])
    first = block.lines[0][prefix.end() if prefix else 0 :]
    rest = (line.removeprefix("  ").rstrip() for line in block.lines[1:])
    text = "\n".join([first.rstrip(), *rest]).strip()
    old = evidence = None
    if (mark := _SUPERSEDES.search(text)) and (end := text.rfind("]")) >= mark.end():
        old, evidence = mark[1].upper(), _unescape(text[mark.end() : end]) or None
        text = (text[: mark.start()].rstrip() + text[end + 1 :]).strip()
    author = (head["author"] or "") if head else ""
    return Note(name, block.home, author, _unescape(text), old, evidence)


def _escape(text: str) -> str:
    return re.sub(r"(?i)(?=\[supersedes )", r"\\", text)


def _unescape(text: str) -> str:
    return _ESCAPE.sub("", text)
