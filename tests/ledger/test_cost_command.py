"""`opsx cost`."""

import csv
import io
import json
import time
from datetime import date, datetime

import pytest

from opsx_host.ledger import Moved, Scope, Unreported, WorkItem
from opsx_host.reports import cost_report, parse_since
from opsx_render import Voice
from opsx_render._layout import columns
from opsx_render.costs import cost_text, count, money

USD = 10**9


@pytest.fixture
def spent(local):
    tokens = {"input": 1000, "cache_read": 3000, "output": 500}
    docs = WorkItem("project", "fix-docs")
    local.open().append(
        [
            local.cost(12 * USD // 10, thread="t1", agent="coder", lost=USD // 4, **tokens),
            local.cost(3 * USD, billing="plan", model="big", thread="t2", agent="main", **tokens),
            local.cost(None, item=docs, model="mystery", input=1_000_000, at=time.time()),
            local.cost(7 * USD, item=WorkItem("elsewhere", "x")),
        ]
    )
    return local


def test_the_table_keeps_billed_money_plan_use_and_unpriced_calls_apart(spent):
    result = spent.opsx("cost")

    assert result.stdout.splitlines() == [
        "change     calls  in  out  cached    billed  on plans",
        "add-login      2  8k   1k     75%     $1.20     $3.00",
        "fix-docs       1  1M    0      0%  unpriced         -",
        "─────────────────────────────────────────────────────",
        "total          3  1M   1k      1%    $1.20+    $3.00+",
        "Use on plans is shown at list price, and is not billed.",
        "Lost to cache misses: $0.25.",
        f"Records begin on {min(date.today(), date.fromtimestamp(spent.noon))}.",
    ]
    assert "No price is known for p/mystery" in result.stderr


def test_json_has_the_total_and_no_amount_for_what_is_unpriced(spent):
    report = json.loads(spent.opsx("cost", "--by", "model", "--json").stdout)

    assert report["total"] == {
        "calls": 3,
        "input": 1_002_000,
        "output": 1000,
        "cache_read": 6000,
        "cache_write": 0,
        "usd": 4.2,
        "billed_usd": 1.2,
        "plan_usd": 3.0,
        "lost_usd": 0.25,
        "unpriced_calls": 1,
        "cache_hit_rate": 0.006,
    }
    rows = [(row["model"], row["usd"]) for row in report["rows"]]
    assert rows == [("p/m", 1.2), ("p/big", 3.0), ("p/mystery", None)]
    assert len(report["warnings"]) == 1


@pytest.mark.parametrize(
    ("flags", "calls"),
    [(["--all"], 4), (["--change", "add-login"], 2), (["--since", "2999-01-01"], 0)],
)
def test_flags_narrow_or_widen_the_report(spent, flags, calls):
    assert json.loads(spent.opsx("cost", "--json", *flags).stdout)["total"]["calls"] == calls


@pytest.fixture
def months(machine):
    def cost(usd, day, **fields):
        return machine.cost(usd * USD, at=datetime.fromisoformat(day).timestamp(), **fields)

    machine.open().append(
        [
            cost(16, "2025-06-01", item=WorkItem("elsewhere", "x")),
            cost(1, "2025-12-31 23:59", item=WorkItem("project", "fix-docs")),
            cost(2, "2026-01-01", provider="router", model="vendor/a"),
            cost(4, "2026-01-31 23:59", provider="router", model="other/b"),
            cost(8, "2026-02-01"),
        ]
    )
    return machine


@pytest.mark.parametrize(
    ("flags", "rows", "begin"),
    [
        ("--by month", [("2025-12", 1), ("2026-01", 6), ("2026-02", 8)], "2025-12-31"),
        ("--by provider", [("p", 9), ("router", 6)], "2025-12-31"),
        ("--by provider --change add-login --until 2026-01-31", [("router", 6)], "2025-12-31"),
        ("--since 2026-01-31 --until 2026-01-31", [("add-login", 4)], "2025-12-31"),
        ("--all --by month --until 2025-12-30", [("2025-06", 16)], "2025-06-01"),
        ("--until 2025-12-30", [], "2025-12-31"),
    ],
)
def test_months_providers_and_a_last_day_with_the_day_when_records_begin(
    months, flags, rows, begin
):
    report = json.loads(months.opsx("cost", "--json", *flags.split()).stdout)

    assert [(row[report["by"]], row["usd"]) for row in report["rows"]] == rows
    assert report["records_begin"] == begin
    assert months.opsx("cost", *flags.split()).stdout.endswith(f"\nRecords begin on {begin}.\n")


def test_a_last_day_that_is_unreadable_or_before_the_first_is_bad_usage(local):
    assert local.opsx("cost", "--until", "soon").exit_code == 2
    result = local.opsx("cost", "--since", "today", "--until", "yesterday")
    assert (result.exit_code, "is before --since" in result.stderr) == (2, True)


def unreported(machine, model, **fields):
    beside = machine.event(Unreported, provider="p", model=model, **fields)
    return [machine.cost(None, model=model, **fields), beside]


def test_calls_without_reported_usage_are_not_blamed_on_a_missing_price(spent):
    spent.open().append([*unreported(spent, "m"), *unreported(spent, "cut")])

    report = json.loads(spent.opsx("cost", "--json").stdout)

    assert (report["unreported_calls"], report["total"]["calls"]) == (2, 5)
    assert report["unpriced_models"] == ["p/mystery"]
    no_price, no_usage = report["warnings"]
    assert "p/mystery (calls: 1)" in no_price and "any usage: 2." in no_usage
    rows = [line.split() for line in spent.opsx("cost", "--by", "model").stdout.splitlines()[1:5]]
    assert {row[0]: row[-2] for row in rows} == {
        "p/m": "$1.20+",
        "p/big": "-",
        "p/cut": "unreported",
        "p/mystery": "unpriced",
    }


def test_an_unreported_call_follows_its_threads_spend_to_another_change(local):
    move = local.event(Moved, thread="t", to="other")
    before, after = (unreported(local, "m", thread="t") for _ in range(2))
    local.open().append([*before, *unreported(local, "m", thread="u"), move, *after])

    for change, calls in (("other", 1), ("add-login", 2)):
        report = cost_report(local.open(), Scope(project="project", item=change))
        assert (report.unreported_calls, report.unpriced) == (calls, ())


def test_a_threads_row_names_its_agent(spent):
    assert "\ncoder t1 " in spent.opsx("cost", "--by", "thread").stdout
    assert spent.opsx("cost", "--by", "thread", "--csv").stdout.splitlines()[1] == (
        "t1,coder,1,1000,500,3000,0,0,0.7500,1.2,1.2,0,0.25"
    )


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@A1", " =1", "\t=1", "＝1", "a;=1", "a\n=1"])
def test_no_csv_cell_can_become_a_formula(local, name):
    local.open().append([local.cost(thread=name, agent=name)])
    text = local.opsx("cost", "--by", "thread", "--csv").stdout

    for delimiter in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.strip().startswith(tuple("=+-@＝"))]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_table_fits_80_columns_whatever_the_names_and_amounts(local, language):
    store, big = local.open(), {"input": 10**12, "output": 10**11, "agent": "proposal-reviewer"}
    store.append(
        local.cost(USD * 99_999, thread=f"\x1b[2J{'线程' * 60}{n}", billing=billing, **big)
        for n in range(45)
        for billing in ("plan", "payg")
    )

    lines = cost_text(Voice(language), cost_report(store, Scope(), "thread")).splitlines()

    assert len({columns(line) for line in lines[:41]}) == 1
    assert max(map(columns, lines)) <= 80
    assert "5" in lines[41] and "\x1b" not in "".join(lines)


