"""`opsx ledger export` and `import`."""

import json
from pathlib import Path

import pytest

from opsx_host.ledger import LedgerError, Scope, WorkItem
from opsx_host.ledger._store import SqlStore

EXPORT = (Path(__file__).with_name("fixtures") / "export-1.jsonl").read_text()
LINES = EXPORT.splitlines(keepends=True)


def load(machine, data, *flags):
    return machine.opsx("ledger", "import", "-", *flags, input=data)


def test_history_moves_between_the_databases_unchanged_and_only_once(local, shared, tmp_path):
    assert json.loads(load(shared, EXPORT, "--json").stdout) == {"new": 12, "known": 0}
    assert shared.opsx("ledger", "export", tmp_path / "out").exit_code == 0

    for new, known in ((12, 0), (0, 12)):
        result = local.opsx("ledger", "import", tmp_path / "out")
        assert result.stdout == f"Events imported: {new}. Already in the ledger: {known}.\n"
    assert local.opsx("ledger", "export").stdout == EXPORT
    assert local.opsx("cost", "--csv").stdout == shared.opsx("cost", "--csv").stdout


def test_unknown_types_and_fields_and_the_writers_day_are_passed_on(local):
    later = EXPORT.replace('"routed"', '"novel"').replace('"body":{', '"body":{"new":[1],')
    later = later.replace("2026-12-25", "2026-12-26")
    load(local, later)

    assert local.opsx("ledger", "export").stdout == later
    assert list(local.open().totals(Scope(), ["day"])) == [("2026-12-26",)]


@pytest.mark.parametrize(
    "data",
    [
        EXPORT.encode("utf-8-sig"),
        EXPORT.replace("\n", "\r\n").encode("utf-16"),
        EXPORT.replace("\n", "\r"),
        "\n" + EXPORT.replace("\n", " \n\n").rstrip(),
        EXPORT + EXPORT,
    ],
    ids=["bom", "powershell", "cr", "blank-lines", "joined"],
)
def test_an_export_as_other_tools_save_it_gives_the_same_ledger(local, data):
    assert load(local, data).exit_code == 0
    assert local.opsx("ledger", "export").stdout == EXPORT


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "not an export"),
        ("change,calls\n", "not an export"),
        ("".join(LINES[1:]), "not an export"),
        (EXPORT.replace('"version":1', '"version":2'), "Upgrade opsx"),
        ("".join(LINES[:-1]), "incomplete"),
        ("".join(LINES[:3] + LINES[4:]), "incomplete"),
        ("".join([*LINES[:5], "{oops\n", *LINES[5:]]), "line 6: not a JSON object"),
        (EXPORT.replace('"value":300', '"value":"300"'), "line 2: `body.value`"),
        (EXPORT.replace('"value":300', '"value":-300'), "line 2: `body`"),
        (EXPORT.replace('"at":1798200000.0', '"at":NaN', 1), "line 2: `at`"),
        (EXPORT.replace("2026-12-25", "2026-25-12", 1), "line 2: `day`"),
        (EXPORT.replace("still open", "café").encode("cp1252"), "not UTF-8"),
        (LINES[0] + "[" * 100_000, "line 2: not a JSON object"),
        (LINES[0] + "x" * 5_000_000, "line 2: longer than"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_located_and_imports_nothing(local, data, message):
    result = load(local, data)

    assert (result.exit_code, message in result.stderr) == (1, True), result.stderr
    assert not local.paths.ledger.exists()


def test_a_part_of_an_export_is_imported_only_when_asked(local):
    assert "imported: 3." in load(local, "".join(LINES[:4]), "--partial").stdout


def test_an_interrupted_import_says_how_far_it_came_and_can_be_repeated(local, monkeypatch):
    put = SqlStore.put

    def fill_up(store, entries):
        if store.totals(Scope()) and entries:
            raise LedgerError("ledger.full", place="here")
        return put(store, entries)

    with monkeypatch.context() as patch:
        patch.setattr("opsx_host.ledger.transfer._BATCH", 5)
        patch.setattr(SqlStore, "put", fill_up)
        assert "stopped after 5 of 12" in load(local, EXPORT).stderr

    assert "imported: 7. Already in the ledger: 5" in load(local, EXPORT).stdout


def test_export_can_keep_to_this_project_and_overwrites_nothing(local):
    local.open().append([local.cost(), local.cost(item=WorkItem("other", "x"))])

    assert local.opsx("ledger", "export", "--here").stdout.endswith('{"events":1}\n')
    assert "exists" in local.opsx("ledger", "export", local.paths.ledger).stderr
    assert local.opsx("ledger", "export").stdout.endswith('{"events":2}\n')
