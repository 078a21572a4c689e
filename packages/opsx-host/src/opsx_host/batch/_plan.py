"""Works out a batch and its estimate, and refuses what should not be sent. No request is made."""

import hashlib
import json
from collections.abc import Sequence
from typing import BinaryIO, Literal

import attrs

from opsx_host.batch._checks import PartChecker
from opsx_host.batch._choice import Choice
from opsx_host.batch._history import batches
from opsx_host.batch._prices import tokens_in
from opsx_host.batch._prompts import read_prompts
from opsx_host.batch._reviews import review_job
from opsx_host.batch.port import Job, Payload, Provider
from opsx_host.errors import UsageError, UserError
from opsx_host.ledger import Submitted, WorkItem
from opsx_host.openspec import Change
from opsx_host.workflow import Workspace, loops_of
from opsx_render import Notice
from opsx_render.batch import BatchEstimate, ItemEstimate
from opsx_render.batch_prompts import REVIEW_SCHEMA
from opsx_render.costs import count
from opsx_routing.budget import Money

# At its highest effort a model reasons at length, and a review that is cut off is paid for in vain.
_REVIEW_TOKENS = 64_000
_ANSWER_TOKENS = 4096
_MOST_REASONS = 20


@attrs.frozen
class Plan:
    """A batch that may be sent, with the events that will record it."""

    payload: Payload
    parts: tuple[Submitted, ...]
    estimate: BatchEstimate
    again: bool


@attrs.frozen
class Planner:
    """`again` allows work that was submitted before."""

    workspace: Workspace
    provider: Provider
    choice: Choice
    max_tokens: int | None = None
    again: bool = False

    def reviews(self, names: Sequence[str]) -> Plan:
        """Plan the reviews of changes. With no names, take each change that nothing rules out."""
        workspace = self.workspace
        if not workspace.project:
            raise UserError("workflow.no_project")
        tokens = self._output(_REVIEW_TOKENS if self.choice.effort else _ANSWER_TOKENS)
        checker = PartChecker(workspace, batches(workspace), again=self.again)
        # Listed once, because `require_change` lists every change at each call.
        known = {name: workspace.change(name) for name in workspace.names()}
        chosen: list[tuple[Job, Submitted]] = []
        skipped = []
        for name in dict.fromkeys(names or known):
            try:
                change = known.get(name) or workspace.require_change(name)
                job, part = self._review(change, len(chosen), tokens, named=bool(names))
                checker.check(part)
                chosen.append((job, part))
            except UserError as error:
                if names:
                    raise
                skipped.append(error.notice)
        if not chosen:
            why = Notice("batch.nothing_to_review" if skipped else "workflow.no_changes")
            for reason in skipped[:_MOST_REASONS]:
                why = Notice("batch.listed", earlier=why, reason=reason)
            raise UserError("batch.problem", problem=why)
        jobs = [job for job, _ in chosen]
        payload = self._payload(jobs, review=True)
        parts = [
            self._part(part.item, "review", part.digest, payload, [job]) for job, part in chosen
        ]
        return self._plan(payload, parts, [Notice("batch.skipped", reason=it) for it in skipped])

    def prompts(self, file: BinaryIO, name: str, change: str | None) -> Plan:
        """Plan a file of prompts, at a change's expense or else as a session of its own."""
        workspace = self.workspace
        change = change and workspace.require_change(change).name
        jobs = read_prompts(file, name, self.provider, self.choice, self._output(_ANSWER_TOKENS))
        content = json.dumps([self.choice.id, sorted((j.id, j.system, j.prompt) for j in jobs)])
        digest = hashlib.sha256(content.encode()).hexdigest()
        session = WorkItem.of_session(workspace.project_id, f"batch-{digest[:8]}")
        item = workspace.item(change) if change else session
        payload = self._payload(jobs, review=False)
        plan = self._plan(payload, [self._part(item, "prompts", digest, payload, jobs)], [])
        PartChecker(workspace, batches(workspace), again=self.again).check(plan.parts[0])
        return plan

    def _output(self, default: int) -> int:
        """Lower a default to the model's limit. The user's own number is kept or refused."""
        if self.max_tokens:
            self.choice.check_output(self.max_tokens)
            return self.max_tokens
        return min(default, self.choice.output_limit or default)

    def _review(
        self, change: Change, place: int, tokens: int, *, named: bool
    ) -> tuple[Job, Submitted]:
        name, item = change.name, self.workspace.item(change.name)
        phase = loops_of(self.workspace, item)["proposal"].phase
        if phase == "stopped":
            raise UserError("batch.loop_stopped", item=name)
        if phase == "approved" and not (named or self.again):
            raise UserError("batch.approved", item=name)
        job, digest = review_job(self.workspace, change, f"review-{place + 1}", tokens)
        return job, self._part(item, "review", digest, self._payload([job], review=True), [job])

    def _payload(self, jobs: Sequence[Job], *, review: bool) -> Payload:
        return Payload(
            model=self.choice.id,
            jobs=tuple(jobs),
            effort=self.choice.effort,
            efforts=self.choice.efforts,
            schema=REVIEW_SCHEMA if review else None,
        )

    def _part(
        self,
        item: WorkItem,
        purpose: Literal["review", "prompts"],
        digest: str,
        payload: Payload,
        jobs: Sequence[Job],
    ) -> Submitted:
        most: list[Money] = []
        tokens = 0
        schema = tokens_in(json.dumps(payload.schema)) if payload.schema else 0
        for job in jobs:
            system, prompt = tokens_in(job.system), tokens_in(job.prompt) + schema
            self._check_window(item.name if purpose == "review" else job.id, system + prompt)
            usage = self.provider.worst_usage(payload, job, system, prompt)
            most.append(self.choice.rates.billed(usage))
            tokens += system + prompt + job.max_tokens
        return Submitted(
            at=0,
            item=item,
            provider=self.provider.name,
            batch="",
            model=payload.model,
            purpose=purpose,
            jobs=tuple((job.id, item.name) for job in jobs),
            estimate=Money(sum(most)),
            tokens=tokens,
            digest=digest,
            prices=tuple(map(str, attrs.astuple(self.choice.rates))),
        )

    def _check_window(self, name: str, tokens: int) -> None:
        """The count is a guess on the high side, so only a prompt far too long is refused."""
        window = self.choice.context_window
        if window and tokens > 2 * window:
            raise UsageError("batch.too_long", id=name, model=self.choice.id, window=count(window))

    def _plan(
        self, payload: Payload, parts: Sequence[Submitted], skipped: Sequence[Notice]
    ) -> Plan:
        provider = self.provider
        if provider.size(payload) > provider.most_bytes:
            limit = provider.most_bytes // 10**6
            raise UsageError("batch.too_large", provider=provider.name, limit=limit)
        output = sum(job.max_tokens for job in payload.jobs)
        estimate = BatchEstimate(
            provider=provider.name,
            model=payload.model,
            effort=payload.effort,
            purpose=parts[0].purpose,
            input=sum(part.tokens for part in parts) - output,
            output=output,
            shares=tuple(ItemEstimate(p.item.change, len(p.jobs), p.estimate) for p in parts),
            warnings=(*self.choice.warnings, *skipped),
        )
        return Plan(payload, tuple(parts), estimate, self.again)
