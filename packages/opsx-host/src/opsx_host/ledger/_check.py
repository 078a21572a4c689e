"""The ledger's line in `opsx doctor`."""

from collections.abc import Mapping
from contextlib import closing

from opsx_host.ledger._opening import open_ledger
from opsx_host.ledger._project import project_id
from opsx_host.ledger._spool import Spool
from opsx_host.ledger._spool_files import other_spools, spool_files
from opsx_host.ledger.port import LedgerError, Scope, Totals
from opsx_host.paths import Paths
from opsx_render import Check, Notice

_NAMED = 10


def check_ledger(paths: Paths, env: Mapping[str, str]) -> Check:
    """Find out whether the ledger is sound and takes writes, and whether events wait for it."""
    try:
        return _check(paths, env)
    except LedgerError as error:
        return Check("ledger", "fail", error.notice, Notice("ledger.check_fix"))


def _check(paths: Paths, env: Mapping[str, str]) -> Check:
    with closing(open_ledger(paths, env)) as ledger:
        place = ledger.db.name
        shared = place != str(paths.ledger)
        if shared or paths.ledger.exists():
            ledger.db.inspect()
            ledger.survey()
            calls = ledger.totals(Scope()).get((), Totals()).calls
            finding = Notice("ledger.healthy", place=place, calls=calls)
        else:
            finding = Notice("ledger.absent", place=place)
        for file in spool_files(paths, env):
            with closing(Spool(file, wait=5)) as spool:
                spool.survey()
                spool.deliver(ledger)
    if rows := list(ledger.unreadable.values()):
        finding = Notice("ledger.unreadable_rows", count=len(rows), rows=rows[:_NAMED])
        return Check("ledger", "warn", finding, Notice("ledger.unreadable_fix"))
    stranded = 0
    for file in other_spools(paths, env):
        with closing(Spool(file, wait=5)) as spool:
            stranded += spool.waiting()
    if stranded:
        finding = Notice("ledger.stranded", place=place, events=stranded)
        return Check("ledger", "warn", finding, Notice("ledger.stranded_fix"))
    project = project_id(paths.cwd, env)
    if shared and not project.isalnum() and project != env.get("OPSX_PROJECT", "").strip():
        finding = Notice("ledger.no_first_commit", place=place, project=project)
        return Check("ledger", "warn", finding, Notice("ledger.no_first_commit_fix"))
    return Check("ledger", "ok", finding)
