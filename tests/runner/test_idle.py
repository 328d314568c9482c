"""An idle watcher seldom looks at the whole checkout, and still sees what it waits for."""

from itertools import count

import pytest

from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import idle
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_shepherd.runner.store import Store
from task_shepherd.runner.wait import wait_until
from task_shepherd.system import files, watch


@pytest.mark.parametrize("ending", ["put back", "approved"])
def test_polls_take_no_checkpoint_until_what_is_awaited_happens(project, monkeypatch, ending):
    project.plan("one", "two", protect=["README.md"])
    project.step()
    project.write("README.md", "Changed.\n")
    # Each look seems to cost a second, as in a very large checkout, and only the poll wakes it.
    monkeypatch.setattr(idle, "_cpu_seconds", count().__next__)
    monkeypatch.setattr(watch, "POLL_SECONDS", 0.001)
    monkeypatch.setattr(watch._WriteSignal, "on_any_event", lambda self, event: None)
    taken, take, polls = [], Checkpoints.take, []
    monkeypatch.setattr(Checkpoints, "take", lambda *args: taken.append(1) or take(*args))

    def is_ready(status):
        polls.append(status.name)
        if len(polls) == 30:
            assert len(taken) == 2
            if ending == "approved":
                project.approve()
            else:
                project.write("README.md", "A project.\n")
        return len(polls) > 30

    wait_until(Store(PlanDir.at(project.plan_dir)), is_ready)
    assert polls == ["waiting"] * 30 + ["ready"]


def test_stores_that_share_a_cache_read_only_what_others_wrote(project, monkeypatch):
    project.plan("one")
    project.next()
    plan, cache = PlanDir.at(project.plan_dir), files.FileCache()
    writer, reader = Store(plan), Store(plan)
    for store in (writer, reader):
        store.share(cache)
        store.read()
    reads, read = [], files.read_if_there
    monkeypatch.setattr(files, "read_if_there", lambda path: reads.append(path) or read(path))
    writer.record({"type": "note_added", "note": "Ours.", "via": "terminal"})
    assert [note.text for note in reader.read().notes] == ["Ours."]
    assert not reads
    project.user("note", note="Theirs.")
    assert [note.text for note in reader.read().notes] == ["Ours.", "Theirs."]
