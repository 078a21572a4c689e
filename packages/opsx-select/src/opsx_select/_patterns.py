"""The three ways to name models. All ignore case, and only `*` is special in any of them."""

import re
from collections import Counter
from collections.abc import Iterable

from opsx_select._candidate import Candidate
from opsx_select._errors import SelectorSyntaxError, wrong

_TOKEN = re.compile(r"[^\W_]+")
_NOTHING = "(?!)"


class Selector:
    """Selectors, compiled once and ORed: bare words, globs and `provider/id` pairs."""

    __slots__ = ("_either_side", "_pair")

    def __init__(self, selectors: str | Iterable[str]) -> None:
        either_side, pairs = [], []
        for selector in _listed(selectors):
            colon = reserved_colon(selector)
            if colon is not None:
                raise SelectorSyntaxError("reserved_colon", selector, (colon, colon + 1))
            if "/" in selector:
                pairs.append(_pair(selector))
            else:
                either_side.append(_glob(selector) if "*" in selector else _token_run(selector))
        self._either_side = _any_of(either_side)
        self._pair = _any_of(pairs)

    def matches(self, provider: str, id: str) -> bool:
        """Say whether any of the selectors names this model."""
        provider, id = provider.casefold(), id.casefold()
        return bool(
            self._either_side.match(id)
            or self._either_side.match(provider)
            or self._pair.match(f"{provider}/{id}")
        )


class Globs:
    """Whole-string globs over `provider/id`. One without a `/` may also be the whole id."""

    __slots__ = ("_pattern",)

    def __init__(self, patterns: str | Iterable[str]) -> None:
        # One group per glob, so that a single match also tells which came first.
        self._pattern = _any_of(
            f"({_glob(pattern)})" if "/" in pattern else f"((?:[^/]*+/)?{_glob(pattern)})"
            for pattern in _listed(patterns)
        )

    def first(self, provider: str, id: str) -> int | None:
        """Return the index of the first glob that matches this model."""
        found = self._pattern.match(f"{provider}/{id}".casefold())
        return found.lastindex - 1 if found and found.lastindex else None

    def matches(self, provider: str, id: str) -> bool:
        """Say whether any of the globs matches this model."""
        return self.first(provider, id) is not None


class ProviderModels:
    """One provider's models: globs over the whole id or, with a `/`, selectors."""

    __slots__ = ("_pattern",)

    def __init__(self, patterns: str | Iterable[str]) -> None:
        self._pattern = _any_of(
            _pair(pattern) if "/" in pattern else f"[^/]*+/{_glob(pattern)}"
            for pattern in _listed(patterns)
        )

    def matches(self, provider: str, id: str) -> bool:
        """Say whether any of the patterns matches this model."""
        return self._pattern.match(f"{provider}/{id}".casefold()) is not None


def matches(selectors: str | Iterable[str], provider: str, id: str) -> bool:
    """Say whether a selector, or any of several, names this model."""
    return Selector(selectors).matches(provider, id)


def hit_counts(selectors: str | Iterable[str], candidates: Iterable[Candidate]) -> dict[str, int]:
    """Count the matching candidates of each provider, largest count first."""
    selector = Selector(selectors)
    counts = Counter(c.provider for c in candidates if selector.matches(c.provider, c.id))
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def reserved_colon(selector: str) -> int | None:
    """Find a colon that no `/` precedes. Later ones are part of a model's id."""
    colon = selector.partition("/")[0].find(":")
    return None if colon < 0 else colon


def _listed(patterns: str | Iterable[str]) -> list[str]:
    listed = [patterns] if isinstance(patterns, str) else list(patterns)
    for pattern in listed:
        if not isinstance(pattern, str):
            raise wrong("a pattern", "a string", pattern)
    return listed


def _any_of(sources: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(sources) or _NOTHING, re.DOTALL)


def _glob(pattern: str, char: str = ".", end: str = r"\Z") -> str:
    first, *rest = map(re.escape, pattern.casefold().split("*"))
    if not rest:
        return first + end
    # The earliest place for each inner literal is always the best, so the atomic groups
    # lose no match, and many stars cannot make the search exponential.
    inner = "".join(f"(?>{char}*?{literal})" for literal in rest[:-1] if literal)
    return f"{first}{inner}{char}*{rest[-1]}{end}"


def _pair(selector: str) -> str:
    provider, _, id = selector.partition("/")
    return f"{_glob(provider, '[^/]', '/')}{_glob(id)}|[^/]*+/{_glob(selector)}"


def _token_run(word: str) -> str:
    run = r"[\W_]++".join(_TOKEN.findall(word.casefold()))
    return rf".*?(?<![^\W_]){run}(?![^\W_])" if run else _NOTHING
