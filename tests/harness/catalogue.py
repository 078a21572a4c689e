"""The models that a world offers: real ids, so that opsx can rate them, on invented providers."""

from typing import Any

import attrs

UP_TO_HIGH = ("low", "medium", "high")
UP_TO_MAX = (*UP_TO_HIGH, "xhigh", "max")


@attrs.frozen
class Model:
    """One model. Prices are USD per million tokens; `extra` goes into omp's row as it is."""

    id: str
    input: float = 1.0
    output: float = 5.0
    cache_read: float = attrs.Factory(lambda self: self.input / 10, takes_self=True)
    cache_write: float = attrs.Factory(lambda self: self.input * 1.25, takes_self=True)
    image: bool = False
    efforts: tuple[str, ...] = UP_TO_HIGH
    context_window: int = 1_000_000
    extra: dict[str, Any] = attrs.Factory(dict)

    def row(self, thinking_mode: str = "effort") -> dict[str, Any]:
        """The model as an entry of omp's `models.yml`."""
        thinking = {"mode": thinking_mode, "efforts": self.efforts}
        return {
            "id": self.id,
            "input": ["text", "image"] if self.image else ["text"],
            "contextWindow": self.context_window,
            "maxTokens": 8000,
            "cost": {
                "input": self.input,
                "output": self.output,
                "cacheRead": self.cache_read,
                "cacheWrite": self.cache_write,
            },
            "reasoning": bool(self.efforts),
            **({"thinking": thinking} if self.efforts else {}),
            **self.extra,
        }


CATALOGUE = {
    "plan": (
        Model("claude-fable-5-1", 10, 50, image=True, efforts=UP_TO_MAX),
        Model("glm-5.2", 4, 20),
        Model("gemini-3.8-flash", 2, 10),
        Model("gpt-5.4-nano", 1, 5),
    ),
    "metered": (
        Model("gpt-5.6-sol", 0.8, 4, image=True),
        Model("gpt-5.6-terra", 0.4, 2, image=True),
    ),
}
DEFAULT_MODEL = "metered/gpt-5.6-sol"
