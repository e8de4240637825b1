"""Runs the teacher's unittest files, and logs each test."""

from __future__ import annotations

import importlib
import io
import os
import sys
import traceback
import unittest
from collections.abc import Iterator

from casejudge_log import ROOT, SOLUTION, Log, disable_unittest_main

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Recorder(io.StringIO):
    """Stands in for standard output as `unittest --buffer` does, and passes the text on."""

    def write(self, text: str) -> int:
        if sys.__stdout__:
            sys.__stdout__.write(text)
        return super().write(text)


def clear_recorder() -> None:
    if isinstance(sys.stdout, Recorder):
        sys.stdout = Recorder()


def method_of(test: Any) -> object:
    return getattr(test, test._testMethodName, None)


def weight_of(test: Any) -> str:
    """Returns the points that Gradescope's decorators give a test, or nothing."""
    return str(getattr(method_of(test), "__weight__", ""))


class Result(unittest.TestResult):
    """Logs each test when it has ended, with the worst outcome of its parts."""

    def __init__(self, log: Log, prefix: str, names: dict[int, str]) -> None:
        super().__init__()
        self.log, self.prefix, self.names = log, prefix, names
        self.problems: list[tuple[str, str]] = []
        self.name = ""
        self.has_passed = False

    def startTest(self, test: unittest.TestCase) -> None:
        self.name, self.problems, self.has_passed = self.names[id(test)], [], False
        clear_recorder()
        self.log.start(self.name)

    def stopTest(self, test: unittest.TestCase) -> None:
        clear_recorder()
        # unittest reports no outcome for a test that raises `KeyboardInterrupt`.
        if not self.has_passed and not self.problems:
            self.problems.append(("raised", traceback.format_exc()))
        outcome = self.problems[0][0] if self.problems else "passed"
        self.log.end(
            outcome, "\n".join(text for _, text in self.problems) or weight_of(test)
        )

    def add_problem(self, test: object, outcome: str, text: str) -> None:
        if self.log.is_in_test:
            self.problems.append((outcome, text))
        elif str(test).startswith("setUp"):
            if str(test).startswith("setUpModule"):
                self.log.set_up(self.prefix)
            self.log.end(outcome, text)

    def addSuccess(self, test: Any) -> None:
        self.has_passed = True
        # Gradescope's `partial_credit` lets a test pass with any score.
        score = getattr(method_of(test), "__score__", None)
        weight = getattr(method_of(test), "__weight__", None)
        if score is not None and weight is not None and score < weight:
            self.add_problem(
                test, "failed", f"the test gave {score} of {weight} points"
            )

    def addExpectedFailure(self, test: Any, error: Any) -> None:
        self.has_passed = True

    def addFailure(self, test: Any, error: Any) -> None:
        super().addFailure(test, error)
        self.add_problem(test, "failed", self.failures.pop()[1])

    def addError(self, test: Any, error: Any) -> None:
        super().addError(test, error)
        text = self.errors.pop()[1]
        if str(test).startswith("tearDown") and issubclass(error[0], AssertionError):
            next_step = self.log.step
            self.log.set_up(self.name or self.prefix)
            self.log.end("failed", text)
            self.log.set_up(next_step if next_step != self.name else self.prefix)
        else:
            self.add_problem(test, "raised", text)

    def addSubTest(self, test: Any, subtest: Any, error: Any) -> None:
        super().addSubTest(test, subtest, error)
        for outcome, found in (("failed", self.failures), ("raised", self.errors)):
            if found:
                title = str(subtest).replace(str(test), "subtest")
                self.add_problem(test, outcome, f"{title}\n{found.pop()[1]}")

    def addSkip(self, test: Any, reason: str) -> None:
        self.add_problem(test, "skipped", reason)

    def addUnexpectedSuccess(self, test: Any) -> None:
        self.add_problem(test, "failed", "the test passed, and is expected to fail")


class Suite(unittest.TestSuite):
    """The tests of one file. It logs a set-up step before each class's `setUpClass`."""

    _cleanup = False

    def __init__(self, log: Log, tests: list[Any], names: dict[int, str]) -> None:
        super().__init__(tests)
        self.log, self.names = log, names

    def __iter__(self) -> Iterator[Any]:
        previous = None
        for test in super().__iter__():
            if type(test) is not previous:
                previous = type(test)
                self.log.set_up(self.names[id(test)].rpartition(".")[0] + ".")
            yield test


def flatten(suite: Any) -> Iterator[Any]:
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test]


def locate(log: Log, path: str) -> tuple[str, str]:
    """Returns the folder above a file's outermost package, and its module's name from there."""
    top, name = os.path.split(os.path.join(ROOT, path[: -len(".py")]))
    while top != ROOT and log.is_teachers(os.path.join(top, "__init__.py")):
        top, package = os.path.split(top)
        name = f"{package}.{name}"
    return top, name


