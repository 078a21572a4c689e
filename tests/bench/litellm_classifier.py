"""LiteLLM's complexity router with its defaults, as the yardstick for `classify`."""

import os


def litellm_classifier():
    """Return its `classify`, which maps a prompt to a tier, a score and signals."""
    # Without this, importing LiteLLM downloads its price list.
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    from litellm.router_strategy.complexity_router.complexity_router import ComplexityRouter

    # The owning router is used only to call models, which `classify` never does.
    return ComplexityRouter("auto", None, derive_savings_baseline=False).classify
