"""`opsx install`, `uninstall` and `doctor` against real omp."""


def test_install_is_idempotent_and_uninstall_gives_omp_back(omp):
    omp.opsx_yml("plan_providers: [plan]")
    omp.install()
    omp.install()
    omp.prompt("with").check()
    omp.opsx("uninstall").check()
    omp.prompt("without").check()

    assert [r.selector for r in omp.server.main] == ["plan/glm-5.2", "metered/gpt-5.6-sol"]
    assert not (omp.agent_dir / "opsx" / "plugin").exists()
    assert "not installed" in omp.opsx("uninstall").check().stdout


def test_doctor_names_the_fix_until_the_plugin_is_installed(omp):
    omp.opsx_yml("plan_providers: [plan]")

    before = omp.opsx("doctor")
    omp.install()
    after = omp.opsx("doctor", "--json").json()

    assert before.returncode == 1
    assert "fix: run `opsx install`" in before.stdout
    findings = [check["finding"] for check in after["checks"]]
    assert {f"version {omp.version}", "plan counts as plan"} <= set(findings)


def test_pick_reads_the_installed_omps_models(planned):
    picks = planned.opsx("pick", "--json").json()

    assert picks["roles"]["default"]["model"] == "plan/glm-5.2"
    assert picks["warnings"] == []
