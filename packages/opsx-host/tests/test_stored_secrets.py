"""What agents write is stored with its credentials masked, and with its names as they are."""

import pytest

from opsx_host.session import events

QUOTE = "It commits SMTP_PASSWORD=hunter2 in .env"
MASKED = "It commits SMTP_PASSWORD=[secret] in .env"


@pytest.fixture(autouse=True)
def scratchpad(begin):
    return begin() / "scratchpad.md"


def test_a_quoted_password_reaches_no_file_export_card_or_notice(host, opsx, scratchpad, tmp_path):
    [coder] = host.dispatch("coder")
    host.send(events.Note(zone="facts", text=QUOTE, evidence="DB_PASS: hunter2"), coder)
    host.send(events.Note(zone="facts", text="No.", supersedes="F1", evidence=QUOTE), coder)
    host.hand_in(coder, {"status": "blocked", "summary": QUOTE})
    [reviewer] = host.dispatch("code-reviewer")
    findings = [
        {"severity": "P0", "message": QUOTE, "file": "auth/token.py:12"},
        {"severity": "P1", "message": "password:\n  hunter2", "file": "DB_PASS=hunter2"},
        {"severity": "P1", "message": {"apiKey": "hunter2"}},
    ]
    host.hand_in(reviewer, {"status": "done", "summary": QUOTE, "findings": findings})

    export = opsx("ledger", "export").stdout
    resumed = opsx("pack", "add-login", "--resume").stdout
    assert scratchpad.read_text().count(MASKED) == 3
    assert MASKED in export
    assert host.items[0]["message"].endswith(MASKED)
    assert resumed.count(f"P0 auth/token.py:12: {MASKED}") == 1
    assert "hunter2" not in export + resumed + str(host.effects)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []


def test_a_secret_is_masked_before_its_summary_is_cut_short(host, opsx):
    [coder] = host.dispatch("coder")
    address = "postgres://app:correct-horse-battery-staple@db"

    host.hand_in(coder, {"status": "done", "summary": f"{'x' * 570} {address}"})

    assert "postgres://app:[secret]@db" in opsx("ledger", "export").stdout


def test_a_note_written_straight_into_the_file_is_masked_and_the_users_own_is_not(host, scratchpad):
    own = "## Facts\r\n\r\n- F1 (me): Test with DB_PASS=local\r\n"
    scratchpad.write_bytes(own.encode())
    [coder] = host.dispatch("coder")

    assert host.write(coder, scratchpad, f"{own}- F2 (coder): {QUOTE}\r\n") is None

    assert scratchpad.read_bytes().decode() == f"{own}- F2 (coder): {MASKED}\r\n"


def test_names_that_begin_like_keys_are_stored_as_they_are(host, scratchpad):
    text = "migrate-pk-columns-to-uuid-v7 drops pk_users_2024_partition_idx"
    [coder] = host.dispatch("coder")

    host.send(events.Note(zone="facts", text=text), coder)
    host.review("revise", {"severity": "P1", "message": text})

    assert scratchpad.read_text().count(text) == 2


def test_a_finding_whose_file_has_a_credentials_name_is_noted_once_and_closes(host, scratchpad):
    finding = {"severity": "P1", "message": "Anyone may read this.", "file": "secret"}
    host.review("revise", finding)
    host.review("revise", finding)
    assert host.data("pack", "add-login", "--resume")["resume"].count("may read this") == 1

    host.review("approve")

    assert "may read this" not in host.data("pack", "add-login", "--resume")["resume"]
