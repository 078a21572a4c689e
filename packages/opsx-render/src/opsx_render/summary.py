"""A change's summary as Markdown. Whatever it quotes stays text."""

import re
from collections.abc import Mapping, Sequence

import attrs

from opsx_render._voice import Notice, Voice, multiline, plain
from opsx_render.costs import count, money
from opsx_render.quota import WindowShare, share_lines
from opsx_render.secrets import mask

__all__ = ["CheckRow", "Summary", "summary_markdown"]

_MOST_LINES = 100
_LONGEST_REASON = 4000
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&]")


@attrs.frozen
class CheckRow:
    """A check and its status: `passed`, `failed`, `timed_out`, or `excused` by the baseline."""

    run: str
    status: str


@attrs.frozen(kw_only=True)
class Summary:
    """A change, as a pull request describes it."""

    name: str
    why: str
    #: Why it is not verified.
    obstacles: Sequence[Notice]
    tasks: tuple[int, int]
    #: Each path, and whether the file is still there.
    files: Mapping[str, bool]
    checks: Sequence[CheckRow]
    #: Each a kind and a place.
    flags: Sequence[tuple[str, str]]
    rounds: Mapping[str, int]
    failed_checks: int
    reviewer: str
    findings: Sequence[str]
    #: Each an agent and a model.
    models: Sequence[tuple[str, str]]
    #: Billed money, list value and tokens, unless the ledger has no call.
    cost: tuple[int, int, int] | None
    quota: Sequence[WindowShare] = ()


def summary_markdown(voice: Voice, summary: Summary) -> str:
    """Lay a summary out."""
    state = "unverified" if summary.obstacles else "verified"
    done, total = summary.tasks
    lead = [voice.say(f"verify.summary_{state}", done=done, total=total)]
    lead += [_text(voice.tell(obstacle)) for obstacle in summary.obstacles]
    parts = [f"## {_text(summary.name)}", " ".join(lead)]
    if summary.why:
        why = multiline(mask(summary.why)[:_LONGEST_REASON]).splitlines()
        parts += [f"### {voice.say('verify.summary_why')}", "\n".join(map(_text, why))]
    for key, lines in _sections(voice, summary).items():
        shown = [f"- {line}" for line in lines[:_MOST_LINES]]
        if len(lines) > _MOST_LINES:
            shown.append(f"- {voice.say('verify.summary_more', count=len(lines) - _MOST_LINES)}")
        if shown:
            parts += [f"### {voice.say(f'verify.summary_{key}')}", "\n".join(shown)]
    return "\n\n".join(parts)


def _sections(voice: Voice, summary: Summary) -> dict[str, list[str]]:
    def say(key: str, /, **fields: object) -> str:
        return voice.say(f"verify.summary_{key}", **fields)

    reviews = [say(f"{name}_rounds", count=n) for name, n in summary.rounds.items() if n]
    if summary.failed_checks:
        reviews.append(say("failed_checks", count=summary.failed_checks))
    if summary.reviewer:
        reviews.append(say("reviewer", model=_code(summary.reviewer)))
    spend = [f"{agent}: {_code(model)}" for agent, model in summary.models]
    if summary.cost:
        billed, value, tokens = summary.cost
        spend.append(say("spend", billed=money(billed), value=money(value), tokens=count(tokens)))
    checks = [f"{_code(row.run)}: {say(row.status)}" for row in summary.checks]
    return {
        "files": [
            _code(path) if exists else f"{_code(path)} {say('deleted')}"
            for path, exists in summary.files.items()
        ],
        "checks": checks or [say("unchecked")],
        "flags": [f"{say(kind)}: {_code(place)}" for kind, place in summary.flags],
        "reviews": reviews,
        "findings": list(map(_text, summary.findings)),
        "cost": [*spend, *(_text(line.strip()) for line in share_lines(voice, summary.quota))],
    }


def _text(text: str) -> str:
    # A code host would notify whoever follows an at sign, even an escaped one.
    return _MARKUP.sub(r"\\\g<0>", plain(text)).replace("@", "@\N{ZERO WIDTH SPACE}")


def _code(text: str) -> str:
    longest = max(map(len, re.findall(r"`+", text)), default=0)
    fence, space = "`" * (longest + 1), " " if longest else ""
    return f"{fence}{space}{plain(text)}{space}{fence}"
