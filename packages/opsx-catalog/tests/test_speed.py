import sqlite3
from contextlib import closing

import pytest

from opsx_catalog import SpeedReader


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def path(tmp_path):
    return tmp_path / "agent #1?.db"


def record(connection, *rows):
    connection.execute(
        "CREATE TABLE IF NOT EXISTS model_perf"
        " (model_key TEXT PRIMARY KEY, samples REAL, output_tokens REAL, gen_ms REAL)"
    )
    connection.executemany("REPLACE INTO model_perf VALUES (?, ?, ?, ?)", rows)
    connection.commit()


def test_speeds_are_read_while_omp_holds_the_database(path):
    with closing(sqlite3.connect(path)) as omp:
        omp.execute("PRAGMA journal_mode=WAL")
        record(omp, ("p/a", 20, 500, 10_000), ("p/new", 3, 90, 1000), ("p/odd", 30, 5, 0))
        reader = SpeedReader(path, Clock())
        assert reader.read() == {"p/a": 50}
        assert reader.read(min_samples=1) == {"p/a": 50, "p/new": 90}


def test_any_answer_stands_for_five_minutes(path):
    clock = Clock()
    reader = SpeedReader(path, clock)
    assert reader.read() == {}
    assert not path.exists()
    for start, before, speed in ((0, {}, 50), (300, {"p/a": 50}, 70)):
        with closing(sqlite3.connect(path)) as omp:
            record(omp, ("p/a", 20, speed, 1000))
        clock.now = start + 299
        assert reader.read() == before
        clock.now = start + 300
        assert reader.read() == {"p/a": speed}


@pytest.mark.parametrize("content", [b"", b"not a database, but long enough to be tried as one"])
def test_an_unreadable_database_holds_no_speeds(path, content):
    path.write_bytes(content)
    assert SpeedReader(path, Clock()).read() == {}
    assert path.read_bytes() == content
