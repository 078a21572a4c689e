"""`opsx install`, `uninstall` and `doctor` against real omp."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


def test_install_is_idempotent_and_uninstall_gives_omp_back(omp):
    omp.opsx_yml("plan_providers: [plan]")
    omp.write("openspec/changes/kept/proposal.md", "Why")
    settings = {path: path.read_bytes() for path in omp.agent_dir.glob("*.yml")}
    omp.prompt("hello").check()
    omp.install()
    omp.install()
    omp.prompt("hello").check()
    omp.opsx("budget", "set", "--change", "kept", "--usd", "7").check()
    ledger = omp.opsx("ledger", "export", "-").check().stdout
    omp.opsx("uninstall").check()
    omp.prompt("hello").check()

    before, during, after = omp.server.main
    assert during.selector == "plan/glm-5.2"
    assert (after.selector, after.sections[:2]) == (before.selector, before.sections[:2])
    assert {path: path.read_bytes() for path in omp.agent_dir.glob("*.yml")} == settings
    assert "kept" in ledger
    assert omp.opsx("ledger", "export", "-").check().stdout == ledger
    assert omp.run("git", "status", "--porcelain").check().stdout == "?? openspec/\n"
    assert not list((omp.home / ".omp" / "plugins").glob("node_modules/*"))
    assert not (omp.agent_dir / "opsx" / "plugin").exists()
    assert "not installed" in omp.opsx("uninstall").check().stdout


def test_loading_the_plugin_asks_no_package_registry_for_anything(planned):
    asked = []

    class Registry(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Registry) as registry:
        threading.Thread(target=registry.serve_forever, daemon=True).start()
        planned.env["NPM_CONFIG_REGISTRY"] = f"http://127.0.0.1:{registry.server_port}/"
        planned.prompt("hello").check()
        registry.shutdown()

    assert planned.server.main[0].selector == "plan/glm-5.2"
    assert asked == []


def test_a_start_mends_a_stale_plugin_and_asks_for_one_restart(planned_once):
    coder = planned_once.agent_dir / "opsx" / "plugin" / "agents" / "coder.md"
    current = coder.read_text()
    coder.write_text(f"{current}From an older version.\n")

    starts = [planned_once.prompt("hello").check() for _ in range(2)]

    assert [start.stderr.count("Restart omp") for start in starts] == [1, 0]
    assert coder.read_text() == current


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
