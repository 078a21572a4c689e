"""The times that `--until` takes."""

import time
from datetime import UTC, datetime

import pytest

from opsx_host.cli._until import read_deadline
from opsx_host.errors import UsageError

# 22:00 in Berlin, on the evening before the clocks go forward.
NOW = datetime(2027, 3, 27, 21, tzinfo=UTC).timestamp()


@pytest.fixture(autouse=True)
def _in_berlin():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("minutes", "texts"),
    [
        (0.5, ["30s", "30 sec"]),
        (60, ["23:00", "11pm", "11 P.M.", "23:00:00"]),
        (90, ["90m", "1h30m", "1h 30min", "1.5h", " 90 Minutes "]),
        (120, ["12am", "0:00", "2027-03-28"]),
        (480, ["8h", "8 hours", "07:00", "7:00", "7am", "７：００"]),
        (480, ["2027-03-28T07:00", "2027-03-28 07:00", "2027-03-28T05:00:00Z"]),
        (13 * 60, ["12pm", "2027-03-28T18:00+08:00"]),
        (23 * 60, ["22:00"]),
        (24 * 60, ["1d"]),
    ],
)
def test_what_people_type(minutes, texts):
    assert {text: (read_deadline(text, NOW) - NOW) / 60 for text in texts} == dict.fromkeys(
        texts, minutes
    )


@pytest.mark.parametrize(
    "text", ["", "7", "soon", "25:00", "7:60", "13pm", "-1h", "1h30", "9" * 99 + "h", "2020-01-01"]
)
def test_anything_else_is_refused(text):
    with pytest.raises(UsageError, match="--until"):
        read_deadline(text, NOW)
