"""The bridge's hashes of each wire's payloads, under Bun, give the right cause or `unknown`."""

import json
import subprocess
from importlib.resources import files

import pytest

from harness import toolchain
from opsx_routing.cache import Prefix, cause

SCRIPT = """
const { Prefixes } = await import(process.env.PREFIX_MODULE);
const prefixes = new Prefixes();
for (const payload of await Bun.stdin.json()) {
  if (payload !== null) prefixes.saw(payload);
  prefixes.answered();
}
console.log(JSON.stringify(prefixes.hold()()));
"""
MARK = {"cache_control": {"type": "ephemeral"}}
POINT = {"cachePoint": {"type": "default"}}
FIRST = {"effort": "low", "tool": "read", "system": "Be brief.", "texts": ["one", "two"]}


def said(texts, role="user"):
    return [{"role": role, "content": text} for text in texts]


def anthropic(effort, tool, system, texts):
    last = {"role": "user", "content": [{"type": "text", "text": texts[-1], **MARK}]}
    return {
        "model": "m",
        "output_config": {"effort": effort},
        "tools": [{"name": tool}],
        "system": [{"type": "text", "text": system, **MARK}],
        "messages": [*said(texts[:-1]), last],
        "max_tokens": 9000 - len(texts),
    }


def chat(effort, tool, system, texts):
    return {
        "model": "m",
        "reasoning_effort": effort,
        "tools": [{"function": {"name": tool}}],
        "messages": [*said([system], "system"), *said(texts)],
    }


def ollama(effort, **parts):
    return {**chat(None, **parts), "think": effort}


def responses(effort, tool, system, texts):
    marked = {"type": "input_text", "text": texts[-1], "prompt_cache_breakpoint": {}}
    return {
        "model": "m",
        "reasoning": {"effort": effort},
        "tools": [{"name": tool}],
        "input": [*said([system], "developer"), *said([*texts[:-1], [marked]])],
        "prompt_cache_key": "session",
    }


def codex_lite(effort, tool, system, texts):
    tools = {"type": "additional_tools", "role": "developer", "tools": [{"name": tool}]}
    return {
        "type": "response.create",
        "model": "m",
        "reasoning": {"effort": effort},
        "input": [tools, *said([system], "developer"), *said(texts)],
        "client_metadata": {"turn": len(texts)},
    }


def gemini(effort, tool, system, texts):
    return {
        "model": "m",
        "contents": [{"role": "user", "parts": [{"text": text}]} for text in texts],
        "config": {
            "thinkingConfig": {"thinkingLevel": effort},
            "tools": [{"functionDeclarations": [{"name": tool}]}],
            "systemInstruction": {"parts": [{"text": system}]},
        },
    }


def gemini_cli(**parts):
    plain, step = gemini(**parts), len(parts["texts"])
    thinking = {"thinkingConfig": plain["config"].pop("thinkingConfig")}
    request = {"contents": plain["contents"], **plain["config"], "generationConfig": thinking}
    request["labels"] = {"last_step_index": step}
    return {"project": "p", "model": "m", "requestId": f"agent/{step}", "request": request}


def bedrock(effort, tool, system, texts):
    messages = said([{"text": text}] for text in texts)
    messages[-1]["content"].append(POINT)
    return {
        "additionalModelRequestFields": {"output_config": {"effort": effort}},
        "toolConfig": {"tools": [{"toolSpec": {"name": tool}}]},
        "system": [{"text": system}, POINT],
        "messages": messages,
        "inferenceConfig": {"maxTokens": 9000},
    }


def delta(*texts, role="user"):
    return {**responses(**FIRST), "previous_response_id": "resp_1", "input": said(texts, role)}


def replay(*texts, **changes):
    return responses(**{**FIRST, "texts": texts, **changes})


@pytest.fixture
def cause_of(require_isolation, tmp_path):
    """Names the cause after some turns. `None` is a turn whose payload omp did not show."""

    def run(*payloads):
        module = files("opsx_host") / "bridge" / "prefix.ts"
        hashes = subprocess.check_output(
            [toolchain.bun(), "--no-install", "--eval", SCRIPT],
            input=json.dumps(payloads).encode(),
            cwd=tmp_path,
            env={"HOME": str(tmp_path), "PREFIX_MODULE": str(module)},
        )
        return cause(
            **{key: found and Prefix(**found) for key, found in json.loads(hashes).items()}
        )

    return run


@pytest.mark.parametrize(
    "wire", [anthropic, chat, ollama, responses, codex_lite, gemini, gemini_cli, bedrock]
)
@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({}, "nothing"),
        ({"effort": "high"}, "model"),
        ({"tool": "write"}, "tools"),
        ({"system": "Be long."}, "system"),
        ({"texts": ["ONE", "two", "three"]}, "messages"),
    ],
)
def test_each_section_is_found_on_each_wire(cause_of, wire, change, named):
    second = {**FIRST, "texts": ["one", "two", "three"], **change}

    assert cause_of(wire(**FIRST), wire(**second)) == named


@pytest.mark.parametrize(
    ("later", "named"),
    [
        ([], "nothing"),
        ([delta("four")], "nothing"),
        ([delta("A notice.", role="developer")], "nothing"),
        ([{**delta("four"), "tools": []}], "tools"),
        ([replay("one", "two", "answer", "three", "four", system="Be long.")], "system"),
        ([replay("one", "two", "answer", "THREE", "four")], "messages"),
        ([replay("one", "two", "answer", "three", "four")], "unknown"),
    ],
)
def test_a_chain_of_responses_is_compared_as_far_as_it_was_sent(cause_of, later, named):
    assert cause_of(responses(**FIRST), delta("three"), *later) == named


@pytest.mark.parametrize(
    "payloads",
    [
        [{"conversationState": {"turns": []}, "action": {}}] * 2,
        [{"input": "text"}] * 2,
        [{"messages": [None]}] * 2,
        ["text", 7],
        [chat(**FIRST), chat(**FIRST), None, None],
        [delta("one"), delta("two")],
        [responses(**FIRST), {**responses(**FIRST), "prompt_cache_key": "another"}],
    ],
    ids=["cursor", "no list", "no messages", "no object", "not shown", "no start", "other field"],
)
def test_what_is_not_understood_is_never_blamed_on_the_provider(cause_of, payloads):
    assert cause_of(*payloads) == "unknown"
