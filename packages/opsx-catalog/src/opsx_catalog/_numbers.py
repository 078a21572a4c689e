"""What counts as a number in parsed JSON."""

_LARGEST = 1e300


def as_number(value: object) -> float | None:
    """Return a finite number as a float; booleans, NaN and everything else give None."""
    if (type(value) is float or type(value) is int) and -_LARGEST < value < _LARGEST:
        return float(value)
    return None
