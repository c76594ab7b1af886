"""Makes unittest's text runner, which Django's is too, report each test."""
import sys
from contextlib import suppress
from functools import wraps

from autobuild_report import Report, start

__unittest = True  # unittest leaves this module out of tracebacks

OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addUnexpectedSuccess": "failed",
}


def record(report: Report, test: object, outcome: str) -> None:
    test = getattr(test, "test_case", test)  # a subtest counts for its test
    kind = type(test)
    if kind.__name__ == "_FailedTest":
        report.add(suite=test._testMethodName, outcome="unloaded")
    elif kind.__name__ == "DocTestCase":
        report.add(suite="doctest", path=test.id().split("."), outcome=outcome)
    elif kind.__name__ != "ModuleSkipped":
        file = getattr(sys.modules.get(kind.__module__), "__file__", "")
        report.add(id=test.id(), file=file, path=[kind.__name__, test._testMethodName], outcome=outcome)


def listen(result: object, method: str, report: Report) -> None:
    original = getattr(result, method)

    def listener(test: object, *details: object, **options: object) -> object:
        with suppress(Exception):
            is_passing_subtest = method == "addSubTest" and details[1] is None
            if not is_passing_subtest:
                record(report, test, OUTCOMES[method])
        return original(test, *details, **options)

    setattr(result, method, listener)


def attach(unittest: object) -> None:
    run = unittest.TextTestRunner.run
    parse_args = unittest.TestProgram.parseArgs

    @wraps(parse_args)
    def announce(program: object, argv: "list[str]") -> None:
        """Leaves an empty report before the tests are imported."""
        report = start("unittest") if program.testRunner is None else None
        if report:
            report.close()
        parse_args(program, argv)

    @wraps(run)
    def run_and_report(runner: object, test: object) -> object:
        report = start("unittest")
        if not report:
            return run(runner, test)
        make_result = runner._makeResult

        def make_reporting_result() -> object:
            result = make_result()
            for method in OUTCOMES:
                with suppress(AttributeError):
                    listen(result, method, report)
            return result

        runner._makeResult = make_reporting_result
        try:
            return run(runner, test)
        finally:
            runner._makeResult = make_result
            report.close()

    unittest.TestProgram.parseArgs = announce
    unittest.TextTestRunner.run = run_and_report
