"""The figures under the table of `opsx cost`, and on the page of `opsx report`."""

import json
import re
from datetime import datetime

import pytest

from opsx_host.ledger import (
    Accepted,
    Checked,
    CheckResult,
    ChecksFailed,
    Dispatch,
    Moved,
    Reading,
    Report,
    Scope,
    Verdict,
    WindowReading,
    WorkItem,
)
from opsx_host.reports.efficiency import efficiency_of
from opsx_host.workflow import Workspace
from opsx_render import Voice
from opsx_render._layout import columns
from opsx_render.efficiency import Efficiency, efficiency_lines

USD, MILLION = 10**9, 10**6
FIGURES = ("verified", "first_pass", "spared_reviews", "cache", "quota")
#: Input is $3 a million, a read $0.30 and a write $3.75.
SONNET = {"provider": "anthropic", "model": "claude-sonnet-4-5"}
#: Input is $1 a million and a read $0.20. A write has no price of its own.
GLM = {"provider": "zai", "model": "glm-5", "billing": "plan"}


class History:
    """Writes events a minute apart, on the day and for the change that were last named."""

    def __init__(self, machine):
        self.machine, self.store = machine, machine.open()
        self.on("2026-03-10").of("a")

    def on(self, day):
        self.at = datetime.fromisoformat(f"{day} 08:00").timestamp()
        return self

    def of(self, name, project="project"):
        self.item = WorkItem(project, name)
        return self

    def add(self, make, /, **fields):
        self.at += 60
        self.store.append([make(**{"at": self.at, "item": self.item, **fields})])
        return self

    def spend(self, usd, **fields):
        value = None if usd is None else round(usd * USD)
        return self.add(self.machine.cost, value=value, machine=self.store.quota.machine, **fields)

    def start(self, agent, **fields):
        return self.add(Dispatch, agent=agent, kind="", model="p/m", tier="mid", **fields)

    def code(self, usd=1, **fields):
        return self.start("coder").spend(usd, agent="coder", **fields)

    def verdict(self, outcome="approve", **fields):
        usual = {"loop": "code", "round": str(self.at), "documents": "first"}
        return self.add(Verdict, outcome=outcome, **{**usual, **fields})

    def review(self, outcome="approve", usd=1, **fields):
        return self.spend(usd, agent="code-reviewer", **fields).verdict(outcome)

    def check(self, status, **fields):
        results = (CheckResult("pytest", status),)
        return self.add(Checked, checkout="c", key="", round="", results=results, **fields)

    def reject(self):
        return self.check("failed").add(ChecksFailed, results=(CheckResult("pytest", "failed"),))

    def read(self, used, label="7d", kind="shared"):
        window = WindowReading(id="7d", label=label, period="7d", kind=kind, used=used)
        quota = self.store.quota
        id = quota.reading_id("zai", self.at + 60)
        return self.add(Reading, id=id, item=quota.item("zai"), windows=(window,))

    def figures(self, flags=""):
        return json.loads(self.machine.opsx("cost", "--json", *flags.split()).stdout)["efficiency"]

    def lines(self):
        return self.machine.opsx("cost").stdout.partition("\n\n")[2].splitlines()

    def gathered(self, store=None):
        workspace = Workspace(store or self.store, "project", None, None, Voice(), lambda: self.at)
        return efficiency_of(workspace, Scope(project="project"))


def dollars(billed, plan, incomplete=False):
    return {"billed_usd": billed, "plan_usd": plan, "incomplete": incomplete}


def three_changes(machine):
    """`a` passes at once, `b` after two failures of the checks and a review, and `c` never."""
    past = History(machine).read(0.1)
    past.code(2, cache_read=MILLION, cache_write=MILLION, **SONNET).review(usd=1, **GLM).read(0.2)
    past.on("2026-03-11").of("b").code(1).reject().code(1).reject()
    past.on("2026-03-12").code(1).check("passed").review("revise", 2)
    past.code(1).review(usd=3, cache_read=2 * MILLION, cache_write=MILLION, **GLM).read(0.5)
    past.on("2026-03-13").of("c").code(5).review("revise", 2)
    past.of("session:1").code(100).verdict()
    past.of("a", "elsewhere").code(10).review(usd=3)
    return past


@pytest.fixture
def past(local):
    return History(local)