def test_an_empty_ledger_is_no_error_but_bad_usage_is(local):
    assert local.opsx("cost").stdout == "No spend is recorded here.\n"
    assert json.loads(local.opsx("cost", "--json").stdout)["records_begin"] is None
    for day in ("soon", "0d", "2026-02-30", "999999999w", "1/2/2026", ""):
        result = local.opsx("cost", "--since", day)
        assert (result.exit_code, "is not a day" in result.stderr) == (2, True)
    assert local.opsx("cost", "--csv", "--json").exit_code == 2
    assert not local.paths.agent_dir.exists()


@pytest.mark.parametrize(
    ("text", "day"),
    [("7d", 14), (" 2W", 7), ("today", 20), ("Yesterday", 19), ("2026/3/1", 1), ("2026-03-05", 5)],
)
def test_since_counts_today_as_the_first_day_back(text, day):
    assert parse_since(text, date(2026, 3, 20)) == date(2026, 3, day)


def test_small_amounts_keep_their_digits_and_counts_stay_short():
    amounts = (0, 1, 3_500_000, 50_000_000, 99_999_999, 1_200_000_000, -1_234_565_000_000)
    assert (
        " ".join(map(money, amounts)) == "$0.00 $0.000000001 $0.0035 $0.05 $0.10 $1.20 -$1,234.57"
    )
    counts = (0, 999, 1000, 12_340, 120_400, 999_600, 1_200_000, 3 * 10**12)
    assert " ".join(map(count, counts)) == "0 999 1k 12.3k 120k 1M 1.2M 3T"
