"""Follows the user, and the planner, to the change that they work on."""

import re

from opsx_host import workflow
from opsx_host.openspec import is_change_name
from opsx_host.session.effects import Assign, SetTitle
from opsx_host.session.state import AgentThread, MainSession
from opsx_render.prompts import prompt
from opsx_routing.cards import named_change


def activate(main: MainSession, name: str | None) -> None:
    """Make a change the active one, and the session's title."""
    if name and name != main.memory.title:
        main.emit(SetTitle(name, main.memory.title))
    item = main.workspace.claim(name).name if name else None
    main.remember(change=name, item=item, title=name or main.memory.title)


def follow_prompt(thread: AgentThread, text: str) -> None:
    """Go to a change that the user names, and leave one that has been archived."""
    name = named_change(text, thread.workspace.names(), is_change_name)
    if not name and thread.change and thread.workspace.item(thread.change) == thread.item:
        name = thread.change
    activate(thread.main, name)


def follow_call(thread: AgentThread, call: str) -> None:
    """Leave a change that a tool call has archived. Put a planner on one that it has created."""
    workspace, run = thread.workspace, thread.run
    if call == thread.archiving and not workspace.change(thread.root.change):
        activate(thread.main, None)
    if call not in thread.creating or not run:
        return
    before, words = thread.creating.pop(call)
    new = [name for name in workspace.names() if name not in before]
    # Another planner may have created one meanwhile. A `$` hides the name from all but the shell.
    if "$" not in words:
        new = [name for name in new if name in re.findall(r"[\w.-]+", words)]
    if not new:
        return
    name = thread.change if thread.change in new else new[0]
    if name != thread.change:
        thread.news["change"] = prompt("active_change", name=name)
    thread.budget.gate.release()
    run.terms = workflow.follow_creation(workspace, run.terms, thread.id, name)
    thread.main.emit(Assign(run.terms))
    activate(thread.main, name)
