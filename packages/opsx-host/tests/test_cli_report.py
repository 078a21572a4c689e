import errno
import json
import os
import re
from contextlib import closing
from datetime import datetime

import pytest

from opsx_host.ledger import Cap, Cost, Opened, Resolved, Verdict, WorkItem, open_ledger, project_id
from opsx_host.paths import Paths

DOLLAR = 10**9


@pytest.fixture
def paths(host):
    return Paths.outside_omp(host.cwd, os.environ)


@pytest.fixture
def record(paths):
    def add(kind, change, /, day="2026-03-10", project=None, **fields):
        item = WorkItem(project or project_id(paths.cwd), change)
        event = kind(at=datetime.fromisoformat(f"{day} 12:00").timestamp(), item=item, **fields)
        with closing(open_ledger(paths, {})) as ledger:
            ledger.append([event])

    return add


@pytest.fixture
def spend(record):
    def add(change, usd, billing="payg", **fields):
        value = None if usd is None else usd * DOLLAR
        record(Cost, change, provider="p", model=billing, billing=billing, value=value, **fields)

    return add


@pytest.fixture
def read(opsx):
    """The words of the page."""

    def text(*args):
        body = opsx("report", "--output", "-", *args).stdout.partition("<body>")[2]
        return " ".join(re.sub("<[^>]+>", " ", body).split())

    return text


def test_the_headline_separates_billed_from_plans_and_counts_the_cache(spend, read):
    spend("a", 3, input=100, cache_read=300, lost=DOLLAR)
    spend("a", 7, "plan")

    text = read()

    for figure in ("Billed $3.00", "On plans $7.00", "hit rate 75%", "misses $1.00"):
        assert figure in text


def test_unpriced_use_is_never_shown_as_free(spend, read):
    spend("a", None)
    assert "Billed unpriced" in read()
    assert "No price is known for p/payg" in read()

    spend("a", 2)
    assert "Billed $2.00+" in read()


def test_options_narrow_and_widen_the_spend(spend, read):
    spend("a", 1, day="2026-01-05")
    spend("b", 2)
    spend("b", 4, project="f" * 40)

    assert "Billed $3.00" in read()
    assert "Billed $1.00" in read("--change", "a")
    assert "Billed $2.00" in read("--since", "2026-02-01")
    assert "Billed $7.00" in read("--all")
    assert "b · ffffffff $4.00" in read("--all")


def test_sessions_are_one_row(spend, read):
    spend("session:1", 1)
    spend("session:2", 2)

    assert "Outside any change $3.00" in read()


def test_budgets_and_attention_are_as_they_stand_whatever_the_period(record, spend, read):
    spend("a", 4, day="2026-01-05")
    spend("a", 1)
    record(Cap, "a", money=5 * DOLLAR)
    record(Opened, "a", day="2026-01-05", id="one", kind="blocked", message="still open")
    record(Opened, "a", id="two", kind="cache", message="dealt with")
    record(Resolved, "a", opened="two")

    text = read("--since", "2026-03-01")

    assert "a paused $5.00 of $5.00" in text
    assert "still open" in text
    assert "dealt with" not in text


def test_an_archived_change_has_spend_but_no_budget(host, spend, read):
    change = host.cwd / "openspec" / "changes" / "live"
    change.mkdir(parents=True)
    (change / "proposal.md").write_text("Why")
    spend("live", 1)
    spend("gone", 2)

    text = read()

    assert "$1.00 of $25.00" in text
    assert "gone $2.00" in text
    assert "$2.00 of" not in text


def test_reviews_are_counted_by_round(record, read):
    for change, round, outcome in (
        *(("a", "1", "approve"), ("a", "1", "revise"), ("a", "2", "unreadable")),
        *(("a", "3", "approve"), ("a", "4", "approve"), ("b", "1", "revise")),
    ):
        record(Verdict, change, loop="code", round=round, outcome=outcome)

    assert (
        "Rounds: 5 · 1 without a verdict First round 1 33% Second round 1 33% "
        "Third or later 0 0% Not yet approved 1 33%"
    ) in read()


@pytest.mark.parametrize(
    ("first", "unit"),
    [
        ("2026-03-10", "day"),
        ("2025-12-01", "week"),
        ("2023-01-01", "month"),
        ("1999-01-01", "year"),
    ],
)
def test_a_longer_history_gets_longer_periods_and_loses_nothing(spend, read, first, unit):
    spend("a", 1, day=first)
    spend("a", 2)

    text = read()

    bars = [float(usd) for usd in re.findall(r": \$([\d.]+) billed", text)]
    assert f"Spend per {unit}" in text
    assert 14 <= len(bars) <= 62
    assert sum(bars) == 3


def test_an_empty_ledger_still_gets_a_page_and_a_warning(host, opsx):
    result = opsx("report", "--output", "r.html", "--json")

    assert json.loads(result.stdout)["file"] == str(host.cwd.resolve() / "r.html")
    assert "No spend" in result.stderr
    assert "No spend is recorded" in (host.cwd / "r.html").read_text("utf-8")


def test_a_report_is_replaced_through_its_link_and_stays_private(host, opsx):
    file = host.cwd / "r.html"
    file.write_text("old")
    file.chmod(0o600)
    (host.cwd / "link.html").symlink_to(file)

    opsx("report", "--output", "link.html")

    assert file.read_text("utf-8").endswith("</html>\n")
    assert file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("way", ["itself", "wal", "symlink", "hardlink"])
def test_the_ledger_is_never_overwritten(host, paths, spend, read, opsx, way):
    spend("a", 1)
    (host.cwd / "symlink").symlink_to(paths.ledger)
    (host.cwd / "hardlink").hardlink_to(paths.ledger)
    target = {"itself": paths.ledger, "wal": f"{paths.ledger}-wal"}.get(way, way)

    result = opsx("report", "--output", target)

    assert (result.exit_code, "never overwritten" in result.stderr) == (1, True)
    assert "Billed $1.00" in read()


@pytest.mark.parametrize("target", [".", "", "new/", "missing/r.html"])
def test_what_cannot_be_a_file_is_refused(host, opsx, target):
    before = set(host.cwd.iterdir())

    assert opsx("report", "--output", target).exit_code == 1
    assert set(host.cwd.iterdir()) == before


def test_a_full_disk_leaves_the_old_report_and_nothing_else(host, opsx, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (host.cwd / "r.html").write_text("old")
    before = set(host.cwd.iterdir())
    monkeypatch.setattr(os, "fsync", full)

    result = opsx("report", "--output", "r.html")

    assert (result.exit_code, "No space left" in result.stderr) == (1, True)
    assert (host.cwd / "r.html").read_text() == "old"
    assert set(host.cwd.iterdir()) == before
