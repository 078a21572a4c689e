"""Two shortcuts for importing: remembering where modules are, and putting off the rare ones."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from types import CodeType, ModuleType

from opsx_host.wire._kept import Kept


@contextmanager
def remembered(kept: Kept) -> Iterator[None]:
    """Find a module where it was last time, and take its code as kept unless its file changed."""

    class Loader(SourceFileLoader):
        def get_code(self, fullname: str) -> CodeType | None:
            status = os.stat(self.path)  # noqa: PTH116
            key = f"{self.path} {status.st_mtime_ns} {status.st_size}"
            code: CodeType | None = kept(key, partial(super().get_code, fullname))
            return code

    def source_of(name: str, path: Sequence[str] | None) -> str | None:
        spec = PathFinder.find_spec(name, path)
        return spec.origin if spec and type(spec.loader) is SourceFileLoader else None

    class Finder:
        def find_spec(
            self, name: str, path: Sequence[str] | None, target: object = None
        ) -> ModuleSpec | None:
            source = kept(f"{name} in {path or sys.path}", partial(source_of, name, path))
            if source and os.access(source, os.F_OK):
                return spec_from_file_location(name, source, loader=Loader(name, source))
            return None

    finder = Finder()
    sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


@contextmanager
def postponed(names: Sequence[str]) -> Iterator[None]:
    """Answer `import NAME` with a stand-in, which imports the module when it is first used."""

    def withdraw(name: str) -> None:
        if sys.modules.get(name) is stand_ins[name]:
            del sys.modules[name]

    def attribute_of(name: str, attribute: str) -> object:
        withdraw(name)
        return getattr(import_module(name), attribute)

    stand_ins = {name: ModuleType(name) for name in names}
    for name, stand_in in stand_ins.items():
        vars(stand_in)["__getattr__"] = partial(attribute_of, name)
        sys.modules.setdefault(name, stand_in)
    try:
        yield
    finally:
        for name in names:
            withdraw(name)
