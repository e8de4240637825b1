"""Lets the teacher's tests be imported with no solution, so that they can be listed.

A module that the teacher's files import, and that does not exist, becomes a stub. Its
attributes can be named, called and subclassed. Using one as data raises an error, because
the list of tests would then depend on the solution.
"""

from __future__ import annotations

import builtins
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from types import CodeType, FrameType, ModuleType

from casejudge_log import Log


class Stub:
    def __getattr__(self, name: str) -> Stub:
        # The frameworks look for their own marks on everything in a module.
        if name.startswith(("_", "pytest")):
            raise AttributeError(name)
        return Stub()

    def __call__(self, *_: object, **__: object) -> Stub:
        return Stub()

    def __mro_entries__(self, _: object) -> tuple[type, ...]:
        return ()


class StubModule(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name != "__all__":
            return getattr(Stub(), name)
        # For `import *`, the stub offers each name that the importing file uses and lacks.
        frame = sys._getframe(1)
        known = {*frame.f_globals, *vars(builtins)}
        hooks = ("_", "pytest", "test", "Test", "load_tests")
        used = set(names_in(frame.f_code)) - known
        return [name for name in used if not name.startswith(hooks)]


def names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)


class StubFinder:
    """The last of the import system's finders, and the loader of what it finds."""

    def __init__(self, log: Log) -> None:
        self.log = log

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        frame: FrameType | None = sys._getframe(1)
        while frame and "importlib" in frame.f_code.co_filename:
            frame = frame.f_back
        if frame and self.log.is_teachers(frame.f_code.co_filename):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return StubModule(spec.name)

    def exec_module(self, _: ModuleType) -> None:
        pass


def install(log: Log) -> None:
    sys.meta_path.append(StubFinder(log))
