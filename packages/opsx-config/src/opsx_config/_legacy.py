"""Deprecated top-level keys. They still apply, below their successors in the same file."""

from typing import Any

import attrs

from ._config import Config
from ._diagnostic import Phrase, Rejected
from ._form import Form, Place
from ._nodes import Entries, Scalar
from ._records import forms
from ._vocabulary import AGENT_NAMES
from ._words import AGENT_MODEL

LEGACY_FORMS: dict[str, Form[Any]] = {
    **dict.fromkeys(AGENT_NAMES, AGENT_MODEL),
    "role_tiers": forms(Config)["agent_tiers"],
}


def successor(name: str) -> str:
    return f"agents.{name}" if name in AGENT_NAMES else "agent_tiers"


def warn_of_legacy_keys(document: Entries, place: Place) -> None:
    """One warning for the file, at the first deprecated key, naming them all."""
    lines = {
        key.text.lower(): key.line
        for key, _ in document.entries
        if isinstance(key, Scalar) and key.text.lower() in LEGACY_FORMS
    }
    if not lines:
        return
    agents = ", ".join(name for name in lines if name in AGENT_NAMES)
    if not agents:
        fix = Phrase("rename_tiers")
    else:
        fix = Phrase("move_and_rename" if "role_tiers" in lines else "move_agents", agents=agents)
    problem = Rejected("deprecated", fix=fix)
    attrs.evolve(place, key=", ".join(lines)).report(problem, min(lines.values()), "warning")


def modernise(values: dict[str, Any]) -> dict[str, Any]:
    """One file's values under current names only."""
    current = {name: value for name, value in values.items() if name not in LEGACY_FORMS}
    if agents := {AGENT_NAMES[name]: values[name] for name in values if name in AGENT_NAMES}:
        current["agents"] = {**agents, **current.get("agents", {})}
    if "role_tiers" in values:
        current.setdefault("agent_tiers", values["role_tiers"])
    return current
