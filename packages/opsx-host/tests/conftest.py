"""The fake omp, with the steps that a user and the agents take in it."""

import itertools
import json
import os

import pytest
from click.testing import CliRunner

from opsx_host.checks import run_job
from opsx_host.cli import main
from opsx_host.session import effects, events

from .fake_omp import MAIN, Omp


class Host(Omp):
    """Each step sends what the bridge sends for it."""

    def __init__(self, root):
        super().__init__(root)
        #: What each subagent of the last `dispatch` was told.
        self.briefs = []
        self._ids = itertools.count(1)

    def change(self, name="add-login", tasks="- [ ] 1.1 Write it\n- [ ] 1.2 Test it\n"):
        """Make an OpenSpec change. Returns its folder."""
        folder = self.cwd / "openspec" / "changes" / name
        folder.mkdir(parents=True)
        (folder / "proposal.md").write_text("## Why\n\nNobody can sign in.\n")
        (folder / "tasks.md").write_bytes(tasks.encode())
        return folder

    def prompt(self, text="", session=MAIN, **fields):
        """Begin a run. Returns what the model is told."""
        return _texts(self.send(events.Prompt(text, **fields), session))

    def request(self, session=MAIN, usd=0.0, **use):
        """Try a request and, unless it is halted, book its answer. Says whether it left."""
        self.now += 1
        name = self.model[session]
        while self.run_checks(done := self.send(events.Request(name), session), session):
            pass
        if effects.Halt() in done:
            return False
        provider, _, id = name.partition("/")
        if usd or use:
            fields = {"id": f"use-{session}-{self.now}", "input": 100, "usd": usd, **use}
            used = events.Use(at=self.now, provider=provider, model=id, **fields)
            self.send(events.Used((used,)), session)
        self.send(events.Response(name), session)
        return True

    def drain(self, session, usd, **use):
        """Send requests until one is halted. Returns how many left."""
        return next(count for count in range(200) if not self.request(session, usd, **use))

    def delegate(self, agent, *cards, context=""):
        """Answer with a `task` call. Returns the reason for which it is refused, if it is."""
        self.request()
        tasks = tuple(events.Assignment(agent, card) for card in cards)
        while self.run_checks(self.send(events.Preparation(tasks, context))):
            pass
        return _reason(self.send(events.Delegation(tasks, context, self.agents)))

    def run_checks(self, done, session=MAIN):
        """Run the checks that some effects ask for, as the bridge does. Says whether any did."""
        jobs = [effect.job for effect in done if isinstance(effect, effects.RunChecks)]
        for job in jobs:
            self.send(events.ChecksRan(run_job(job, lambda command: None)), session)
        return bool(jobs)

    def dispatch(self, agent, *cards, context=""):
        """Call `task`, and start a subagent for each card. Returns their sessions."""
        cards = cards or ("Go.",)
        assert self.delegate(agent, *cards, context=context) is None
        sessions = [self.spawn(agent, f"Complete the assignment:\n\n{card}") for card in cards]
        self.briefs = [self.prompt(session=session) for session in sessions]
        return sessions

    def hand_in(self, session, data=None, **fields):
        """Answer with a `yield` call."""
        self.request(session)
        self.send(events.Yielded(f"call-{next(self._ids)}", data, **fields), session)

    def collect(self, *sessions):
        """End a `task` call. Returns what the main session's model is told."""
        for session in sessions:
            self.send(events.Idle(), session)
        return self.result("task", ended=sessions, output=f"report {next(self._ids)}")

    def review(self, verdict, *findings, agent="code-reviewer", card="Go."):
        """Run one reviewer from its dispatch to the end of the call."""
        [session] = self.dispatch(agent, card)
        self.hand_in(session, {"status": "done", "verdict": verdict, "findings": list(findings)})
        return self.collect(session)

    def result(self, tool="read", session=MAIN, **fields):
        """Finish a tool call. Returns what the model is told."""
        event = events.ToolResult(call=f"call-{next(self._ids)}", tool=tool, **fields)
        return _texts(self.send(event, session))

    def announce(self, session, *paths, command=""):
        """Announce a write or a shell command. Returns its call, and the reason for a refusal."""
        call = f"call-{next(self._ids)}"
        return call, _reason(self.send(events.ToolCall(call, paths, command), session))

    def conclude(self, session, call, **fields):
        """Finish an announced call. Returns the error that replaces its result, if one does."""
        return _reason(self.send(events.ToolResult(call=call, tool="write", **fields), session))

    def write(self, session, path, text):
        """Write a file through the guards. Returns the error that the agent gets, if any."""
        call, refusal = self.announce(session, path)
        if refusal:
            return refusal
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return self.conclude(session, call)

    def create(self, session, name):
        """Run `openspec new change`."""
        call, _ = self.announce(session, command=f"openspec new change {name}")
        self.change(name)
        self.conclude(session, call)

    def opsx(self, text):
        """Run `/opsx`."""
        return self.command(text, name="opsx")

    def data(self, *args):
        """Run the `opsx` command with `--json`, which must succeed."""
        result = CliRunner().invoke(main, [*args, "--json"], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    @property
    def items(self):
        """The open attention items."""
        return self.data("attention")["items"]


def _texts(done):
    return "\n\n".join(effect.text for effect in done if isinstance(effect, effects.Tell))


def _reason(done):
    return next((effect.reason for effect in done if isinstance(effect, effects.Block)), None)


@pytest.fixture
def host(tmp_path, monkeypatch, caplog):
    """A fake omp in a scratch home, in English, with nothing on PATH."""
    for name in list(os.environ):
        if name.startswith(("LC_", "PI_", "OMP_", "XDG_", "OPSX_")):
            monkeypatch.delenv(name)
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    host = Host(tmp_path)
    monkeypatch.chdir(host.cwd)
    yield host
    host.plugin.close()
    # The plugin turns a handler's exception into a warning, which must not let a test pass.
    # A test that provokes one calls `caplog.clear()`.
    crashes = [record for record in caplog.get_records("call") if record.exc_info]
    assert not crashes, caplog.handler.format(crashes[0])


@pytest.fixture
def begin(host):
    """Starts a session on the change `add-login`, under some configuration. Returns its folder."""

    def begin(text="", *, metered=False, **change):
        host.opsx_yml(text)
        if metered:
            host.models = {"metered": host.models["plan"]}
        host.start()
        folder = host.change(**change)
        host.prompt(f"change: {folder.name}")
        host.effects.clear()
        return folder

    return begin


@pytest.fixture
def opsx(host):
    """Runs the `opsx` command in the host's project. A traceback fails the test."""
    return lambda *args, **options: CliRunner().invoke(
        main, [str(arg) for arg in args], catch_exceptions=False, **options
    )
