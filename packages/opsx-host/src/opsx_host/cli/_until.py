"""Reads the time that `--until` names."""

import re
from datetime import datetime, time, timedelta
from unicodedata import normalize

from opsx_host.errors import UsageError

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_UNITS = "days?|d|hours?|hrs?|h|minutes?|mins?|m|seconds?|secs?|s"
_PART = re.compile(rf"([0-9]{{1,6}}(?:\.[0-9]+)?) ?({_UNITS}) ?")
_CLOCK = re.compile(r"([0-9]{1,2})(?::([0-9]{2})(?::([0-9]{2}))?)? ?(?:([ap])\.?m\.?)?")


def read_deadline(text: str, now: float) -> float:
    """Read a duration, a time of day, or an ISO date and time. Times are local unless they say."""
    typed = " ".join(normalize("NFKC", text).lower().split())
    if re.fullmatch(f"(?:{_PART.pattern})+", typed):
        return now + sum(float(count) * _SECONDS[unit[0]] for count, unit in _PART.findall(typed))
    try:
        if clock := _CLOCK.fullmatch(typed):
            return _next(_time_of_day(clock), now)
        deadline = datetime.fromisoformat(typed.upper()).timestamp()
    except (ValueError, OverflowError):
        raise UsageError("queue.bad_until", text=text) from None
    if deadline <= now:
        raise UsageError("queue.past_until", text=text)
    return deadline


def _time_of_day(clock: re.Match[str]) -> time:
    hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
    half = clock[4]
    # A bare number could be an hour of the day, or a number of hours or minutes.
    if not (half or clock[2]) or (half and not 1 <= hour <= 12):
        raise ValueError(clock[0])
    if half:
        hour = hour % 12 + (12 if half == "p" else 0)
    return time(hour, minute, second)


def _next(clock: time, now: float) -> float:
    today = datetime.combine(datetime.fromtimestamp(now).date(), clock)
    if today.timestamp() > now:
        return today.timestamp()
    return (today + timedelta(days=1)).timestamp()
