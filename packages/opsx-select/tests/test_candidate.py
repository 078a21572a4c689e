from decimal import Decimal

import attrs
import pytest

from opsx_select import Candidate, InvalidInput, Policy, select

BASIC = {"provider": "p", "id": "m", "tier": "mid"}


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *[("cost", v) for v in (float("nan"), float("inf"), -1, "3", None, True, 10**400)],
        ("cost", Decimal("sNaN")),
        *[("remaining", v) for v in (80, -0.1, float("nan"))],
        *[("tier", v) for v in ("ultra", 3, ["top"])],
        *[("version", v) for v in ("5.3", (5.3,), (-1,), None)],
        *[("provider", v) for v in ("", 7, "a/b")],
        *[(name, -1) for name in ("score", "speed", "resets_at", "vendor")],
        *[(name, "false") for name in ("vision", "sentinel", "tier_fixed")],
        ("billing", "free"),
        ("id", " "),
        ("unusable", False),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_value_is_refused_by_the_name_of_its_field(field, value):
    with pytest.raises(InvalidInput, match=f"{field} must be"):
        Candidate(**{**BASIC, field: value})


@pytest.mark.parametrize("field", BASIC)
def test_a_missing_field_is_a_value_error(field):
    with pytest.raises(ValueError, match=f"{field} is missing"):
        Candidate(**{name: value for name, value in BASIC.items() if name != field})


def test_an_error_names_the_model_and_the_choices():
    with pytest.raises(InvalidInput, match=r"^p/m: tier .* tiny, low, mid, high, top, got 'x'"):
        Candidate(provider="p", id="m", tier="x")


def test_equal_facts_make_equal_candidates_whatever_their_type():
    loose = Candidate(**BASIC, cost=Decimal("1.5"), remaining=1, version=[5, 3])
    assert {loose} == {Candidate(**BASIC, cost=1.5, remaining=1.0, version=(5, 3))}


def test_derived_fields_follow_a_change():
    assert attrs.evolve(Candidate(**BASIC), id="a/b").model == "p/a/b"


@pytest.mark.parametrize(
    "fields",
    [
        {"excluded_providers": "cursor"},
        {"model_allowlist": [3]},
        {"provider_models": ["zai"]},
        {"provider_models": {"zai": "glm"}},
        {"china": "false"},
        {"quality_preference": "best"},
        {"speed_mode": "fast"},
    ],
)
def test_a_bad_policy_is_refused_by_the_name_of_its_field(fields):
    with pytest.raises(InvalidInput, match=next(iter(fields))):
        Policy(**fields)


def test_a_policy_can_key_a_cache():
    one = Policy(collapsed=["ZAI"], provider_models={"Zai": ["glm*"]})
    assert {one} == {Policy(collapsed={"zai"}, provider_models={"zai": ("glm*",)})}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], "ultra"), "tier must be one of"),
        (([BASIC], "mid"), "each candidate must be a Candidate"),
        ((None, "mid"), "candidates must be"),
        (([], "mid", {}), "policy must be a Policy"),
    ],
)
def test_select_checks_its_arguments(arguments, message):
    with pytest.raises(InvalidInput, match=message):
        select(*arguments)
