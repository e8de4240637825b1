"""Runs pytest on the teacher's files, with a plugin that logs each test."""

from __future__ import annotations

import importlib
import inspect
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from casejudge_log import ROOT, Log, disable_unittest_main

try:
    import pytest
    from _pytest.skipping import evaluate_skip_marks

    HAS_PYTEST = hasattr(pytest, "version_tuple")
except ImportError:
    HAS_PYTEST = False
if not HAS_PYTEST:
    Log().record(
        "unusable", "it needs pytest 7 or later: python3 -m pip install pytest"
    )
    sys.exit(1)

# These are the names of pytest's settings files, in the order in which it prefers them.
SETTINGS = (
    "pytest.toml .pytest.toml pytest.ini .pytest.ini pyproject.toml tox.ini setup.cfg"
)


def by_function(names: list[str]) -> dict[str, list[int]]:
    """Groups the indices of parametrised tests by the name of their function."""
    groups: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        path, _, own = name.partition("::")
        if "[" in own:
            groups.setdefault(f"{path}::{own.partition('[')[0]}", []).append(index)
    return groups


def name_of(item: Any) -> str:
    """Returns the test's usual node id. A `conftest.py` may have changed the real one."""
    parts = []
    node = item
    while node.parent and not isinstance(node, pytest.File):
        parts.append(node.name)
        node = node.parent
    return "::".join([os.path.relpath(item.path, ROOT), *reversed(parts)])


def why_unrunnable(item: Any) -> str:
    """Says which plugin's work the test needs and lacks, whatever the solution. It is empty if there is none."""
    if not isinstance(item, pytest.Function):
        return ""
    for name in item.fixturenames:
        if name != "request" and name not in item._fixtureinfo.name2fixturedefs:
            return f"no file or installed plugin defines the fixture {name!r}"
    is_async = type(item) is pytest.Function and inspect.iscoroutinefunction(item.obj)
    has_plugin = any(map(item.config.pluginmanager.hasplugin, ("asyncio", "trio")))
    if is_async and not has_plugin and "anyio_backend" not in item.fixturenames:
        return "an async test needs a plugin, such as pytest-asyncio"
    return ""


def without_import_frames(text: str) -> str:
    """Keeps only the error of a syntax error's report, which names the file and the line.

    pytest puts the frames of its own import before that, and they differ for each file of tests.
    """
    error = [line[4:] for line in text.splitlines() if line.startswith("E   ")]
    names = ("SyntaxError", "IndentationError", "TabError")
    return "\n".join(error) if error and error[-1].startswith(names) else text


