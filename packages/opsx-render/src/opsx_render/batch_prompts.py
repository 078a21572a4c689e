"""What opsx says to a reviewer in a batch."""

import re
from collections.abc import Mapping

from opsx_render.pack import clean
from opsx_render.prompts import prompt

__all__ = ["REVIEW_SCHEMA", "is_whole", "review_card", "reviewer_system"]

_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_SKILLS = re.compile(r"^## Skills\n.*?(?=^## |\Z)", re.DOTALL | re.MULTILINE)
_SEVERITIES = re.compile(r"^- \*\*P0\*\*.*?(?=^## |\Z)", re.DOTALL | re.MULTILINE)
# A document cannot forge this: the pack escapes its own tags in what it inlines.
_OMITTED = re.compile(r'^<opsx-\w+ [^>\n]*omitted="', re.MULTILINE)


def _record(**properties: object) -> dict[str, object]:
    """Strict structured output wants every property required, and no others allowed."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


REVIEW_SCHEMA: Mapping[str, object] = _record(
    findings={
        "type": "array",
        "items": _record(
            severity={"type": "string", "enum": ["P0", "P1", "P2"]},
            message={"type": "string"},
            file={"type": "string"},
        ),
    },
    summary={"type": "string"},
    verdict={"type": "string", "enum": ["approve", "revise"]},
    status={"type": "string", "enum": ["done", "blocked"]},
)


def reviewer_system(agent_file: str, protocol: str) -> str:
    """Word the instructions: the agent's body, with the protocol's severities for its skills."""
    agent = _SKILLS.sub("", _FRONT_MATTER.sub("", clean(agent_file))).strip()
    severities = "".join(_SEVERITIES.findall(clean(protocol))).strip()
    return prompt("batch_system", agent=agent, severities=severities).strip()


def review_card(name: str, pack: str, handover: str) -> str:
    """Word the request: the pack, then what earlier work on the change has left open."""
    return prompt("batch_card", name=name, pack=pack, handover=handover).strip()


def is_whole(pack: str) -> bool:
    """Say whether a pack inlines every document."""
    return not _OMITTED.search(pack)
