"""Runs an overlay's Python driver and tests, and tells the judge whether they finished.

casejudge puts a copy of this file at the top of the overlay, with a call of `main` added
at its end. The command line is that of the driver: `FILE [ARGUMENTS]` or
`-m MODULE [ARGUMENTS]`. The driver runs first. Then unittest or pytest runs the tests
that the driver has left.

Most drivers have no tests, so modules that are slow to load are imported where they are used.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import unittest
    from collections.abc import Callable, Iterator
    from types import CodeType, ModuleType
    from typing import Any, NoReturn

ROOT = os.path.dirname(os.path.realpath(__file__))
STATUS_PATH = os.environ.pop("CASEJUDGE_DRIVER_STATUS", "")
PYTEST_SETTINGS = (
    "pytest.toml",
    "pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)
SKIPPED = "a test was skipped as the tests ran; only a plain `skip` decorator may leave one out"


class Record:
    """What has happened in this run. A test is known by its file and its qualified name."""

    def __init__(self) -> None:
        self.teachers_files: set[str] = set()
        self.started: set[tuple[str, str]] = set()
        self.passed = 0
        self.has_failed = False
        self.is_in_test_case = False
        self.has_called_function = False
        self.has_assertions = False
        self.has_asserted = False
        self.missing_modules: list[str] = []
        self.reasons_not_judged: list[str] = []


record = Record()


def write_status(status: str) -> None:
    """Writes the status as the target of a link. The first one stays."""
    if STATUS_PATH and not os.path.lexists(STATUS_PATH):
        os.symlink(status[:250].encode("utf-8", "replace"), STATUS_PATH)


def is_teachers(path: str) -> bool:
    return os.path.realpath(path) in record.teachers_files


def is_students(path: str) -> bool:
    real = os.path.realpath(path)
    is_ours = real == os.path.realpath(__file__) or real in record.teachers_files
    return real.startswith(ROOT + os.sep) and os.path.isfile(real) and not is_ours


def load(name: str) -> Any:
    """Imports an installed module, even if the student has a file of its name or of one that it needs."""
    search_path, before = sys.path[:], set(sys.modules)
    own = [
        path
        for path in search_path
        if (os.path.realpath(path) + os.sep).startswith(ROOT + os.sep)
    ]
    shadows = {
        key: sys.modules.pop(key)
        for key, module in list(sys.modules.items())
        if "." not in key
        and key != "__main__"
        and is_students(getattr(module, "__file__", None) or "")
    }
    sys.path[:] = [path for path in search_path if path not in own]
    try:
        __import__(name)
        return sys.modules[name]
    finally:
        sys.path[:] = search_path
        # The teacher's code must still get the student's module of such a name.
        for key in set(sys.modules) - before:
            if any(os.path.exists(os.path.join(path, key + ".py")) for path in own):
                del sys.modules[key]
        sys.modules.update(shadows)


def hide_teachers_lines() -> None:
    """Makes tracebacks name the places in the teacher's files without quoting them."""
    linecache = load("linecache")
    getline = linecache.getline
    linecache.getline = (
        lambda path, *rest, **named: ""
        if is_teachers(path)
        else getline(path, *rest, **named)
    )


def files_of(error: BaseException) -> list[str]:
    """The file of each frame that the error passed through, ending with the one that raised it."""
    files, entry = [], error.__traceback__
    while entry:
        files.append(entry.tb_frame.f_code.co_filename)
        entry = entry.tb_next
    return files


def is_raised_in_preparation(error: BaseException) -> bool:
    """Whether the error comes from outside a test, where a file is no product of the student's code."""
    entry = error.__traceback__
    while entry and entry.tb_next:
        entry = entry.tb_next
    names = ("<module>", "setUp", "setUpClass", "setUpModule")
    return entry is not None and entry.tb_frame.f_code.co_name in names


