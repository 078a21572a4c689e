"""The scratchpad's format: written one way, and read however people and models edit it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Literal

import attrs

Zone = Literal["facts", "decisions", "verification", "open-issues"]

TITLES: dict[Zone, str] = {
    "facts": "Facts",
    "decisions": "Decisions",
    "verification": "Verification",
    "open-issues": "Open issues",
}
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
_SUPERSEDES = re.compile(r"(?<!\\)\[supersedes ([FDVO][0-9]{1,9})(?:[:：] ?|(?=\]))", re.IGNORECASE)


@attrs.frozen
class Entry:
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

    @property
    def key(self) -> tuple[str, ...]:
        return tuple(_written(self.lines))

    @property
    def head(self) -> re.Match[str] | None:
        bullet = _BULLET.match(self.lines[0])
        return _HEAD.match(self.lines[0], bullet.end() if bullet else 0)

    @property
    def home(self) -> Zone:
        return self.zone or (_BY_LETTER[head["id"][0]] if (head := self.head) else "facts")


def entries_in(text: str) -> list[Entry]:
    """Read every bullet and paragraph. One whose id is missing or taken gets the lowest free."""
    blocks = [block for block in _blocks(_lines(text)) if not block.is_heading]
    written = {head["id"] for block in blocks if (head := block.head)}
    free = {zone: _free_ids(zone, written) for zone in TITLES}
    entries: dict[str, Entry] = {}
    for block in blocks:
        head = block.head
        name = head["id"] if head and head["id"] not in entries else next(free[block.home])
        entries[name] = _entry(name, block)
    return list(entries.values())


def next_id(zone: Zone, taken: Sequence[str]) -> str:
    """Return the id after the zone's highest."""
    letter = TITLES[zone][0]
    highest = max((int(name[1:]) for name in taken if name[0] == letter), default=0)
    return next(_free_ids(zone, set(taken), highest + 1 if highest < 10**8 else 1))


def with_entry(text: str, entry: Entry) -> str:
    """Add an entry at the end of its zone. Nothing that it says can pass for the format."""
    body = _escape(entry.text)
    if entry.supersedes:
        body += f" [supersedes {entry.supersedes}: {_escape(entry.evidence or '')}]"
    first, *rest = body.split("\n")
    lines = [f"- {entry.id} ({entry.author}): {first}", *(line and f"  {line}" for line in rest)]
    if not text.strip():
        text = "\n".join(f"## {title}\n" for title in TITLES.values())
    return _insert(text, {entry.zone: lines})


def keeps_everything(before: str, after: str) -> bool:
    """Say whether every line is still there, in order. Blank lines and line ends do not count."""
    remaining = iter(_written(_lines(after)))
    return all(line in remaining for line in _written(_lines(before)))


def merged(baseline: str, current: str) -> str:
    """Return `baseline`, plus what is new in `current`. A rewritten entry counts as a new one."""
    old = Counter(block.key for block in _blocks(_lines(baseline)))
    used = {entry.id for entry in entries_in(baseline)}
    taken = [*used, *(entry.id for entry in entries_in(current))]
    free = {zone: _free_ids(zone, set(taken), int(next_id(zone, taken)[1:])) for zone in TITLES}
    new: dict[Zone, list[str]] = {}
    for block in _blocks(_lines(current)):
        old[block.key] -= 1
        if old[block.key] >= 0 or block.opens_zone:
            continue
        first, *rest = block.lines
        if (head := block.head) and head["id"] in used:
            first = first.replace(head["id"], next(free[block.home]), 1)
        gap = [] if _BULLET.match(first) else [""]
        new.setdefault(block.home, []).extend([*gap, first.lstrip(), *rest])
    return _insert(baseline, new)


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
            blocks.append(_Block(zone, number, [line]))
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
    if _indent(line) >= _indent(block.lines[0]) + 2:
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


def _entry(name: str, block: _Block) -> Entry:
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
    return Entry(name, block.home, author, _unescape(text), old, evidence)


def _escape(text: str) -> str:
    return re.sub(r"(?i)(?=\[supersedes )", r"\\", text)


def _unescape(text: str) -> str:
    return re.sub(r"(?i)\\(?=\[supersedes )", "", text)


def _insert(text: str, additions: Mapping[Zone, list[str]]) -> str:
    lines = _lines(text.rstrip())
    for zone, added in additions.items():
        if within := [block for block in _blocks(lines) if block.zone == zone]:
            end = within[-1].start + len(within[-1].lines)
            lines[end:end] = ["", *added] if within[-1].is_heading else added
        else:
            lines += ["", f"## {TITLES[zone]}", "", *added]
    return ("\r\n" if "\r\n" in text else "\n").join([*lines, ""])
