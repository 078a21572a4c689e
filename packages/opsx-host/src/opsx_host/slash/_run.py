"""`/opsx run`, and the hidden `/opsx dispatch` through which `opsx run` sends its agents.

Each is asked again whenever the bridge has done what it asked for.
"""

import base64
import json
import uuid

import attrs

from opsx_host import workflow
from opsx_host.errors import UsageError
from opsx_host.session.effects import ShowStatus, StartAgent
from opsx_host.session.events import Command
from opsx_host.session.handlers import checks
from opsx_host.session.handlers.active_change import activate
from opsx_host.session.state import AgentThread
from opsx_host.workflow import Checkout, Trouble
from opsx_render import Notice
from opsx_render.prompts import prompt


def run_change(thread: AgentThread, command: Command, name: str) -> None:
    """Take a change's next step in this session and its working tree."""
    main, workspace = thread.main, thread.workspace
    trouble = _take_trouble(thread, command)
    if not command.fetched:
        workspace.require_change(name).progress()
        activate(main, name)
        thread.turn = uuid.uuid4().hex
    elif trouble:
        _end(thread, name, Notice("run.session_ended", name=name, why=trouble.message))
        return
    checkout, item = Checkout(workspace), workspace.item(name)
    step = workflow.next_step(checkout, name, thread.turn)
    if step.action == "reject":
        main.warn(workflow.review_refusal(checkout, item, thread.turn) or "")
        step = workflow.next_step(checkout, name, thread.turn)
    if step.action == "check":
        checks.start(thread, workflow.checks_now(checkout, item, thread.turn))
    elif step.agent:
        main.say("run.session_step", name=name, step=step.description)
        _start(thread, step.agent, step.card)
    elif step.action == "verified":
        _end(thread, name, Notice("verify.is_verified", name=name))
    else:
        _end(thread, name, Notice("run.session_ended", name=name, why=step.description))


def dispatch(thread: AgentThread, command: Command, encoded: str) -> None:
    """Run one agent for `opsx run`, which reads the result from the status line."""
    main = thread.main
    if command.fetched:
        _answer(thread, _take_trouble(thread, command))
        return
    try:
        order = json.loads(base64.b64decode(encoded))
        agent, card = order["agent"], order["card"]
    except (ValueError, TypeError, KeyError):
        raise UsageError("workflow.usage") from None
    main.leave_unattended("pay" if order.get("pay") else "wait")
    thread.turn = uuid.uuid4().hex
    pick = main.picker().agent(agent) if order.get("unbilled") else None
    if pick and pick.candidate.billing != "plan":
        _answer(thread, Trouble("billed", pick.model))
    else:
        _start(thread, agent, card)


def _start(thread: AgentThread, agent: str, card: str) -> None:
    main = thread.main
    main.driven, main.trouble = True, Trouble("failed", main.voice.say("run.no_report"))
    main.emit(StartAgent(agent, card))


def _take_trouble(thread: AgentThread, command: Command) -> Trouble | None:
    main, trouble = thread.main, thread.main.trouble
    if main.driven:
        thread.turn = uuid.uuid4().hex
    main.driven, main.trouble = False, None
    if command.interrupted:
        return Trouble("failed", main.voice.say("run.interrupted"))
    if command.error and (not trouble or trouble.kind == "failed"):
        return Trouble("failed", command.error)
    return trouble


def _answer(thread: AgentThread, trouble: Trouble | None) -> None:
    fields = attrs.asdict(trouble) if trouble else {}
    thread.main.emit(ShowStatus("opsx-result", json.dumps(fields)))


def _end(thread: AgentThread, name: str, notice: Notice) -> None:
    main = thread.main
    main.say("run.held", message=notice)
    thread.news.clear()
    thread.news["run"] = prompt("run_ended", name=name, result=main.voice.tell(notice))
