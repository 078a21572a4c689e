"""One subagent's work on a card, from its dispatch to its report."""

from collections.abc import Collection

import attrs

from opsx_host.ledger import Dispatch, WorkItem
from opsx_host.workflow._attention import settle
from opsx_host.workflow._reports import record_report, record_review
from opsx_host.workflow._rounds import last_rejection, loops_of, rejections, stop_of, verdicts_since
from opsx_host.workflow._terms import Terms
from opsx_host.workflow._workspace import Workspace
from opsx_render import Notice
from opsx_render.prompts import prompt
from opsx_routing import AGENTS, CRITICS, Agent, Effort, Tier, is_below, loops, work_kind

_LISTS = ("findings", "actions", "files")


@attrs.frozen
class Ending:
    """What a report comes to: words for the user, and for the agent that sent this one."""

    warnings: list[Notice | str]
    remark: Notice | None = None
    news: str = ""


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
    _sections: dict[str, object] = attrs.field(factory=dict)

    @property
    def item(self) -> WorkItem:
        """The work item that pays."""
        return self.workspace.item_named(self.terms.item)

    @property
    def kind(self) -> str:
        """The kind of work. Other people's agents have none."""
        ours = our_agent(self.agent)
        return work_kind(ours, self.terms.kind) if ours else ""

    def begin(self, model: str, tier: Tier, effort: Effort | None) -> None:
        """Book the dispatch, which answers whatever had blocked that agent."""
        workspace = self.workspace
        dispatch = Dispatch(
            id=f"dispatch:{self.thread}",
            at=workspace.clock(),
            item=self.item,
            thread=self.thread,
            agent=self.agent,
            kind=self.kind,
            model=model,
            tier=tier,
            effort=effort,
            strikes=rejections(workspace, self.item, self.agent),
        )
        if workspace.store.append([dispatch]):
            settle(workspace, self.item, "blocked", lambda about: about.split()[0] == self.agent)

    def rejoin(self) -> None:
        """Learn from the ledger whether a reviewer that has begun has reported, and its round."""
        verdicts = verdicts_since(self.workspace, self.item, self.thread, self.agent)
        self.reported = any(verdict.thread == self.thread for verdict in verdicts)
        if verdicts:
            self.terms = attrs.evolve(self.terms, round=verdicts[0].round)

    def add_sections(self, names: Collection[str], data: object) -> None:
        """Keep part of a report that is handed in piece by piece."""
        for name in names:
            earlier = self._sections.get(name)
            if name not in _LISTS:
                self._sections[name] = data
            elif isinstance(earlier, list):
                earlier += _as_list(data)
            else:
                self._sections[name] = _as_list(data)

    def end(
        self, report: object, key: str, model: str, tier: Tier | None, floor: Tier | None
    ) -> Ending:
        """Book the report, once for each `key`. `model` wrote it, and `floor` is the floor now."""
        workspace, item, agent = self.workspace, self.item, self.agent
        id = f"report:{self.thread}:{key}"
        fields = self._sections | (report if isinstance(report, dict) else {})
        # A reviewer that is woken for another look opens a round of its own.
        round = id if self.reported else self.terms.round
        self._sections, self.reported = {}, True
        if agent not in CRITICS:
            return Ending(*record_report(workspace, item, fields, id, self.thread, agent))
        # A lasting refusal, or the user, may have lowered the floor since the dispatch.
        floors = [each for each in (self.floor, floor) if each]
        too_weak = bool(floors) and all(not tier or is_below(tier, each) for each in floors)
        warnings = record_review(
            workspace,
            item,
            fields,
            id=id,
            thread=self.thread,
            agent=agent,
            round=round,
            model=model,
            below_floor=too_weak,
        )
        return Ending(warnings, news=self._loop_news())

    def _loop_news(self) -> str:
        workspace, item, name = self.workspace, self.item, loops.LOOP_OF[self.agent]
        loop = loops_of(workspace, item)[name]
        if stop := stop_of(workspace, item, loop):
            return prompt("stopped", reason=stop.message)
        if loop.phase == "approved":
            return prompt("review_approved", critic=self.agent, item=item.name)
        outcome = last_rejection(workspace, item, name)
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


def _as_list(data: object) -> list[object]:
    return list(data) if isinstance(data, list) else [data]
