"""Server-sent events that are named after their type."""

import json
from collections.abc import Iterable

from harness.sections import Item


def named_events(events: Iterable[Item]) -> str:
    """The text of a stream of events."""
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
