"""Reads a JSONL file of prompts."""

import json
import re
from typing import BinaryIO

from opsx_host.batch._choice import Choice
from opsx_host.batch.port import Job, Provider
from opsx_host.errors import UsageError
from opsx_render import Notice

_LEAST_TOKENS, _MOST_TOKENS = 16, 1_000_000

# Anthropic's rule. It holds for both vendors, so that one file suits either.
_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
# A data frame writes `500.0` in a column that has gaps.
_WHOLE = re.compile(r"([0-9]{1,7})(\.0)?")
_FIELDS = ("id", "prompt", "system", "max_tokens")
_SURROGATE = re.compile("[\ud800-\udfff]")
_MOST_PROBLEMS = 10
_LONGEST_QUOTE = 70


def read_prompts(
    file: BinaryIO, name: str, provider: Provider, choice: Choice, max_tokens: int
) -> list[Job]:
    """Read every line, or refuse the file and name its bad ones."""
    raw = file.read(provider.most_bytes + 1)
    if len(raw) > provider.most_bytes:
        raise UsageError(
            "batch.too_large", provider=provider.name, limit=provider.most_bytes // 10**6
        )
    try:
        text = raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        raise UsageError(
            "batch.not_text", file=name, line=raw.count(b"\n", 0, error.start) + 1
        ) from None
    jobs: list[Job] = []
    lines: dict[str, int] = {}
    problems: list[Notice] = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        # Joining files leaves the byte order mark of each at the start of a line.
        if not (line := line.lstrip("\ufeff").strip()):
            continue
        if len(jobs) == provider.most_requests:
            raise UsageError("batch.too_many", provider=provider.name, limit=f"{len(jobs):,}")
        try:
            job = _job(line, str(len(jobs) + len(problems) + 1), max_tokens)
            choice.check_output(job.max_tokens)
            if lines.setdefault(job.id, number) != number:
                raise UsageError("batch.duplicate_id", id=job.id, first=lines[job.id])
            jobs.append(job)
        except UsageError as error:
            problems.append(Notice("batch.bad_line", line=number, problem=error.notice))
            if len(problems) == _MOST_PROBLEMS:
                break
    if problems:
        raise UsageError("batch.bad_lines", file=name, problems=problems)
    if not jobs:
        raise UsageError("batch.no_prompts", file=name)
    return jobs


def _job(line: str, place: str, max_tokens: int) -> Job:
    try:
        fields = json.loads(line, object_pairs_hook=_once_each)
    except json.JSONDecodeError as error:
        raise UsageError("batch.not_json", cause=error.msg, column=error.colno) from None
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise UsageError("batch.not_object")
    if stray := [key for key in fields if key not in _FIELDS]:
        raise UsageError("batch.unknown_field", field=stray[0][:_LONGEST_QUOTE], known=_FIELDS)
    given = {key: value for key, value in fields.items() if value is not None}
    id, tokens = given.get("id", place), given.get("max_tokens", max_tokens)
    if type(id) not in (str, int) or not _ID.fullmatch(str(id)):
        raise UsageError("batch.bad_id", id=str(id)[:_LONGEST_QUOTE])
    whole = _WHOLE.fullmatch(str(tokens))
    if not whole or not _LEAST_TOKENS <= int(whole[1]) <= _MOST_TOKENS:
        raise UsageError("batch.bad_max_tokens", least=_LEAST_TOKENS, most=_MOST_TOKENS)
    prompt, system = _text(given, "prompt"), _text(given, "system")
    if not prompt:
        raise UsageError("batch.no_prompt")
    return Job(str(id), prompt, int(whole[1]), system)


def _once_each(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for key, value in pairs:
        if key in fields:
            raise UsageError("batch.repeated_field", field=key[:_LONGEST_QUOTE])
        fields[key] = value
    return fields


def _text(fields: dict[str, object], field: str) -> str:
    value = fields.get(field, "")
    if not isinstance(value, str) or _SURROGATE.search(value):
        raise UsageError("batch.not_string", field=field)
    return value if value.strip() else ""
