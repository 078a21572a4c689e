import datetime
import json

import pytest

from opsx_catalog import (
    CatalogError,
    Cuts,
    HostModel,
    Prices,
    build_snapshot,
    bundled_models,
    bundled_snapshot,
    dump_snapshot,
    load_snapshot,
    rate,
)
from opsx_catalog.__main__ import main

DAY = datetime.date(2027, 1, 2)


def row(model_id, price=0, score=None):
    return HostModel("p", model_id, prices=Prices(price, 0), score=score)


def test_the_bundled_snapshot_credits_its_source():
    snapshot = bundled_snapshot()
    assert snapshot.source.startswith("@oh-my-pi/pi-catalog ")
    assert "MIT" in snapshot.credit


def test_a_key_takes_its_lowest_score_and_median_list_price():
    rows = [row("glm-7", 2, 60), row("z-ai/GLM-7", 4, 45), row("glm-7@x", 9), row("glm-7:free")]
    outliers = [row("glm-7:batch", 1), row("glm-7-fast", 50), row("x/glm-7", -5)]
    snapshot = build_snapshot(rows + outliers, DAY, "test")
    assert (snapshot.scores, snapshot.prices) == ({"glm-7": 45}, {"glm-7": 4})
    assert rate([row("glm-7")], snapshot)[0].tier == "top"


def test_no_revision_outscores_a_later_one_of_its_generation():
    rows = [row("glm-7", score=30), row("glm-7.1", score=28), row("glm-8", score=20)]
    assert build_snapshot(rows, DAY, "test").scores == {"glm-7": 28, "glm-7-1": 28, "glm-8": 20}


def test_the_cuts_follow_a_new_scale_but_not_a_few_models():
    doubled = [row(key, score=2 * score) for key, score in bundled_snapshot().scores.items()]
    assert build_snapshot(doubled, DAY, "test").cuts == Cuts(86, 66, 44, 24)
    assert build_snapshot(doubled[:5], DAY, "test").cuts == bundled_snapshot().cuts


def test_a_catalogue_without_scores_is_refused():
    with pytest.raises(CatalogError, match="no model has an `int` score"):
        build_snapshot([row("glm-7", 2)], DAY, "test")


def test_a_snapshot_survives_its_file(tmp_path):
    path = tmp_path / "new" / "snapshot.json"
    dump_snapshot(bundled_snapshot(), path)
    assert load_snapshot(path) == bundled_snapshot()
    assert list(path.parent.iterdir()) == [path]


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(CatalogError, match="cannot be written"):
        dump_snapshot(bundled_snapshot(), tmp_path / "taken")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


@pytest.mark.parametrize("content", [None, b"", b'{"format": 1', b"\xff\xfe\x00", b"[]"])
def test_an_unreadable_file_is_named(tmp_path, content):
    path = tmp_path / "snapshot.json"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(CatalogError) as caught:
        load_snapshot(path)
    assert str(caught.value).startswith(str(path))


@pytest.mark.parametrize(
    ("damage", "place"),
    [
        ({"format": 2}, "format"),
        ({"date": "soon"}, "date"),
        ({"source": None}, "source"),
        ({"cuts": {"top": 43}}, "cuts"),
        ({"cuts": {"top": 1, "high": 2, "mid": 3, "low": 4}}, "cuts"),
        ({"scores": {"glm-5": "good"}}, "scores.glm-5"),
        ({"prices": {"glm-5": -1}}, "prices.glm-5"),
    ],
)
def test_a_damaged_field_is_named(tmp_path, damage, place):
    path = tmp_path / "snapshot.json"
    dump_snapshot(bundled_snapshot(), path)
    path.write_text(json.dumps(json.loads(path.read_bytes()) | damage))
    with pytest.raises(CatalogError) as caught:
        load_snapshot(path)
    assert caught.value.place == f"{path}: {place}"


def test_bundled_rows_come_once_under_any_spelling():
    models = bundled_models(["ZhipuCodingPlan", "zhipu-coding-plan"])
    (flash,) = [model for model in models if model.id == "glm-5.3-flash"]
    assert (flash.provider, flash.image_input) == ("zhipu-coding-plan", True)
    assert "high" in flash.efforts


@pytest.mark.parametrize(("typed", "meant"), [("antropic", "anthropic"), ("kimi", "kimi-code")])
def test_an_unknown_provider_gets_a_suggestion(typed, meant):
    with pytest.raises(CatalogError, match=f"did you mean {meant}"):
        bundled_models([typed])


def test_the_bundled_keys_are_those_of_the_current_vocabulary():
    keys = {model.key for model in rate(bundled_models())}
    assert {*bundled_snapshot().scores, *bundled_snapshot().prices} <= keys


def test_the_command_regenerates_both_files(tmp_path, capsys):
    source = tmp_path / "src" / "models.json"
    source.parent.mkdir()
    source.write_text(json.dumps({"newcomer": {"glm-7": {"int": 50, "cost": {"input": 1}}}}))
    (tmp_path / "package.json").write_text('{"name": "@oh-my-pi/pi-catalog", "version": "19.0.0"}')
    output = tmp_path / "out"

    assert main([str(source), "--output", str(output), "--date", "2027-01-02"]) == 0

    snapshot = load_snapshot(output / "snapshot.json")
    assert (snapshot.date, snapshot.source) == (DAY, "@oh-my-pi/pi-catalog 19.0.0")
    assert json.loads((output / "models.json").read_bytes())["newcomer"][0][0] == "glm-7"
    assert "no billing class in providers.toml: newcomer" in capsys.readouterr().err


def test_the_command_reports_a_missing_file(tmp_path, capsys):
    assert main([str(tmp_path / "absent.json"), "--output", str(tmp_path)]) == 1
    assert "absent.json: cannot be read" in capsys.readouterr().err
