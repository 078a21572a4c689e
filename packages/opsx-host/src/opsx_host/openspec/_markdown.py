"""Reads a proposal's reason and a delta spec's requirements, as the OpenSpec CLI parses them."""

import re
from collections.abc import Iterator

from opsx_render.pack import clean

_FENCE = re.compile(r"\s*(`{3,}|~{3,})(.*)")
_HEADING = re.compile(r"##\s+(.+)")
_REQUIREMENT = r"###\s*Requirement:(.+)"
_HEADER = re.compile(_REQUIREMENT, re.IGNORECASE)
_NAMING_LINES = {
    "added requirements": [_HEADER],
    "modified requirements": [_HEADER],
    "removed requirements": [_HEADER, re.compile(rf"\s*[-*+]\s*`?{_REQUIREMENT}")],
    "renamed requirements": [re.compile(rf"\s*+[-*+]?\s*(?:FROM|TO):\s*`?{_REQUIREMENT}")],
}


def why_in(proposal: str) -> str:
    """Return the text under `## Why`, else the first paragraph that is no heading or comment."""
    lines = [line for section, line, _ in _lines(proposal) if section == "why"]
    if why := "\n".join(lines).strip():
        return why
    prose = re.sub(r"(?ms)<!--.*?(?:-->|\Z)|^#+[ \t][^\n]*", "", clean(proposal))
    return re.split(r"\n\s*\n", prose.strip())[0].strip()


def requirements_in(delta: str) -> Iterator[str]:
    """Name the requirements that a delta spec touches. A renamed one has both its names."""
    for section, line, is_fenced in _lines(delta):
        for pattern in _NAMING_LINES.get(section, []):
            if not is_fenced and (found := pattern.match(line.rstrip())):
                name = found[1] if pattern is _HEADER else found[1].removesuffix("`")
                yield re.sub(r"[ \t]#+$", "", name.strip()).strip()


def _lines(text: str) -> Iterator[tuple[str, str, bool]]:
    """Give each line with its `##` heading in lower case, and whether it is in a code fence."""
    section, fence = "", ""
    for line in clean(text).split("\n"):
        marker = _FENCE.match(line)
        if fence:
            yield section, line, True
            if marker and marker[1].startswith(fence) and not marker[2].strip():
                fence = ""
        elif heading := _HEADING.match(line):
            section = heading[1].strip().lower()
        else:
            fence = marker[1] if marker else ""
            yield section, line, bool(fence)
