"""Values of parsed JSON, where one of the wrong type counts as absent."""

_LARGEST = 1e300


def as_number(value: object) -> float | None:
    """Return a finite number as a float; booleans, NaN and everything else give None."""
    if (type(value) is float or type(value) is int) and -_LARGEST < value < _LARGEST:
        return float(value)
    return None


def figure(value: object) -> float | None:
    """Read a number, which a reporter may pass on as text, the way its provider sent it."""
    try:
        return as_number(float(value) if isinstance(value, str) else value)
    except ValueError:
        return None


def fields(value: object) -> dict[str, object]:
    """Read an object."""
    return value if isinstance(value, dict) else {}


def text(value: object) -> str | None:
    """Read a string that is not empty."""
    return value if isinstance(value, str) and value else None
