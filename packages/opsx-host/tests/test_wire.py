"""The sidecar's loop, fed lines as the bridge writes them, and lines that it never would."""

import io
import json
from pathlib import Path
from typing import get_args

import attrs
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from opsx_host.session.events import Event
from opsx_host.wire._codec import PROTOCOL
from opsx_host.wire._loop import serve
from opsx_host.wire._tags import TAGS

STORED = json.loads((Path(__file__).parent / "fixtures" / "memory-0.1.json").read_text())
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
JSON = st.recursive(
    SCALARS | st.sampled_from(["coder", "opsx", "change: a", "\ud83d", "\0"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=3,
)
# An `open` with arbitrary paths would put a ledger anywhere.
EVENTS = st.one_of(
    st.fixed_dictionaries(
        {"type": st.just(TAGS[kind])}, optional=dict.fromkeys(attrs.fields_dict(kind), JSON)
    )
    for kind in get_args(Event)
    if TAGS[kind] != "open"
)
seeded = settings(
    derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def line(id, event):
    return json.dumps({"id": id, "session": "s", "event": event}).encode() + b"\n"


def opening(host, **fields):
    paths = {name: str(getattr(host, name)) for name in ("cwd", "agent_dir", "agent_db")}
    facts = {"type": "facts", "models": host.rows()}
    return [line(1, facts), line(2, {"type": "open", **paths, **fields})]


def replies(host, lines):
    output = io.BytesIO()
    serve(host.plugin, lines, output)
    hello, *rest = map(json.loads, output.getvalue().splitlines())
    assert hello["protocol"] == PROTOCOL
    return rest


@pytest.mark.parametrize("extra", [{}, {"added_by_a_later_version": 1}])
def test_what_the_first_version_stored_in_a_session_is_read_and_kept(host, extra):
    host.change()
    lines = [*opening(host, memory=STORED | extra), line(3, {"type": "prompt", "text": "go"})]

    effects = {effect["type"]: effect for effect in replies(host, lines)[-1]["effects"]}

    state = effects["remember"]["state"]
    assert {key: state[key] for key in STORED} == STORED | {"told": state["told"]}
    assert effects["instruct"]["texts"][-1] == "The pack as it was."
    assert "Active change: add-login." in effects["tell"]["text"]


@settings(seeded, max_examples=100)
@given(junk=st.lists(st.binary() | JSON.map(lambda data: json.dumps(data).encode())))
def test_junk_never_costs_the_next_request_its_reply(host, junk):
    lines = [*junk, b"[" * 100_000, b'{"id": 1e999}', line(7, {"type": "lull"})]

    assert replies(host, lines)[-1] == {"id": 7, "effects": []}


def test_every_request_gets_one_reply_in_order_whatever_its_event_holds(host, caplog):
    @settings(seeded, max_examples=60)
    @given(st.lists(EVENTS | JSON, max_size=8))
    def check(events):
        lines = [*opening(host), *(line(id, event) for id, event in enumerate(events, 3))]

        assert [reply["id"] for reply in replies(host, lines)] == list(range(1, len(lines) + 1))

    check()
    caplog.clear()
