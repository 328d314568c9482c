"""`archive` of a plan in a folder of its own can be repeated from wherever it was killed."""

import shutil
from contextlib import suppress

import pytest

from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.archive import archive
from task_shepherd.runner.store import Store


class KilledError(Exception):
    pass


def begun_in_own_folder(project):
    own = project.write("own/shepherd.yaml", "segments: [{id: a, instructions: x}]\n").parent
    project.run("next", "./own")
    return own


@pytest.mark.parametrize("moves", range(3))
def test_repeating_it_gives_one_whole_archive(project, monkeypatch, moves):
    own = begun_in_own_folder(project)
    project.write("own/journal.jsonl.torn")
    journal, move, done = (own / "journal.jsonl").read_bytes(), shutil.move, []

    def move_until_killed(*paths):
        if len(done) == moves:
            raise KilledError
        done.append(move(*paths))

    with monkeypatch.context() as patch, suppress(KilledError):
        patch.setattr(shutil, "move", move_until_killed)
        archive(Store(PlanDir.at(own)), unfinished=True)
    assert (own / ".run").exists()
    project.run("archive", "./own", "--force")
    [kept] = (project.root / ".shepherd" / "archives").glob("own*")
    assert (kept / "journal.jsonl").read_bytes() == journal
    assert {"shepherd.yaml", "journal.jsonl.torn", ".run"} <= {each.name for each in kept.iterdir()}
    assert not [*own.glob("journal*"), *own.glob(".run")]


def test_force_drops_a_lost_journal_that_has_no_copy(folder):
    own = begun_in_own_folder(folder)
    (own / "journal.jsonl").unlink()
    assert "archive --force" in folder.run("next", "./own", code=4).stderr
    folder.run("archive", "./own", "--force")
    folder.run("next", "./own")
