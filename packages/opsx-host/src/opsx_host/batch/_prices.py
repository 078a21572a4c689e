"""What tokens cost in a batch."""

import math
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal

import attrs

from opsx_host.batch.port import Usage
from opsx_routing.budget import Money

_DISCOUNT = Decimal("0.5")
_HOUR_WRITE = 2
# Prose runs to about four bytes a token, and code and Chinese to about three.
_BYTES_PER_TOKEN = 3


@attrs.frozen
class Rates:
    """List prices in dollars per million tokens. A cache price of zero means the input price."""

    input: Decimal
    output: Decimal
    cache_read: Decimal = Decimal(0)
    cache_write: Decimal = Decimal(0)

    @classmethod
    def of(cls, prices: Iterable[float | str]) -> "Rates":
        """Take prices as they are written, not as binary fractions."""
        return cls(*(Decimal(str(price)) for price in prices))

    def listed(self, usage: Usage) -> Decimal:
        """Price a request outside a batch, in dollars."""
        return (
            usage.input * self.input
            + usage.output * self.output
            + usage.cache_read * (self.cache_read or self.input)
            + usage.cache_write * (self.cache_write or self.input)
            + usage.hour_write * self.input * _HOUR_WRITE
        ).scaleb(-6)

    def billed(self, usage: Usage) -> Money:
        """Price a request in a batch."""
        billionths = (self.listed(usage) * _DISCOUNT).scaleb(9)
        return Money(int(billionths.to_integral_value(ROUND_HALF_UP)))


def tokens_in(text: str) -> int:
    """Guess a text's tokens, on the high side."""
    return math.ceil(len(text.encode()) / _BYTES_PER_TOKEN)
