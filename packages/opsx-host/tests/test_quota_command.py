"""Readings, `opsx quota`, a change's share of a window, and the overage alarm."""

import json
import time
from contextlib import closing

import pytest

from opsx_host.ledger import Reading, Scope, open_ledger
from opsx_host.paths import Paths
from opsx_host.session import events
from opsx_render._layout import columns

from .fake_omp import MAIN

HOUR = 3600


class Plan:
    """A provider's reports, in a session that began three hours ago by the real clock."""

    def __init__(self, host):
        self.host = host
        host.now = self.began = float(int(time.time()) - 3 * HOUR)
        self.reports = []
        host.reports = lambda: self.reports

    def window(self, used, *, resets=5, period="5h", **fields):
        reset = (self.began + resets * HOUR) * 1000
        return {
            "id": f"plan:{period}",
            "label": period,
            "window": {"id": period, "resetsAt": reset},
            "amount": {"unit": "percent", "usedFraction": used},
            **fields,
        }

    def report(self, minutes, *limits, provider="plan"):
        """Let omp fetch a report, this many minutes after the beginning."""
        self.host.now = self.began + minutes * 60
        fetched = self.host.now * 1000
        self.reports = [{"provider": provider, "fetchedAt": fetched, "limits": list(limits)}]
        self.host.send(events.Lull())

    def extra(self, minutes, usd):
        amount = {"unit": "usd", "used": usd, "limit": 500}
        meter = {"id": "anthropic:extra", "label": "Claude Extra Usage", "amount": amount}
        self.report(minutes, self.window(1, id="anthropic:5h"), meter, provider="anthropic")

    def call(self, change, usd, provider="plan"):
        self.host.opsx(f"use {change}")
        self.host.now += 1
        id = f"use-{self.host.now}"
        use = events.Use(id=id, at=self.host.now, provider=provider, model="m", input=9, usd=usd)
        self.host.send(events.Used((use,)))

    def stored(self):
        paths = Paths(self.host.cwd, self.host.agent_dir, self.host.agent_db)
        with closing(open_ledger(paths, {})) as ledger:
            return ledger.history(Scope(), Reading)

    def file(self):
        path = self.host.cwd / "usage.json"
        path.write_text(json.dumps({"reports": self.reports}))
        return str(path)


@pytest.fixture
def plan(host):
    plan = Plan(host)
    host.start()
    host.change("add-login")
    host.change("fix-docs")
    return plan


@pytest.fixture
def worked(plan):
    """Two changes used 30% and 10% of a window, and something else 20%."""
    plan.report(60, plan.window(0.1))
    plan.call("add-login", 3)
    plan.call("fix-docs", 1)
    plan.call("fix-docs", 50, provider="metered")
    plan.report(90, plan.window(0.5))
    plan.report(120, plan.window(0.6))
    return plan


def shares(window):
    return {row["change"]: row["share"] for row in window["estimated_shares"]}


def test_the_pace_the_end_and_each_changes_share(host, worked):
    data = host.data("quota", "--usage", worked.file())

    [window] = data["providers"][0]["windows"]
    assert (window["remaining"], window["pace_per_hour"]) == (0.4, 0.5)
    assert (window["pace_from"], window["outlook"]) == ("readings", "runs_out")
    end = time.gmtime(worked.began + 2.8 * HOUR)
    assert window["runs_out_at"] == time.strftime("%Y-%m-%dT%H:%M:%S+00:00", end)
    assert (shares(window), window["other_share"]) == ({"add-login": 0.3, "fix-docs": 0.1}, 0.2)
    assert not data["stored"]
    text = host.opsx("quota")
    assert "5h  40% left" in text
    assert "pace 50% an hour · runs out" in text
    assert "estimated use: add-login 30% · fix-docs 10% · other 20%" in text


def test_omp_is_asked_and_its_failure_is_only_a_warning(host, opsx, worked, tmp_path):
    omp = tmp_path / "bin" / "omp"
    worked.reports[0] |= {"fetchedAt": time.time() * 1000, "limits": [worked.window(0.7)]}
    omp.write_text(f'#!/bin/sh\n[ "$*" = "usage --json" ] && /bin/cat {worked.file()}\n')
    omp.chmod(0o755)

    assert opsx("quota").stdout.startswith("plan\n  5h  30% left")

    omp.write_text("#!/bin/sh\necho broken; exit 1\n")
    data = host.data("quota")
    assert (data["stored"], data["providers"][0]["windows"][0]["used"]) == (True, 0.7)
    assert "broken" in data["warnings"][0]


def test_without_omp_the_last_readings_are_shown_with_their_age(opsx, worked):
    result = opsx("quota")

    assert result.exit_code == 0
    assert "last stored readings" in result.stdout
    assert "plan  read 1h 0m ago" in result.stdout
    assert "add-login 30%" in result.stdout


def test_a_stored_window_whose_reset_has_passed_shows_no_figures(host, opsx, plan):
    plan.report(10, plan.window(0.9, resets=1))

    assert "not read since" in opsx("quota").stdout
    assert "10%" not in opsx("quota").stdout
    assert host.data("quota")["providers"][0]["windows"][0]["outlook"] == "reset"


def test_nothing_to_show_is_an_error_that_says_what_to_do(host, opsx, plan):
    for arguments in ([], ["--json"]):
        result = opsx("quota", *arguments)
        assert result.exit_code == 1
        assert "No quota is known" in result.stderr
    assert json.loads(result.stdout)["providers"] == []
    assert "reports no quota window" in opsx("quota", "--usage", plan.file()).stderr
    assert opsx("quota", "--usage", "missing.json").exit_code == 2
    assert "No quota is known" in host.opsx("quota")


