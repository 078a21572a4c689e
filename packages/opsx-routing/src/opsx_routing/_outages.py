"""Reachability, learnt from the errors of real requests and forgotten after a while.

An error counts against its model, unless it is about the account or the connection. Two failing
models of one provider count against the provider, which is how a spent plan without a usage
report shows itself.
"""

from collections.abc import Callable, Collection, Mapping

import attrs

from opsx_routing.failures import Kind, lesson


@attrs.frozen
class Outage:
    """Why a model or a provider is avoided, and until when."""

    kind: Kind
    until: float
    #: Whether a usage report has shown the same window spent, and so can show its early reset.
    reported: bool = False


@attrs.frozen
class Outages:
    """What is failing, by provider or `provider/id`."""

    known: Mapping[str, Outage] = attrs.field(factory=dict)

    def failed(
        self,
        model: str,
        status: int | None,
        message: str,
        now: float,
        flags: Collection[str] = (),
        retry_after: float | None = None,
    ) -> "Outages":
        """Learn from an error. The last two arguments are those of `failures.lesson`."""
        learnt = lesson(status, message, flags, retry_after)
        if not learnt:
            return self
        name = _provider(model) if learnt.whole_provider else model
        live, outage = self._live(now), Outage(learnt.kind, now + learnt.seconds)
        # A passing fault says nothing against a longer outage.
        if learnt.kind == "passing" and name in live and live[name].until > outage.until:
            return self
        return Outages({**live, name: outage})

    def answered(self, model: str) -> "Outages":
        """Learn from a success."""
        cleared = (model, _provider(model))
        return Outages({name: it for name, it in self.known.items() if name not in cleared})

    def reported(self, is_spent: Callable[[str], bool | None]) -> "Outages":
        """Learn from usage reports, which say of a model whether it is spent, or nothing."""
        known = {}
        for name, outage in self.known.items():
            spent = is_spent(name) if outage.kind == "spent" else None
            if spent:
                known[name] = attrs.evolve(outage, reported=True)
            elif spent is None or not outage.reported:
                known[name] = outage
        return Outages(known)

    def only(self, *kinds: Kind) -> "Outages":
        """Forget all but these kinds."""
        return Outages({name: it for name, it in self.known.items() if it.kind in kinds})

    def unreachable(self, now: float) -> frozenset[str]:
        """Return the providers and models to avoid at this time."""
        live = self._live(now)
        providers = {_provider(name) for name in live}
        return frozenset(live) | {name for name in providers if self._shared(name, now)}

    def of(self, model: str, now: float) -> Outage | None:
        """Return the outage that keeps a model away longest, if any does."""
        live, provider = self._live(now), _provider(model)
        found = [live.get(model), live.get(provider), self._shared(provider, now)]
        return max(filter(None, found), key=lambda outage: outage.until, default=None)

    def _live(self, now: float) -> dict[str, Outage]:
        return {name: outage for name, outage in self.known.items() if outage.until > now}

    def _shared(self, provider: str, now: float) -> Outage | None:
        """A provider is down for as long as two of its models are. Refused ones do not count."""
        failing = [
            outage
            for name, outage in self._live(now).items()
            if name.startswith(f"{provider}/") and outage.kind != "not_allowed"
        ]
        failing.sort(key=lambda outage: outage.until)
        return failing[-2] if len(failing) > 1 else None


def _provider(model: str) -> str:
    return model.partition("/")[0]
