"""Runs an overlay's Python driver and tests, and tells the judge whether they finished.

casejudge puts a copy of this file at the top of the overlay, with a call of `main` added
at its end. The command line is that of the driver: `FILE [ARGUMENTS]` or
`-m MODULE [ARGUMENTS]`. The driver runs first. Then unittest or pytest runs the tests
that the driver has left.

Most drivers have no tests, so modules that are slow to load are imported where they are used.
"""

from __future__ import annotations

import atexit
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import unittest
    from collections.abc import Callable, Iterator
    from types import CodeType, FrameType, ModuleType
    from typing import Any, NoReturn

ROOT = os.path.dirname(os.path.realpath(__file__))
STATUS_PATH = os.environ.pop("CASEJUDGE_DRIVER_STATUS", "")
PROCESS = os.getpid()
PYTEST_SETTINGS = (
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)
SKIPPED = "a test was skipped as the tests ran; only a plain `skip` decorator may leave one out"


class Record:
    """What has happened in this run. A test is known by its file and its qualified name."""

    def __init__(self) -> None:
        self.driver: str | None = None
        self.teachers_files: set[str] = set()
        # The text of all of the teacher's Python files.
        self.teachers_code = b""
        self.started: set[tuple[str, str]] = set()
        self.passed = 0
        self.has_failed = False
        self.is_in_test_case = False
        self.has_called_function = False
        self.has_assertions = False
        # One byte, which forked processes share. It becomes 1 when an assertion runs.
        self.asserted: Any = bytearray(1)
        self.has_sought_students_examples = False
        self.has_run_examples = False
        self.final_status = ""
        # Each forked process that has assertions to run, with a shared byte that becomes 1 when it is done.
        self.checking_processes: dict[object, Any] = {}
        self.missing_modules: list[str] = []
        self.reasons_not_judged: list[str] = []


record = Record()


def write_status(status: str) -> None:
    """Writes the status as the target of a link. The first one stays."""
    try:
        if STATUS_PATH and status:
            os.symlink(status[:250].encode("utf-8", "replace"), STATUS_PATH)
    except FileExistsError:
        pass


def write_failure() -> None:
    """Tells the judge of a failure that the exit code may not show."""
    reasons = record.reasons_not_judged
    write_status("unjudged: " + reasons[0] if reasons else "failed")


def is_inside(path: str) -> bool:
    """Whether the path is among the files of the student and the teacher."""
    return (os.path.realpath(path) + os.sep).startswith(ROOT + os.sep)


def is_teachers(path: str) -> bool:
    return os.path.realpath(path) in record.teachers_files


def is_students(path: str) -> bool:
    real = os.path.realpath(path)
    is_ours = real == os.path.realpath(__file__) or real in record.teachers_files
    return real.startswith(ROOT + os.sep) and os.path.isfile(real) and not is_ours


def load(name: str) -> Any:
    """Imports an installed module, even if the student has a file of its name or of one that it needs."""
    search_path, before = sys.path[:], set(sys.modules)
    own = [path for path in search_path if is_inside(path)]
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


def protect_standard_modules() -> None:
    """Keeps installed code from importing a student's file, such as `random.py`, in place of a standard module."""
    folders = {ROOT, sys.path[0] or ROOT, *map(os.path.dirname, record.teachers_files)}
    names = {
        os.path.splitext(name)[0]
        for folder in folders
        if is_inside(folder)
        for name in os.listdir(folder)
    }
    names &= set(getattr(sys, "stdlib_module_names", ()))
    names -= {*sys.modules, *sys.builtin_module_names}
    if not names:
        return
    builtins = vars(sys.modules["builtins"])
    import_plainly = builtins["__import__"]
    # For each name, these are the modules that are not in `sys.modules` at present.
    set_aside: dict[str, dict[str, ModuleType]] = {name: {} for name in names}

    def swap(top: str, modules: dict[str, ModuleType]) -> dict[str, ModuleType]:
        keys = [key for key in list(sys.modules) if key.partition(".")[0] == top]
        removed = {key: sys.modules.pop(key) for key in keys}
        sys.modules.update(modules)
        return removed

    def import_for_caller(name: str, *rest: Any, **named: Any) -> Any:
        top, caller = name.partition(".")[0], sys._getframe(1).f_code.co_filename
        is_relative = rest[3] if len(rest) > 3 else named.get("level")
        if (
            top not in set_aside
            or is_relative
            or not os.path.isabs(caller)
            or is_inside(caller)
        ):
            return import_plainly(name, *rest, **named)
        search_path = sys.path[:]
        sys.path[:] = [path for path in search_path if not is_inside(path)]
        own = swap(top, set_aside.pop(top))
        try:
            return import_plainly(name, *rest, **named)
        finally:
            set_aside[top] = swap(top, own)
            sys.path[:] = search_path

    builtins["__import__"] = import_for_caller