def test_every_figure_on_both_databases(machine):
    figures = three_changes(machine).figures()

    quota = figures.pop("quota")
    assert figures == {
        "changes": 3,
        "older_changes": 0,
        "verified": {
            "changes": 2,
            "per_change": dollars(4, 2),
            "unverified_changes": 1,
            "unverified_total": dollars(7, 0),
        },
        "first_pass": {"passed": 1, "judged": 3, "rate": 0.3333},
        "spared_reviews": {"reviews": 2, "estimated_saving": dollars(2, 2)},
        "cache": {"estimated_saving": dollars(1.95, 1.6), "unpriced_models": []},
    }
    [mean] = quota["estimated_means"]
    assert [mean[key] for key in ("provider", "window", "share", "changes")] == [
        "zai",
        "7d",
        0.2,
        2,
    ]
    shares = [(it["item"], it["estimated_shares"][0]["share"]) for it in quota["changes"]]
    assert shares == [("b", 0.3), ("a", 0.1)]


def test_the_terminal_has_a_few_lines_and_says_how_it_estimates(local):
    assert three_changes(local).lines() == [
        "Cost per verified change: $4.00 billed, $2.00 on plans · changes: 2",
        "    left out as unverified: 1 ($7.00 billed)",
        "First-pass rate: 33% · changes never sent back: 1 of 3",
        "Reviews spared by failing checks: 2 · about $2.00 billed, $2.00 on plans",
        "Saved by the cache: about $1.95 billed, $1.60 on plans",
        "Quota per change: about zai 7d 20% · mean of the latest changes: 2",
        "Estimates: A spared review is priced at the mean cost of a code review.",
        "    Cache reads count at the input price, less their cost and write premiums.",
        "    Each rise of a quota window is divided among calls by list price.",
    ]
    assert len(local.opsx("cost", "--csv").stdout.splitlines()) == 5


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_lines_fit_80_columns(local, language):
    lines = efficiency_lines(Voice(language), three_changes(local).gathered())

    assert max(map(columns, lines)) <= 80
    assert ("一次通过率: 33%" in "".join(lines)) == (language == "zh")


def test_the_page_and_its_json_have_the_same_figures(local, tmp_path):
    past = three_changes(local)

    text = " ".join(re.sub("<[^>]+>", " ", local.opsx("report", "-o", "-").stdout).split())
    written = local.opsx("report", "-o", tmp_path / "page.html", "--json")

    for figure in (
        "Cost per verified change $4.00 billed, $2.00 on plans changes: 2",
        "First-pass rate 33%",
        "failing checks estimate 2 · about $2.00 billed, $2.00 on plans A spared review is",
        "Saved by the cache estimate about $1.95 billed, $1.60 on plans",
        "Quota per change estimate about zai 7d 20%",
    ):
        assert figure in text
    assert json.loads(written.stdout)["efficiency"] == past.figures()


@pytest.mark.parametrize(
    ("flags", "per_change", "passes", "spared", "cache", "quota"),
    [
        ("--change b", (6, 3), (0, 1), 2, (0, 1.6), ["b"]),
        ("--change c", None, (0, 1), None, None, None),
        ("--since 2026-03-12", (6, 3), (0, 2), None, (0, 1.6), ["b"]),
        ("--until 2026-03-11", (2, 1), (1, 2), 2, (1.95, 0), ["a"]),
        ("--all", (7, 1.333333333), (2, 4), 2, (1.95, 1.6), ["b", "a"]),
        ("--all --change a", (7.5, 0.5), (2, 2), None, (1.95, 0), ["a"]),
    ],
)
def test_filters_choose_the_changes_and_each_is_taken_whole(
    machine, flags, per_change, passes, spared, cache, quota
):
    found = three_changes(machine).figures(flags)

    verified, first, reviews, saved, shares = (found[name] for name in FIGURES)
    assert (verified and verified["per_change"]) == (per_change and dollars(*per_change))
    assert (first["passed"], first["judged"]) == passes
    assert (reviews and reviews["reviews"]) == spared
    assert (saved and saved["estimated_saving"]) == (cache and dollars(*cache))
    assert (shares and [change["item"] for change in shares["changes"]]) == quota


def test_without_data_there_is_no_figure(past):
    nothing = dict.fromkeys(FIGURES)
    assert past.figures() == {"changes": 0, "older_changes": 0, **nothing}

    past.code()

    assert past.figures() == {"changes": 1, "older_changes": 0, **nothing}
    assert past.lines() == []
    assert "Efficiency" not in past.machine.opsx("report", "-o", "-").stdout


