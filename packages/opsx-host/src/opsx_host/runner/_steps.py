"""Carries out one change's steps in its worktree, until it ends."""

import time
import uuid

import attrs

from opsx_host import workflow
from opsx_host.checks import Stopped, run_job
from opsx_host.errors import UserError
from opsx_host.ledger import CheckResult, ChecksFailed, Report, Verdict
from opsx_host.picking import reset_time
from opsx_host.runner._commit import commit, is_uncommitted
from opsx_host.runner._omp import Omp
from opsx_host.runner._types import Outcome, RunContext
from opsx_host.runner._worktree import Worktree
from opsx_host.workflow import Checkout, Step, Trouble, Workspace
from opsx_render.secrets import mask

_MOST_FAULTS = 3
_SECONDS_AFTER_FAULT = 2
_SECONDS_BETWEEN_TRIES = 15 * 60
# Checks and commits settle in a few steps, unless a hook or a check rewrites files for ever.
_MOST_STEPS_WITHOUT_AGENT = 10


@attrs.frozen
class End:
    """An outcome, its reason, and the command that goes on from it."""

    outcome: Outcome
    message: str = ""
    next_command: str = ""


@attrs.define
class Steps:
    """What one process remembers of a change. Only faults are counted here, not work."""

    run: RunContext
    worktree: Worktree
    workspace: Workspace
    omp: Omp
    _faults: int = 0
    _own_steps: int = 0
    _attempt: str = attrs.field(factory=lambda: uuid.uuid4().hex)

    def take_all(self) -> End:
        """Go on until the change ends."""
        while True:
            if self.run.stop.is_set():
                raise Stopped("git.checks_stopped")
            if end := self._take_one():
                return end

    def _take_one(self) -> End | None:
        name, voice, checkout = self.worktree.name, self.run.voice, Checkout(self.workspace)
        change = self.workspace.change(name)
        uncommitted = change is not None and is_uncommitted(checkout, change)
        step = workflow.next_step(checkout, name, self._attempt, uncommitted=uncommitted)
        if step.attention:
            outcome: Outcome = "blocked" if step.action == "blocked" else "stopped"
            resolve = f"opsx attention resolve {step.attention.id}"
            return End(outcome, step.attention.message, resolve)
        if step.action == "verified":
            # A run that was killed just after the approval may have left no receipt.
            workflow.update_receipt(checkout, self.workspace.item(name))
            return None if change and is_uncommitted(checkout, change) else End("verified")
        if step.agent and time.time() >= self.run.deadline:
            return End("waiting", voice.say("run.deadline"))
        self.run.listener.step(name, voice.tell(step.description))
        if step.agent:
            self._own_steps = 0
            return self._dispatch(step)
        self._own_steps += 1
        if self._own_steps > _MOST_STEPS_WITHOUT_AGENT:
            return End("failed", voice.say("run.unsettled", path=self.worktree.root))
        self._do(step, checkout)
        return None

    def _do(self, step: Step, checkout: Checkout) -> None:
        name, item = self.worktree.name, self.workspace.item(self.worktree.name)
        if step.action == "check":
            due = workflow.checks_now(checkout, item, self._attempt)
            outcome = run_job(due.job, self._show_check, self.worktree.env)
            workflow.record_checks(checkout, due, outcome)
            return
        if step.action == "reject":
            workflow.review_refusal(checkout, item, self._attempt)
        else:
            result = commit(self.worktree, checkout, self.workspace.require_change(name))
            if result.status != "passed":
                failure = CheckResult("git commit", result.status, result.seconds, result.output)
                workflow.reject(checkout, item, self._attempt, [failure])
        self._attempt = uuid.uuid4().hex

    def _show_check(self, command: str) -> None:
        text = self.run.voice.say("run.step_running", run=mask(command))
        self.run.listener.step(self.worktree.name, text)

    def _dispatch(self, step: Step) -> End | None:
        before, name = self._results(), self.worktree.name
        trouble = self._send(step) or Trouble("failed", self.run.voice.say("run.no_report"))
        self._attempt = uuid.uuid4().hex
        if self._results() > before:
            self._faults = 0
            return None
        if trouble.kind == "paused":
            return End("paused", trouble.message, _raising(name, trouble.message))
        if trouble.kind == "waiting":
            return self._wait(trouble)
        self._faults += 1
        if self._faults >= _MOST_FAULTS:
            return End("failed", trouble.message)
        self.run.listener.warning(name, self.run.voice.say("run.retrying", why=trouble.message))
        self.omp.close()
        self.run.stop.wait(_SECONDS_AFTER_FAULT * self._faults)
        return None

    def _send(self, step: Step) -> Trouble | None:
        agent, name = step.agent or "", self.worktree.name
        if not (self.run.batch and step.action == "review_proposal"):
            return self.omp.dispatch(agent, step.card)
        from opsx_host.runner._batch_review import outstanding, review_in_batch

        if not outstanding(self.workspace, name):
            trouble = self.omp.dispatch(agent, step.card, unbilled=True)
            if not trouble or trouble.kind != "billed":
                return trouble
        try:
            return review_in_batch(self.run, self.workspace, name)
        except Stopped:
            raise
        except UserError as error:
            over_cap = error.code in ("batch.over_usd", "batch.over_tokens")
            return Trouble("paused" if over_cap else "failed", self.run.voice.tell(error.notice))

    def _wait(self, trouble: Trouble) -> End | None:
        """Wait for quota that omp could not wait for, and then try the step again."""
        run, now = self.run, time.time()
        if trouble.until and now < run.deadline:
            run.listener.waiting(self.worktree.name, trouble.until)
            seconds = min(trouble.until, run.deadline) - now
            run.stop.wait(min(max(seconds, 1), _SECONDS_BETWEEN_TRIES))
        if time.time() < run.deadline:
            return None
        if not trouble.until:
            return End("waiting", trouble.message)
        return End("waiting", run.voice.say("run.no_quota", time=reset_time(trouble.until)))

    def _results(self) -> int:
        scope = self.workspace.scope(self.workspace.item(self.worktree.name))
        return len(self.workspace.store.history(scope, Report, Verdict, ChecksFailed))


def _raising(name: str, message: str) -> str:
    more = "--tokens 5M" if "--tokens" in message else "--usd 5"
    return f"opsx budget raise --change {name} {more}"