class Plugin:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.stdout = sys.stdout
        self.names: dict[int, str] = {}
        self.problems: list[tuple[str, str]] = []
        self.name = ""
        self.has_called = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any, args: list[str]) -> None:
        # The tests have to run in this process, one at a time.
        if early_config.pluginmanager.hasplugin("xdist"):
            args += ["-n", "0"]
        # pytest imports this later, and it needs modules with names such as `code` and `cmd`.
        importlib.import_module("pdb")
        if self.log.only_lists:
            importlib.import_module("casejudge_stubs").install(self.log)
        self.log.open_solution()
        self.log.set_up("")

    def pytest_sessionstart(self) -> None:
        # By now pytest's own report is bound to the null device.
        sys.stdout = self.stdout

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        path = os.path.relpath(collection_path, ROOT)
        if collection_path.is_dir():
            is_wanted = any(
                own.startswith(path + "/") for own in self.log.teachers_files
            )
        else:
            is_wanted = path in self.log.teachers_files and self.log.wants_any(path)
        return None if is_wanted else True

    def pytest_collectstart(self, collector: Any) -> None:
        if isinstance(collector, pytest.File):
            self.log.set_up(collector.nodeid + "::")

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            is_folder = os.path.isdir(report.nodeid or ".")
            prefix = report.nodeid + ("/" if is_folder else "::")
            self.log.set_up("" if prefix in ("/", "./") else prefix)
            text = without_import_frames(report.longreprtext)
            self.log.end("raised" if report.failed else "skipped", text)

    def name_tests(self, items: list[Any]) -> list[str]:
        """Names each test as the judge's list does.

        The parameters in a name may come from the solution's own values, so their positions
        count where the names differ. A hidden test's name has only the position.
        """
        names = [name_of(item) for item in items]
        listed = by_function(self.log.listed)
        for function, indices in by_function(names).items():
            known = [self.log.listed[index] for index in listed.get(function, [])]
            if self.log.is_hidden:
                known = [f"{function}[{count + 1}]" for count in range(len(indices))]
            if len(known) == len(indices) and {names[i] for i in indices} != {*known}:
                for index, name in zip(indices, known):
                    names[index] = name
        return names

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        own = [item for item in items if not self.is_students(item)]
        items.clear()
        for item, name in zip(own, self.name_tests(own)):
            self.names[id(item)] = name
            if not self.log.wants(name):
                continue
            is_disabled = self.is_disabled(item)
            if is_disabled or self.log.only_lists:
                self.log.start(name)
                defect = "" if is_disabled else why_unrunnable(item)
                self.log.end(
                    "disabled" if is_disabled else "raised" if defect else "passed",
                    defect,
                )
            else:
                items.append(item)

    def is_students(self, item: Any) -> bool:
        owner = getattr(item, "cls", None) or getattr(item, "function", None)
        return self.log.is_students(owner)

    def is_disabled(self, item: Any) -> bool:
        parts = (getattr(item, "cls", None), getattr(item, "function", None))
        return evaluate_skip_marks(item) is not None or any(
            getattr(part, "__unittest_skip__", False) for part in parts
        )

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> None:
        self.name = self.names[id(item)]

    def pytest_runtest_logstart(self) -> None:
        self.problems, self.has_called = [], False
        self.log.start(self.name)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Iterator[None]:
        result: Any = yield
        report = result.get_result()
        error = call.excinfo.value if call.excinfo else None
        method = getattr(item, "function", None)
        # The solution can call `pytest.xfail` too, so only the teacher's mark excuses a failure.
        may_fail = item.get_closest_marker("xfail") or getattr(
            method, "__unittest_expecting_failure__", False
        )
        if report.passed or (hasattr(report, "wasxfail") and may_fail):
            self.has_called |= report.when == "call" or not report.passed
        elif report.skipped:
            self.problems.append(("skipped", str(error)))
        elif error is None or isinstance(
            error, (AssertionError, pytest.fail.Exception)
        ):
            self.problems.append(("failed", report.longreprtext))
        else:
            self.problems.append(("raised", report.longreprtext))

    def pytest_runtest_logfinish(self) -> None:
        if not self.has_called and not self.problems:
            self.problems.append(("skipped", "pytest did not call it"))
        outcome = self.problems[0][0] if self.problems else "passed"
        self.log.end(outcome, "\n".join(text for _, text in self.problems))

    @pytest.hookimpl(tryfirst=True)
    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        # pytest would give up the remaining tests, so the judge has to start a new process.
        self.log.end("raised", excinfo.exconly())
        os._exit(1)

    def pytest_internalerror(self, excrepr: object) -> None:
        print(str(excrepr).splitlines()[-1], file=sys.stderr)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        codes = pytest.ExitCode
        has_run_all = exitstatus in (
            codes.OK,
            codes.TESTS_FAILED,
            codes.NO_TESTS_COLLECTED,
        )
        if has_run_all and not session.shouldfail and not self.log.is_in_test:
            self.log.finish()


def settings_file(log: Log) -> str | None:
    paths = sorted(
        map(Path, log.teachers_files), key=lambda path: (len(path.parts), path)
    )
    for name in SETTINGS.split():
        for path in paths:
            if path.name == name and (
                "pytest" in name or b"pytest" in path.read_bytes()
            ):
                return str(path)
    return None


def main() -> None:
    log = Log()
    disable_unittest_main()
    settings = settings_file(log)
    flags = ["-c", settings or os.devnull, "--rootdir", ROOT, "--confcutdir", ROOT]
    flags += ["-p", "no:cacheprovider", "-s", "-vv", "--tb=short", "--color=no"]
    flags += ["--continue-on-collection-errors", "--maxfail=0"]
    if len({os.path.basename(path) for path in log.test_files}) < len(log.test_files):
        flags.append("--import-mode=importlib")
    # With settings of the teacher's, those say which files hold tests.
    paths = [] if settings else [path for path in log.test_files if log.wants_any(path)]
    plugin = Plugin(log)
    sys.stdout = open(os.devnull, "w")
    sys.exit(
        pytest.main([*flags, *(os.path.join(ROOT, path) for path in paths)], [plugin])
    )
