"""Events from JSON, and effects to JSON."""

import json
import os
import sys
import time
from collections.abc import Iterable, Mapping
from typing import Any, get_args

import attrs
import cattrs

from opsx_catalog import HostModel, UsageReport, read_models, read_usage
from opsx_host.session.effects import Effect
from opsx_host.session.events import Event, Use
from opsx_host.wire._tags import TAGS

#: Changes whenever an installed bridge could no longer talk to this sidecar.
PROTOCOL = 2

_LARGEST_FIGURE = 10**12


class WireError(ValueError):
    """A line that is no request. `id` is the number under which a reply is awaited, if any."""

    def __init__(self, id: int | None, cause: Exception) -> None:
        super().__init__(f"unreadable request: {'; '.join(cattrs.transform_error(cause))}")
        self.id = id


@attrs.frozen
class Envelope:
    """One request: an event, its session, and the number under which the reply goes back."""

    id: int
    session: str
    event: Event


_EVENTS: Mapping[str, type[Event]] = {TAGS[kind]: kind for kind in get_args(Event)}

_converter = cattrs.Converter()
_converter.register_structure_hook_func(lambda kind: kind is object, lambda value, _: value)
_converter.register_structure_hook_func(
    lambda kind: kind == tuple[HostModel, ...], lambda rows, _: read_models(rows)
)
_converter.register_structure_hook_func(
    lambda kind: kind == tuple[UsageReport, ...], lambda reports, _: read_usage(reports)
)


def _read_uses(listed: list[object], _: object) -> tuple[Use, ...]:
    return tuple(filter(None, map(_read_use, listed)))


def _read_use(data: Any) -> Use | None:
    """Read what can be read. A use with no readable figure counts as one that reported none."""
    try:
        fields = {name: value for name, value in data.items() if _is_valid(name, value)}
        unknown = {"at": time.time(), "provider": "unknown", "model": "unknown"}
        return _converter.structure(unknown | fields, Use)
    except Exception as error:
        print(f"unreadable use: {type(error).__name__}", file=sys.stderr)
        return None


def _is_valid(name: str, value: object) -> bool:
    if name in ("input", "output", "cache_read", "cache_write", "usd"):
        return isinstance(value, int | float) and 0 <= value < _LARGEST_FIGURE
    if name == "source":
        return value in get_args(attrs.fields(Use).source.type)
    return value is not None


_converter.register_structure_hook_func(lambda kind: kind == tuple[Use, ...], _read_uses)


def hello() -> bytes:
    """Write the first line, which tells the bridge this sidecar's protocol."""
    return _line({"id": 0, "protocol": PROTOCOL})


def decode(line: bytes) -> Envelope:
    """Read one request."""
    id = None
    try:
        data = json.loads(line)
        id = int(data["id"])
        event = _converter.structure(data["event"], _EVENTS[data["event"]["type"]])
        return Envelope(id, str(data["session"]), event)
    except Exception as error:
        raise WireError(id, error) from None


def encode(id: int, effects: Iterable[Effect]) -> bytes:
    """Write one reply."""
    tagged = [{"type": TAGS[type(effect)], **attrs.asdict(effect)} for effect in effects]
    return _line({"id": id, "effects": tagged})


def _line(data: object) -> bytes:
    return json.dumps(data, separators=(",", ":"), default=os.fspath).encode() + b"\n"
