"""Masks credentials in text that is about to be stored. Names and prose stay as they are.

Three things are masked: values that the caller knows, text in the shape of a key, and a value that
is given to a credential's name. Every pattern is bounded or never backtracks, so time is linear.
"""

import re
from collections.abc import Iterable, Mapping

from opsx_render._assigned_secrets import MASK, is_placeholder, looks_random, mask_assigned
from opsx_render._credential_names import is_credential

__all__ = ["MASK", "credentials_in", "mask"]

_PRIVATE_KEY = re.compile(
    r"""
    -----BEGIN[A-Z0-9 ]{1,20}PRIVATE\ KEY(?:\ BLOCK)?-----
    (?: (?:(?!-----).)*+ -----END[A-Z0-9 ]{1,40}-----
      | (?: (?:\s|\\[nr])*+ [A-Za-z0-9+/=]{16,}+ )++  # A key that is quoted only in part.
    )
    """,
    re.VERBOSE | re.DOTALL,
)
_KEY = re.compile(
    r"""
    (?: (?<![\w-]) | (?<=\\n) )
    (?: (?:gh[pousr]|whsec)_[A-Za-z0-9]{20,}+
      | (?:sk|hf|npm|gsk|shpat|dop_v1)_[A-Za-z0-9]{30,}+
      | [spr]k_(?:live|test)_[A-Za-z0-9]{16,}+
      | github_pat_[A-Za-z0-9]{20}\w*+
      | (?:AKIA|ASIA)(?=[A-Z]{0,15}\d)[A-Z0-9]{16}\b
      | (?:AIza|ya29\.|pypi-AgE|GOCSPX-|glpat-|sk-ant-[a-z]{3}\d\d-)[\w-]{20,}+
      | (?:xox[abeprs]|xapp)-\d[\w-]{10,}+
      | SG\.[\w-]{16,}+\.[\w-]{16,}+
      | eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*+
    )
    """,
    re.VERBOSE | re.ASCII,
)
# Ordinary names and sentences begin like these too, so what follows has to look random.
_PREFIXED = re.compile(r"(?<![\w-])(?:sk|xai|pplx|nvapi)-[\w-]{16,}+", re.ASCII)
_BEARER = re.compile(
    r"\b(?P<scheme>bearer )(?P<token>[\w~+/-]++(?:\.[\w~+/-]++)*+=*+)", re.ASCII | re.IGNORECASE
)
_URL_PASSWORD = re.compile(
    r"""
    (?P<user>://[^\s:/\[]{0,128}+:)
    (?!\d{1,5}[/?\#,"'])  # A port.
    (?P<password> (?:(?!://)[^\s"`]){1,256} ) (?=@)
    """,
    re.VERBOSE,
)
_OPTION = re.compile(
    r"""(?P<start>(?<![\w-])(?P<name>--[\w-]{2,40}+) ["']?)(?P<value>(?!-)[^\s"'`]{6,}+)""",
    re.ASCII,
)

_SHORTEST_KNOWN = 8
_SHORTEST_KNOWN_WORD = 16
_SHORTEST_BEARER = 12


def mask(text: str, known: Iterable[str] = ()) -> str:
    """Replace each credential with `[secret]`. Those in `known` are found wherever they stand."""
    for value in sorted(filter(None, known), key=len, reverse=True):
        text = text.replace(value, MASK)
    text = _PRIVATE_KEY.sub(MASK, text)
    text = _KEY.sub(MASK, text)
    text = _PREFIXED.sub(_mask_prefixed, text)
    text = _BEARER.sub(_mask_bearer, text)
    text = _URL_PASSWORD.sub(_mask_url, text)
    text = _OPTION.sub(_mask_option, text)
    return mask_assigned(text)


def credentials_in(environment: Mapping[str, str]) -> tuple[str, ...]:
    """List the credentials among environment variables, for `mask` to know.

    Paths and short values are left out: `postgres` is a common password, and also a word.
    """
    found = []
    for name, padded in environment.items():
        value = padded.strip()
        shortest = _SHORTEST_KNOWN_WORD if value.isalpha() else _SHORTEST_KNOWN
        if len(value) >= shortest and is_credential(name) and not value.startswith(("/", "~")):
            found.append(value)
    return tuple(found)


def _mask_prefixed(found: re.Match[str]) -> str:
    return MASK if looks_random(found[0]) else found[0]


def _mask_bearer(found: re.Match[str]) -> str:
    if len(found["token"]) >= _SHORTEST_BEARER and looks_random(found["token"]):
        return found["scheme"] + MASK
    return found[0]


def _mask_option(found: re.Match[str]) -> str:
    """Without a digit, the value may be the next word of a sentence about the option."""
    value = found["value"].rstrip(".,;:)")
    is_value = (re.search(r"\d", value) or looks_random(value)) and not is_placeholder(value)
    if is_value and is_credential(found["name"]):
        return found["start"] + MASK + found["value"][len(value) :]
    return found[0]


def _mask_url(found: re.Match[str]) -> str:
    if is_placeholder(found["password"].partition("@")[0] or found["password"]):
        return found[0]
    return found["user"] + MASK
