"""Tells casejudge which test is running and how it ended.

`judge/unit_tests/log.rs` describes the log, and `exec/supervisor/steps.rs` the step counter.
Tests may replace any module with a mock, so all that is needed later is bound at import.
"""

from __future__ import annotations

import os
import sys
from os import _exit, getpid, write
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage
from time import CLOCK_MONOTONIC, clock_gettime

# The suite runs in ROOT, which is the solution's folder or one inside it.
SOLUTION = os.getcwd()
os.chdir(os.environ.pop("CASEJUDGE_TEST_FOLDER"))
ROOT = os.getcwd()
STEP_MARK = b"\0casejudge step\0"
LONGEST_TEXT = 1 << 16


def cpu_time() -> float:
    own, children = getrusage(RUSAGE_SELF), getrusage(RUSAGE_CHILDREN)
    return own.ru_utime + own.ru_stime + children.ru_utime + children.ru_stime


def open_for_appending(variable: str) -> int:
    return os.open(os.environ.pop(variable), os.O_WRONLY | os.O_CREAT | os.O_APPEND)


class Log:
    """The log of one process, with what the judge has asked of it."""

    def __init__(self) -> None:
        self.process = getpid()
        self.records = open_for_appending("CASEJUDGE_TEST_LOG")
        self.counter = open_for_appending("CASEJUDGE_STEP_COUNTER")
        self.only_lists = os.environ.pop("CASEJUDGE_ONLY_LIST", "") != ""
        self.is_hidden = os.environ.pop("CASEJUDGE_HIDDEN", "") != ""
        self.output = os.dup(1)
        os.dup2(1, 2)
        self.streams = [sys.stdout, sys.stderr]
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]

        lines = sys.stdin.buffer.read().decode().split("\0")[:-1]
        self.listed = [line[1:] for line in lines]
        self.pending = {line[1:] for line in lines if line[0] == "+"}
        separator = sys.argv.index("--")
        self.test_files = sys.argv[1:separator]
        self.teachers_files = {*self.test_files, *sys.argv[separator + 1 :]}
        del sys.argv[1:]

        self.is_in_test = False
        self.step = ""
        self.began = (0.0, 0.0)

    def wants(self, name: str) -> bool:
        return not self.listed or name in self.pending

    def wants_any(self, prefix: str) -> bool:
        return not self.listed or any(name.startswith(prefix) for name in self.pending)

    def is_teachers(self, path: str) -> bool:
        return os.path.relpath(path, ROOT) in self.teachers_files

    def is_students(self, test: object) -> bool:
        """Whether a test's class or function came from the solution, as `import *` can cause."""
        module = sys.modules.get(getattr(test, "__module__", ""))
        path = os.path.abspath(getattr(module, "__file__", None) or os.sep)
        return path.startswith(SOLUTION + os.sep) and not self.is_teachers(path)

    def open_solution(self) -> None:
        """Makes the solution's modules importable. Until now none of them could replace the framework's."""
        sources = os.path.join(ROOT, "src")
        sys.path[:1] = [ROOT, sources] if os.path.isdir(sources) else [ROOT]

    def set_up(self, prefix: str) -> None:
        self.begin("set-up", prefix, b"." if self.is_in_test else b"..")
        self.is_in_test = False

    def start(self, name: str) -> None:
        self.begin("test", name, b".." if self.is_in_test else b".")
        self.is_in_test = True

    def end(self, outcome: str, text: str = "") -> None:
        if len(text) > LONGEST_TEXT:
            text = text[: LONGEST_TEXT // 2] + text[-LONGEST_TEXT // 2 :]
        self.record(outcome, text)
        write(self.counter, b"." if self.is_in_test else b"..")
        self.is_in_test = False

    def finish(self) -> None:
        """Ends the process, without waiting for any threads that the solution has left."""
        self.record("finished", "")
        _exit(0)

    def begin(self, kind: str, name: str, count: bytes) -> None:
        self.step = name
        self.record(kind, name)
        write(self.output, STEP_MARK)
        write(self.counter, count)
        self.began = (cpu_time(), clock_gettime(CLOCK_MONOTONIC))

    def record(self, kind: str, text: str) -> None:
        for stream in self.streams:
            if not stream.closed:
                stream.flush()
        # A process that a test has forked must not go on to the next test.
        if getpid() != self.process:
            _exit(0)
        cpu = cpu_time() - self.began[0]
        wall = clock_gettime(CLOCK_MONOTONIC) - self.began[1]
        text = text.replace("\0", "\\0")
        line = f"{kind}\0{cpu}\0{wall}\0{text}\0"
        write(self.records, line.encode(errors="backslashreplace"))


def disable_unittest_main() -> None:
    """Lets a file of tests be imported even if it ends in a bare `unittest.main()`, and shows whole diffs."""
    import unittest

    vars(unittest)["main"] = lambda *_, **__: None
    unittest.TestCase.maxDiff = None
