"""What opsx says to models. It is always English, and its wording is in `prompts.toml`."""

import difflib
import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Protocol

import attrs

from opsx_render.costs import count, money

__all__ = ["Allowance", "allowance_text", "changes_text", "finding_line", "prompt", "tagged"]

_OUR_TAG = re.compile(r"<(?=\s*+/?\s*+opsx\s*+>)", re.IGNORECASE)
_LONGEST_DIFF = 8_000


class Finding(Protocol):
    """One remark of a review."""

    @property
    def severity(self) -> str: ...
    @property
    def message(self) -> str: ...
    @property
    def file(self) -> str | None: ...


@attrs.frozen(kw_only=True)
class Allowance:
    """What a thread may spend. `money` and `tokens` are its ceilings on the whole work item."""

    money: int | None
    tokens: int | None
    billed: int
    used: int
    slice: int | None = None
    token_slice: int | None = None
    card: int | None = None


def prompt(key: str, /, **fields: object) -> str:
    """Word one text."""
    return _table()[key].strip().format_map(fields)


def tagged(text: str) -> str:
    """Mark a message as the plugin's. Nothing that it quotes can end the mark."""
    return f"<opsx>\n{_OUR_TAG.sub('&lt;', text)}\n</opsx>"


def finding_line(finding: Finding) -> str:
    """Word a finding on one line."""
    place = f" {finding.file}" if finding.file else ""
    return f"{finding.severity}{place}: {finding.message}".rstrip()


def allowance_text(allowance: Allowance, *, with_spend: bool) -> str:
    """Tell an agent its ceiling. Without the spend, the text changes only when a cap does."""
    ceilings, spent = [], []
    if allowance.money is not None:
        ceilings.append(prompt("billed", amount=money(allowance.money)))
        spent.append(money(allowance.billed))
    if allowance.tokens is not None:
        ceilings.append(prompt("tokens", amount=count(allowance.tokens)))
        spent.append(prompt("tokens", amount=count(allowance.used)))
    parts = [prompt("ceiling", ceilings=" or ".join(ceilings))] if ceilings else []
    if ceilings and with_spend:
        parts.append(prompt("spent", spent=" and ".join(spent)))
    slices = [] if allowance.slice is None else [money(allowance.slice)]
    if allowance.token_slice is not None:
        slices.append(prompt("tokens", amount=count(allowance.token_slice)))
    if slices:
        parts.append(prompt("slice", amount=" and ".join(slices)))
    if allowance.card is not None:
        parts.append(prompt("card", amount=money(allowance.card)))
    return " ".join([*parts, prompt("mind_budget")]) if parts else ""


def changes_text(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    """Tell an agent how documents, by path, have changed since it was given them."""
    paths = sorted(path for path in {*before, *after} if before.get(path) != after.get(path))
    diff = "\n".join(
        line
        for path in paths
        for line in difflib.unified_diff(
            before.get(path, "").splitlines(),
            after.get(path, "").splitlines(),
            path,
            path,
            n=1,
            lineterm="",
        )
    )
    if len(diff) > _LONGEST_DIFF:
        return prompt("documents_moved", paths=", ".join(paths))
    return prompt("documents_diff", diff=diff) if diff else ""


@cache
def _table() -> dict[str, str]:
    return tomllib.loads((Path(__file__).parent / "prompts.toml").read_text("utf-8"))
