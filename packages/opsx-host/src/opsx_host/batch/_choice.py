"""Chooses a batch's provider, model and effort."""

import difflib
import re
from collections.abc import Callable, Mapping

import attrs

import opsx_catalog as catalog
from opsx_host.batch._anthropic import Anthropic
from opsx_host.batch._openai import OpenAI
from opsx_host.batch._prices import Rates
from opsx_host.batch._vendor import key_variable
from opsx_host.batch.port import Provider
from opsx_host.errors import UsageError, UserError
from opsx_host.picking import AvailableModels, Picker
from opsx_render import Notice
from opsx_routing import Effort, clamp_effort, is_below

PROVIDERS: Mapping[str, Callable[[Mapping[str, str]], Provider]] = {
    "anthropic": Anthropic,
    "openai": OpenAI,
}

_PRICE = re.compile(r"\d{1,4}(\.\d{1,6})?", re.ASCII)


@attrs.frozen(kw_only=True)
class Choice:
    """A model, by its provider's own id."""

    id: str
    rates: Rates
    effort: Effort | None = None
    efforts: tuple[str, ...] = ()
    context_window: int | None = None
    output_limit: int | None = None
    warnings: tuple[Notice, ...] = ()

    def check_output(self, tokens: int) -> None:
        """Refuse more output than the model can write. A vendor says so only when a batch ends."""
        if self.output_limit and tokens > self.output_limit:
            raise UsageError(
                "batch.over_output_limit",
                wanted=f"{tokens:,}",
                model=self.id,
                limit=f"{self.output_limit:,}",
            )


def providers(env: Mapping[str, str]) -> dict[str, Provider]:
    """Return every provider by name. None is touched until it is used."""
    return {name: adapter(env) for name, adapter in PROVIDERS.items()}


def provider_name(named: str | None, model: str | None, env: Mapping[str, str]) -> str:
    """Take the provider that is named, else the model's, else the only one that has a key."""
    if named:
        return named
    if model:
        prefix, _, id = model.lower().rpartition("/")
        listed = (row.provider for row in catalog.bundled_models(PROVIDERS) if row.id == id)
        if (found := prefix or next(listed, None)) in PROVIDERS:
            return str(found)
    keyed = [name for name in PROVIDERS if env.get(key_variable(name), "").strip()]
    if not keyed:
        raise UserError("batch.no_keys", variables=[key_variable(name) for name in PROVIDERS])
    if len(keyed) > 1:
        raise UsageError("batch.which_provider", providers=keyed)
    return keyed[0]


def choose(
    available: AvailableModels,
    provider: str,
    *,
    review: bool,
    model: str | None = None,
    effort: Effort | None = None,
    price: str | None = None,
) -> Choice:
    """Choose among one provider's models: the critic's model, or the `default` role's."""
    picker = Picker(available)
    pick = picker.agent("proposal-reviewer") if review else picker.role("default")
    if model:
        name = f"{provider}/{model.lower().removeprefix(f'{provider}/')}"
    elif pick:
        name = pick.model
    else:
        raise UserError("batch.no_model", provider=provider)
    rated = available.rated.get(name)
    if not rated:
        id = re.sub(rf"(?i)^{provider}/", "", model or "")
        if price:
            # A model that the catalogue lacks is taken for a new one, which has `max`.
            return Choice(id=id, rates=_rates(price), effort=effort or ("max" if review else None))
        known = [entry.model.id for entry in available.rated.values()]
        close = difflib.get_close_matches(id, known, cutoff=0)
        raise UsageError("batch.unknown_model", provider=provider, model=id, close=close)
    row = rated.model
    if review and not effort:
        effort = pick.effort if pick and not model else "max"
    effort = effort and clamp_effort(effort, row.efforts)
    weak = review and pick and is_below(rated.tier, pick.candidate.tier)
    return Choice(
        id=row.id,
        rates=_rates(price) if price else Rates.of(attrs.astuple(row.prices)),
        effort=None if effort == "off" else effort,
        efforts=row.efforts,
        context_window=row.context_window,
        output_limit=row.output_limit,
        warnings=(Notice("batch.weak_critic", model=name, tier=rated.tier),) if weak else (),
    )


def _rates(text: str) -> Rates:
    prices = [price.strip().removeprefix("$") for price in text.split("/")]
    if not 2 <= len(prices) <= 4 or not all(map(_PRICE.fullmatch, prices)):
        raise UsageError("batch.bad_price", text=text)
    return Rates.of(prices)
