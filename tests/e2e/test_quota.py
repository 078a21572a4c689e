"""`/opsx quota` inside real omp, and `opsx quota` with no session open."""

import json

from harness.quota import limit, report


def test_quota_shows_a_changes_share_in_omp_and_in_a_terminal(planned):
    planned.write("openspec/changes/add-login/tasks.md", "- [ ] Write it\n")
    planned.set_usage("plan", report(limit(0.1)))

    with planned.rpc() as rpc:
        rpc.prompt("/opsx use add-login")
        rpc.prompt("go")
        planned.set_usage("plan", report(limit(0.35)))
        rpc.prompt("/opsx quota")

    assert "5h  65% left" in rpc.notices[-1]
    assert "estimated use: add-login 25% · other 10%" in rpc.notices[-1]

    # `omp usage` loads no extension, so it answers, but without the feed's reports.
    assert planned.run("omp", "usage", "--json").json()["reports"] == []
    stored = planned.opsx("quota").check()
    assert stored.stderr == ""
    assert "last stored readings" in stored.stdout
    assert "estimated use: add-login 25% · other 10%" in stored.stdout

    usage = planned.write("usage.json", json.dumps([{"provider": "plan", **report(limit(0.5))}]))
    data = planned.opsx("quota", "--usage", usage, "--json").json()

    [window] = data["providers"][0]["windows"]
    assert (data["stored"], window["remaining"], window["other_share"]) == (False, 0.5, 0.25)
    [change] = planned.opsx("status", "--json").json()["changes"]
    assert [row["share"] for row in change["estimated_quota"]] == [0.25]
