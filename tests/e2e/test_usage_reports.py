"""What a reporter says about overage outside its limits reaches the widget through real omp."""

from harness import limit, report

PREMIUM = limit(1.0, window="monthly") | {"id": "copilot:premium"}


def copilot_reply(permitted):
    return {"quota_snapshots": {"premium_interactions": {"overage_permitted": permitted}}}


def test_overage_outside_the_limits_marks_a_spent_window_as_billed(planned):
    noted = report(PREMIUM | {"notes": ["Overage requests: 12"]})
    states = [
        (noted, True),
        ({**noted, "raw": copilot_reply(False)}, False),
        ({**report(PREMIUM), "raw": copilot_reply(True)}, True),
        (report(PREMIUM), False),
        ({**report(limit(1.0)), "metadata": {"overageBalanceUsd": 8.5}}, True),
    ]
    planned.set_usage("plan", report(limit(0.2)))

    with planned.rpc() as rpc:
        rpc.prompt("healthy")
        for usage, billed in states:
            planned.set_usage("plan", usage)
            rpc.prompt("/pick-model refresh")
            [line] = rpc.widgets["opsx-quota"]
            assert "spent" in line
            assert ("use is now billed" in line) == billed
