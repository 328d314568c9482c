"""A fault in our own code is never taken for damage, and never costs history."""

from pathlib import Path

import pytest

import in_process
from task_shepherd.kinds.work.model import Work
from task_shepherd.runner import journal_format


@pytest.fixture
def begun(project):
    project.plan("a", "b", "c")
    project.step()
    project.step()
    return project


@pytest.fixture
def bug(begun, monkeypatch):
    monkeypatch.setattr(Work, "step_done", lambda kind, _attempt: kind.no_such_attribute)


def test_a_bug_in_a_kind_is_exit_70_with_its_traceback(begun, bug):
    done = in_process.run(["shepherd", "status", "demo"], begun.root, "", None, 60)
    assert done.returncode == 70
    assert "has a bug" in done.stderr and "repair" not in done.stderr
    assert "no_such_attribute" in Path(done.stderr.split()[-1][:-1]).read_text()


def test_repair_keeps_intact_lines_unless_forced(begun, bug):
    whole = begun.journal.read_bytes()
    assert "--force" in begun.user("repair", code=3).stderr
    assert begun.journal.read_bytes() == whole
    begun.user("repair", "--force")
    assert not begun.events("ticket_closed")
    assert begun.journal.with_name("journal.jsonl.damaged").read_bytes() == whole


def test_an_unknown_event_points_to_a_newer_release(begun):
    whole = begun.journal.read_bytes()
    line, _ = journal_format.encode({"at": 1, "type": "new"}, journal_format.sound_end(whole))
    begun.journal.write_bytes(whole + line)
    assert "newer Task Shepherd" in begun.run("status", "demo", code=4).stderr
    begun.user("repair", code=3)
    assert begun.journal.read_bytes() == whole + line
