"""Why a row is left out of automatic choice."""

from collections.abc import Mapping
from typing import Literal

from ._data import read_table
from ._models import HostModel
from ._names import words

Unusable = Literal[
    "not-chat", "no-tools", "batch", "router", "negative-price", "contributor", "small-context"
]

_TABLE = read_table("unusable")
_MIN_CONTEXT_WINDOW: int = _TABLE["min_context_window"]
_OWN_TOOLS_ONLY: str = _TABLE["own_tools_only"]
_ROUTERS = frozenset[str](_TABLE["routers"])
_REASON_OF: Mapping[str, Unusable] = {
    word: reason for reason, listed in _TABLE["words"].items() for word in listed
}


def unusable(model: HostModel, *, user_tiered: bool) -> Unusable | None:
    """Return the reason, if there is one. A small context is the user's call to make."""
    # A namespace names a maker or an account, and says nothing about what the model does.
    namespace, _, own_name = model.id.rpartition("/")
    for word in words(own_name):
        if word in _REASON_OF:
            return _REASON_OF[word]
    if model.id in _ROUTERS or namespace.endswith("-auto"):
        return "router"
    if not model.supports_tools or _OWN_TOOLS_ONLY in own_name:
        return "no-tools"
    if model.prices.input < 0 or model.prices.output < 0:
        return "negative-price"
    if model.context_window and model.context_window < _MIN_CONTEXT_WINDOW and not user_tiered:
        return "small-context"
    return None
