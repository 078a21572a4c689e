"""Which models get a cache alert, and with what amount."""

import pytest

from opsx_host.session import effects, events


def cold_turns(host, id, *, reads_first):
    host.models = {"plan": [host.row(id, 0, 0)]}
    host.model["main"] = f"plan/{id}"
    host.start()
    if reads_first:
        host.request(usd=0, input=10, cache_read=1000)
    for _ in range(5):
        host.request(usd=0, input=100_000)


@pytest.mark.parametrize(("id", "has_amount"), [("gpt-5.6-sol", True), ("home-made", False)])
def test_a_model_listed_at_zero_alerts_if_it_has_read_its_cache(host, id, has_amount):
    cold_turns(host, id, reads_first=True)
    host.send(events.Prefixes(None, None))

    [item] = host.items
    assert host.seen(effects.Fetch).count(effects.Fetch("prefixes")) == 1
    assert ("which lost $" in item["message"]) == has_amount
    assert "What moved: unknown" in item["message"]


@pytest.mark.parametrize("id", ["gpt-5.6-sol", "home-made"])
def test_a_model_with_no_sign_of_a_cache_never_alerts(host, id):
    cold_turns(host, id, reads_first=False)

    assert effects.Fetch("prefixes") not in host.seen(effects.Fetch)
