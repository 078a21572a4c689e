"""The report of `opsx doctor`."""

from collections.abc import Sequence
from typing import Literal

import attrs

from opsx_render._voice import Notice, Voice

_SYMBOLS = {"ok": "success", "warn": "warning", "fail": "error"}


@attrs.frozen
class Check:
    """One finding about the set-up, with its fix unless all is well."""

    name: str
    status: Literal["ok", "warn", "fail"]
    finding: Notice
    fix: Notice | None = None


def checkup_text(voice: Voice, checks: Sequence[Check]) -> str:
    """List findings, each fix under its finding."""
    lines = []
    for check in checks:
        symbol = voice.symbol(_SYMBOLS[check.status])
        lines.append(f"{symbol} {check.name}: {voice.tell(check.finding)}")
        if check.fix:
            lines.append(f"    {voice.say('doctor.fix', fix=check.fix)}")
    return "\n".join(lines)
