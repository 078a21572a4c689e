"""What `/pick-model` shows."""

import pytest

from opsx_host.picking import HostAgent


def test_choices_shows_seats_agents_candidates_and_footnotes_in_chinese(host):
    host.models = {
        "zhipu-coding-plan": [
            host.row("glm-5.3", 2, 8),
            host.row("glm-5.3-flash", 0.1, 0.4, image=True),
        ],
        "deepseek": [host.row("deepseek-v4-flash")],
    }
    host.agents = (
        HostAgent("scout", "bundled", ("@smol",)),
        HostAgent("researcher", "project", ("anthropic/claude-opus-4-6",)),
        HostAgent("helper", "project"),
    )
    host.opsx_yml("language: zh")
    host.start()
    host.command("smol:glm*")

    assert host.command("choices").splitlines() == [
        "ⓘ 当前选择 · constraint: selectors=glm* · scope=smol",
        "",
        "主会话 zhipu-coding-plan/glm-5.3 — 套餐内 · 旗舰",
        "coder → zhipu-coding-plan/glm-5.3-flash — 套餐内 · 中档 · 自动",
        "code-reviewer → zhipu-coding-plan/glm-5.3 — 套餐内 · 旗舰 · 自动",
        "planner → zhipu-coding-plan/glm-5.3 — 套餐内 · 旗舰 · 自动",
        "proposal-reviewer → zhipu-coding-plan/glm-5.3 — 套餐内 · 旗舰 · 自动",
        "@slow → zhipu-coding-plan/glm-5.3 — 套餐内 · 旗舰 · 自动",
        "@vision → zhipu-coding-plan/glm-5.3-flash — 套餐内 · 中档 · 自动",
        "",
        "── agent 清单（3）──",
        "项目",
        "  ⏳ helper — 继承主会话",
        "  ○ researcher — 固定 · 钉值 anthropic/claude-opus-4-6",
        "内置",
        "  ⏳ scout — 跟随切换 · role 链 @smol",
        "",
        "── 候选 ──",
        "deepseek [按量兜底]: 中档→deepseek-v4-flash",
        "zhipu-coding-plan [套餐内]: 旗舰→glm-5.3  中档→glm-5.3-flash",
        "",
        "3 个候选参与评分 · 分区: 套餐内 2 · 按量直连 0 · 按量兜底 1（兜底未参与）",
        "/pick-model refresh 切换耗尽模型 · /pick-model update 更新 tier 数据",
    ]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("default:glm*", "[i] 已切换 selector 约束 (selectors=glm* · scope=default)"),
        ("refresh", "[i] 已刷新"),
        ("reset", "[i] 已清除 selector 约束，恢复默认选择"),
    ],
)
def test_a_change_has_its_own_status_line_with_the_hosts_present_symbol(host, text, status):
    host.opsx_yml("language: zh")
    host.start()
    host.symbols = {"info": "[i]"}

    assert host.command(text).splitlines()[:4] == [
        status,
        "",
        "主会话 → plan/glm-5.2（套餐内 · 高档）",
        "coder → plan/gemini-3.8-flash（套餐内 · 中档 · 自动）",
    ]


def test_a_change_shows_the_roles_that_it_wrote_and_no_skipped_one(host):
    host.opsx_yml("model_role_tiers: {vision: skip}")
    host.start()

    report = host.command("slow:sol")

    assert "@slow → metered/gpt-5.6-sol (metered · top · auto)" in report.splitlines()
    assert "@vision" not in report


def test_a_role_with_no_model_keeps_its_row(host):
    host.start()

    assert "@vision → no pick" in host.command("glm").splitlines()


@pytest.mark.parametrize(
    ("text", "status", "detail", "footnote"),
    [
        ("zhipu:glm", "用法错误", '"zhipu" 不是 role', "用法: /pick-model"),
        ("reset now", "用法错误", "reset 不接受参数", "用法: /pick-model"),
        ("nosuch", "选择未改变", "nosuch 无命中", "/pick-model 查看候选"),
    ],
)
def test_an_error_has_a_reports_layout(host, text, status, detail, footnote):
    host.opsx_yml("language: zh")
    host.start()
    host.command("smol:glm*")
    host.symbols = {"error": "[!!]"}

    head, details, footnotes = host.command(text).split("\n\n")

    assert head == f"[!!] {status} · constraint: selectors=glm* · scope=smol"
    assert details.startswith(detail)
    assert footnotes.startswith(footnote)


def test_a_selector_that_spans_providers_gets_a_hint(host):
    host.start()

    hint = "hint: gpt* matches metered(2) plan(1); metered*/… locks one provider"
    assert hint in host.command("gpt*")
    assert "hint:" not in host.command("glm*")


@pytest.mark.parametrize(
    ("patterns", "line"),
    [
        ((), "⏳ x — inherits the main session"),
        (("@default",), "⏳ x — inherits the main session"),
        (("@task",), "⏳ x — inherits the main session (@task is unset)"),
        (("@slow:high",), "⏳ x — follows the selection · role chain @slow"),
        (("@designer",), "⏳ x — follows the selection · role chain @designer (via @default)"),
        (("@tiny",), "⏳ x — follows the selection · role chain @tiny (via @smol)"),
        (("@plan",), "○ x — omp's own chain for @plan"),
        (("@advisor",), "○ x — fixed · @advisor is set to plan/glm-5.2"),
        (("@mine",), "○ x — custom role @mine → plan/glm-5.2"),
        (("@gone",), "○ x — unresolved · @gone is unset"),
        (("@gone, @smol",), "⏳ x — follows the selection · role chain @smol"),
        (("a/b",), "○ x — fixed · pinned to a/b"),
    ],
)
def test_each_agent_is_listed_with_the_source_of_its_model(host, patterns, line):
    host.configure(
        role_ids=(*host.setup.role_ids, "designer"),
        roles={"advisor": "plan/glm-5.2", "mine": "plan/glm-5.2"},
    )
    host.agents = (HostAgent("x", "user", patterns),)
    host.start()

    assert f"user\n  {line}\n" in host.command("choices")


def test_pins_in_omp_and_in_opsx_yml_win_over_an_agents_file(host):
    names = ("scout", "coder", "planner", "code-reviewer")
    host.agents = tuple(HostAgent(name, "user", ("@smol",)) for name in names)
    host.configure(agent_pins={"scout": "a/b"})
    host.opsx_yml("agents: {coder: glm-5.2, planner: slow}")
    host.start()
    report = host.command("choices")

    assert "scout — fixed · pinned to a/b" in report
    assert "coder — fixed · pinned to plan/glm-5.2" in report
    assert "planner — follows the selection · role chain @slow" in report
    assert "code-reviewer — bound by opsx at each dispatch" in report


def test_a_failed_agent_discovery_costs_only_that_section(host):
    host.agents = None
    host.start()
    report = host.command("choices")

    assert "── agents" not in report
    assert "── candidates ──" in report
    assert "could not list its agents" in host.warnings[0]


def test_why_follows_the_sessions_constraint(host):
    host.start()
    assert "lost on billing class" in host.command("why metered/gpt-5.6-sol")

    host.command("plan")
    assert "outside the selector" in host.command("why metered/gpt-5.6-sol")
