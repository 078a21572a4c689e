"""Whatever a file holds, loading gives a config that can be written out and read again."""

import json
from pathlib import Path

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from opsx_config import as_data, json_schema

EVERY_KEY = Path(__file__).with_name("every_key.yml").read_text(encoding="utf-8")

FRAGMENTS = st.sampled_from(
    [
        *"\n\r\t :,-?#&*!|>'\"%@`[]{}\\.$0159：，\u3000\u2028\x85\ufeff😀",
        *["\n  ", ": ", "- ", "&a ", "*a", "---\n", "...\n", "!!str ", "%YAML ", "e9", "off"],
        *(f"{key}: " for key in json_schema()["properties"]),
    ]
)
NOISE = st.lists(FRAGMENTS, max_size=20).map("".join)


@st.composite
def edited_samples(draw):
    text = EVERY_KEY
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(FRAGMENTS) + text[start + draw(st.integers(0, 5)) :]
    return text


AMOUNTS = st.builds(
    "budget:\n  {}: {}".format,
    st.sampled_from(["usd", "tokens", "warn_at"]),
    st.text("0015.,_e-$%kM ", max_size=12),
)


@seed(1)
@settings(max_examples=300, deadline=None, database=None)
@given(st.one_of(st.text(), st.binary(), NOISE, AMOUNTS, edited_samples()))
def test_any_file_loads_and_survives_a_round_trip(layers, clean, text):
    loaded = layers(text)
    for found in loaded.diagnostics:
        assert str(found).isprintable()
        assert found.message
        assert found.fix
    assert clean(json.dumps(as_data(loaded.config), ensure_ascii=False)) == loaded.config
