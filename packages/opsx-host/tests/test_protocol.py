"""The bridge's types in `protocol.ts` and the Python classes describe the same messages."""

import re
from typing import get_args

import attrs
import pytest

from opsx_host.paths import shipped
from opsx_host.picking import HostAgent
from opsx_host.session.effects import Effect
from opsx_host.session.events import Assignment, Event, HostSetup, Use
from opsx_host.wire._codec import PROTOCOL
from opsx_host.wire._tags import TAGS
from opsx_routing.cache import Prefix

SOURCE = (shipped("bridge") / "protocol.ts").read_text("utf-8")


def members(union):
    """The text of each member's fields, by the member's tag."""
    declaration = SOURCE.split(f"export type {union} =")[1].split("\n\n")[0]
    return dict(re.findall(r'\{\s*type: "(\w+)"([^}]*)\}', declaration))


def assert_same_fields(text, kind):
    fields = attrs.fields_dict(kind)
    assert set(re.findall(r"(\w+)\??:", text)) == set(fields), kind
    for optional in re.findall(r"(\w+)\?:", text):
        assert fields[optional].default is not attrs.NOTHING, (kind, optional)


def test_both_sides_speak_one_protocol():
    assert f"export const PROTOCOL = {PROTOCOL};" in SOURCE


def test_every_event_and_effect_has_a_tag_of_its_own():
    assert set(TAGS) == {*get_args(Event), *get_args(Effect)}
    assert len(set(TAGS.values())) == len(TAGS)


@pytest.mark.parametrize(
    ("name", "union"), [("Event", Event), ("Effect", Effect)], ids=["events", "effects"]
)
def test_the_unions_have_the_same_tags_and_fields(name, union):
    declared = members(name)

    assert set(declared) == {TAGS[kind] for kind in get_args(union)}
    for kind in get_args(union):
        assert_same_fields(declared[TAGS[kind]], kind)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("Use", Use),
        ("HostSetup", HostSetup),
        ("HostAgent", HostAgent),
        ("Assignment", Assignment),
        ("Prefix", Prefix),
    ],
)
def test_the_records_inside_events_have_the_same_fields(name, kind):
    text = SOURCE.split(f"export interface {name} {{")[1].split("}")[0]

    assert_same_fields(text, kind)
