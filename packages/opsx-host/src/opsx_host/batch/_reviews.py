"""A proposal review as one request, for a reviewer that has no tools."""

import hashlib
from functools import cache

from opsx_host.batch.port import Job
from opsx_host.errors import UserError
from opsx_host.ledger import WorkItem
from opsx_host.openspec import Change, steady_documents
from opsx_host.paths import shipped
from opsx_host.workflow import Workspace, handover_text
from opsx_render.batch_prompts import is_whole, review_card, reviewer_system
from opsx_render.pack import pack_text

AGENT = "proposal-reviewer"

_LARGEST_PACK = 400_000


def review_job(workspace: Workspace, change: Change, id: str, max_tokens: int) -> tuple[Job, str]:
    """Word the review of a change. Return it with the digest of what it reviews."""
    pack = _documents(workspace, change)
    if not any(document.text and document.text.strip() for document in change.documents()):
        raise UserError("batch.no_documents", item=change.name)
    if not is_whole(pack):
        raise UserError("batch.not_whole", item=change.name, limit=f"{_LARGEST_PACK:,}")
    card = review_card(change.name, pack, handover_text(workspace, change))
    return Job(id, card.encode(errors="replace").decode(), max_tokens, _system()), _digest(pack)


def digest_of(workspace: Workspace, item: WorkItem) -> str | None:
    """Hash a change's documents as they are now, if it still exists."""
    change = workspace.change_of(item)
    return _digest(_documents(workspace, change)) if change else None


def verdict_id(provider: str, batch: str, job: str) -> str:
    """Name the event of a review, so that it is booked once."""
    return f"batch:{provider}:{batch}:{job}:verdict"


def _documents(workspace: Workspace, change: Change) -> str:
    """A full pack lists files for an agent to read, which this reviewer cannot do."""
    pack, project = workspace.pack(change), workspace.project
    if is_whole(pack) or not project:
        return pack
    return pack_text(
        change.name, project.context(), steady_documents(project, change), _LARGEST_PACK
    )


def _digest(pack: str) -> str:
    return hashlib.sha256(pack.encode(errors="replace")).hexdigest()


@cache
def _system() -> str:
    agent = shipped("agents") / f"{AGENT}.md"
    protocol = shipped("skills") / "opsx-orchestration-protocol" / "SKILL.md"
    return reviewer_system(agent.read_text("utf-8"), protocol.read_text("utf-8"))
