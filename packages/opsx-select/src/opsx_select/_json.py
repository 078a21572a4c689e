"""The JSON that the command reads and writes."""

import json
from collections import Counter
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any, TypeVar

import attrs

from opsx_select._candidate import TIERS, Candidate, Tier
from opsx_select._errors import InvalidInput, require_flag, require_one_of, wrong
from opsx_select._policy import Policy
from opsx_select._selection import Loss, Result

_Record = TypeVar("_Record")


@attrs.frozen
class Request:
    """What a document asks for."""

    candidates: list[Candidate]
    tier: Tier | None = None
    policy: Policy = attrs.field(factory=Policy)
    vision: bool = False


def read_request(document: bytes) -> Request:
    """Read a list of candidates, or an object that holds one. `null` leaves a field unset."""
    value = _parse(document)
    if isinstance(value, list):
        value = {"candidates": value}
    if not isinstance(value, dict):
        raise wrong("the input", "a list of candidates, or an object with 'candidates'", value)
    given = _fields(Request, value)
    if not isinstance(rows := given.get("candidates"), list):
        raise wrong("candidates", "a list", rows)
    if "tier" in given:
        require_one_of("tier", given["tier"], TIERS)
    require_flag("vision", given.get("vision", False))
    given["candidates"] = [
        _record(Candidate, row, f"candidates[{index}]") for index, row in enumerate(rows)
    ]
    given["policy"] = _record(Policy, given.get("policy", {}), "policy")
    return Request(**given)


def write_result(result: Result) -> str:
    """Write the pick, the ranking and every loss."""
    return json.dumps(
        {
            "tier": result.tier,
            "pick": result.pick and _candidate(result.pick),
            "decided_by": result.decided_by,
            "ranking": [_candidate(c) for c in result.ranking],
            "losses": [_loss(loss) for loss in result.losses],
            "earliest_reset": result.earliest_reset,
        },
        indent=2,
    )


def _parse(document: bytes) -> object:
    if not document.strip():
        raise InvalidInput("the input is empty; expected candidates as JSON")
    try:
        return json.loads(document, object_pairs_hook=_without_repeats)
    except UnicodeDecodeError as error:
        raise InvalidInput(f"byte {error.start} is not valid text; save it as UTF-8") from None
    except RecursionError:
        raise InvalidInput("the JSON is nested too deeply") from None
    except ValueError as error:
        raise InvalidInput(f"the input is not valid JSON: {error}") from None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} appears twice in one object")
    return members


def _record(kind: Callable[..., _Record], value: object, where: str) -> _Record:
    if not isinstance(value, dict):
        raise wrong(where, "an object", value)
    try:
        return kind(**_fields(kind, value))
    except InvalidInput as error:
        raise InvalidInput(f"{where}: {error}") from None


def _fields(kind: Any, value: dict[str, Any]) -> dict[str, Any]:
    """Refuse unknown fields: a misspelt `billing` would otherwise change the pick unnoticed."""
    known = [field.name for field in attrs.fields(kind) if field.init]
    for name in value:
        if name not in known:
            close = get_close_matches(name.lower(), known, n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"expected {', '.join(known)}"
            raise InvalidInput(f"unknown field {name!r}; {hint}")
    # A null cost stays, to be refused: as the default of 0, an unknown price would win as free.
    return {name: member for name, member in value.items() if member is not None or name == "cost"}


def _candidate(c: Candidate) -> dict[str, object]:
    return {"model": c.model, **attrs.asdict(c, filter=lambda field, _: field.init)}


def _loss(loss: Loss) -> dict[str, object]:
    return {
        "model": loss.candidate.model,
        "stage": loss.stage,
        "on": loss.on,
        "to": loss.to and loss.to.model,
        "unusable": loss.candidate.unusable,
    }
