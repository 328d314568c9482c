"""Expected failures. Each message says what, where and what to do next."""


class ShepherdError(Exception):
    exit_code = 2


class BadInput(ShepherdError):
    """Bad usage, plan or result file. Nothing was recorded."""


class NotNow(ShepherdError):
    """A stale ticket, a busy or waiting plan, a user's command, a time-out."""

    exit_code = 3


class DamagedJournal(ShepherdError):
    exit_code = 4


class ReplayFailed(ShepherdError):
    """The journal is as the runner wrote it, and our own code failed on it."""

    exit_code = 70