def test_status_sums_a_changes_share_over_periods(host, opsx, worked):
    worked.report(125, worked.window(0.6), worked.window(0.5, resets=2.2, period="1h"))
    worked.call("add-login", 1)
    worked.report(130, worked.window(0.7), worked.window(0.9, resets=2.2, period="1h"))
    worked.host.now += 600
    worked.call("add-login", 1)
    worked.report(150, worked.window(0.8), worked.window(0.7, resets=3.3, period="1h"))

    login, docs = (change["estimated_quota"] for change in host.data("status")["changes"])
    assert {row["window"]: row["share"] for row in login} == {"5h": 0.5, "1h": 1.1}
    assert [(row["provider"], row["share"]) for row in docs] == [("plan", 0.1)]
    assert "estimated share of plan: 5h 50% · 1h 110%" in opsx("status").stdout


def test_a_planners_spend_takes_its_share_along_to_the_change_it_creates(host, plan):
    plan.report(10, plan.window(0.1))
    [planner] = host.dispatch("planner")
    host.model[planner] = "plan/glm-5.2"
    host.request(planner, 1)
    host.create(planner, "add-search")
    plan.report(20, plan.window(0.3))

    assert shares(host.data("quota")["providers"][0]["windows"][0]) == {"add-search": 0.2}


def test_a_report_is_stored_once_and_only_if_it_says_something_new(host, plan):
    plan.report(1, plan.window(0.1))
    host.restart()
    host.send(events.Lull())
    host.data("quota", "--usage", plan.file())
    for minutes in range(5, 60, 5):
        plan.report(minutes, plan.window(0.1, resets=5 + minutes % 2 / HOUR))
    plan.report(60, plan.window(0.2))
    plan.report(30, plan.window(0.15))

    stored = [(reading.at - plan.began, reading.windows[0].used) for reading in plan.stored()]
    assert stored == [(60, 0.1), (HOUR, 0.2)]


def test_a_turn_with_the_same_reports_asks_nothing_about_quota(host, worked, monkeypatch):
    asked = []
    for query in ("readings", "calls"):
        monkeypatch.setattr(
            f"opsx_host.ledger._quota.QuotaRecords.{query}", lambda *args: asked.append(args)
        )
    host.model[MAIN] = "plan/glm-5.2"

    assert host.request(usd=1)
    host.send(events.Lull())

    assert "fix-docs" in host.status_line
    assert asked == []


def test_readings_are_no_project_or_change_in_any_report(host, opsx, worked):
    assert len(host.data("cost", "--all", "--by", "project")["rows"]) == 1
    assert opsx("report", "--all", "--output", "page.html").exit_code == 0
    assert "machine:" not in (host.cwd / "page.html").read_text("utf-8")
    assert '"reading"' not in opsx("ledger", "export", "--here").stdout


@pytest.mark.parametrize("language", ["en", "zh"])
def test_windows_are_told_apart_within_80_columns(host, opsx, worked, language):
    host.opsx_yml(f"language: {language}")
    long = host.change("a-very-long-name-" * 6).name
    worked.call(long, 1)
    worked.report(
        150,
        worked.window(0.9, label="Gemini", scope={"tier": "pro"}),
        worked.window(0.5, label="Gemini", period="weekly", resets=99, scope={"tier": "pro"}),
        worked.window(0.5, label="很长" * 50 + "\x1b[2J", period="", resets=500),
    )

    text = opsx("quota", "--usage", worked.file()).stdout + opsx("status").stdout.split("\n", 2)[2]

    assert "Gemini 5h" in text
    assert "Gemini weekly" in text
    assert ("剩余 10%" if language == "zh" else "10% left") in text
    assert max(map(columns, text.splitlines())) <= 80


def test_overage_that_no_call_explains_opens_one_item_and_warns_once(host, plan):
    for minutes, usd in [(1, 120), (6, 125), (11, 131)]:
        plan.extra(minutes, usd)

    [item] = host.items
    assert item["kind"] == "overage"
    assert "Claude Extra Usage rose by $5.00" in item["message"]
    assert sum("rose by" in warning for warning in host.warnings) == 1
    assert "$131.00 of paid overage" in host.opsx("quota")

    host.opsx(f"attention resolve {item['id']}")
    plan.extra(16, 131)
    assert host.items == []
    plan.extra(21, 140)
    assert len(host.items) == 1


def test_billed_calls_explain_overage_even_if_the_report_is_late(host, plan):
    plan.extra(1, 120)
    plan.call("add-login", 5, provider="anthropic")
    for minutes, usd in [(6, 121), (11, 125.01)]:
        plan.extra(minutes, usd)
    assert host.items == []

    plan.extra(16, 130)
    assert len(host.items) == 1


def test_overage_does_not_jump_when_another_account_has_the_most_left(host, plan):
    def account(used, usd):
        meter = {"id": "anthropic:extra", "amount": {"unit": "usd", "used": usd, "limit": 500}}
        return {"provider": "anthropic", "limits": [plan.window(used), meter]}

    for first in (0.1, 0.9):
        host.now += 300
        plan.reports = [account(first, 0), account(0.5, 120)]
        host.send(events.Lull())

    assert [reading.windows[0].used for reading in plan.stored()] == [0.1, 0.5]
    assert host.items == []


def test_the_command_raises_the_alarm_too(host, opsx, plan):
    plan.extra(1, 120)
    plan.reports[0]["fetchedAt"] += 600_000
    plan.reports[0]["limits"][1]["amount"]["used"] = 150

    assert "rose by $30.00" in opsx("quota", "--usage", plan.file()).stderr
    assert opsx("quota", "--usage", plan.file()).stderr == ""
    assert [item["kind"] for item in host.items] == ["overage"]
