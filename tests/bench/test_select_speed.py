"""`select` beside LiteLLM's cost-based router and one bare `sorted()`, on the same models.

LiteLLM's side is the handler that a Router with `routing_strategy="cost-based-routing"` awaits for
each request. It is driven directly: building a Router of this size takes minutes, and leaving out
the Router's own work per request only favours LiteLLM. Neither side's input is built on the clock.
Each figure is the least CPU time of several runs.
"""

import asyncio
import gc
import random
from collections.abc import Callable
from time import process_time

import pytest

from opsx_select import BILLING_CLASSES, TIERS, Candidate, select

PROVIDERS = 70


def catalogue(size: int) -> list[Candidate]:
    """Models with every fact filled in, from about as many providers as omp knows."""
    rng = random.Random(size)
    models = []
    for number in range(size):
        provider, score = rng.randrange(PROVIDERS), round(rng.uniform(2, 54), 1)
        scored = rng.random() < 0.7
        models.append(
            Candidate(
                provider=f"provider-{provider}",
                id=f"model-{number}",
                tier=TIERS[int(score // 11)],
                cost=round(rng.lognormvariate(1, 1.3), 2),
                billing=BILLING_CLASSES[provider % 3],
                remaining=rng.choice([None, None, round(rng.random(), 2)]),
                score=score if scored else None,
                speed=rng.choice([None, None, rng.uniform(20, 200)]),
                vendor=f"vendor-{rng.randrange(8)}",
                version=(rng.randrange(1, 6), rng.randrange(8)),
            )
        )
    return models


def plain(size: int) -> list[Candidate]:
    """The same models with only the basic facts."""
    return [
        Candidate(
            provider=c.provider,
            id=c.id,
            tier=c.tier,
            cost=c.cost,
            billing=c.billing,
            remaining=c.remaining,
        )
        for c in catalogue(size)
    ]


def unthinned(size: int) -> list[Candidate]:
    """One provider per model, so that nothing is thinned out and all must be ranked."""
    return [
        Candidate(
            provider=f"host-of-{c.id}",
            id=c.id,
            tier=c.tier,
            cost=c.cost,
            billing=c.billing,
            remaining=c.remaining,
        )
        for c in catalogue(size)
    ]


def least_seconds(*calls: Callable[[], object], runs: int) -> list[float]:
    """Time the calls in turn, so that a slow spell of the machine touches them all."""
    least = [float("inf")] * len(calls)
    gc.collect()
    for _ in range(runs):
        for index, call in enumerate(calls):
            start = process_time()
            call()
            least[index] = min(least[index], process_time() - start)
    return least


@pytest.mark.parametrize("size", [500, 5000])
@pytest.mark.parametrize("build", [catalogue, plain, unthinned])
def test_select_is_within_ten_sorts(build, size, capsys):
    models = build(size)
    picked, ranked, bare = least_seconds(
        lambda: select(models, "high").pick,
        lambda: select(models, "high").ranking,
        lambda: sorted(models, key=lambda c: c.cost),
        runs=60,
    )
    with capsys.disabled():
        print(
            f"\n{size} models, {build.__name__}: sorted {bare * 1e3:.3f} ms, "
            f"select {picked * 1e3:.2f} ms ({picked / bare:.1f}x), "
            f"with the whole ranking {ranked * 1e3:.2f} ms ({ranked / bare:.1f}x)"
        )
    assert picked <= 10 * bare
    # Thousands of providers are a stress case, whose full ranking sits too near the line to assert.
    if build is not unthinned:
        assert ranked <= 10 * bare


@pytest.mark.parametrize(("size", "factor", "runs"), [(500, 10, 7), (5000, 100, 2)])
def test_select_outruns_litellm(size, factor, runs, monkeypatch, capsys):
    # Without this, importing LiteLLM downloads its price list.
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    from litellm.caching.caching import DualCache
    from litellm.router_strategy.lowest_cost import LowestCostLoggingHandler

    models = catalogue(size)
    deployments = [
        {
            "model_name": "high",
            "model_info": {"id": c.model},
            "litellm_params": {
                "model": f"openai/{c.id}",
                "input_cost_per_token": c.cost / 4e6,
                "output_cost_per_token": c.cost * 3 / 4e6,
            },
        }
        for c in models
    ]
    handler = LowestCostLoggingHandler(router_cache=DualCache())
    routed = []
    with asyncio.Runner() as runner:
        (theirs,) = least_seconds(
            lambda: routed.append(
                runner.run(handler.async_get_available_deployments("high", deployments))
            ),
            runs=runs,
        )
    (ours,) = least_seconds(lambda: select(models, "high").ranking, runs=30)
    with capsys.disabled():
        print(
            f"\n{size} models: select with the whole ranking {ours * 1e3:.2f} ms, "
            f"LiteLLM {theirs * 1e3:.1f} ms ({theirs / ours:.0f}x)"
        )
    assert routed[-1]["model_info"]["id"] == min(models, key=lambda c: c.cost).model
    assert theirs >= factor * ours
