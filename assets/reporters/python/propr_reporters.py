"""Reports the results of pytest and unittest, beside their own output."""
import functools
import os
import sys
from json import dumps
from os import write
from time import time

HERE = os.path.dirname(__file__)
RESULTS = "/opt/propr/results"
OURS = {
    "PYTHONPATH": (":", HERE),
    "NODE_OPTIONS": (" ", "--require=%s/preload.cjs" % os.path.dirname(HERE)),
    "PATH": (":", RESULTS + "/bin"),
}

output = None
# While a runner runs, another one in this process belongs to a test.
is_running = False


def guarded(function):
    """A fault of a reporter must not reach the runner."""

    @functools.wraps(function)
    def call(*args, **kwargs):
        try:
            function(*args, **kwargs)
        except Exception:
            pass

    return call


@guarded
def begin():
    """Tests get the environment that they would have without reporters, so a runner that they start reports nothing."""
    global output
    for name, (separator, entry) in OURS.items():
        if os.environ.get(name):
            rest = [each for each in os.environ[name].split(separator) if each != entry]
            if rest:
                os.environ[name] = separator.join(rest)
            else:
                del os.environ[name]
    if output is None:
        path = "%s/%d-%d.jsonl" % (RESULTS, time() * 1000, os.getpid())
        output = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)


@guarded
def report(titles, file, status, is_suite_error=False):
    record = {"name": " > ".join(titles), "file": file, "status": status, "isSuiteError": is_suite_error}
    write(output, (dumps(record) + "\n").encode())


def watch(module):
    if module.__name__ == "unittest.main":
        watch_unittest(module.TestProgram, module.runner.TextTestRunner)
    else:
        watch_pytest(module)


def watch_pytest(module):
    prepare = module._prepareconfig

    @functools.wraps(prepare)
    def prepare_and_watch(*args, **kwargs):
        __tracebackhide__ = True
        if is_running:
            return prepare(*args, **kwargs)
        begin()
        try:
            config = prepare(*args, **kwargs)
        except module.ConftestImportFailure as error:
            report([str(error.path)], str(error.path), "failed", True)
            raise
        guarded(lambda: config.pluginmanager.register(PytestPlugin(config)))()
        return config

    module._prepareconfig = prepare_and_watch


class PytestPlugin:
    def __init__(self, config):
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        self.statuses = {}

    def pytest_sessionstart(self):
        global is_running
        is_running = True

    def pytest_unconfigure(self):
        global is_running
        is_running = False

    # pluggy reads a hook's arguments from its signature, which a decorator would hide.
    def pytest_collectreport(self, report):
        if report.failed:
            self.write(report.nodeid, "failed", True)

    def pytest_runtest_logreport(self, report):
        self.note(report)

    @guarded
    def note(self, report):
        """Comes for a test's setup, call and teardown, and for each of its subtests."""
        test = report.nodeid
        if report.outcome == "rerun":
            self.statuses.pop(test, None)
        elif report.failed:
            self.statuses[test] = "failed"
        elif self.statuses.get(test) != "failed":
            if report.skipped or hasattr(report, "wasxfail"):
                self.statuses[test] = "skipped"
            elif report.when == "call":
                self.statuses[test] = "passed"
        # pytest-xdist gives the phase "???" to a test whose worker crashed.
        if report.when not in ("setup", "call") and test in self.statuses:
            self.write(test, self.statuses.pop(test))

    @guarded
    def write(self, node_id, status, is_suite_error=False):
        path, _, rest = node_id.partition("::")
        name, bracket, parameters = rest.partition("[")
        file = self.root + "/" + path if path else None
        title = name.replace("::", " > ") + bracket + parameters
        report([title or file or "pytest"], file, status, is_suite_error)


def watch_unittest(program, runner):
    create_tests, run = program.createTests, runner.run

    @functools.wraps(create_tests)
    def create_and_watch(self, *args, **kwargs):
        if is_running:
            return create_tests(self, *args, **kwargs)
        # A runner with a `run` of its own is not watched, and must not seem to have run no tests.
        if getattr(self.testRunner or runner, "run", None) is run_and_watch:
            begin()
        try:
            return create_tests(self, *args, **kwargs)
        except BaseException:
            report(["unittest could not load the tests"], None, "failed", True)
            raise

    @functools.wraps(run)
    def run_and_watch(self, *args, **kwargs):
        global is_running
        if is_running:
            return run(self, *args, **kwargs)
        begin()
        make_result = self._makeResult
        self._makeResult = lambda: watch_result(make_result())
        is_running = True
        try:
            return run(self, *args, **kwargs)
        finally:
            is_running = False
            del self._makeResult

    program.createTests, runner.run = create_and_watch, run_and_watch


def watch_result(result):
    statuses = {}

    def note(status):
        def take(test, *_details):
            if type(test).__name__ == "_SubTest":
                test = test.test_case
            # What fails in setUpClass or setUpModule is no test case, and is never stopped.
            if type(test).__name__ == "_ErrorHolder":
                if status == "failed":
                    report([test.id()], None, status, True)
            elif statuses.get(id(test)) != "failed":
                statuses[id(test)] = status

        return take

    def stop(test):
        status = statuses.pop(id(test), None)
        kind = type(test)
        if status is None:
            return
        if kind.__module__ == "unittest.loader":
            report([test._testMethodName], None, status, status == "failed")
        elif kind.__module__ in ("doctest", "unittest.case"):
            report([test.id()], None, status)
        else:
            file = getattr(sys.modules.get(kind.__module__), "__file__", None)
            report([kind.__qualname__, test._testMethodName], file and os.path.join(start_folder, file), status)

    def listen(method, listener):
        original = getattr(result, method)

        def call(*args, **kwargs):
            guarded(listener)(*args)
            return original(*args, **kwargs)

        setattr(result, method, call)

    start_folder = os.getcwd()
    listeners = {
        "addSuccess": note("passed"),
        "addFailure": note("failed"),
        "addError": note("failed"),
        "addUnexpectedSuccess": note("failed"),
        "addSkip": note("skipped"),
        "addExpectedFailure": note("skipped"),
        "addSubTest": lambda test, _subtest, error: error and note("failed")(test),
        "stopTest": stop,
    }
    for method, listener in listeners.items():
        guarded(listen)(method, listener)
    return result
