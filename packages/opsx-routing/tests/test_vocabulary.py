import pytest

from opsx_routing.difficulty import _features, _intent, _literals
from opsx_routing.difficulty._vocabulary import TOPICS, concepts, terms
from opsx_routing.difficulty._words import FIRST_CHINESE, fold, pieces, read_toml

LANGUAGES = {"en", "zh", "pt"}


def found(prompt):
    return _features.extract_features(prompt).found


@pytest.mark.parametrize("concept", concepts())
def test_a_concept_is_in_all_three_languages_or_is_only_names(concept):
    listings = concepts()[concept]
    assert listings.keys() - {"names"} in (LANGUAGES, set())
    assert listings and all(terms(listings[key], "en") for key in listings.keys() - {"pt"})


@pytest.mark.parametrize("concept", concepts())
def test_each_term_is_well_formed_and_under_its_own_language(concept):
    for key, listing in concepts()[concept].items():
        for term in terms(listing, "en" if key == "names" else key):
            assert pieces(term) and not set(term) & set("{|}~"), term
            assert (max(pieces(term)) >= FIRST_CHINESE) == (key == "zh"), term


def test_no_concept_is_defined_twice():
    named = [
        (kind, name) for topic in TOPICS for kind, each in read_toml(topic).items() for name in each
    ]
    assert len(named) == len(concepts())


def test_every_clue_that_has_points_can_be_found():
    kinds = {concept.partition(".")[0] for concept in concepts()}
    derived = {"quote", "list", "leap", "rivals", "further"}
    findable = {*concepts(), *kinds, *_literals._SHAPES, *derived}
    assert set().union(*_intent.GROUPS.values()) <= findable
    for points in _intent.POINTS.values():
        assert {part for clue in points for part in clue.split("+")} <= {*findable, *_intent.GROUPS}


def test_the_notation_spells_out_choices_and_conjugations():
    assert terms("{un|}pin, a b\n  c", "en") == ["unpin", "pin", "a b", "c"]
    assert {"move out", "moved out", "moving out"} == set(terms("move~ out", "en"))
    assert {"troca", "troque", "comeca", "comece"} <= set(terms("trocar~, começar~", "pt"))


def test_traditional_chinese_is_read_as_simplified():
    assert fold("修復死鎖，並重構") == "修复死锁,并重构"


@pytest.mark.parametrize(
    ("concept", "has", "lacks"),
    [
        ("fault", "o botão some da tela", "add some tests to the page"),
        ("domain", "支持并发下载", "合并发布分支"),
        ("hazard", "有注入风险", "使用依赖注入"),
        (
            "hazard",
            "add a page\nstop the command injection",
            "add a page\nuse dependency injection",
        ),
        ("reasoning", "mostra que o laço termina", "mostra o que mudou"),
        ("reasoning", "推导这个公式", "改成列表推导式"),
        ("hazard", "escreva o parser do zero", "o valor fica abaixo de zero"),
        ("resource", "reduce the memory of the cache", "reduce the memory limit"),
        ("remove", "删除这个按钮", "删除按钮的颜色"),
        ("show", "list the users", "the list of users"),
        ("question", "why is it slow", 'set the title to "why is it slow"'),
    ],
)
def test_a_word_counts_only_in_its_own_sense(concept, has, lacks):
    assert concept in found(has) - found(lacks)


def test_plurals_articles_and_contractions_do_not_hide_a_term():
    assert "hazard.race" in found("duas condições de corrida")
    assert "hazard.speed" in found("a invalidação do cache")
    assert "hazard.root_cause" in found("get to the bottom of it")
