import re

import pytest

from opsx_routing.changes import Reference, reference

EXISTING = ("add-login", "add-login-page", "auth", "Dark_Mode", "修复登录")


def read(*texts, existing=EXISTING):
    return reference(texts, existing, re.compile(r"[a-z0-9]+(-[a-z0-9]+)*").fullmatch)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        *[
            (f"change: {value}\nThen look at auth.", "add-login")
            for value in (
                *("Add-Login", "add_login", "ADD LOGIN", "AddLogin", "add.login", "add‑login"),
                *("add-login tasks 1.1-1.2", "**add-login**.", "[add-login](x)", "<add-login>"),
                *("add-login的任务", "./openspec/changes/add-login/tasks.md", "add-login: fix O1"),
            )
        ],
        ("change: add login page, round 2", "add-login-page"),
        ("change: dark-mode", "Dark_Mode"),
        ("change: 修复登录", "修复登录"),
        ("Fix the findings in openspec/changes/add-login/", "add-login"),
        ("Read openspec\\changes\\add-login\\tasks.md", "add-login"),
        ("Review Add_Login.", "add-login"),
        ("Review add-login-page; it touches src/auth/x.py and auth.py", "add-login-page"),
        ("继续add-login的工作", "add-login"),
        ("请评审修复登录", "修复登录"),
        ("change: none\nReview `auth`", "auth"),
        ("```js\nchange: (event) => save(event)\n```\nFor auth.", "auth"),
    ],
)
def test_ordinary_slips_mean_the_change(text, name):
    assert read(text) == Reference((name,))


@pytest.mark.parametrize(
    ("value", "new_name"),
    [
        ("add-logins", "add-logins"),
        ("add-login-v2 (new)", "add-login-v2"),
        ("Add_Shipping tasks 1-2", "add-shipping"),
        ("shipping", "shipping"),
        ("make the button blue", None),
        ("../../etc", None),
    ],
)
def test_any_other_value_means_no_change_whatever_is_mentioned(value, new_name):
    assert read(f"change: {value}\nLike auth.") == Reference(unknown=value, new_name=new_name)


def test_doubt_is_reported_as_several_names():
    assert read("Compare add-login with auth").names == ("add-login", "auth")
    assert read("change: A-B", existing=("a-b", "a_b")).names == ("a-b", "a_b")
    assert read("change: a_b", existing=("a-b", "a_b")).names == ("a_b",)


def test_a_line_in_the_context_beats_a_mention_and_the_card_beats_the_context():
    assert read("Use auth.", "change: add-login").names == ("add-login",)
    assert read("change: auth", "change: add-login").names == ("auth",)
    assert read("Use auth.", "All of add-login.").names == ("auth",)
    assert read("Go.", "All of add-login.").names == ("add-login",)
    assert read("Go.", "") == Reference()
