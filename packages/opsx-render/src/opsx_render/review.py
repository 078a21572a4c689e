"""The parts of a card that opsx computes for a code review, and after failed checks."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from opsx_render._voice import plain
from opsx_render.prompts import prompt

__all__ = ["checks_text", "diff_text", "failures_text", "flags_text", "no_git_text", "reports_text"]

_MOST_PATHS = 200


class _Result(Protocol):
    @property
    def run(self) -> str: ...
    @property
    def status(self) -> str: ...
    @property
    def output(self) -> str: ...


class _Report(Protocol):
    @property
    def summary(self) -> str: ...
    @property
    def verification(self) -> str: ...


class _Flag(Protocol):
    @property
    def kind(self) -> str: ...
    @property
    def path(self) -> str: ...
    @property
    def names(self) -> Sequence[str]: ...


def checks_text(results: Sequence[_Result], failed_before: Mapping[str, _Result]) -> str:
    """Word the checks' results. A failure that was there before shows both outputs."""
    if not results:
        return prompt("checks_none")
    lines = [prompt("checks_ran")]
    for result in results:
        lines.append(_result(result))
        if result.status != "passed" and (before := failed_before.get(result.run)):
            lines += [prompt("check_failed_before"), _fenced(before.output)]
    return "\n".join(lines)


def failures_text(results: Iterable[_Result]) -> str:
    """Tell a coder which checks rejected the work."""
    return "\n".join([prompt("checks_rejected"), *map(_result, results)])


def reports_text(reports: Sequence[_Report]) -> str:
    """Word what the coders claim."""
    lines = [f"- {report.summary} {report.verification}".rstrip() for report in reports]
    return "\n".join([prompt("coder_reports"), *lines]) if lines else ""


def flags_text(flags: Sequence[_Flag], produced: Sequence[str]) -> str:
    """Word what could have weakened the checks, and what they wrote themselves."""
    lines = [
        prompt(f"flag_{flag.kind}", path=plain(" ".join([flag.path, *flag.names[:20]])))
        for flag in flags
    ]
    parts = [_list(prompt("flags"), lines), _list(prompt("produced"), list(map(plain, produced)))]
    return "\n\n".join(filter(None, parts))


def diff_text(patch: str | None, files: Mapping[str, str], whole: Mapping[str, str] | None) -> str:
    """Show a diff, or its files if it is too long. With `whole`, it is since the last review."""
    scope = "change" if whole is None else "since"
    if not files:
        text = prompt(f"diff_{scope}_empty")
    elif patch is None:
        text = _list(prompt(f"diff_{scope}_long"), _statuses(files))
    else:
        text = f"{prompt(f'diff_{scope}')}\n{_fenced(patch, 'diff')}"
    return "\n\n".join(filter(None, [text, _list(prompt("diff_files"), _statuses(whole or {}))]))


def no_git_text() -> str:
    """Say that there is no diff."""
    return prompt("diff_no_git")


def _result(result: _Result) -> str:
    line = prompt(f"check_{result.status}", run=result.run)
    return f"{line}\n{_fenced(result.output)}" if result.output else line


def _statuses(files: Mapping[str, str]) -> list[str]:
    return [f"{plain(path)} ({status})" for path, status in files.items()]


def _list(heading: str, lines: Sequence[str]) -> str:
    shown = [f"- {line}" for line in lines[:_MOST_PATHS]]
    if len(lines) > _MOST_PATHS:
        shown.append(prompt("more_paths", count=len(lines) - _MOST_PATHS))
    return "\n".join([heading, *shown]) if shown else ""


def _fenced(text: str, language: str = "") -> str:
    longest = max(map(len, re.findall(r"`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
