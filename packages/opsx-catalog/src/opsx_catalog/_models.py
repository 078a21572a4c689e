"""The host's model rows, read from any of the shapes in which omp hands them out."""

import functools
from collections.abc import Iterator

import attrs

from ._errors import CatalogError
from ._loose_json import as_number


@attrs.frozen
class Prices:
    """US dollars per million tokens. Zero can mean free, covered by a plan, or unknown."""

    input: float = 0.0
    output: float = 0.0
    cache_read: float = 0.0
    cache_write: float = 0.0


@attrs.frozen
class HostModel:
    """A model as the host lists it."""

    provider: str
    id: str
    name: str = ""
    prices: Prices = Prices()
    context_window: int | None = None
    efforts: tuple[str, ...] = ()
    """Thinking efforts in the host's order, weakest first."""
    image_input: bool = False
    supports_tools: bool = True
    score: float | None = None
    """The row's own `int`, on whichever scale its provider uses."""
    maker: str | None = None
    """The host's `identity.class`, where it knows one."""
    output_limit: int | None = None
    """The most tokens of one answer, reasoning included."""

    @property
    def selector(self) -> str:
        """The `provider/id` by which omp addresses the model."""
        return f"{self.provider}/{self.id}"


def read_models(data: object) -> tuple[HostModel, ...]:
    """Read `omp models --json` output, omp's `models.json`, or a list of rows.

    Of two rows with the same provider and id, the later one counts.
    """
    models: dict[tuple[str, str], HostModel] = {}
    for parent, index, provider, row in _rows(data):
        try:
            model = _read_row(row, provider, index)
        except CatalogError as error:
            raise CatalogError(f"{parent}[{index!r}]{error.place}", error.problem) from None
        models[model.provider, model.id] = model
    return tuple(models.values())


def _rows(data: object) -> Iterator[tuple[str, int | str, str | None, object]]:
    if isinstance(data, dict) and isinstance(data.get("models"), list):
        data = data["models"]
    if isinstance(data, list | tuple):
        for index, row in enumerate(data):
            yield "models", index, None, row
    elif isinstance(data, dict):
        for provider, rows in data.items():
            if not isinstance(rows, dict):
                raise CatalogError.expected(str(provider), "an object of models by id", rows)
            for model_id, row in rows.items():
                yield provider, model_id, provider, row
    else:
        raise CatalogError.expected("models", "a list of models or an object of providers", data)


def _read_row(row: object, listed_under: str | None, index: int | str) -> HostModel:
    if not isinstance(row, dict):
        raise CatalogError.expected("", "a model object", row)
    provider = row.get("provider", listed_under)
    if not isinstance(provider, str) or not provider:
        raise CatalogError.expected(".provider", "a provider id", provider)
    model_id = row.get("id", index if listed_under else None)
    if not isinstance(model_id, str) or not model_id:
        raise CatalogError.expected(".id", "a model id", model_id)
    name = row.get("name")
    identity = row.get("identity")
    maker = identity.get("class") if isinstance(identity, dict) else None
    context_window = _number(row.get("contextWindow"), ".contextWindow")
    output_limit = _number(row.get("maxTokens"), ".maxTokens")
    score = _number(row.get("int"), ".int")
    return HostModel(
        provider,
        model_id,
        name if isinstance(name, str) and name else model_id,
        _prices(row.get("cost")),
        int(context_window) if context_window > 0 else None,
        _efforts(row.get("thinking")),
        "image" in _words(row.get("input"), ".input"),
        row.get("supportsTools") is not False,
        score if score > 0 else None,
        maker if isinstance(maker, str) and maker != "unknown" else None,
        int(output_limit) if output_limit > 0 else None,
    )


def _prices(cost: object) -> Prices:
    if cost is None:
        return Prices()
    if not isinstance(cost, dict):
        raise CatalogError.expected(".cost", "an object of prices", cost)
    return Prices(
        _number(cost.get("input"), ".cost.input"),
        _number(cost.get("output"), ".cost.output"),
        _number(cost.get("cacheRead"), ".cost.cacheRead"),
        _number(cost.get("cacheWrite"), ".cost.cacheWrite"),
    )


def _efforts(thinking: object) -> tuple[str, ...]:
    # The registry nests the list; `omp models --json` prints it bare.
    if isinstance(thinking, dict):
        return _words(thinking.get("efforts"), ".thinking.efforts")
    return _words(thinking, ".thinking")


def _number(value: object, place: str) -> float:
    # Zero is the commonest price, and None the commonest score.
    if value is None or (value == 0 and value is not False):
        return 0.0
    number = as_number(value)
    if number is None:
        raise CatalogError.expected(place, "a finite number", value)
    return number


def _words(value: object, place: str) -> tuple[str, ...]:
    if value is None:
        return ()
    if not isinstance(value, list):
        raise CatalogError.expected(place, "a list of strings", value)
    try:
        return _folded(*value)
    except (TypeError, AttributeError):
        stray = next(word for word in value if not isinstance(word, str))
        raise CatalogError.expected(place, "only strings", stray) from None


# A whole catalogue has a few dozen different lists.
@functools.lru_cache(maxsize=256)
def _folded(*words: str) -> tuple[str, ...]:
    return tuple(word.strip().lower() for word in words)
