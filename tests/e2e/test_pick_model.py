"""`/pick-model` inside real omp."""

import json

import pytest

HIGH = "plan/glm-5.2"


def test_a_selector_narrows_a_miss_changes_nothing_and_reset_restores(planned):
    with planned.rpc() as rpc:
        for command in ("metered", "nosuchmodel", "zhipu:glm", "reset"):
            rpc.prompt(f"/pick-model {command}")
            rpc.prompt("go")

    assert [r.selector for r in planned.server.main] == ["metered/gpt-5.6-terra"] * 3 + [HIGH]
    text = "\n".join(rpc.notices)
    assert "Switched selector constraint (selectors=metered)" in text
    assert "No eligible model matches nosuchmodel" in text
    assert '"zhipu" is not a role' in text


def test_choices_lists_every_agent_with_the_hosts_symbols(planned):
    planned.configure(symbolPreset="ascii")
    planned.write(
        ".omp/agents/fixed.md", f"---\nname: fixed\ndescription: x\nmodel: {HIGH}\n---\nx"
    )

    output = planned.prompt("/pick-model choices").check().stdout

    assert output.startswith(f"[i] Current selection\n\nmain session {HIGH} — plan · high\n")
    assert f"project\n  [/] fixed — fixed · pinned to {HIGH}\n" in output
    assert "  [*] scout — follows the selection · role chain @smol\n" in output
    assert planned.server.requests == []


def test_update_stores_the_scores_of_the_hosts_whole_catalogue(planned):
    with planned.rpc() as rpc:
        rpc.prompt("/pick-model update")
        rpc.prompt("/pick-model why glm-5.2")

    stored = json.loads((planned.agent_dir / "opsx" / "snapshot.json").read_text())
    assert len(stored["scores"]) > 100
    assert f"1. {HIGH}" in rpc.notices[-1]


def test_a_constraint_comes_back_with_its_session(planned_once):
    with planned_once.rpc() as rpc:
        rpc.prompt("/pick-model smol:nano")
        rpc.prompt("go")

    output = planned_once.prompt("/pick-model", "--continue").check().stdout

    assert "constraint: selectors=nano · scope=smol" in output
    assert "coder → plan/gpt-5.4-nano" in output


@pytest.mark.parametrize(
    ("language", "line"),
    [
        ("en", f"planner → {HIGH} — plan · high · auto"),
        ("zh", f"planner → {HIGH} — 套餐内 · 高档 · 自动"),
    ],
)
def test_the_terminal_completes_arguments_and_shows_the_report(planned_once, language, line):
    planned_once.opsx_yml(f"language: {language}", project=True)

    with planned_once.tui(rows=60) as tui:
        tui.type("/pick-model ch", enter=False)
        tui.wait_for("choices")
        tui.press("Tab")
        tui.wait_for("/pick-model choices")
        tui.press("Enter")
        screen = tui.wait_for(line)

    print(screen)
    assert "[omp-opsx-addon]" not in screen
