"""The ledger's line in `opsx doctor`."""

from collections.abc import Mapping
from contextlib import closing

from opsx_host.ledger import Ledger, LedgerError, Scope, Totals, open_ledger, project_id
from opsx_host.paths import Paths
from opsx_render import Check, Notice

_NAMED = 10


def check_ledger(paths: Paths, env: Mapping[str, str]) -> Check:
    """Find out whether the ledger is sound and takes writes, and whether events wait for it."""
    try:
        with closing(open_ledger(paths, env)) as ledger:
            return _check(ledger, paths, env)
    except LedgerError as error:
        return Check("ledger", "fail", error.notice, Notice("ledger.check_fix"))


def _check(ledger: Ledger, paths: Paths, env: Mapping[str, str]) -> Check:
    place = ledger.db.name
    shared = place != str(paths.ledger)
    finding = Notice("ledger.absent", place=place)
    if shared or paths.ledger.exists():
        ledger.db.inspect()
        calls = ledger.totals(Scope()).get((), Totals()).calls
        finding = Notice("ledger.healthy", place=place, calls=calls)
    ledger.survey()
    if rows := list(ledger.unreadable.values()):
        finding = Notice("ledger.unreadable_rows", count=len(rows), rows=rows[:_NAMED])
        return Check("ledger", "warn", finding, Notice("ledger.unreadable_fix"))
    if stranded := sum(buffer.count_waiting() for buffer in ledger.other_buffers()):
        finding = Notice("ledger.stranded", place=place, events=stranded)
        return Check("ledger", "warn", finding, Notice("ledger.stranded_fix"))
    project = project_id(paths.cwd, env)
    if shared and not project.isalnum() and project != env.get("OPSX_PROJECT", "").strip():
        finding = Notice("ledger.no_first_commit", place=place, project=project)
        return Check("ledger", "warn", finding, Notice("ledger.no_first_commit_fix"))
    return Check("ledger", "ok", finding)