class RelativePathHook:
    """Finds a relative entry of `sys.path` from the tests' folder, if the working folder lacks it.

    Such tests can be started in either folder, and a solution may be written for one of the two.
    """

    def __init__(self) -> None:
        self.folder = ""
        self.finder_for = sys.path_hooks[-1]
        sys.path_hooks.insert(0, self)

    def __call__(self, entry: str) -> Any:
        if os.path.isabs(entry) or os.path.exists(entry):
            raise ImportError
        return self.finder_for(os.path.abspath(os.path.join(self.folder, entry)))


def forget_modules(names: set[str], folder: str) -> None:
    """Unloads those of the modules called `names` that could hide one of the same name in `folder`."""

    def is_local(module: object) -> bool:
        own = getattr(module, "__dict__", {})
        places = [own.get("__file__"), *(own.get("__path__") or [])]
        paths = [os.path.abspath(place) for place in places if isinstance(place, str)]
        return any(path.startswith(SOLUTION + os.sep) for path in paths)

    local = {name for name in names if is_local(sys.modules[name])}
    for name in names:
        if name in local or os.path.isfile(os.path.join(folder, name + ".py")):
            del sys.modules[name]
    sys.path_importer_cache.clear()


def load(log: Log, path: str, name: str) -> list[Any]:
    """Imports the file at `path` as the module `name`, and returns its tests."""
    # The name may be taken, as `test` is by a package of Python's own.
    known = getattr(sys.modules.get(name), "__file__", None)
    if known and known != os.path.join(ROOT, path):
        del sys.modules[name]
    loader = unittest.TestLoader()
    tests = list(flatten(loader.loadTestsFromModule(importlib.import_module(name))))
    if loader.errors:
        raise ImportError(loader.errors[0])
    tests = [test for test in tests if not log.is_students(type(test))]
    for test in tests:
        visibility = getattr(method_of(test), "__visibility__", "visible")
        if visibility != "visible" and not log.is_hidden:
            raise ValueError(
                f"{test.id()} has Gradescope's visibility {visibility!r}; "
                "put it in a suite with `hidden = true`"
            )
    return tests


def describe(error: BaseException) -> str:
    """Formats an error without the frames of this file and of the import system."""
    entry = error.__traceback__
    while entry and not entry.tb_frame.f_code.co_filename.startswith(ROOT):
        entry = entry.tb_next
    return "".join(traceback.format_exception(type(error), error, entry))


def name_tests(prefix: str, tests: list[Any]) -> dict[int, str]:
    names: dict[int, str] = {}
    counts: dict[str, int] = {}
    for test in tests:
        own = test.id()
        if own.startswith(type(test).__module__ + "."):
            own = own[len(type(test).__module__) + 1 :]
        count = counts[own] = counts.get(own, 0) + 1
        names[id(test)] = prefix + own + (f"[{count}]" if count > 1 else "")
    return names


def is_disabled(test: Any) -> bool:
    return any(
        getattr(part, "__unittest_skip__", False) for part in (test, method_of(test))
    )


def reads_buffered_output(path: str) -> bool:
    with open(path, "rb") as file:
        return b"sys.stdout.getvalue()" in file.read()


def run_file(log: Log, path: str, module: str, prefix: str) -> None:
    log.set_up(prefix)
    try:
        tests = load(log, path, module)
    except BaseException as error:
        log.end("raised", describe(error))
        return
    names = name_tests(prefix, tests)
    enabled = []
    for test in tests:
        if not log.wants(names[id(test)]):
            continue
        if is_disabled(test) or log.only_lists:
            log.start(names[id(test)])
            log.end("disabled" if is_disabled(test) else "passed", weight_of(test))
        else:
            enabled.append(test)
    Suite(log, enabled, names).run(Result(log, prefix, names))


def main() -> None:
    log = Log()
    disable_unittest_main()
    if log.only_lists:
        importlib.import_module("casejudge_stubs").install(log)
    if any(
        reads_buffered_output(path)
        for path in log.teachers_files
        if path.endswith(".py")
    ):
        sys.stdout = Recorder()
    log.open_solution()
    loaded_at_start = set(sys.modules)
    search_path, hook = list(sys.path), RelativePathHook()
    for path in log.test_files:
        prefix = path[: -len("py")].replace("/", ".")
        if log.wants_any(prefix):
            top, module = locate(log, path)
            if top != hook.folder:
                forget_modules(set(sys.modules) - loaded_at_start, top)
                sys.path[:], hook.folder = [top, *search_path], top
            run_file(log, path, module, prefix)
    log.finish()
