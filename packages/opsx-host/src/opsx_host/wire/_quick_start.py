"""Makes the sidecar's imports quick, because omp waits for them. Nothing here changes a result.

Python keeps bytecode between runs, but not what modules compile while they load. That is kept
here, beside the bytecode and under its whole source text, so an entry cannot go stale. The modules'
own code is kept with it, since one file is read much faster than three hundred.
"""

import builtins
import gc
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from opsx_host.wire._kept import Kept, keeping
from opsx_host.wire._quick_modules import postponed, remembered

FILE = Path(__file__).parent / "__pycache__" / f"kept.{sys.hexversion:x}.bin"

_GENERATED = ("<attrs generated", "<cattrs generated")
# attrs seeds each `__hash__` with a number that differs by process. Any will do.
_SALT = r"hash\(\(\n +-?\d+,"
# The last Python whose private pattern compiler is known to work as `_patterns` assumes.
_CHECKED = (3, 15)

# Imported on the way, but used by no ordinary start.
_RARE = (
    *("ast", "base64", "bz2", "csv", "difflib", "getopt", "html", "locale", "lzma"),
    *("textwrap", "tokenize", "traceback", "zlib", "attr.validators", "attrs.validators"),
    # This one is first used once omp has its selection.
    "hashlib",
)


@contextmanager
def quick_imports(file: Path = FILE) -> Iterator[None]:
    """Import without the garbage collector, most of strictyaml, or parsing anything twice."""
    gc.disable()
    # Only the bundled YAML loader is used. These two would add validators, dateutil and a writer.
    if spec := find_spec("strictyaml"):
        sys.modules[spec.name] = module_from_spec(spec)
        sys.modules["strictyaml.ruamel.main"] = ModuleType("main")
    with keeping(file) as kept, remembered(kept), postponed(_RARE), ExitStack() as stack:
        if sys.version_info[:2] <= _CHECKED:
            stack.enter_context(_patterns(kept))
        stack.enter_context(_methods(kept))
        stack.enter_context(_tables(kept))
        stack.enter_context(_classes())
        yield
    gc.freeze()
    gc.enable()


@contextmanager
def _replacing(module: ModuleType, name: str, stand_in: object) -> Iterator[None]:
    real = vars(module)[name]
    vars(module)[name] = stand_in
    try:
        yield
    finally:
        vars(module)[name] = real


def _patterns(kept: Kept) -> AbstractContextManager[None]:
    compiler, parser, engine = map(import_module, ("re._compiler", "re._parser", "_sre"))
    real = compiler.compile

    def program(pattern: str | bytes, flags: int) -> tuple[object, ...]:
        parsed = parser.parse(pattern, flags)
        state = parsed.state
        names = {index: name for name, index in state.groupdict.items()}
        code = [int(word) for word in compiler._code(parsed, flags)]
        by_index = tuple(map(names.get, range(state.groups)))
        return int(flags | state.flags), code, state.groups - 1, state.groupdict, by_index

    def compile_once(pattern: Any, flags: int = 0) -> Any:
        if not isinstance(pattern, str | bytes):
            return real(pattern, flags)
        key = f"{flags}{pattern!r}"
        return engine.compile(pattern, *kept(key, lambda: program(pattern, flags)))

    return _replacing(compiler, "compile", compile_once)


def _methods(kept: Kept) -> AbstractContextManager[None]:
    real: Any = builtins.compile
    salt = re.compile(_SALT)

    def compile_once(source: Any, name: Any, *rest: Any, **options: Any) -> Any:
        if not str(name).startswith(_GENERATED):
            return real(source, name, *rest, **options)
        return kept(name + salt.sub("", source), lambda: real(source, name, *rest))

    return _replacing(builtins, "compile", compile_once)


def _classes() -> AbstractContextManager[None]:
    # For slots, attrs builds every class twice.
    attrs = import_module("attrs")
    return _replacing(attrs, "frozen", partial(attrs.frozen, slots=False))


def _tables(kept: Kept) -> AbstractContextManager[None]:
    tomllib = import_module("tomllib")
    real = tomllib.loads
    return _replacing(tomllib, "loads", lambda text: kept(text, lambda: real(text)))
