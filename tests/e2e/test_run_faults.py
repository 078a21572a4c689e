"""`opsx run` when it, or its omp, is killed, and beside another run."""

import json
import os
import shutil
import signal
import threading
from collections import Counter

import pytest

from harness import call, fail
from harness.changes import METERED, agent_of, approve, done, on, requests_of, revise, spend
from harness.postgres import Postgres
from harness.runs import (
    add_project,
    answer_well,
    build,
    change_of,
    is_first_turn,
    left_over,
    outcomes,
    run,
    start,
)


class Killer:
    """Runs the same command again and again, and kills it at each moment that is new.

    The moments are each line of progress, each agent's requests, and the two ends of each check
    and commit, which call the script `moment`.
    """

    def __init__(self, world, answer):
        self.world, self.answer, self.process = world, answer, None
        self.finished, self.moments = [], world.root / "moments"
        self.moments.mkdir()
        script = world.bin / "moment"
        script.write_text(
            f'#!/bin/sh\nmkdir "{self.moments}/$1 $(cat {world.root}/finished)" 2>/dev/null &&\n'
            f"kill -9 $(cat {world.root}/pid) && sleep 30\nexit 0\n"
        )
        script.chmod(0o755)
        world.server.on(kind="subagent").reply(self.reply, loop=True)

    def run(self, *words):
        for _ in range(80):
            self.note("finished", len(self.finished))
            with start(self.world, *words) as self.process:
                self.note("pid", self.process.pid)
                for line in self.process.stderr:
                    if self.kills_at(line.partition("one: ")[2].strip()):
                        break
                output = self.process.stdout.read()
            assert left_over(self.world) == {}
            (self.world.root / "pid").unlink()
            if self.process.returncode != -signal.SIGKILL:
                return self.process.returncode, json.loads(output)["changes"][0]
        raise AssertionError(f"it does not get past {self.finished}")

    def reply(self, request):
        agent = agent_of(request)
        if self.kills_at(f"{agent} {'starts' if is_first_turn(request) else 'goes on'}"):
            left_over(self.world)
            return fail(400)
        step = self.answer(request, self.finished)
        if step.calls[0].name == "yield":
            self.finished.append(agent)
            self.note("finished", len(self.finished))
            # The answer is still sent, to an omp whose runner is gone.
            self.kills_at(f"{agent} answers")
        return step

    def kills_at(self, moment):
        mark = self.moments / f"{moment.replace('/', ' ')} {len(self.finished)}"
        if mark.exists():
            return False
        mark.mkdir()
        self.process.kill()
        return True

    def note(self, name, value):
        (self.world.root / name).write_text(str(value))


def test_killed_at_every_steps_start_and_end_it_comes_to_the_same_result(planned_once):
    script = """\
        moment check-starts
        ! grep -qs False test_one.py || ! echo The test is false
        status=$?
        moment check-ends
        exit $status
    """
    planned_once.write("check.sh", script)
    world = add_project(planned_once, "one", checks="sh check.sh")
    world.set_models(METERED)
    for hook in ("pre-commit", "post-commit"):
        world.write(f".git/hooks/{hook}", f"#!/bin/sh\nmoment {hook}\n").chmod(0o755)

    def answer(request, finished):
        if agent_of(request) == "code-reviewer":
            return approve() if "code-reviewer" in finished else revise()
        body = "assert 1" if "The test is false" in request.text else "assert False"
        body = "assert 2" if "code-reviewer" in finished else body
        return build("one", body) if is_first_turn(request) else done()

    killer = Killer(world, answer)
    code, change = killer.run("one")

    assert (code, change["outcome"]) == (0, "verified")
    # The first coder had ticked its task when it was killed, so it is not sent again to report.
    assert killer.finished == ["coder", "code-reviewer"] * 2
    met = {path.name.rpartition(" ")[0] for path in killer.moments.iterdir()}
    assert met > {"check-ends", "post-commit", "coder goes on", "code-reviewer answers"}
    answered = [request for request in world.server.requests if request.status == 200]
    assert spend(world)["total"]["input"] == sum(request.usage.input for request in answered)
    world.run("git", "switch", "opsx/one").check()
    assert "assert 2" in (world.project / "test_one.py").read_text()
    world.opsx("check", "one").check()


