"""What was spent, as a table, as JSON and as CSV. Money is in billionths of a dollar."""

from decimal import ROUND_HALF_UP, Decimal


def money(nano: int) -> str:
    """Write dollars and cents, or two significant digits below ten cents: `$1.20`, `$0.0035`."""
    amount = Decimal(abs(nano)).scaleb(-9)
    places = max(2, 1 - amount.adjusted()) if nano else 2
    whole, _, part = f"{amount.quantize(Decimal(10) ** -places, ROUND_HALF_UP):,f}".partition(".")
    return f"{'-' * (nano < 0)}${whole}.{part.rstrip('0'):0<2}"


def count(tokens: int) -> str:
    """Shorten a number to at most four characters and a unit: `950`, `12.3k`, `120k`, `1.2M`."""
    size = float(tokens)
    for unit in ("", "k", "M", "B"):
        if abs(size) < 999.5:
            return f"{size:.{int(abs(size) < 99.95)}f}".removesuffix(".0") + unit
        size /= 1000
    return f"{size:.1f}".removesuffix(".0") + "T"
