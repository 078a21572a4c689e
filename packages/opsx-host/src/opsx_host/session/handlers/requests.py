"""Asks the workflow about each request to a model, and halts those that may not leave.

Refusing a `task` call is not enough: a message can wake a finished agent, and eval can start one.
"""

import uuid

from opsx_host import workflow
from opsx_host.session.effects import Allow, Halt, Quiet
from opsx_host.session.events import Request, SideRequest
from opsx_host.session.handlers import checks, failover, plans
from opsx_host.session.state import AgentThread
from opsx_host.workflow import Checkout, Pause, Permit, Trouble
from opsx_render import Notice
from opsx_render.prompts import prompt
from opsx_routing import loops
from opsx_routing.budget import NANO, TOKEN_BOUNDS


def on_request(thread: AgentThread, event: Request) -> None:
    """Allow, hold or halt a turn. Tools that are running have finished by now."""
    main, beginning = thread.main, thread.paused or not thread.running
    thread.turn, thread.paused = uuid.uuid4().hex, True
    if main.memory.unattended and not thread.parent:
        main.emit(Halt())
        return
    if beginning and (reason := _run_refusal(thread)):
        main.emit(Halt())
        main.warn_once(reason, about=(thread.id, reason))
        return
    if beginning and not _passes_checks(thread):
        return
    model = plans.settle_model(thread, event.model)
    if model is None:
        return
    metered = main.models.billing(model) != "plan"
    answer = thread.budget.admit(metered=metered, beginning=beginning)
    if isinstance(answer, Pause):
        main.emit(Halt())
        _announce_pause(thread, answer)
        return
    thread.paused = False
    if beginning or thread.watches_writes is None:
        thread.watches_writes = workflow.is_approved(main.workspace, thread.item)
    if beginning and thread.run:
        thread.run.wake()
    _note_company(thread)
    _allow(thread, answer, metered=metered)
    # omp need not wait at each tool result when no handler could have anything to say.
    if not (thread.news or thread.documents or main.config.stall_escalation.enabled):
        money, tokens = thread.budget.gate.headroom()
        main.emit(Quiet(_usd(money), tokens))
    failover.note_model(thread, model)


def on_side_request(thread: AgentThread, event: SideRequest) -> None:
    """Halt a call that omp would make on the side, if a turn on that model would be."""
    main, model = thread.main, event.model or ""
    # With nobody watching, the main session's labels and titles are for nobody.
    is_needless = main.memory.unattended and not thread.parent
    waits, metered = main.config.when_plans_run_out == "wait", main.models.billing(model) != "plan"
    # A role such as `@vision` may have no model on a plan. A run pays for it only with `--pay`.
    is_unasked = main.memory.unattended and metered and not thread.metered
    if is_needless or (waits and (is_unasked or main.models.is_spent(model))):
        main.emit(Halt())
        return
    answer = workflow.check_request(
        main.workspace, thread.item, thread.session_item, thread.name, metered=metered
    )
    if isinstance(answer, Permit):
        _allow(thread, answer, metered=metered)
        return
    main.emit(Halt())
    # Otherwise the thread's own next request is halted, and says why.
    if not thread.metered and answer.ruling.bound not in TOKEN_BOUNDS:
        item = answer.gate.item
        notice = Notice("workflow.side_call_paused", item=item.name, model=model)
        main.warn_once(notice, about=(item, answer.ruling.limit))


def on_failure(thread: AgentThread, event: Request | SideRequest) -> None:
    """Halt a billed request whose cap could not be checked."""
    if thread.main.models.billing(event.model or "") != "plan":
        thread.main.emit(Halt())
        thread.main.warn_once(Notice("workflow.gate_failed"))


def on_rest(thread: AgentThread, event: object) -> None:
    """Give back the slice of a subagent that has stopped working."""
    if thread.parent:
        thread.budget.gate.release()


def _run_refusal(thread: AgentThread) -> Notice | str | None:
    if not thread.parent:
        return None
    if not thread.run or thread.run.terms.refusal:
        reason = thread.run.terms.refusal if thread.run else ""
        return Notice("workflow.card_refused", agent=thread.name, reason=reason)
    return workflow.loop_refusal(thread.workspace, thread.name, thread.run.terms)


def _passes_checks(thread: AgentThread) -> bool:
    """A code reviewer that eval started, or a message woke, has had no checks run for it."""
    run = thread.run
    if not (run and thread.parent and run.agent == "code-reviewer"):
        return True
    checkout = Checkout(thread.workspace)
    if due := workflow.due_checks(checkout, run.item, run.agent, run.attempt):
        checks.start(thread, due)
        return False
    reason = workflow.review_refusal(checkout, run.item, run.attempt)
    if reason:
        thread.main.emit(Halt())
        thread.main.warn_once(reason, about=run.attempt)
        thread.parent.news[run.agent, run.item] = checks.rejection_text(thread, run.item, reason)
    return not reason


def _note_company(thread: AgentThread) -> None:
    """Mark each reviewer that is at work at the same time as the author of what it reviews."""
    if not (thread.run and thread.ours):
        return
    loop = loops.LOOP_OF[thread.ours]
    at_work = [other.run for other in thread.threads.values() if other.running or other is thread]
    runs = [run for run in at_work if run and run.terms.item == thread.run.terms.item]
    if any(run.agent == loops.AUTHOR[loop] and not run.reported for run in runs):
        for run in runs:
            run.beside_author |= run.agent == loops.CRITIC[loop]


def _announce_pause(thread: AgentThread, pause: Pause) -> None:
    main, root, notice = thread.main, thread.root, pause.record()
    bound, item = pause.ruling.bound, pause.gate.item
    main.note_trouble(Trouble("paused", main.voice.tell(notice)))
    if not (thread.parent and thread.run):
        main.warn(notice)
        if item.change:
            main.say("workflow.resume_hint", name=item.change)
        return
    halts_root = item == root.item and (bound == "tokens" or (bound == "money" and root.metered))
    # omp asks a halted subagent again. A main session that halts next says so itself.
    if not (halts_root and root.running):
        main.warn_once(notice, about=(thread.run.terms.round, bound, pause.ruling.limit))
    if not halts_root:
        thread.parent.news[item, bound] = prompt("stopped", reason=main.voice.tell(notice))


def _allow(thread: AgentThread, permit: Permit, *, metered: bool) -> None:
    waits = thread.main.config.when_plans_run_out == "wait"
    usd, watches = _usd(permit.money), bool(thread.watches_writes)
    thread.main.emit(Allow(thread.item.name, usd, permit.tokens, metered, waits, watches))


def _usd(money: int | None) -> float | None:
    return None if money is None else money / NANO
