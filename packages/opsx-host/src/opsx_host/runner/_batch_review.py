"""Has a proposal reviewed through a batch API, at half price."""

import os
import time

from opsx_catalog import bundled_models
from opsx_host import batch
from opsx_host.checks import Stopped
from opsx_host.errors import UserError
from opsx_host.picking import AvailableModels, Conditions
from opsx_host.runner._types import RunContext
from opsx_host.workflow import Trouble, Workspace


def review_in_batch(run: RunContext, workspace: Workspace, name: str) -> Trouble | None:
    """Submit the review, unless an earlier run has, and wait for it until the deadline."""

    def sleep(seconds: float) -> None:
        if run.stop.wait(min(seconds, max(run.deadline - time.time(), 0))):
            raise Stopped("git.checks_stopped")

    vendors = batch.providers(os.environ)
    poller = batch.Poller(workspace, vendors, sleep)
    if not outstanding(workspace, name):
        vendor = vendors[batch.provider_name(None, None, os.environ)]
        models = tuple(model for model in bundled_models() if model.provider == vendor.name)
        available = AvailableModels(run.settings, Conditions(models=models, now=time.time()))
        choice = batch.choose(
            available, vendor.name, review=True, model=None, effort=None, price=None
        )
        plan = batch.Planner(workspace, vendor, choice, again=True).reviews([name])
        vendor.connect()
        batch.submit(workspace, vendor, plan, lambda sent: None)
    run.listener.step(name, run.voice.say("run.step_batch"))
    seen = [poller.look(it) for it in outstanding(workspace, name)]
    for latest in poller.watch(seen):
        seen = list(latest)
        if time.time() >= run.deadline and any(it.state == "running" for it in seen):
            return Trouble("waiting", run.voice.say("run.batch_running"))
    done, problems = batch.collect_each(poller, seen)
    for collected, outcome in done:
        batch.close(workspace, collected, outcome)
    if problems:
        raise UserError("batch.problem", problem=problems[0])
    return None


def outstanding(workspace: Workspace, name: str) -> list[batch.Batch]:
    """List the batches in which a change's proposal is under review."""
    item = workspace.item(name)
    return [
        it
        for it in batch.batches(workspace)
        if not it.closed
        and any(part.item == item and part.purpose == "review" for part in it.parts)
    ]
