"""Keeps the garbage collector from slowing down long reads."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collection() -> Iterator[None]:
    """Pause the garbage collector, which would scan a long list of rows again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
