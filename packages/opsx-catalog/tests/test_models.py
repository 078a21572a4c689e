import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opsx_catalog import CatalogError, HostModel, Prices, rate, read_models

ROW = {
    "provider": "zai",
    "id": "glm-5.3",
    "name": "GLM-5.3",
    "thinking": {"efforts": ["low", "high"]},
    "input": ["text", "image"],
    "cost": {"input": 1.4, "output": 4.4, "cacheRead": 0.26, "cacheWrite": 0},
    "contextWindow": 1_000_000,
    "maxTokens": 131_072,
    "int": 44.9,
    "identity": {"class": "glm"},
}
MODEL = HostModel(
    provider="zai",
    id="glm-5.3",
    name="GLM-5.3",
    prices=Prices(1.4, 4.4, 0.26, 0),
    context_window=1_000_000,
    efforts=("low", "high"),
    image_input=True,
    score=44.9,
    maker="glm",
    output_limit=131_072,
)


@pytest.mark.parametrize("data", [[ROW], {"zai": {"glm-5.3": ROW}}, {"models": [ROW]}])
def test_every_shape_reads_the_same(data):
    assert read_models(data) == (MODEL,)


def test_the_command_line_shape_has_bare_efforts_and_no_score():
    row = {**ROW, "thinking": ["low", "high"], "int": None, "identity": None}
    assert read_models({"models": [row]}) == (attrs.evolve(MODEL, score=None, maker=None),)


def test_provider_and_id_are_enough():
    (model,) = read_models([{"provider": "p", "id": "a/b:c", "contextWindow": None}])
    assert model == HostModel("p", "a/b:c", "a/b:c")
    assert model.selector == "p/a/b:c"


def test_the_later_of_two_rows_counts():
    (model,) = read_models([ROW, {**ROW, "name": "Mine"}])
    assert model.name == "Mine"


@pytest.mark.parametrize(
    ("data", "place"),
    [
        ("glm", "models"),
        ({"zai": []}, "zai"),
        ([ROW, 7], "models[1]"),
        ([{"id": "x"}], "models[0].provider"),
        ([{**ROW, "id": ""}], "models[0].id"),
        ([{**ROW, "cost": 3}], "models[0].cost"),
        ([{**ROW, "cost": {"input": "free"}}], "models[0].cost.input"),
        ([{**ROW, "cost": {"input": False}}], "models[0].cost.input"),
        ([{**ROW, "cost": {"output": float("nan")}}], "models[0].cost.output"),
        ([{**ROW, "contextWindow": 10**400}], "models[0].contextWindow"),
        ([{**ROW, "input": "image"}], "models[0].input"),
        ({"zai": {"glm": {**ROW, "thinking": {"efforts": [1]}}}}, "zai['glm'].thinking.efforts"),
    ],
)
def test_bad_input_names_its_place(data, place):
    with pytest.raises(CatalogError) as caught:
        read_models(data)
    assert caught.value.place == place
    assert str(caught.value).startswith(f"{place}: expected ")


PIECES = ["claude", "gpt", "qwen3", "opus", "4", "45", "0", "v1", "fast", "max", "2026", "模型"]
IDS = st.lists(st.sampled_from([*PIECES, *"-./:@[_ "]), min_size=1, max_size=9).map("".join)


@settings(derandomize=True, deadline=None, database=None)
@given(IDS, IDS, st.floats(-1e6, 1e6))
def test_any_id_and_price_can_be_rated(model_id, name, price):
    row = {"provider": "p", "id": model_id, "name": name, "cost": {"input": price}}
    (rated,) = rate(read_models([row]))
    assert rated.id == model_id
    assert rated.cost >= 0


def test_inputs_and_efforts_ignore_case():
    (model,) = read_models([ROW | {"input": ["Text", "IMAGE"], "thinking": {"efforts": ["High"]}}])
    assert (model.image_input, model.efforts) == (True, ("high",))