def hide_teachers_lines() -> None:
    """Makes tracebacks name the places in the teacher's files without quoting them."""
    linecache = load("linecache")
    getline = linecache.getline
    linecache.getline = lambda path, *rest, **named: (
        "" if is_teachers(path) else getline(path, *rest, **named)
    )


def frames_of(error: BaseException) -> list[FrameType]:
    """Each frame that the error passed through, ending with the one that raised it."""
    frames, entry = [], error.__traceback__
    while entry:
        frames.append(entry.tb_frame)
        entry = entry.tb_next
    return frames


def files_of(error: BaseException) -> list[str]:
    return [frame.f_code.co_filename for frame in frames_of(error)]


def owners_files_of(error: BaseException) -> list[str]:
    """Those of `files_of` that are the teacher's or the student's."""
    return [file for file in files_of(error) if is_teachers(file) or is_students(file)]


def is_teachers_need(error: FileNotFoundError, is_in_fixture: bool) -> bool:
    """Whether the absent file is a program, or is opened outside a test, where it is no product of the student's code."""
    files = owners_files_of(error)
    if not files or any(map(is_students, files)):
        return False
    codes = [frame.f_code for frame in frames_of(error)]
    if codes[-1].co_name == "_execute_child":
        return os.sep not in str(error.filename)
    codes = [code for code in codes if is_teachers(code.co_filename)]
    # All that a driver does happens below its top level, so only that level itself counts as preparation.
    return (
        is_in_fixture
        or codes[-1].co_name == "<module>"
        or any(
            code.co_name in ("setUp", "asyncSetUp", "setUpClass", "setUpModule")
            or (code.co_name == "<module>" and code.co_filename != record.driver)
            for code in codes
        )
    )


def is_misspelt(error: AttributeError) -> bool:
    """Whether the attribute is missing from a test case or an installed module, which no student could add it to."""
    owner = getattr(error, "obj", None)
    if isinstance(owner, type(sys)):
        places = [getattr(owner, "__file__", None), *getattr(owner, "__path__", ())]
        is_found = owner.__spec__ is not None
        return is_found and not any(place and is_inside(place) for place in places)
    # A test case lacks an attribute of its own if the student's code failed before that was set.
    assignment = f".{getattr(error, 'name', '')}=".encode()
    is_set = assignment in record.teachers_code.replace(b" ", b"")
    return hasattr(type(owner), "assertEqual") and not is_set


