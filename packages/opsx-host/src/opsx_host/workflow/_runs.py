"""One subagent's work on a card, from its dispatch to its report."""

import uuid
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import attrs

from opsx_host.errors import UserError
from opsx_host.files import real
from opsx_host.ledger import Covered, Dispatch, Section, Verdict, WorkItem
from opsx_host.openspec import Change
from opsx_host.workflow._attention import settle
from opsx_host.workflow._checkout import Checkout
from opsx_host.workflow._checks import begin_work
from opsx_host.workflow._receipt import update_receipt
from opsx_host.workflow._rounds import last_rejection, loops_of, stop_of, verdicts_since
from opsx_host.workflow._terms import Terms
from opsx_host.workflow._verdicts import read_findings, record_report, record_review
from opsx_host.workflow._verification import some_of, verification
from opsx_host.workflow._workspace import Workspace
from opsx_render import Notice, Voice
from opsx_render.prompts import prompt
from opsx_routing import AGENTS, CRITICS, Agent, Effort, Tier, is_below, loops, work_kind

_LISTS = ("findings", "actions", "files")


@attrs.frozen
class Ending:
    """What a report comes to: words for the user, and for the agent that sent this one."""

    warnings: list[Notice | str]
    remark: Notice | None = None
    news: str = ""


@attrs.frozen
class Writer:
    """The model that wrote a report, its tier, and the critic's floor at that moment."""

    model: str
    tier: Tier | None
    floor: Tier | None


