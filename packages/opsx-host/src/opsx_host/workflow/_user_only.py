"""What only the user may do: move a cap, resolve an item, accept a change, or change `opsx.yml`."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from opsx_host.errors import UserError
from opsx_host.files import real
from opsx_render.prompts import prompt

_COMMAND = re.compile(
    r"\bopsx\W{1,6}(?:budget\b.{0,200}\b(?:set|raise)|attention\b.{0,200}\bresolve"
    r"|ledger\W{1,6}import|accept|init)\b"
)
_CONFIG = re.compile(r"\bopsx\.yml\b", re.IGNORECASE)
# A command that only reads or prints may quote anything.
_HARMLESS = re.compile(
    r"\s*(?:cat|head|tail|less|grep|rg|ls|wc|stat|test|\[|diff|echo|printf|sed -n"
    r"|git (?:add|commit|diff|log|show|status|grep|ls-files|check-ignore))\s"
)
_REDIRECTED_TO_CONFIG = re.compile(r">\S{0,2}\s*\S*opsx\.yml", re.IGNORECASE)
_SUBSTITUTION = re.compile(r"\$\(")


def require_user() -> None:
    """Refuse a process that was started from omp's shell, which marks its environment."""
    if os.environ.get("OMPCODE") == "1":
        raise UserError("workflow.user_only")


def check_step(step: str) -> str | None:
    """Give the reason to refuse one simple command of an agent's."""
    if _REDIRECTED_TO_CONFIG.search(step):
        return prompt("guard_config")
    if _HARMLESS.match(step) and not _SUBSTITUTION.search(step):
        return None
    if _COMMAND.search(step):
        return prompt("guard_user_only")
    return prompt("guard_config") if _CONFIG.search(step) else None


def check_config_writes(paths: Iterable[Path], agent_dir: Path) -> str | None:
    """Give the reason to refuse a write, if it is to a layer of `opsx.yml`."""
    named = [path for path in paths if "\0" not in str(path)]
    for target in (*named, *map(real, named)):
        in_layer = target.parent.name == ".omp" or real(target.parent) == real(agent_dir)
        if in_layer and target.name.lower() == "opsx.yml":
            return prompt("guard_config")
    return None
