import pytest

from opsx_catalog import (
    TWINS,
    Rules,
    billing_class,
    bundled_providers,
    collapsed_twins,
    provider_id,
    provider_label,
    reports_apply,
    twin_lends,
)

ZHIPU = "zhipu-coding-plan"


@pytest.mark.parametrize("name", ["ArkCodingPlan", "arkcodingplan", " ARK_coding plan "])
def test_spellings_of_a_built_in_provider_converge(name):
    assert provider_id(name) == "ark-coding-plan"


def test_custom_ids_keep_the_hosts_spelling():
    assert provider_id("myproxy", known=["My_Proxy"]) == "My_Proxy"
    assert provider_id("myproxy", known=["my-proxy", "myproxy"]) == "myproxy"
    assert provider_id("MyProxy") == "my-proxy"


def test_every_bundled_provider_is_built_in():
    for provider in bundled_providers():
        assert provider_id(provider.replace("-", "").upper()) == provider


@pytest.mark.parametrize(
    ("provider", "rules", "billing"),
    [
        (ZHIPU, Rules(), "plan"),
        ("deepseek", Rules(), "payg"),
        ("siliconflow", Rules(), "payg"),
        ("siliconflow-cn", Rules(), "payg"),
        ("litellm", Rules(), "payg"),
        ("stepfun", Rules(), "payg"),
        ("singularityapi-dev", Rules(), "payg"),
        ("singularityapi-tech", Rules(), "payg"),
        ("opencode-go", Rules(), "payg"),
        ("opencode-go", Rules(reporting_providers={"opencode-go"}), "plan"),
        ("opencode-go", Rules(plan_providers=["OpenCodeGo"]), "plan"),
        ("anthropic", Rules(reporting_providers={"anthropic"}), "payg"),
        ("nanogpt", Rules(), "standard"),
        ("my-proxy", Rules(), "standard"),
        ("anthropic", Rules(), "payg"),
        ("anthropic", Rules(oauth_providers={"anthropic"}), "plan"),
        ("openrouter", Rules(oauth_providers={"openrouter"}), "payg"),
        ("deepseek", Rules(plan_providers=["DeepSeek"]), "plan"),
        ("cursor", Rules(plan_providers_remove=["cursor"]), "standard"),
        ("mine", Rules(plan_providers=["mine"], plan_providers_remove=["Mine"]), "standard"),
        ("my-proxy", Rules(payg_providers=["MyProxy"]), "payg"),
        ("zai", Rules(payg_providers=["zai"]), "payg"),
        ("mine", Rules(plan_providers=["mine"], payg_providers=["mine"]), "plan"),
    ],
)
def test_billing_class(provider, rules, billing):
    assert billing_class(provider, rules) == billing


def test_a_logins_report_says_nothing_about_calls_made_with_a_key():
    assert not reports_apply("anthropic", Rules())
    assert reports_apply("anthropic", Rules(oauth_providers={"anthropic"}))
    assert reports_apply("zai", Rules())


def test_labels_fall_back_to_english_and_then_the_id():
    assert provider_label(ZHIPU, "zh") == "智谱"
    assert provider_label("zai", "zh") == "Z.AI"
    assert provider_label("my-proxy", "en") == "my-proxy"


def test_china_decides_which_twin_stays():
    assert collapsed_twins({ZHIPU, "zai"}, TWINS, china=True) == {"zai": ZHIPU}
    assert collapsed_twins({ZHIPU, "zai"}, TWINS, china=False) == {ZHIPU: "zai"}


def test_twins_collapse_only_when_both_are_present_on_one_key():
    assert collapsed_twins({ZHIPU, "zai"}, [], china=True) == {}
    assert collapsed_twins({ZHIPU}, TWINS, china=False) == {}


def test_only_same_key_twins_lend():
    assert twin_lends([(ZHIPU, "zai")]) == {ZHIPU: "zai", "zai": ZHIPU}
    assert twin_lends([]) == {}
