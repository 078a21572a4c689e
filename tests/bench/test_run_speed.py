"""What `opsx run` sends and how long it takes, with real omp and scripted models."""

import json
import time

import attrs
import pytest

from harness import say, task
from harness.changes import approve, done, on, revise
from harness.runs import add_project, answer_well, build, run, start

SLOW_ANSWER_SECONDS = 10


@pytest.fixture
def project(omp, make_world):
    def make(*names):
        world = make_world(omp.version)
        world.install()
        world.opsx_yml("plan_providers: [plan]\npayg_providers: [metered]\n")
        return add_project(world, *names, checks="true")

    return make


def reject_once(world):
    on(world, "coder").reply(build("one", "assert 1"), done(), build("one", "assert 2"), done())
    on(world, "code-reviewer").reply(revise(), approve())
    return world


def sent(world):
    return sum(len(json.dumps(request.body).encode()) for request in world.server.requests)


def test_a_run_sends_at_most_60_percent_of_what_a_session_does(project, capsys):
    session, unattended = reject_once(project("one")), reject_once(project("one"))
    # The least that an orchestrator can do: it reads nothing, and only dispatches.
    dispatches = [task("change: one\nGo.", agent=agent) for agent in ("coder", "code-reviewer")]
    on(session, "main").reply(*dispatches * 2, say("It is verified."))

    session.prompt("Apply the change one.").check()
    run(unattended, "one")

    session.opsx("check", "one").check()
    with capsys.disabled():
        print(f"\n{session.version}: {sent(unattended):,} bytes, in a session {sent(session):,}")
    assert sent(unattended) <= 0.6 * sent(session)


def test_the_runner_takes_at_most_a_second_a_step(project, capsys):
    world = reject_once(project("one"))
    began = time.perf_counter()
    with start(world, "one") as process:
        lines = [(time.perf_counter() - began, line.strip()) for line in process.stderr]
    seconds = time.perf_counter() - began

    assert process.returncode == 0
    words = ("coding", "fixing", "running the checks", "committing", "reviewing")
    steps = [at for at, line in lines if any(word in line for word in words)]
    with capsys.disabled():
        print("", *(f"{at:5.2f} {line}" for at, line in lines), sep="\n")
        print(f"{world.version}: {len(steps)} steps in {seconds:.1f} s, start-up included")
    assert seconds / len(steps) <= 1


def test_four_jobs_are_three_times_as_fast_as_one(project, capsys):
    def slowly(request):
        return attrs.evolve(answer_well(request), delay=SLOW_ANSWER_SECONDS)

    seconds = {}
    for jobs in ("1", "4"):
        world = project("one", "two", "three", "four")
        world.server.on(kind="subagent").reply(slowly, loop=True)
        began = time.perf_counter()
        run(world, "--all", "--jobs", jobs, timeout=600)
        seconds[jobs] = time.perf_counter() - began

    with capsys.disabled():
        print(f"\n{world.version}: one job {seconds['1']:.0f} s, four {seconds['4']:.0f} s")
    assert seconds["1"] >= 3 * seconds["4"]