def test_killed_after_each_of_two_rejections_the_third_still_stops_the_loop(planned_once):
    world = add_project(planned_once, "one", checks="true")
    on(world, "code-reviewer").reply(revise(), loop=True)

    def fix(request):
        rejections = len(requests_of(world, "code-reviewer"))
        return build("one", f"assert {rejections} < 9") if is_first_turn(request) else done()

    on(world, "coder").reply(fix, loop=True)
    for rejections in (1, 2):
        with start(world, "one") as process:
            for line in process.stderr:
                if "fixing" in line and len(requests_of(world, "code-reviewer")) == rejections:
                    process.kill()
        assert process.returncode == -signal.SIGKILL

    assert outcomes(run(world, "one", code=1)) == {"one": "stopped"}
    assert len(requests_of(world, "code-reviewer")) == 3


@pytest.mark.parametrize(("deaths", "outcome", "code"), [(2, "verified", 0), (9, "failed", 1)])
def test_an_omp_that_dies_gets_three_tries(planned_once, deaths, outcome, code):
    world = add_project(planned_once, "one", checks="true")

    def die(request):
        signal_omp(world, signal.SIGKILL)
        return fail(500)

    on(world, "coder").reply(*[die] * deaths)
    world.server.on(kind="subagent").reply(answer_well, loop=True)

    assert outcomes(run(world, "one", code=code)) == {"one": outcome}
    assert [request.status for request in world.server.turns].count(500) == min(deaths, 3)
    assert left_over(world) == {}


def test_an_omp_that_falls_silent_is_ended_and_its_step_is_tried_again(planned_once):
    world = add_project(planned_once, "one", checks="true")

    def freeze(request):
        signal_omp(world, signal.SIGSTOP)
        return fail(500)

    on(world, "coder").reply(freeze)
    world.server.on(kind="subagent").reply(answer_well, loop=True)
    result = world.run("opsx", "run", "one", timeout=180).check()

    assert "omp fell silent" in result.stdout + result.stderr
    assert left_over(world) == {}


def test_an_agents_commands_do_not_outlive_a_killed_run(planned):
    world = add_project(planned, "one", checks="true")
    began = world.root / "began"
    os.mkfifo(began)
    on(world, "coder").reply(call("bash", command=f"sleep 300 & echo > {began}; sleep 300"))

    with start(world, "one") as process:
        began.read_text()
        process.kill()

    assert left_over(world) == {}


def signal_omp(world, number):
    for pid, command in world.processes().items():
        if command.endswith("cli.js --mode rpc"):
            os.kill(pid, number)


@pytest.fixture
def team(make_world, add_plugin):
    """Makes two homes and clones of a project, with one origin and one PostgreSQL ledger."""
    with Postgres() as postgres:

        def make(*names):
            first, second = (add_plugin(make_world(name=name)) for name in ("first", "second"))
            add_project(first, *names, checks="true")
            origin = first.root / "origin"
            first.run("git", "clone", "--bare", ".", origin).check()
            for world in (first, second):
                world.env["OPSX_LEDGER_URL"] = postgres.url
                shutil.rmtree(world.project)
                world.project.mkdir()
                world.run("git", "clone", origin, ".").check()
            return first, second

        yield make


def built_by(world):
    return [change_of(request) for request in requests_of(world, "code-reviewer")]


def test_two_runners_build_six_changes_exactly_once_between_them(team):
    names = ["one", "two", "three", "four", "five", "six"]
    worlds, together = team(*names), threading.Barrier(2)

    def meet(request):
        together.wait(90)
        return answer_well(request)

    for world in worlds:
        world.server.on(kind="subagent").reply(meet, answer_well, loop=True)
    processes = [start(world, "--all", "--push") for world in worlds]
    outputs = [process.communicate(timeout=240) for process in processes]

    assert [process.returncode for process in processes] == [0, 0], outputs
    first, second = worlds
    assert sorted(built_by(first) + built_by(second)) == sorted(names)
    coded = Counter(change_of(it) for world in worlds for it in requests_of(world, "coder"))
    assert coded == dict.fromkeys(names, 2)
    assert first.run("git", "ls-remote", "origin", "opsx/*").stdout.count("\n") == 6
    assert set(outcomes(run(second, "--all")).values()) == {"verified"}


def test_a_killed_runners_claim_is_freed(team):
    first, second = team("one")
    on(first, "coder").reply(call("bash", command="sleep 300"))
    second.server.on(kind="subagent").reply(answer_well, loop=True)

    with start(first, "--all") as process:
        first.server.wait_for(lambda request: request.kind == "subagent")
        assert outcomes(run(second, "--all")) == {"one": "skipped"}
        process.kill()

    assert outcomes(run(second, "--all")) == {"one": "verified"}
    assert built_by(second) == ["one"]
