"""Values of a usage report, where one of the wrong type counts as absent."""

from ._numbers import as_number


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
