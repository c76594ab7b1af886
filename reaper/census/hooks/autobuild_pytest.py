"""A pytest plugin that reports each test. It is loaded as one of pytest's own, so no option of the user's is needed.

PYTEST_DONT_REWRITE
"""
import os
from contextlib import suppress

from autobuild_report import Report, start


def attach(config_module: object) -> None:
    config_module.default_plugins += (__name__,)


def split(nodeid: str) -> "tuple[str, list[str]]":
    """Gives the file and the path of a test."""
    file, _, rest = nodeid.partition("::")
    names, bracket, case = rest.partition("[")
    path = names.split("::") if names else [os.path.basename(file)]
    return file, path + [bracket + case] if bracket else path


class Plugin:
    """Reports one session. Under xdist that is the controller's, which hears of all the workers' tests."""

    def __init__(self, report: Report, root: str) -> None:
        self.report = report
        self.root = root
        self.failed = set()  # the tests of which a phase or a subtest has failed in the present try

    def pytest_collectreport(self, report: object) -> None:
        with suppress(Exception):
            if report.failed:
                self.report.add(file=os.path.join(self.root, split(report.nodeid)[0]), outcome="unloaded")

    def pytest_runtest_logreport(self, report: object) -> None:
        with suppress(Exception):
            outcome = self.outcome(report)
            if outcome:
                file, path = split(report.nodeid)
                self.report.add(id=report.nodeid, file=os.path.join(self.root, file), path=path, outcome=outcome)

    def outcome(self, report: object) -> str:
        """Says how a test stands after one of its phases, or gives "" for no change."""
        if report.when == "setup":
            self.failed.discard(report.nodeid)
        if report.failed or report.outcome == "rerun":
            self.failed.add(report.nodeid)
        if report.nodeid in self.failed:
            return "failed"
        if report.skipped or hasattr(report, "wasxfail"):
            return "skipped"
        return "passed" if report.when == "call" else ""


def pytest_load_initial_conftests(early_config: object) -> object:
    """Starts the report before any of the project's code is imported."""
    report = start("pytest")
    if report:
        with suppress(Exception):
            early_config.add_cleanup(report.close)
            root = getattr(early_config, "rootpath", None) or early_config.rootdir
            early_config.pluginmanager.register(Plugin(report, str(root)))
    result = yield
    with suppress(Exception):
        if report and result.excinfo:
            report.add(file=str(result.excinfo[1].path), outcome="unloaded")


# This is what pytest.hookimpl does. It cannot be imported yet.
pytest_load_initial_conftests.pytest_impl = {"hookwrapper": True, "tryfirst": True}
