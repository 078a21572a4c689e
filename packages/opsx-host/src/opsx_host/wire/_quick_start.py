"""Makes the sidecar's imports quick, because omp waits for them. Nothing here changes a result."""

import builtins
import gc
import marshal
import os
import re
import sys
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any

_FILE = Path(__file__).parent / "__pycache__" / f"parsed.{sys.implementation.cache_tag}.bin"
_GENERATED = ("<attrs generated", "<cattrs generated")
# attrs seeds each `__hash__` with a number that differs by process. Any will do.
_SALT = re.compile(r"(?<=hash\(\(\n) +-?\d+,")


@contextmanager
def quick_imports() -> Iterator[None]:
    """Import without the garbage collector, strictyaml's validators, or parsing anything twice."""
    # Only its bundled parser is used, and the rest would bring in dateutil.
    if spec := find_spec("strictyaml"):
        sys.modules[spec.name] = module_from_spec(spec)
    gc.disable()
    with _parsing_once():
        yield
    gc.freeze()
    gc.enable()


@contextmanager
def _parsing_once() -> Iterator[None]:
    """Keep generated methods and TOML tables beside the bytecode, under their whole text."""
    known: dict[str, bytes] = {}
    used: dict[str, bytes] = {}
    with suppress(OSError, EOFError, ValueError, TypeError):
        known = dict(marshal.loads(_FILE.read_bytes()))
    real_compile: Any = builtins.compile
    real_loads = tomllib.loads

    def kept(text: str, parse: Callable[[], Any]) -> Any:
        if text in known:
            return marshal.loads(used.setdefault(text, known[text]))
        result = parse()
        # marshal refuses a table that holds a date.
        with suppress(ValueError):
            used[text] = marshal.dumps(result)
        return result

    def compile_once(source: Any, name: Any, *rest: Any, **options: Any) -> Any:
        if not str(name).startswith(_GENERATED):
            return real_compile(source, name, *rest, **options)
        return kept(name + _SALT.sub("", source), lambda: real_compile(source, name, *rest))

    vars(builtins)["compile"] = compile_once
    vars(tomllib)["loads"] = lambda text: kept(text, lambda: real_loads(text))
    yield
    builtins.compile, tomllib.loads = real_compile, real_loads
    if used.keys() - known.keys():
        with suppress(OSError):
            draft = _FILE.with_suffix(f".{os.getpid()}")
            draft.write_bytes(marshal.dumps(used))
            draft.replace(_FILE)
