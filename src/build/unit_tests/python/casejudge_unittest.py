"""Runs the teacher's unittest files, and logs each test."""

from __future__ import annotations

import importlib
import os
import sys
import traceback
import unittest
from collections.abc import Iterator

from casejudge_log import ROOT, Log, disable_unittest_main

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Result(unittest.TestResult):
    """Logs each test when it has ended, with the worst outcome of its parts."""

    def __init__(self, log: Log, prefix: str, names: dict[int, str]) -> None:
        super().__init__()
        self.log, self.prefix, self.names = log, prefix, names
        self.problems: list[tuple[str, str]] = []

    def startTest(self, test: unittest.TestCase) -> None:
        self.problems = []
        self.log.start(self.names[id(test)])

    def stopTest(self, test: unittest.TestCase) -> None:
        outcome = self.problems[0][0] if self.problems else "passed"
        self.log.end(outcome, "\n".join(text for _, text in self.problems))

    def add_problem(self, test: object, outcome: str, text: str) -> None:
        if self.log.is_in_test:
            self.problems.append((outcome, text))
        elif str(test).startswith("setUp"):
            if str(test).startswith("setUpModule"):
                self.log.set_up(self.prefix)
            self.log.end(outcome, text)

    def addFailure(self, test: Any, error: Any) -> None:
        super().addFailure(test, error)
        self.add_problem(test, "failed", self.failures.pop()[1])

    def addError(self, test: Any, error: Any) -> None:
        super().addError(test, error)
        self.add_problem(test, "raised", self.errors.pop()[1])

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


def load(log: Log, path: str) -> list[Any]:
    """Imports a file as `unittest discover` would, from the folder above its outermost package."""
    top, name = os.path.split(os.path.join(ROOT, path[: -len(".py")]))
    while top != ROOT and log.is_teachers(os.path.join(top, "__init__.py")):
        top, package = os.path.split(top)
        name = f"{package}.{name}"
    sys.path.insert(0, top)
    # Python has a package called `test`, and two folders may each have a file of one name.
    known = getattr(sys.modules.get(name), "__file__", None)
    if known and known != os.path.join(ROOT, path):
        del sys.modules[name]
    loader = unittest.TestLoader()
    tests = list(flatten(loader.loadTestsFromModule(importlib.import_module(name))))
    if loader.errors:
        raise ImportError(loader.errors[0])
    return [test for test in tests if not log.is_students(type(test))]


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
    method = getattr(test, test._testMethodName, None)
    return any(getattr(part, "__unittest_skip__", False) for part in (test, method))


def run_file(log: Log, path: str, prefix: str) -> None:
    log.set_up(prefix)
    try:
        tests = load(log, path)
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
            log.end("disabled" if is_disabled(test) else "passed")
        else:
            enabled.append(test)
    Suite(log, enabled, names).run(Result(log, prefix, names))


def main() -> None:
    log = Log()
    disable_unittest_main()
    if log.only_lists:
        importlib.import_module("casejudge_stubs").install(log)
    log.open_solution()
    for path in log.test_files:
        prefix = path[: -len("py")].replace("/", ".")
        if log.wants_any(prefix):
            run_file(log, path, prefix)
    log.finish()
