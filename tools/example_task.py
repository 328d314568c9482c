"""A small project, and what its agents write in a reviewed task of two rounds.

The walk-through in the manual and the benchmark of tokens both play this task.
"""

import json
import subprocess
from pathlib import Path

PLAN = "export"
TASK = "Add CSV export of a report's rows"
CHECK = "python3 -m unittest -q"
ADDITION = "Also add a changelog entry"

PROJECT = {
    ".gitignore": "__pycache__/\n",
    "README.md": "# Reports\n\nSums the rows of a report.\n",
    "reports.py": 'def total(rows):\n    return sum(row["amount"] for row in rows)\n',
    "test_reports.py": """\
import unittest

from reports import total


class Total(unittest.TestCase):
    def test_amounts_are_added(self):
        self.assertEqual(total([{"amount": 2}, {"amount": 3}]), 5)
""",
}

_JOINED = '''

def to_csv(rows):
    """The rows as CSV, below a header."""
    lines = ["name,amount", *(f"{row['name']},{row['amount']}" for row in rows)]
    return "\\n".join(lines) + "\\n"
'''
_QUOTED = '''

def to_csv(rows):
    """The rows as CSV, below a header."""
    text = io.StringIO()
    writer = csv.DictWriter(text, ["name", "amount"], lineterminator="\\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
'''
_TEST = """\
import unittest

import reports


class Export(unittest.TestCase):
    def test_rows_follow_a_header(self):
        text = reports.to_csv([{"name": "Ink", "amount": 2}])
        self.assertEqual(text, "name,amount\\nInk,2\\n")
"""
_COMMA_TEST = """
    def test_a_comma_is_quoted(self):
        text = reports.to_csv([{"name": "Ink, red", "amount": 2}])
        self.assertIn('"Ink, red",2', text)
"""

# By step: the files that the implementer commits, and its note.
CHANGES = {
    "implement": (
        {"reports.py": PROJECT["reports.py"] + _JOINED, "test_export.py": _TEST},
        "Added to_csv, with a test.",
    ),
    "review.1.fix": (
        {
            "reports.py": f"import csv\nimport io\n\n\n{PROJECT['reports.py']}{_QUOTED}",
            "test_export.py": _TEST + _COMMA_TEST,
        },
        "It now uses the csv module.",
    ),
    "implement.revision.1": ({"CHANGELOG.md": "- Add CSV export.\n"}, "Added the entry."),
}
_RESULTS = {
    "review.1.find": {
        "summary": "Read to_csv and its test.",
        "findings": [
            {
                "title": "A comma in a name splits its row",
                "body": 'The name "Ink, red" gives three fields. Use the csv module.',
                "file": "reports.py",
                "line": 7,
                "severity": "important",
                "pass": "bug",
            }
        ],
    },
    "review.1.recommend": {
        "recommendations": [{"id": "1.1", "action": "accept", "reason": "I reproduced it."}]
    },
}


def make_project(root: Path, remote: Path, env: dict[str, str]) -> None:
    root.mkdir(parents=True)
    _git(root, env, "init", "-q", "-b", "main")
    _git(root, env, "init", "-q", "--bare", "-b", "main", str(remote))
    _commit(root, env, PROJECT, "-m", "Sum a report")
    _git(root, env, "remote", "add", "origin", str(remote))
    _git(root, env, "push", "-q", "-u", "origin", "main")


def do_step(ticket: str, workdir: Path, env: dict[str, str]) -> tuple[list[str], str]:
    """Do an agent's work. Returns the options and the standard input for its `finish`."""
    step = ticket.partition("@")[0]
    if step in CHANGES:
        files, note = CHANGES[step]
        how = ("-m", "Add CSV export") if step == "implement" else ("--amend", "--no-edit")
        _commit(workdir, env, files, *how)
        return ["--note", note], ""
    if step == "verify":
        return ["--note", "The docs describe no manual check."], ""
    clean = {"summary": "Read the whole change.", "findings": []}
    return ["--result", "-"], json.dumps(_RESULTS.get(step, clean))


def environment(home: Path, path: str) -> dict[str, str]:
    """With nothing of the machine's, and one date, so that commits have the same ids each time."""
    home.mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text("[user]\nname = Ada\nemail = ada@example.invalid\n")
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-05T09:00:00Z")
    return {"HOME": str(home), "PATH": path, "LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1", **dates}


def _commit(root: Path, env: dict[str, str], files: dict[str, str], *how: str) -> None:
    for name, text in files.items():
        (root / name).write_text(text)
    _git(root, env, "add", "-A")
    _git(root, env, "commit", "-q", *how)


def _git(root: Path, env: dict[str, str], *args: str) -> None:
    subprocess.run(["git", *args], cwd=root, env=env, check=True)