def text_of(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def note_failure(error: BaseException) -> None:
    """Records a failure, and whether it proves the teacher's files to be at fault."""
    record.has_failed = True
    cause: BaseException | None = error
    seen: list[BaseException] = []
    while cause and cause not in seen:
        seen.append(cause)
        place = (files_of(cause) or [""])[-1]
        if isinstance(cause, SyntaxError):
            place = cause.filename or ""
            is_broken = is_teachers(place)
            if is_broken:
                cause.text = None
        elif isinstance(cause, ModuleNotFoundError):
            record.missing_modules.append(cause.name or "")
            is_broken = False
        elif isinstance(cause, FileNotFoundError):
            is_broken = is_teachers(place) and is_raised_in_preparation(cause)
        elif isinstance(cause, ImportError):
            is_broken = (
                is_teachers(place)
                and bool(cause.path)
                and not is_students(cause.path or "")
            )
        else:
            is_broken = (
                isinstance(cause, NameError)
                and is_teachers(place)
                and b"import *" not in text_of(place)
            )
        if is_broken:
            name = os.path.basename(place)
            record.reasons_not_judged.append(
                f"the overlay's {name} raises {type(cause).__name__}; correct it"
            )
        cause = cause.__cause__ or cause.__context__


def watched(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps a test function, to tell whether the teacher's own code calls it."""

    def call(*arguments: Any, **named: Any) -> Any:
        if record.is_in_test_case:
            return function(*arguments, **named)
        record.has_called_function = True
        record.started.add(
            (os.path.realpath(function.__code__.co_filename), function.__qualname__)
        )
        try:
            result = function(*arguments, **named)
        except AssertionError:
            record.has_failed = True
            raise
        record.passed += 1
        return result

    wrapper: Callable[..., Any] = load("functools").update_wrapper(call, function)
    return wrapper


def note_assertion() -> bool:
    record.has_asserted = True
    return True


def compile_teachers(path: str) -> CodeType:
    """Compiles one of the teacher's files so that its assertions and test functions record their running."""
    source: Any = text_of(path)
    if b"assert" in source or b"def test" in source:
        ast = load("ast")
        source = ast.parse(source, path)

        def expression(text: str, place: Any) -> Any:
            tree = ast.parse(text, mode="eval").body
            for part in ast.walk(tree):
                ast.copy_location(part, place)
            return tree

        for node in list(ast.walk(source)):
            if isinstance(node, ast.Assert):
                record.has_assertions = True
                both = ast.BoolOp(
                    ast.And(),
                    [expression("_casejudge_assertion()", node.test), node.test],
                )
                node.test = ast.copy_location(both, node.test)
        plain_classes = [
            node
            for node in source.body
            if isinstance(node, ast.ClassDef) and not node.bases
        ]
        for scope in [source, *plain_classes]:
            for node in scope.body:
                if isinstance(node, ast.FunctionDef) and node.name.startswith("test"):
                    node.decorator_list.append(expression("_casejudge_watched", node))
    code: CodeType = compile(source, path, "exec", dont_inherit=True, optimize=0)
    return code


def watch_teachers_code() -> None:
    """Has the teacher's modules compiled by `compile_teachers`, and lets them end the process at once."""
    vars(sys.modules["builtins"]).update(
        _casejudge_watched=watched, _casejudge_assertion=note_assertion
    )
    loader = load("importlib.machinery").SourceFileLoader
    get_code = loader.get_code
    loader.get_code = (
        lambda self, name: compile_teachers(self.path)
        if is_teachers(self.path)
        else get_code(self, name)
    )
    end_process = os._exit
    process = os.getpid()

    def exit_at_once(status: int) -> NoReturn:
        is_drivers_end = os.getpid() == process and is_teachers(
            sys._getframe(1).f_code.co_filename
        )
        if (
            is_drivers_end
            and status == 0
            and not record.has_failed
            and not record.reasons_not_judged
        ):
            write_status("finished")
        end_process(status)

    os._exit = exit_at_once


def key_of(test: unittest.TestCase) -> tuple[str, str]:
    module = sys.modules.get(type(test).__module__)
    name = f"{type(test).__qualname__}.{getattr(test, '_testMethodName', '')}"
    return os.path.realpath(getattr(module, "__file__", None) or ""), name


def is_teachers_class(kind: type) -> bool:
    modules = [sys.modules.get(base.__module__) for base in kind.__mro__]
    return any(
        is_teachers(getattr(module, "__file__", None) or "") for module in modules
    )


def is_always_skipped(test: object) -> bool:
    """Whether the teacher marked a test or its class with `skip`, which no student can bring about."""
    for target in (
        getattr(test, getattr(test, "_testMethodName", ""), None),
        type(test),
    ):
        if getattr(target, "__unittest_skip__", False):
            return getattr(target, "__unittest_skip_why__", None) in plain_skip_reasons
    return False


plain_skip_reasons: set[str] = set()


def watch_unittest() -> None:
    """Records the outcome of each of the teacher's test cases, whichever runner starts it."""
    framework = load("unittest")
    run, skip = framework.TestCase.run, framework.skip

    def skip_always(reason: Any) -> Any:
        plain_skip_reasons.add(reason if isinstance(reason, str) else "")
        return skip(reason)

    def run_and_record(test: unittest.TestCase, result: Any = None) -> Any:
        if is_teachers_class(type(test)):
            record.started.add(key_of(test))
        record.is_in_test_case = True
        try:
            return run(test, result)
        finally:
            record.is_in_test_case = False

    def on_success(test: Any, *_: Any) -> None:
        record.passed += is_teachers_class(type(test))

    def on_failure(test: Any, *details: Any) -> None:
        # A failed import or `setUpClass` comes with a stand-in for the test, which is unittest's own.
        is_own = not is_students(key_of(test)[0])
        if is_own and not details:
            record.has_failed = True
        elif is_own and details[-1]:
            note_failure(details[-1][1])

    def on_skip(test: Any, *_: Any) -> None:
        test = getattr(test, "test_case", test)
        if not is_students(key_of(test)[0]) and not is_always_skipped(test):
            record.reasons_not_judged.append(SKIPPED)

    def follow(name: str, listener: Callable[..., None]) -> None:
        method = getattr(framework.TestResult, name)

        def both(result: Any, *arguments: Any) -> None:
            listener(*arguments)
            method(result, *arguments)

        setattr(framework.TestResult, name, both)

    framework.skip = skip_always
    framework.TestCase.run = run_and_record
    for name in ("addSuccess", "addExpectedFailure"):
        follow(name, on_success)
    for name in ("addError", "addFailure", "addSubTest", "addUnexpectedSuccess"):
        follow(name, on_failure)
    follow("addSkip", on_skip)


def run_driver(path: str, module_name: str) -> int:
    """Runs the driver as `__main__`, and gives the exit code that it asks for."""
    module = type(sys)("__main__")
    module.__file__ = sys.argv[0] = os.path.relpath(path)
    module.__package__ = module_name.rpartition(".")[0] or None
    sys.modules["__main__"] = module
    try:
        if module.__package__:
            __import__(module.__package__)
        exec(compile_teachers(path), vars(module))
    except SystemExit as request:
        if any(is_students(file) for file in files_of(request)):
            raise
        if request.code is None or isinstance(request.code, int):
            return request.code or 0
        print(request.code, file=sys.stderr)
        if request.__context__:
            note_failure(request.__context__)
        return 1
    return 0


def import_file(path: str) -> ModuleType:
    """Imports a file of tests, as part of its package if it has one."""
    for module in list(sys.modules.values()):
        if os.path.realpath(getattr(module, "__file__", None) or "") == path:
            return module
    folder, name = os.path.split(os.path.splitext(path)[0])
    while folder != ROOT and os.path.exists(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        name = f"{package}.{name}"
    if folder not in sys.path:
        sys.path.insert(0, folder)
    util = load("importlib.util")
    spec = util.spec_from_file_location(name, path)
    loaded: ModuleType = util.module_from_spec(spec)
    # Files of one name may lie in several folders.
    while loaded.__name__ in sys.modules:
        loaded.__name__ = spec.name = spec.loader.name = loaded.__name__ + "_"
    sys.modules[loaded.__name__] = loaded
    spec.loader.exec_module(loaded)
    return loaded


def cases_in(suite: Any) -> Iterator[unittest.TestCase]:
    for item in suite:
        if isinstance(item, load("unittest").TestSuite):
            yield from cases_in(item)
        elif not is_students(key_of(item)[0]):
            yield item


def has_tests_for_pytest(module: ModuleType, path: str) -> bool:
    """Whether the module has tests that nothing has called and that unittest would pass over."""
    test_case = load("unittest").TestCase
    names = []
    for name, value in vars(module).items():
        if getattr(value, "__module__", None) != module.__name__:
            continue
        if not isinstance(value, type):
            names += [name] if name.startswith("test") and callable(value) else []
        elif name.startswith("Test") and not any(
            issubclass(kind, test_case) for kind in [value, *value.__subclasses__()]
        ):
            names += [
                f"{name}.{method}" for method in dir(value) if method.startswith("test")
            ]
    return any((path, name) not in record.started for name in names)


class PytestListener:
    """A pytest plug-in that records the outcome of each test."""

    def __init__(self, output: Any) -> None:
        self.output = output
        self.was_ended_by_student = False
        self.unfinished: set[str] = set()
        self.marks: dict[str, set[str]] = {}

    def pytest_sessionstart(self) -> None:
        # By now pytest's own report is bound to standard error.
        sys.stdout = self.output

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        classes = [getattr(item, "cls", None) for item in items]
        functions = [getattr(item, "function", None) for item in items]
        for item, kind, function in list(zip(items, classes, functions)):
            module = sys.modules.get(getattr(kind or function, "__module__", ""))
            if is_students(getattr(module, "__file__", None) or ""):
                items.remove(item)

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            self.unfinished.add(item.nodeid)
            marks = self.marks[item.nodeid] = {
                mark.name for mark in item.iter_markers()
            }
            targets = [getattr(item, "function", None), getattr(item, "cls", None)]
            if any(
                getattr(target, "__unittest_skip_why__", None) in plain_skip_reasons
                for target in targets
            ):
                marks.add("skip")

    def pytest_collectreport(self, report: Any) -> None:
        if report.skipped:
            record.reasons_not_judged.append(SKIPPED)

    def pytest_internalerror(self, excinfo: Any) -> bool:
        # A module that exits as it is imported ends up here.
        self.was_ended_by_student = any(
            is_students(file) for file in files_of(excinfo.value)
        )
        return self.was_ended_by_student

    def pytest_exception_interact(self, call: Any) -> None:
        error = call.excinfo.value
        note_failure(error)
        is_pytests_own = not any(
            is_teachers(file) or is_students(file) for file in files_of(error)
        )
        if (
            is_pytests_own
            and call.when != "collect"
            and not isinstance(error, AssertionError)
        ):
            record.reasons_not_judged.append(
                "pytest cannot run a test; install the plug-in that it needs"
            )

    def pytest_runtest_logreport(self, report: Any) -> None:
        excuse = "xfail" if hasattr(report, "wasxfail") else "skip"
        if report.failed:
            record.has_failed = True
        elif report.skipped and excuse not in self.marks.get(report.nodeid, ()):
            record.reasons_not_judged.append(SKIPPED)
        elif report.passed and report.when == "call":
            record.passed += 1
        if report.when == "teardown":
            self.unfinished.discard(report.nodeid)


def run_pytest(paths: list[str]) -> None:
    try:
        pytest = load("pytest")
    except ImportError:
        record.reasons_not_judged.append(
            "the overlay's tests need pytest; install it for the python3 on the PATH"
        )
        return
    # pytest must import the tests itself, to explain their assertions.
    for name, module in list(sys.modules.items()):
        if (
            name != "__main__"
            and os.path.realpath(getattr(module, "__file__", None) or "") in paths
        ):
            del sys.modules[name]
    settings = [
        path
        for path in (os.path.join(ROOT, name) for name in PYTEST_SETTINGS)
        if is_teachers(path)
    ]
    flags = [
        "-c",
        (settings or [os.devnull])[0],
        "--rootdir",
        ROOT,
        "--confcutdir",
        ROOT,
        "-p",
        "no:cacheprovider",
    ]
    if len({os.path.basename(path) for path in paths}) < len(paths):
        flags.append("--import-mode=importlib")
    listener = PytestListener(sys.stdout)
    sys.stdout = sys.stderr
    code = pytest.main(
        [*flags, "-q", "-s", "--tb=line", "--disable-warnings", *paths],
        plugins=[listener],
    )
    if listener.was_ended_by_student:
        record.has_failed = True
    elif code in (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.USAGE_ERROR):
        record.reasons_not_judged.append(
            "pytest cannot start; check the overlay's conftest.py and settings"
        )
    elif code == pytest.ExitCode.NO_TESTS_COLLECTED:
        record.passed = 0
    elif code != 0 or listener.unfinished:
        record.has_failed = True


def run_remaining_tests(paths: list[str]) -> None:
    """Runs the tests in these files that the driver has not run."""
    if any(
        os.path.basename(path) in ("conftest.py", "pytest.ini")
        for path in record.teachers_files
    ):
        return run_pytest(paths)
    for path in paths:
        if any(
            line.split()[:2] in ([b"import", b"pytest"], [b"from", b"pytest"])
            for line in text_of(path).splitlines()
        ):
            return run_pytest(paths)
    modules = [import_file(path) for path in paths]
    if any(has_tests_for_pytest(module, path) for module, path in zip(modules, paths)):
        return run_pytest(paths)
    framework = load("unittest")
    found = [
        test
        for module in modules
        for test in cases_in(framework.TestLoader().loadTestsFromModule(module))
    ]
    tests = [test for test in found if key_of(test) not in record.started]
    if tests:
        keys = {key_of(test) for test in tests if is_teachers_class(type(test))}
        result = framework.TextTestRunner().run(framework.TestSuite(tests))
        is_cut_short = not keys <= record.started and not record.reasons_not_judged
        record.has_failed |= not result.wasSuccessful() or is_cut_short
    return None


def run_everything(driver: str | None, tests: list[str]) -> int:
    """Runs the driver and then the tests. Writes the status of a run that went well, and gives the exit code."""
    module_name = sys.argv[2] if sys.argv[1] == "-m" else ""
    del sys.argv[: 2 if module_name else 1]
    if driver and not module_name:
        sys.path[0] = os.path.dirname(driver)
    if ROOT not in sys.path:
        sys.path.insert(1, ROOT)
    watch_teachers_code()
    if tests or (driver and b"unittest" in text_of(driver)):
        hide_teachers_lines()
        watch_unittest()
    code = run_driver(driver, module_name) if driver else 0
    is_frameworks_verdict = (
        not driver or bool(record.started) or "pytest" in sys.modules
    )
    # With an input or arguments, the case may have told the driver which tests to run.
    has_chosen = bool(record.started) and (len(sys.argv) > 1 or os.fstat(0).st_size > 0)
    if tests and code in (0, 5) and not record.has_failed and not has_chosen:
        # unittest and pytest exit with 5 if they find no tests.
        code = 0
        if driver:
            sys.stdout.flush()
            os.dup2(2, 1)
        run_remaining_tests(tests)
    if code or record.has_failed:
        return code or 1
    if tests and not record.passed:
        record.reasons_not_judged.append(
            "none of the overlay's tests ran; give it one that is not skipped"
        )
    if record.reasons_not_judged:
        return 1
    if record.passed and is_frameworks_verdict and not record.has_called_function:
        write_status("passed")
    elif record.has_assertions and not record.has_asserted and not record.passed:
        write_status("unchecked")
    else:
        write_status("finished")
    return 0


def main(driver: str | None, tests: list[str], teachers_files: list[str]) -> None:
    """All paths are relative to the folder of this file."""

    def place(path: str) -> str:
        return os.path.join(ROOT, path)

    record.teachers_files.update(map(place, teachers_files))
    try:
        code = run_everything(
            place(driver) if driver else None, [place(path) for path in tests]
        )
    except BaseException as error:
        if isinstance(error, SystemExit) and any(
            is_students(file) for file in files_of(error)
        ):
            raise
        if isinstance(error, SystemExit):
            record.reasons_not_judged.append(
                "a file of tests exits as it is imported; guard that with `if __name__`"
            )
        elif type(error).__name__ == "SkipTest":
            record.reasons_not_judged.append(SKIPPED)
        note_failure(error)
        hide_teachers_lines()
        entry = error.__traceback__
        while entry and entry.tb_frame.f_globals is globals():
            entry = entry.tb_next
        load("traceback").print_exception(type(error), error, entry)
        code = 1
    if record.reasons_not_judged:
        write_status("unjudged: " + record.reasons_not_judged[0])
    # The judge reads these last lines, since a test may have hidden the error or a long log may be cut.
    for name in sorted(set(record.missing_modules)):
        print(f"No module named {name!r}", file=sys.stderr)
    sys.exit(code)
