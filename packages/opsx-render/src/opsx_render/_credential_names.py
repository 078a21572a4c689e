"""Tells from a variable's or field's name whether it holds a credential."""

import re
from functools import lru_cache
from typing import Literal

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\x00-\x7f]+")
# Each pattern is for a name's words, in lower case and joined by blanks.
_VARIANT = re.compile(
    r"(?: (?:value|b|base|hex|raw|plain|old|new|v|prod|production|staging|dev|test|live|local))+$"
)
_CLEAR = re.compile(
    r"""
    (?: password | passwd | pass\ ?phrase | passcode | secret | credentials? | authorization
      | 密码 | 密钥 | 口令 | 令牌
      | (?: api | secret | private | access | signing | encryption | master | licen[cs]e | auth
          | \bapp | client | account | \bssh | subscription | service | admin | hmac | jwt | aes
        ) \ ?key
      | (?: \bdb | database | sql | \bpg | postgres | redis | mongo | smtp | mail | ftp | \bssh
          | ldap | proxy | user | admin | root | auth | login | store | \bkey
        ) \ ?(?:pass|pwd|pw)
      | \w\ (?:pwd|pw) | basic\ auth
    )$
    """,
    re.VERBOSE,
)
_ORDINARY = re.compile(
    r"""
    \b(?: (?: primary | foreign | unique | cache | sort | partition | idempotency | public | row
            | object | storage | lookup | index | routing | group | translation | message | hot
          ) \ ?key
        | (?: max | min | num | per | next | prev | last | first | page | continuation | cancel
            | cancellation | eos | bos | pad | unk | sep | cls | mask | stop | start | end | design
          ) \ ?token
        | (?: first | second | single | multi | render | must | should | tests? | to ) \ pass
    )$
    """,
    re.VERBOSE,
)
_AMBIGUOUS = ("key", "pass", "pwd", "pw", "pat", "auth")


@lru_cache(maxsize=1024)
def likelihood(name: str) -> Literal["clear", "possible", "none"]:
    """Judge a name by its last words: `smtp_password` holds one, `password_length` does not."""
    phrase = _VARIANT.sub("", " ".join(words_of(name)))
    if _ORDINARY.search(phrase):
        return "none"
    if _CLEAR.search(phrase) or phrase.endswith("token"):
        return "clear"
    qualifier, _, last = phrase.rpartition(" ")
    if last not in _AMBIGUOUS:
        return "none"
    # Environment variables such as STRIPE_KEY are named for any vendor.
    return "clear" if qualifier and name.isupper() else "possible"


def is_credential(name: str) -> bool:
    """Say whether a name leaves no doubt that it holds a credential."""
    return likelihood(name) == "clear"


def words_of(name: str) -> list[str]:
    """Split a name in any style into lower-case words, without its digits."""
    return [word.lower() for word in _WORD.findall(name)]
