"""What opsx prints, and what stays on the screen, in real omp."""

from harness import say, task
from harness.changes import NAME, add_change, on


def test_successive_answers_stay_on_the_screen_and_reach_no_model(planned):
    world = add_change(planned)
    world.server.on().reply(say("Good day."))
    caps = ["71.00", "72.00", "73.00"]

    with world.tui(columns=160, rows=60) as tui:
        for cap in caps:
            tui.type(f"/opsx budget set --change {NAME} --usd {cap}")
            tui.wait_for(f"${cap}")
        tui.type("hello")
        screen = tui.wait_for("Good day.")

    assert [cap for cap in caps if f"${cap}" in screen] == caps
    assert not any(f"${cap}" in world.server.main[0].text for cap in caps)


def test_print_mode_logs_the_roles_and_prints_only_a_dispatch(planned):
    on(planned, "main").reply(task("Go.", agent="coder"))

    result = planned.prompt("go").check()

    [line] = [line for line in result.stderr.splitlines() if "→" in line]
    assert line.startswith("[omp-opsx-addon] coder → ")
    logs = [path.read_text("utf-8") for path in planned.root.rglob("omp.*.log")]
    assert "[omp-opsx-addon] planner → " in "".join(logs)