def text_of(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def note_failure(error: BaseException, is_in_fixture: bool = False) -> None:
    """Records a failure, and whether it proves the teacher's files to be at fault."""
    record.has_failed = True
    cause: BaseException | None = error
    seen: list[BaseException] = []
    while cause and cause not in seen:
        seen.append(cause)
        place = (files_of(cause) or [""])[-1]
        remedy = "correct it"
        if isinstance(cause, SyntaxError):
            place = cause.filename or ""
            is_broken = is_teachers(place)
            if is_broken:
                cause.text = None
        elif isinstance(cause, ModuleNotFoundError):
            record.missing_modules.append(cause.name or "")
            is_broken = False
        elif isinstance(cause, FileNotFoundError):
            is_broken = is_teachers_need(cause, is_in_fixture)
            place = (owners_files_of(cause) or [""])[-1]
            needed = os.path.basename(str(cause.filename or "what it needs"))
            remedy = f"install {needed}, or put it in the overlay"
        elif isinstance(cause, AttributeError):
            is_broken = is_teachers(place) and is_misspelt(cause)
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
                f"the overlay's {name} raises {type(cause).__name__}; {remedy}"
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


def checking_result(test: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps a test that a framework is about to call, since frameworks pass a test whatever it returns."""

    def call(*arguments: Any, **named: Any) -> Any:
        result = test(*arguments, **named)
        if result is False:
            raise AssertionError("the test returned False")
        if type(result).__name__ in ("coroutine", "generator", "async_generator"):
            record.reasons_not_judged.append(
                "the body of a test with `async` or `yield` never ran; use IsolatedAsyncioTestCase or a plain function"
            )
        return result

    wrapper: Callable[..., Any] = load("functools").update_wrapper(call, test)
    return wrapper


def note_assertion() -> bool:
    record.asserted[0] = 1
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
                # A right solution never reaches `assert False`.
                record.has_assertions |= not isinstance(node.test, ast.Constant)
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
    loader.get_code = lambda self, name: (
        compile_teachers(self.path) if is_teachers(self.path) else get_code(self, name)
    )
    end_process = os._exit

    def exit_at_once(status: int) -> NoReturn:
        is_drivers_end = os.getpid() == PROCESS and is_teachers(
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


def teacher_mentions(*words: bytes) -> bool:
    return any(word in record.teachers_code for word in words)


def watch_workers(kind: Any) -> None:
    """Fails the run if an error ends the teacher's code in a thread or a process of this class."""
    bootstrap = kind._bootstrap

    def bootstrap_watched(worker: Any, *arguments: Any, **named: Any) -> Any:
        run = worker.run

        is_done = record.checking_processes.get(worker, bytearray(1))

        def run_watched() -> None:
            try:
                run()
                is_done[0] = 1
            except BaseException as error:
                is_done[0] = 1
                files = owners_files_of(error)
                is_meant = isinstance(error, SystemExit) and all(
                    map(is_teachers, files)
                )
                if files and is_teachers(files[0]) and not is_meant:
                    note_failure_elsewhere(error)
                raise

        worker.run = run_watched
        return bootstrap(worker, *arguments, **named)

    kind._bootstrap = bootstrap_watched


def has_teachers_assertions(code: CodeType) -> bool:
    return is_teachers(code.co_filename) and any(
        name.startswith(("assert", "_casejudge_assertion")) for name in code.co_names
    )


def watch_processes() -> None:
    # Only a forked process can be watched, and not every Python forks by default.
    contexts = load("multiprocessing.context")
    default = contexts._default_context
    default._default_context = default.get_context("fork")
    kind = load("multiprocessing.process").BaseProcess
    watch_workers(kind)
    start = kind.start

    def start_and_record(process: Any) -> None:
        code = getattr(process._target or process.run, "__code__", None)
        method = process._start_method or default.get_start_method()
        if method == "fork" and code and has_teachers_assertions(code):
            record.checking_processes[process] = load("mmap").mmap(-1, 1)
        start(process)

    kind.start = start_and_record


def has_unfinished_checks() -> bool:
    """Whether a process was ended amid its assertions, or those of a thread still wait for the student's code."""
    for innermost in sys._current_frames().values():
        frame: FrameType | None = innermost
        is_waiting = False
        while frame:
            is_waiting |= is_students(frame.f_code.co_filename)
            if is_waiting and has_teachers_assertions(frame.f_code):
                return True
            frame = frame.f_back
    return not all(is_done[0] for is_done in record.checking_processes.values())


def note_failure_elsewhere(error: BaseException) -> None:
    """Records a failure in another thread or process. The judge decides whether it counts."""
    has_failed = record.has_failed
    note_failure(error)
    record.has_failed = has_failed
    write_failure()


def watch_concurrency() -> None:
    """Makes the teacher's checks count in other threads and in forked processes."""

    def share_record() -> None:
        if isinstance(record.asserted, bytearray):
            shared = load("mmap").mmap(-1, 1)
            shared[0] = record.asserted[0]
            record.asserted = shared

    os.register_at_fork(before=share_record)
    if teacher_mentions(b"threading"):
        hide_teachers_lines()
        watch_workers(load("threading").Thread)
    if teacher_mentions(b"multiprocessing", b"ProcessPool"):
        hide_teachers_lines()
        watch_processes()
    if teacher_mentions(b"concurrent"):
        future = load("concurrent.futures").Future
        set_exception = future.set_exception

        def set_watched(self: Any, error: Any) -> None:
            # Nothing shows a future's error unless its result is asked for.
            if isinstance(error, AssertionError) and is_teachers(
                (owners_files_of(error) or [""])[-1]
            ):
                note_failure_elsewhere(error)
            set_exception(self, error)

        future.set_exception = set_watched


def watch_doctest() -> None:
    """Records whether examples are sought in the student's docstrings, and whether any example runs."""
    doctest = load("doctest")
    find, run = doctest.DocTestFinder.find, doctest.DocTestRunner.run

    def find_and_record(finder: Any, target: Any, *rest: Any, **named: Any) -> Any:
        module = sys.modules.get(getattr(target, "__module__", ""), target)
        if is_students(getattr(module, "__file__", None) or ""):
            record.has_sought_students_examples = True
        return find(finder, target, *rest, **named)

    def run_and_record(runner: Any, test: Any, *rest: Any, **named: Any) -> Any:
        result = run(runner, test, *rest, **named)
        record.has_run_examples |= result.attempted > 0
        return result

    doctest.DocTestFinder.find = find_and_record
    doctest.DocTestRunner.run = run_and_record


def run_examples(path: str) -> None:
    """Runs the doctest examples of one of the teacher's files."""
    doctest = load("doctest")
    if path.endswith(".py"):
        result = doctest.testmod(import_file(path), verbose=False)
    else:
        result = doctest.testfile(path, module_relative=False, verbose=False)
    record.passed += result.attempted - result.failed
    record.has_failed |= result.failed > 0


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

    matches = framework.TestLoader._match_path
    call_method = framework.TestCase._callTestMethod

    def matches_teachers(loader: Any, name: str, path: str, pattern: str) -> bool:
        # A search that finds the teacher's tests is not meant to find the student's too.
        is_stray = is_students(path) and any(
            matches(loader, os.path.basename(file), file, pattern)
            and (file.startswith(os.path.realpath(loader._top_level_dir) + os.sep))
            for file in record.teachers_files - {record.driver}
        )
        is_wanted = record.is_in_test_case or not is_stray
        return is_wanted and bool(matches(loader, name, path, pattern))

    framework.TestLoader._match_path = matches_teachers
    framework.TestCase._callTestMethod = lambda test, method: call_method(
        test, checking_result(method)
    )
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
    # Files of one name may be in several folders.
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


class PytestGuard:
    """A pytest plug-in that leaves the student's files out of a search for tests, and checks what tests return."""

    def pytest_collection(self, session: Any) -> None:
        # Paths that pytest is told to collect are collected all the same.
        option = session.config.option
        for folder, _, names in os.walk(ROOT):
            paths = [os.path.join(folder, name) for name in names]
            option.ignore = [*(option.ignore or ()), *filter(is_students, paths)]

    def pytest_pyfunc_call(self, pyfuncitem: Any) -> None:
        if not load("inspect").iscoroutinefunction(pyfuncitem.obj):
            pyfuncitem.obj = checking_result(pyfuncitem.obj)


class PytestListener(PytestGuard):
    """A pytest plug-in that records the outcome of each test."""

    def __init__(self, output: Any, candidates: list[str]) -> None:
        self.output = output
        self.candidates = candidates
        self.was_ended_by_student = False
        self.unfinished: set[str] = set()
        self.marks: dict[str, set[str]] = {}

    def pytest_sessionstart(self, session: Any) -> None:
        config, matches = session.config, load("fnmatch").fnmatch
        for path in self.candidates:
            if path not in config.args and any(
                matches(path, "*/" + pattern)
                and (os.sep in pattern or matches(os.path.basename(path), pattern))
                for pattern in config.getini("python_files")
            ):
                config.args.append(path)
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
        note_failure(error, is_in_fixture=call.when == "setup")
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


def pytest_settings() -> list[str]:
    """The teacher's files of settings for pytest, starting with the one that it would prefer."""
    paths = sorted(record.teachers_files, key=lambda path: (path.count(os.sep), path))
    return [
        path
        for name in PYTEST_SETTINGS
        for path in paths
        if os.path.basename(path) == name
        and ("pytest" in name or b"pytest" in text_of(path))
    ]


def pytest_flags() -> list[str]:
    """The flags that keep pytest from settings that are not the teacher's."""
    settings = (pytest_settings() or [os.devnull])[0]
    folders = ["--rootdir", ROOT, "--confcutdir", ROOT]
    return ["-c", settings, *folders, "-p", "no:cacheprovider"]


def guard_drivers_pytest(has_tests: bool) -> None:
    """Keeps the student's settings and tests out of a pytest that the driver starts itself."""
    flags = " ".join(map(load("shlex").quote, pytest_flags()))
    os.environ["PYTEST_ADDOPTS"] = f"{flags} {os.environ.get('PYTEST_ADDOPTS', '')}"
    if not has_tests or not teacher_mentions(b"pytest.main"):
        return
    try:
        pytest = load("pytest")
    except ImportError:
        # The driver's own import reports this.
        return
    start = pytest.main

    def start_guarded(args: Any = None, plugins: Any = None) -> Any:
        guards = [] if "PYTEST_CURRENT_TEST" in os.environ else [PytestGuard()]
        return start(args, [*(plugins or ()), *guards])

    pytest.main = start_guarded


def run_pytest(paths: list[str], candidates: list[str]) -> None:
    """Runs the tests in `paths`, and in those of `candidates` whose names pytest's settings ask for."""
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
    flags = pytest_flags()
    if len({os.path.basename(path) for path in paths}) < len(paths):
        flags.append("--import-mode=importlib")
    listener = PytestListener(sys.stdout, candidates)
    sys.stdout = sys.stderr
    code = load("_pytest.config").main(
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


def has_chosen() -> bool:
    """Whether the teacher's code has started tests that the case's input or arguments may have chosen."""
    return bool(record.started) and (len(sys.argv) > 1 or os.fstat(0).st_size > 0)


def needs_pytest(paths: list[str]) -> bool:
    return (
        bool(pytest_settings())
        or "conftest.py" in map(os.path.basename, record.teachers_files)
        or any(
            line.split()[:2] in ([b"import", b"pytest"], [b"from", b"pytest"])
            for path in paths
            for line in text_of(path).splitlines()
        )
    )


def run_remaining_tests(paths: list[str], candidates: list[str]) -> None:
    """Runs the tests in these files that the driver has not run."""
    if needs_pytest(paths):
        return run_pytest(paths, candidates)
    modules = [import_file(path) for path in paths]
    if len(paths) == 1 and has_chosen():
        return None
    if any(has_tests_for_pytest(module, path) for module, path in zip(modules, paths)):
        return run_pytest(paths, candidates)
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


def run_everything(
    driver: str | None, tests: list[str], examples: list[str], candidates: list[str]
) -> int:
    """Runs the driver and then the tests. Records the status of a run that went well, and gives the exit code."""
    module_name = sys.argv[2] if sys.argv[1] == "-m" else ""
    del sys.argv[: 2 if module_name else 1]
    if driver and not module_name:
        sys.path[0] = os.path.dirname(driver)
    if ROOT not in sys.path:
        sys.path.insert(1, ROOT)
    protect_standard_modules()
    watch_teachers_code()
    watch_concurrency()
    if teacher_mentions(b"doctest"):
        watch_doctest()
    if driver and teacher_mentions(b"pytest"):
        guard_drivers_pytest(bool(tests))
    if tests or (driver and b"unittest" in text_of(driver)):
        hide_teachers_lines()
        watch_unittest()
    code = run_driver(driver, module_name) if driver else 0
    is_frameworks_verdict = (
        not driver or bool(record.started) or "pytest" in sys.modules
    )
    has_tests = bool(tests or examples)
    if has_tests and code in (0, 5) and not record.has_failed and not has_chosen():
        # unittest and pytest exit with 5 if they find no tests.
        code = 0
        if driver:
            sys.stdout.flush()
            os.dup2(2, 1)
        if tests:
            run_remaining_tests(tests, candidates)
        sys.stdout = sys.stderr if examples else sys.stdout
        for path in examples:
            run_examples(path)
    if code or record.has_failed:
        return code or 1
    if record.has_sought_students_examples and not record.has_run_examples:
        record.reasons_not_judged.append(
            "the solution's docstrings have no examples for doctest to run; put the examples in the overlay"
        )
    if has_tests and not record.passed:
        record.reasons_not_judged.append(
            "none of the overlay's tests ran; give it one that is not skipped"
        )
    if record.reasons_not_judged:
        return 1
    if record.passed and is_frameworks_verdict and not record.has_called_function:
        record.final_status = "passed"
    else:
        record.final_status = "finished"
    return 0


def write_final_status() -> None:
    """Runs once Python has waited for the other threads and processes, whose checks count too."""
    if os.getpid() == PROCESS and record.final_status:
        if has_unfinished_checks():
            write_failure()
        is_unchecked = record.has_assertions and not (
            record.asserted[0] or record.passed
        )
        write_status("unchecked" if is_unchecked else record.final_status)


def main(
    driver: str | None,
    tests: list[str],
    examples: list[str],
    candidates: list[str],
    teachers_files: list[str],
) -> None:
    """All paths are relative to the folder of this file.

    `examples` are files for doctest. `candidates` hold tests only if pytest's settings say so.
    """

    def places(paths: list[str]) -> list[str]:
        return [os.path.join(ROOT, path) for path in paths]

    record.driver = os.path.join(ROOT, driver) if driver else None
    record.teachers_files.update(places(teachers_files))
    record.teachers_code = b"\n".join(
        text_of(path) for path in record.teachers_files if path.endswith(".py")
    )
    atexit.register(write_final_status)
    try:
        code = run_everything(
            record.driver, places(tests), places(examples), places(candidates)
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
    if record.reasons_not_judged or (record.has_failed and os.getpid() != PROCESS):
        write_failure()
    # The judge reads these last lines, since a test may have hidden the error or a long log may be cut.
    for name in sorted(set(record.missing_modules)):
        print(f"No module named {name!r}", file=sys.stderr)
    sys.exit(code)
