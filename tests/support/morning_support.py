"""A project as a night has left it, for the inbox to show."""

import time

from task_shepherd.runner.stops import record_start
from task_support import BUILTIN_REVIEWS, IMPLEMENT, MANUAL_CHECK, NO_REVIEWS
from views_support import report_usage, store_of

_EXPORT = {
    "export.py": 'def to_csv(rows):\n    return "\\n".join(",".join(row) for row in rows)\n',
    "test_export.py": (
        "import unittest\nfrom export import to_csv\nclass Csv(unittest.TestCase):\n"
        '    def test_row(self):\n        self.assertEqual(to_csv([["a", "b"]]), "a,b")\n'
    ),
}
_OLD_TEST = (
    "import unittest\nclass Old(unittest.TestCase):\n    def test_old(self):\n        pass\n"
)


def at_ship(task, name):
    task.name = name
    task.new(reviews=NO_REVIEWS), task.implement(), task.verify()
    return task.request("ship")


def a_night(task):
    """One plan each that waits to ship, asks, is finished, lost its driver and has not begun."""
    (task.root / MANUAL_CHECK).unlink()
    task.write("test_old.py", _OLD_TEST), task.write(".gitignore", "__pycache__\n")
    task.commit("Add tests"), task.git("push", "-q")
    task.git("remote", "set-url", "origin", "../remote.git")

    task.name = "csv-export"
    task.new(task="Export the orders as CSV.", check="python3 -m unittest", reviews=BUILTIN_REVIEWS)
    ticket = task.begin()["ticket"]
    task.edit(_EXPORT), task.commit("Export the orders as CSV", cwd=task.workdir)
    task.finish(ticket), report_usage(task, ticket, cost=1.2)
    for cost in (0.41, 0.23):
        report_usage(task, task.find()["ticket"], cost=cost)
    task.request("ship")

    task.plan("limit", name="rate-limit", goal="Limit requests to the API.")
    ticket = task.step("--status", "blocked", "--note", "Is the limit per user or per API key?")
    report_usage(task, ticket, cost=0.27)

    checked = IMPLEMENT | {"checks": ["python3 -m unittest"]}
    task.plan(checked, name="old-flags", goal="Drop the old flags.", worktree={})
    report_usage(task, task.implement({"flags.py": "import os  # noqa\n"})["ticket"], cost=0.52)

    task.plan("code", "docs", name="upgrade", goal="Move to the new client.")
    ticket = task.begin()["ticket"]
    task.edit({"client.py": "VERSION = 2\n"})
    task.finish(ticket), report_usage(task, ticket, cost=0.22)
    record_start(store_of(task), ["--all"], time.time())

    task.plan("a", name="dark-mode")
    return task
