"""What `opsx doctor` says about omp, billing classes, sentinels and the configuration."""

import json
import sys


def checks(result):
    return [(c["name"], c["status"], c["finding"]) for c in json.loads(result.stdout)["checks"]]


def answer_as_omp(host, folder):
    answers = {
        "--version": "omp/18.2.3",
        "plugin": '{"npm": []}',
        "models": json.dumps({"models": host.rows()}),
        "usage": '{"reports": []}',
    }
    program = folder / "bin" / "omp"
    program.write_text(f"#!{sys.executable}\nimport sys\nprint({answers!r}[sys.argv[1]])\n")
    program.chmod(0o755)


def test_each_way_in_which_the_project_spends_more_is_a_warning(host, opsx, tmp_path):
    path = host.opsx_yml("budget: {usd: 30, tokens: off}")
    answer_as_omp(host, tmp_path)

    result = opsx("doctor", "--json")

    assert [check[1:] for check in checks(result) if check[0] == "project"] == [
        ("warn", "This project's opsx.yml raises budget.usd from $25.00 to $30.00."),
        ("warn", "This project's opsx.yml removes the budget.tokens cap of 20,000,000."),
    ]
    assert f"edit {path};" in opsx("doctor").stdout


def test_a_missing_omp_fails_with_its_fix_and_the_file_is_still_checked(host, opsx):
    host.opsx_yml("china: perhaps")
    result = opsx("doctor", "--json")
    report = json.loads(result.stdout)

    assert (result.exit_code, report["ok"]) == (1, False)
    assert {("omp", "fail"), ("config", "fail")} <= {check[:2] for check in checks(result)}
    assert all(check["fix"] for check in report["checks"] if check["status"] == "fail")
    assert "✘ omp: omp is not on PATH\n    fix: install oh-my-pi" in opsx("doctor").stdout


def test_each_providers_billing_class_and_each_sentinel_is_checked(host, opsx, tmp_path):
    host.models |= {"other": [host.row("auto")], "cursor": [host.row("renamed")]}
    host.opsx_yml("provider_auto: {other: auto, cursor: default}")
    answer_as_omp(host, tmp_path)

    found = checks(opsx("doctor", "--json"))

    assert [check[1:] for check in found if check[0] in ("billing", "sentinel")] == [
        ("ok", "cursor counts as plan"),
        ("ok", "metered counts as metered"),
        ("warn", "other counts as standard"),
        ("ok", "plan counts as plan"),
        ("ok", "other/auto is live"),
        ("fail", "provider_auto names cursor/default, which is not among the live candidates."),
    ]
