"""omp started below the project's top."""

from harness import call
from harness.changes import METERED, NAME, THIRTY_CENTS, add_change, items


def test_the_projects_cap_holds_when_omp_starts_in_a_subfolder(planned):
    world = add_change(planned)
    world.set_models(METERED)
    world.opsx_yml("budget: {usd: 1}\n", project=True)
    world.project = world.write("src/login.py", "pass\n").parent
    world.server.on().reply(call("read", path="login.py", usage=THIRTY_CENTS), loop=True)

    world.prompt(f"work on {NAME}")

    assert len(world.server.turns) == 4
    [pause] = items(world)
    assert "$1.00" in pause["message"]