@pytest.mark.parametrize(
    ("story", "verified", "at_once"),
    [
        (lambda it: it.verdict(), True, True),
        (lambda it: it.add(Report, status="done", verification="verified"), False, None),
        (lambda it: it.add(Accepted, documents="first", files=()), False, None),
        (lambda it: it.verdict(loop="proposal"), False, None),
        (lambda it: it.verdict("below_floor"), False, None),
        (lambda it: it.verdict("unreadable").verdict(), True, True),
        (lambda it: it.verdict("revise", loop="proposal").verdict(), True, True),
        (lambda it: it.verdict("revise", round="r").verdict(round="r"), False, False),
        (lambda it: it.verdict(documents=""), False, True),
        (lambda it: it.verdict().code(), False, True),
        (lambda it: it.verdict().code().verdict("revise").code().verdict(), True, False),
        (lambda it: it.verdict().start("proposal-reviewer", documents="second"), False, True),
        (lambda it: it.verdict().check("timed_out"), False, True),
        (lambda it: it.verdict().check("failed").check("passed"), True, True),
        (lambda it: it.check("failed", baseline=True).verdict().check("failed"), True, True),
        (lambda it: it.check("failed").verdict(), True, True),
        (lambda it: it.verdict(thread="t").add(Moved, thread="t", to="b"), False, None),
        (lambda it: it.code(model="another").verdict(), True, True),
    ],
)
def test_what_counts_as_verified_and_as_a_first_pass(past, story, verified, at_once):
    figures = story(past.code()).gathered()

    assert bool(figures.verified) == verified
    assert (figures.first_passes and figures.first_passes.passed == 1) == at_once


def test_unpriced_work_is_never_shown_as_free(past):
    past.code(None).reject().code(None).review(usd=None)

    assert past.figures()["verified"]["per_change"] is None
    assert past.figures()["spared_reviews"] == {"reviews": 1, "estimated_saving": None}
    assert past.lines()[::2] == [
        "Cost per verified change: unpriced · changes: 1",
        "Reviews spared by failing checks: 1",
    ]
    assert past.spend(3).figures()["verified"]["per_change"] == dollars(3, 0, incomplete=True)
    assert "$3.00+ billed" in past.lines()[0]


def test_reviewers_of_one_round_are_one_review(past):
    past.code().reject().code()
    for _ in range(2):
        past.spend(2, agent="code-reviewer").verdict(round="r")

    assert past.figures()["spared_reviews"]["estimated_saving"] == dollars(4, 0)


def test_a_model_without_rates_is_named_and_writes_alone_are_a_loss(past):
    past.spend(1, cache_read=MILLION)
    assert past.figures()["cache"] == {"estimated_saving": None, "unpriced_models": ["p/m"]}
    assert past.lines() == []

    past.spend(4, cache_write=MILLION, **SONNET)

    assert past.figures()["cache"]["estimated_saving"] == dollars(-0.75, 0, incomplete=True)
    assert "about -$0.75+ billed" in past.lines()[0]


def test_one_model_saves_billed_money_on_one_account_and_plan_use_on_another(past):
    past.spend(9, cache_read=MILLION, account="key", **SONNET)
    past.spend(1, cache_read=2 * MILLION, account="login", billing="plan", **SONNET)

    assert past.figures()["cache"]["estimated_saving"] == dollars(2.7, 5.4)


def test_a_rise_across_midnight_is_shared_with_calls_outside_the_period(past):
    past.read(0.1).spend(3, **GLM).on("2026-03-11").spend(1, **GLM).read(0.5)

    for flags, share in (("", 0.4), ("--since 2026-03-11", 0.1), ("--until 2026-03-10", 0.3)):
        assert past.figures(flags)["quota"]["estimated_means"][0]["share"] == share


def test_a_windows_name_stays_text(past):
    name = {"label": "<img>\x1b[2J", "kind": "scoped"}
    past.read(0.1, **name).spend(1, **GLM).read(0.2, **name)

    assert r"zai <img>\x1b[2J 10%" in past.lines()[0]
    assert r"zai &lt;img&gt;\x1b[2J 10%" in past.machine.opsx("report", "-o", "-").stdout


def test_only_the_latest_changes_are_replayed_and_the_text_says_so(past):
    past.of("z-old").code(1000).verdict().on("2026-03-11")
    for number in range(50):
        past.of(f"new-{number}").code(2).verdict()

    figures = past.figures()

    assert (figures["changes"], figures["older_changes"]) == (50, 1)
    assert figures["verified"]["per_change"] == dollars(2, 0)
    assert "among the latest 50 changes" in "".join(past.lines())


def test_a_session_gets_the_same_figures_and_none_in_an_outage(shared):
    past, store = three_changes(shared), shared.buffered()
    assert past.gathered(store) == past.gathered()

    shared.server.stop()
    store.append([shared.cost(cache_read=MILLION, **SONNET)])

    assert past.gathered(store) == Efficiency()
