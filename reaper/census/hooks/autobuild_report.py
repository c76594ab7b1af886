"""A runner's report: a line of JSON for each outcome, written at once, since the process may end at any moment."""
import os
from json import dumps
from os import fstat, write  # a test may replace these in their module
from os.path import samestat

VARIABLE = "AUTOBUILD_CENSUS"


class Report:
    """While a report is open, the runners that tests start find no folder to report to."""

    def __init__(self, runner: str) -> None:
        self.folder = os.environ[VARIABLE]
        name = os.path.join(self.folder, runner + "." + os.urandom(8).hex())
        self.file = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self.identity = fstat(self.file)
        del os.environ[VARIABLE]

    def is_open(self) -> bool:
        """A test may have closed the descriptor, and something else may have its number by now."""
        try:
            return samestat(fstat(self.file), self.identity)
        except OSError:
            return False

    def add(self, **record: object) -> None:
        if self.is_open():
            write(self.file, (dumps(record) + "\n").encode())

    def close(self) -> None:
        os.environ[VARIABLE] = self.folder
        if self.is_open():
            os.close(self.file)


def start(runner: str) -> "Report | None":
    """Opens a report, unless nobody asks or another runner has one open."""
    try:
        return Report(runner)
    except (KeyError, OSError):
        return None
