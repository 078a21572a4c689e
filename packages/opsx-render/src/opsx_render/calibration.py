"""What `opsx calibrate` found, as text and as JSON. Money is in billionths of a dollar."""

import math
from collections.abc import Iterator, Mapping
from typing import Protocol

import attrs

from opsx_render._layout import table
from opsx_render._voice import Notice, Voice, plain
from opsx_render.costs import NANO, money

__all__ = [
    "AdviceRow",
    "Calibration",
    "ModelRow",
    "Setting",
    "calibration_json",
    "calibration_text",
]


class Interval(Protocol):
    """A figure and its 95% interval, either of which may be infinite."""

    @property
    def value(self) -> float: ...
    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...


class Record(Protocol):
    """How some first passes fared. `cost` is per approval, and `None` if unpriced."""

    @property
    def passes(self) -> int: ...
    @property
    def items(self) -> int: ...
    @property
    def approvals(self) -> int: ...
    @property
    def unpriced(self) -> int: ...
    @property
    def first_pass(self) -> Interval: ...
    @property
    def cost(self) -> Interval | None: ...


@attrs.frozen
class Setting:
    """A row of the routing table. `None` is unset."""

    tier: str | None
    effort: str | None


@attrs.frozen
class ModelRow:
    """One model at one kind of work."""

    kind: str
    model: str
    setting: Setting
    record: Record


@attrs.frozen(kw_only=True)
class AdviceRow:
    """A finding about one kind of work. With a `rival` record, `other` is proposed."""

    kind: str
    finding: str
    present: Setting
    other: Setting
    record: Record | None
    rival: Record | None


@attrs.frozen(kw_only=True)
class Calibration:
    """The figures and the advice. `overrides` is all of `work_routing`, proposals included."""

    rows: tuple[ModelRow, ...]
    advice: tuple[AdviceRow, ...]
    left_out: Mapping[str, int]
    profile: str
    overrides: Mapping[str, Setting]
    fewest_passes: int
    fewest_items: int
    warnings: tuple[Notice, ...] = ()


def _snippet(found: Calibration) -> str | None:
    """Write the whole `work_routing` key, if anything is proposed."""
    if not any(advice.rival for advice in found.advice):
        return None
    rows = (f"  {kind}: {_yaml(row)}" for kind, row in found.overrides.items() if _given(row))
    return "\n".join(["work_routing:", f"  profile: {found.profile}", *rows]) + "\n"


def calibration_text(voice: Voice, found: Calibration) -> str:
    """Draw each kind's models and advice, then the snippet or how to get one."""
    blocks = [
        "\n".join([*_table(voice, advice.kind, found), *_advice(voice, advice)])
        for advice in found.advice
    ]
    blocks.append(voice.say("calibrate.legend" if blocks else "calibrate.nothing"))
    if reasons := [Notice(f"calibrate.{why}", n=n) for why, n in found.left_out.items() if n]:
        lines = (f"  {voice.tell(reason)}" for reason in reasons)
        blocks.append("\n".join([voice.say("calibrate.left_out"), *lines]))
    if text := _snippet(found):
        blocks += [voice.say("calibrate.apply"), text.rstrip()]
    elif not found.advice or any(a.finding in ("scarce", "unrivalled") for a in found.advice):
        blocks.append(
            voice.say("calibrate.how", passes=found.fewest_passes, items=found.fewest_items)
        )
    return "\n\n".join(blocks)


def calibration_json(found: Calibration) -> dict[str, object]:
    """Give the same as data. A figure that is unknown or unbounded is null."""
    return {
        "rows": [
            {"kind": row.kind, "model": row.model, **attrs.asdict(row.setting), **_data(row.record)}
            for row in found.rows
        ],
        "advice": [
            {
                "kind": advice.kind,
                "finding": advice.finding,
                "present": {**attrs.asdict(advice.present), **_data(advice.record)},
                "proposed": advice.rival and {**attrs.asdict(advice.other), **_data(advice.rival)},
            }
            for advice in found.advice
        ],
        "left_out": dict(found.left_out),
        "snippet": _snippet(found),
    }


def _table(voice: Voice, kind: str, found: Calibration) -> Iterator[str]:
    """Give each model a line of its own, since ids are long."""
    rows = [row for row in found.rows if row.kind == kind]
    head = [voice.say(f"calibrate.{name}") for name in ("passes", "items", "rate", "cost")]
    lines = table([head, *(_figures(voice, row.record) for row in rows)], left=0, gap=3)
    yield kind
    yield f"    {lines[0]}"
    for row, line in zip(rows, lines[1:], strict=True):
        yield plain(f"  {row.model} ({', '.join(_given(row.setting).values())})")
        yield f"    {line}"


def _figures(voice: Voice, record: Record) -> list[str]:
    rate, cost = record.first_pass, record.cost
    bounds = ""
    if cost and math.isfinite(cost.high):
        bounds = f" ({money(round(cost.low))}–{money(round(cost.high))})"
    return [
        str(record.passes),
        str(record.items),
        f"{rate.value:.0%} ({rate.low:.0%}–{rate.high:.0%})",
        _cost(voice, record) + bounds,
    ]


def _cost(voice: Voice, record: Record) -> str:
    if not record.cost:
        return voice.say("costs.unpriced")
    finite = math.isfinite(record.cost.value)
    return money(round(record.cost.value)) if finite else voice.say("calibrate.never")


def _advice(voice: Voice, advice: AdviceRow) -> Iterator[str]:
    own, rival = advice.record, advice.rival
    finding = voice.say(
        f"calibrate.{advice.finding}",
        present=_yaml(advice.present),
        other=_yaml(advice.other),
        passes=own.passes if own else 0,
        items=own.items if own else 0,
    )
    yield f"  {voice.symbol('success' if rival else 'info')} {finding}"
    if own and rival:
        yield "    " + voice.say(
            "calibrate.evidence",
            cost=_cost(voice, rival),
            old_cost=_cost(voice, own),
            rate=f"{rival.first_pass.value:.0%}",
            old_rate=f"{own.first_pass.value:.0%}",
        )
    elif advice.finding == "unrivalled":
        row = f"{advice.kind}: {_yaml(advice.other)}"
        yield "    " + voice.say("calibrate.trial", row=row)


def _given(setting: Setting) -> dict[str, str]:
    return {name: value for name, value in attrs.asdict(setting).items() if value}


def _yaml(setting: Setting) -> str:
    return "{" + ", ".join(f"{name}: {value}" for name, value in _given(setting).items()) + "}"


def _data(record: Record | None) -> dict[str, object]:
    if not record:
        return {"first_passes": 0}
    return {
        "first_passes": record.passes,
        "work_items": record.items,
        "approvals": record.approvals,
        "unpriced": record.unpriced,
        "first_pass_rate": _interval(record.first_pass, 1),
        "usd_per_approval": record.cost and _interval(record.cost, NANO),
    }


def _interval(estimate: Interval, unit: float) -> dict[str, float | None]:
    figures = {"value": estimate.value, "low": estimate.low, "high": estimate.high}
    return {name: round(n / unit, 6) if math.isfinite(n) else None for name, n in figures.items()}
