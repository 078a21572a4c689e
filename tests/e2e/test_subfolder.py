"""omp started below the project's top."""

from harness import call
from harness.changes import METERED, THIRTY_CENTS, add_change, items, on, requests_of, send


def test_the_projects_cap_pauses_a_coder_when_omp_starts_in_a_subfolder(planned):
    world = add_change(planned)
    world.set_models(METERED)
    world.opsx_yml("budget: {usd: 1, review_reserve: 0}\n", project=True)
    world.project = world.write("src/login.py", "pass\n").parent
    world.server.on(kind="main").reply(send("coder"))
    on(world, "coder").reply(call("read", path="login.py", usage=THIRTY_CENTS), loop=True)

    world.prompt("Build it.")

    assert len(requests_of(world, "coder")) == 4
    [pause] = items(world)
    assert "$1.00" in pause["message"]