@attrs.define
class AgentRun:
    """The state of a subagent's work that the workflow's rules depend on."""

    workspace: Workspace
    thread: str
    agent: str
    terms: Terms
    #: For a reviewer: the floor when it was dispatched.
    floor: Tier | None = None
    #: Whether it has handed in a whole report.
    reported: bool = False
    #: For a reviewer: whether the author was at work on the same change meanwhile.
    beside_author: bool = False
    _attempt: str = ""
    _sections: dict[str, object] = attrs.field(factory=dict)
    _written: set[str] = attrs.field(factory=set)
    #: For a reviewer that was woken after its report: the tree and the documents then.
    _woke_to: tuple[str, str] | None = None

    @property
    def item(self) -> WorkItem:
        """The work item that pays."""
        return self.workspace.item_named(self.terms.item)

    @property
    def kind(self) -> str:
        """The kind of work. Other people's agents have none."""
        ours = our_agent(self.agent)
        return work_kind(ours, self.terms.kind) if ours else ""

    @property
    def attempt(self) -> str:
        """Names its dispatch, or after a report the next time that it is woken."""
        return self._attempt or self.terms.round

    def begin(self, model: str, tier: Tier, effort: Effort | None) -> None:
        """Book the dispatch, which answers whatever had blocked that agent."""
        workspace, item, checkout = self.workspace, self.item, Checkout(self.workspace)
        change, on_code = workspace.change_of(item), loops.LOOP_OF[self.agent] == "code"
        if self.agent == "coder":
            begin_work(checkout, item)
        dispatch = Dispatch(
            id=f"dispatch:{self.thread}",
            at=workspace.clock(),
            item=item,
            thread=self.thread,
            agent=self.agent,
            kind=self.kind,
            model=model,
            tier=tier,
            effort=effort,
            strikes=loops_of(workspace, item)[loops.LOOP_OF[self.agent]].climbed,
            round=self.terms.round,
            ticks=_ticks(change),
            tree=checkout.tree if change and on_code else "",
            documents=change.digest() if change else "",
        )
        if workspace.store.append([dispatch]):
            settle(workspace, item, "blocked", lambda about: about.split()[0] == self.agent)
        if self.agent == "coder":
            update_receipt(checkout, item)

    def rejoin(self) -> None:
        """Learn from the ledger what a reviewer that has begun has handed in, and its round."""
        workspace = self.workspace
        verdicts = verdicts_since(workspace, self.item, self.thread, self.agent)
        self.reported = any(verdict.thread == self.thread for verdict in verdicts)
        if verdicts and not self.terms.round:
            self.terms = attrs.evolve(self.terms, round=verdicts[0].round)
        findings: list[object] = []
        for event in workspace.store.history(workspace.scope(self.item), Section, Verdict):
            if event.thread == self.thread and isinstance(event, Section):
                findings += map(attrs.asdict, event.findings)
            elif event.thread == self.thread:
                findings.clear()
        self._sections["findings"] = findings

    def note_writes(self, paths: Iterable[Path]) -> None:
        """Record the files that a coder is about to write, so that other changes leave them out."""
        files = {real(path) for path in paths if "\0" not in str(path)}
        checkout = Checkout(self.workspace)
        if self.agent == "coder" and files and checkout.repository:
            top = checkout.repository.top
            inside = {path.relative_to(top).as_posix() for path in files if top in path.parents}
            checkout.note_work(self.item, self.thread, inside - self._written)
            self._written |= inside

    def wake(self) -> None:
        """Note what a reviewer that has reported finds when it takes another look."""
        if self.agent in CRITICS and self.reported and not self._woke_to:
            change = self.workspace.change_of(self.item)
            tree = Checkout(self.workspace).tree if change and self.agent == "code-reviewer" else ""
            self._woke_to, self.beside_author = (tree, change.digest() if change else ""), False

    def add_sections(self, names: Collection[str], data: object) -> None:
        """Keep part of a report that is handed in piece by piece. Findings go to the ledger."""
        for name in names:
            more = _as_list(self._sections.get(name)) + _as_list(data)
            self._sections[name] = more if name in _LISTS else data
        if "findings" in names and self.agent in CRITICS:
            at, findings = self.workspace.clock(), read_findings(data)
            section = Section(at=at, item=self.item, thread=self.thread, findings=findings)
            self.workspace.store.append([section])

    def end(self, report: object, key: str, writer: Writer, *, awaits_others: bool) -> Ending:
        """Book the report, once for each `key`.

        `awaits_others` says that its round has reviewers that have yet to begin.
        """
        workspace, item, agent = self.workspace, self.item, self.agent
        id, whole = f"report:{self.thread}:{key}", report if isinstance(report, dict) else {}
        findings = _as_list(self._sections.get("findings")) + _as_list(whole.get("findings"))
        fields = self._sections | whole | {"findings": findings}
        # A reviewer that is woken for another look opens a round of its own.
        round = id if self.reported else self.terms.round
        self._sections, self.reported, self._attempt = {}, True, uuid.uuid4().hex
        checkout = Checkout(workspace)
        if agent not in CRITICS:
            progress = self._progress(checkout)
            return Ending(*record_report(workspace, item, fields, id, self.thread, agent, progress))
        return self._end_review(checkout, fields, id, round, writer, awaits_others=awaits_others)

    def _progress(self, checkout: Checkout) -> Literal["unknown", "none", "edited", "ticked"]:
        """Find what an author has done from the files, and record a coder's as its change's."""
        dispatch, change = self._dispatch(), self.workspace.change_of(self.item)
        if not dispatch:
            return "unknown"
        if self.agent == "planner":
            return "edited" if change and change.digest() != dispatch.documents else "none"
        paths = checkout.written(self.item, dispatch.tree)
        if dispatch.tree:
            checkout.note_work(self.item, self.thread, paths | self._written, checkout.tree)
        self._written.clear()
        if _ticks(change) > dispatch.ticks:
            return "ticked"
        if not dispatch.tree or self.kind == "investigation":
            return "unknown"
        return "edited" if paths else "none"

    def _end_review(
        self,
        checkout: Checkout,
        report: object,
        id: str,
        round: str,
        writer: Writer,
        *,
        awaits_others: bool,
    ) -> Ending:
        workspace, item, change = self.workspace, self.item, self.workspace.change_of(self.item)
        # A lasting refusal, or the user, may have lowered the floor since the dispatch.
        floors = [floor for floor in (self.floor, writer.floor) if floor]
        too_weak = all(not writer.tier or is_below(writer.tier, floor) for floor in floors)
        on_code, moved = self.agent == "code-reviewer", self._moved(checkout)
        self._woke_to = None
        if change and on_code and not moved:
            # Written first, so that no approval is ever on record without its content.
            files = tuple(checkout.own_files(change, item).items())
            at = workspace.clock()
            workspace.store.append(
                [Covered(id=f"covered:{id}", at=at, item=item, verdict=id, files=files)]
            )
        warnings = record_review(
            workspace,
            item,
            report,
            id=id,
            thread=self.thread,
            agent=self.agent,
            round=round,
            model=writer.model,
            below_floor=bool(floors) and too_weak,
            moved=moved,
            partial=awaits_others or self._awaits_verdicts(round),
            tree=checkout.tree if change and on_code else "",
        )
        if on_code:
            update_receipt(checkout, item)
        return Ending(warnings, news=self._loop_news(checkout))

    def _dispatch(self) -> Dispatch | None:
        events = self.workspace.store.history(self.workspace.scope(self.item), Dispatch)
        return next((event for event in events if event.thread == self.thread), None)

    def _moved(self, checkout: Checkout) -> Notice | None:
        """Say why what a reviewer saw may not be what is there now."""
        dispatch, change = self._dispatch(), self.workspace.change_of(self.item)
        if self.beside_author:
            return Notice("verify.beside_author", author=loops.AUTHOR[loops.LOOP_OF[self.agent]])
        if not (dispatch and change):
            return None
        tree, documents = self._woke_to or (dispatch.tree, dispatch.documents)
        if documents and documents != change.digest():
            return Notice("verify.documents_changed")
        if paths := list(checkout.differences(self.item, tree)):
            return Notice("verify.files_changed", paths=some_of(paths))
        return None

    def _awaits_verdicts(self, round: str) -> bool:
        events = self.workspace.store.history(self.workspace.scope(self.item), Dispatch, Verdict)
        same = [event for event in events if event.agent == self.agent]
        begun = {e.thread for e in same if isinstance(e, Dispatch) and e.round == round}
        ended = {e.thread for e in same if isinstance(e, Verdict)}
        return bool(begun - ended - {self.thread})

    def _loop_news(self, checkout: Checkout) -> str:
        workspace, item, name = self.workspace, self.item, loops.LOOP_OF[self.agent]
        loop, change = loops_of(workspace, item)[name], workspace.change_of(item)
        if stop := stop_of(workspace, item, loop):
            return prompt("stopped", reason=stop.message)
        if loop.phase == "approved":
            news = prompt("review_approved", critic=self.agent, item=item.name)
            if not (change and name == "code"):
                return news
            obstacles = " ".join(map(Voice().tell, verification(checkout, change, item).obstacles))
            state = prompt("unverified", why=obstacles) if obstacles else prompt("verified")
            return f"{news} {state}"
        if not (outcome := last_rejection(workspace, item, name)):
            return prompt("review_partial", critic=self.agent, item=item.name)
        return prompt(
            "review_rejected",
            critic=self.agent,
            item=item.name,
            outcome=prompt(f"review_{outcome}", author=loops.AUTHOR[name]),
            round=loop.round,
            rounds=loop.rounds,
        )


def our_agent(name: str | None) -> Agent | None:
    """Return the name if it is one of the four agents'."""
    return next((agent for agent in AGENTS if agent == name), None)


def _ticks(change: Change | None) -> int:
    with suppress(UserError):
        return change.progress().done if change else 0
    return 0


def _as_list(data: object) -> list[object]:
    if isinstance(data, list):
        return data
    return [data] if data else []
