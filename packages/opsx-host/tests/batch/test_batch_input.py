"""A file of prompts is read however it is saved, or refused before upload."""

import json
from pathlib import Path

import pytest

from opsx_host.batch import providers

anthropic_only = pytest.mark.parametrize("vendor", ["anthropic"], indirect=True)


@anthropic_only
@pytest.mark.parametrize("written", [500, 500.0, "500"])
def test_a_token_limit_may_be_written_as_exporters_write_it(project, vendor, written):
    project.batch(*project.prompts("a", max_tokens=written))

    assert json.dumps(vendor.last.requests["a"]["max_tokens"]) == "500"


def test_duplicate_and_ill_formed_ids_are_refused_before_upload(project, vendor):
    refusal = project.batch(*project.prompts("a", "a/b:1", "a", "x" * 65), code=2).stderr

    assert "line 2: the id `a/b:1`" in refusal
    assert "line 3: the id `a` is also on line 1" in refusal
    assert "line 4: the id `xxx" in refusal
    assert vendor.calls == []


@anthropic_only
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "has no prompts"),
        (b'{"prompt": "a",}', "line 1: not JSON"),
        (b'[{"prompt": "a"}]', "not an object"),
        (b"[" * 100_000, "not an object"),
        (b'{"prompt": "a", "model": "b"}', "`model` is none of"),
        (b'{"prompt": "a", "prompt": "b"}', "given twice"),
        (b'{"prompt": " "}', "missing or empty"),
        (b'{"prompt": "\\ud800"}', "valid Unicode"),
        (b'{"prompt": "a", "max_tokens": true}', "whole number"),
        (b'{"prompt": "a"}\n{"prompt": "caf\xe9"}', "not UTF-8 text at line 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(project, content, cause):
    args = project.prompts()
    Path("prompts.jsonl").write_bytes(content)

    assert cause in project.batch(*args, code=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_is_saved(project, vendor, encoding):
    args = project.prompts()
    text = '\r\n{"prompt": "你好\u2028é"}\r\n\r\n{"id": 7, "prompt": "b", "system": null}'
    Path("prompts.jsonl").write_bytes(text.encode(encoding))

    project.batch(*args)

    assert list(vendor.last.requests) == ["1", "7"]
    assert "你好\u2028é" in json.dumps(vendor.last.requests["1"], ensure_ascii=False)


def test_vendor_limits_are_checked_before_upload(project, vendor, monkeypatch):
    most = {"anthropic": 100_000, "openai": 50_000}[vendor.name]
    assert f"{most:,} requests" in project.batch(*project.prompts(*range(most + 1)), code=2).stderr
    args = project.prompts("a", "b")
    # The file fits, and the requests made of it do not.
    limit = Path("prompts.jsonl").stat().st_size
    monkeypatch.setattr(type(providers({})[vendor.name]), "most_bytes", limit)

    assert "larger than" in project.batch(*args, code=2).stderr
    assert vendor.calls == []
