"""Opens an attention item when a provider charges for overage that no booked call explains."""

from itertools import pairwise

from opsx_host.ledger import Opened, Reading, WindowReading, WorkItem
from opsx_host.workflow._attention import raise_attention
from opsx_host.workflow._workspace import Workspace
from opsx_render import Notice
from opsx_render.quota import meter_amount
from opsx_routing.quota import REPORT_LAG, Rise, unexplained

# Older calls say nothing about a rise, and reading them all would hold up a session.
_LONGEST_GAP = 31 * 86_400


def check_overage(workspace: Workspace, reading: Reading, item: WorkItem) -> Opened | None:
    """Compare a reading that was just stored with those before it. Return the item that opens.

    While a provider has an open item in this project, it gets no other.
    """
    meters = [window for window in reading.windows if window.amount is not None]
    if not meters:
        return None
    records, provider = workspace.store.quota, reading.provider
    stored = records.readings(provider, reading.at - 2 * REPORT_LAG, reading.at)
    for meter in meters:
        rises = _rises(stored, meter)
        if not rises or rises[-1].end != reading.at:
            continue
        start = max(rises[0].start - REPORT_LAG, reading.at - _LONGEST_GAP)
        calls = records.calls(provider, start, reading.at, workspace.project_id)
        missing = unexplained(rises, calls, in_usd=meter.unit == "usd")
        if missing and not records.in_outage():
            notice = Notice(
                "quota.overage",
                provider=provider,
                meter=meter.label,
                rise=meter_amount(rises[-1].size, meter.unit),
                missing=meter_amount(missing, meter.unit),
            )
            return _open(workspace, item, f"{provider} {records.machine}", notice)
    return None


def _rises(readings: list[Reading], meter: WindowReading) -> list[Rise]:
    amounts = [
        (reading, window.amount)
        for reading in readings
        if (window := reading.window(meter.id)) and window.amount is not None
    ]
    return [
        Rise(earlier.at, later.at, after - before)
        for (earlier, before), (later, after) in pairwise(amounts)
        if after > before and earlier.accounts == later.accounts
    ]


def _open(workspace: Workspace, item: WorkItem, about: str, notice: Notice) -> Opened | None:
    for opened in workspace.store.attention(workspace.scope()):
        if (opened.kind, opened.about) == ("overage", about):
            return None
    return raise_attention(workspace, item, "overage", about, lambda _: notice)
