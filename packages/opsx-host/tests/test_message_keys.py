"""Every message that the source names exists."""

import ast
import re
import tomllib
from pathlib import Path
from typing import get_args

import opsx_host
import opsx_render
import opsx_select
from opsx_host.openspec import Zone
from opsx_routing.loops import Outcome

RENDER = Path(opsx_render.__file__).parent
TABLES = {
    path.stem: tomllib.loads(path.read_text(encoding="utf-8"))["en"]
    for path in (RENDER / "messages").glob("*.toml")
}
KEYS = {f"{topic}.{name}" for topic, table in TABLES.items() for name in table}
SPEAKERS = {"say", "Notice", "UserError", "UsageError"}
FILE_TYPES = {"csv", "db", "html", "j2", "json", "jsonl", "md", "toml", "ts", "yaml", "yml"}


def named_keys():
    """The first argument of whatever words a message, and any other literal like `topic.name`."""
    for path in [*RENDER.rglob("*.py"), *Path(opsx_host.__file__).parent.rglob("*.py")]:
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        prefixes = {part for n in nodes if isinstance(n, ast.JoinedStr) for part in n.values}
        spoken = {
            n.args[0]
            for n in nodes
            if isinstance(n, ast.Call) and n.args and ast.unparse(n.func).split(".")[-1] in SPEAKERS
        }
        for node in nodes:
            if not isinstance(node, ast.Constant) or node in prefixes:
                continue
            key = re.fullmatch(r"([a-z_]+)\.([\w-]+)", str(node.value))
            if key and (node in spoken or (key[1] in TABLES and key[2] not in FILE_TYPES)):
                yield key[0], f"{path.name}:{node.lineno}"


def test_every_literal_key_is_in_its_table():
    named = dict(named_keys())

    assert "picking.no_match" in named
    assert {key: place for key, place in named.items() if key not in KEYS} == {}


def test_why_has_words_for_every_filter_and_key_of_the_selector():
    names = {*get_args(opsx_select.FilterName), *get_args(opsx_select.KeyName)}

    assert "billing" in names
    assert names - set(TABLES["why"]) == set()


def test_every_text_for_a_model_is_used_and_every_use_has_its_text():
    table = tomllib.loads((RENDER / "prompts.toml").read_text(encoding="utf-8"))
    used = {f"zone_{zone}" for zone in get_args(Zone)}
    used |= {f"review_{outcome}" for outcome in get_args(Outcome) if outcome != "approve"}
    used |= {f"check_{status}" for status in ("passed", "failed", "timed_out")}
    used |= {f"flag_test_{what}" for what in ("deleted", "skipped", "edited")}
    used |= {"flag_check_config"}
    used |= {f"diff_{of}{how}" for of in ("change", "since") for how in ("", "_long", "_empty")}
    for path in [*RENDER.rglob("*.py"), *Path(opsx_host.__file__).parent.rglob("*.py")]:
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(call, ast.Call) and ast.unparse(call.func) == "prompt":
                key = call.args[0]
                keys = [key.body, key.orelse] if isinstance(key, ast.IfExp) else [key]
                for name in (key.value for key in keys if isinstance(key, ast.Constant)):
                    gaps = set(re.findall(r"\{(\w+)\}", table[name]))
                    assert gaps == {keyword.arg for keyword in call.keywords}, name
                    used.add(name)

    assert used == set(table)
