"""An edit of a long plan adds to the journal in proportion to the edit."""

import json
import random

import pytest

from task_shepherd.engine.plan_difference import difference, rebuilt
from task_shepherd.errors import ReplayFailed
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.load import load_plan
from task_shepherd.runner import journal_format
from task_shepherd.runner.store import Store

TEXT = "Take care of this and of that, é. " * 12


def segments():
    return [{"id": f"s{n}", "instructions": TEXT, "checks": ["true"]} for n in range(40)]


def with_check(entries):
    entries[5]["checks"].append("pwd")


def at_both_ends(entries):
    entries[1]["title"], entries[-1]["title"] = "Early", "Late"


EDITS = {
    "a check": with_check,
    "both ends": at_both_ends,
    "a new segment": lambda entries: entries.insert(9, {"id": "new"}),
    "one segment less": lambda entries: entries.pop(9),
}


def edited(project, edit):
    """Returns the size of the edit's line in the journal."""
    entries = segments()
    project.plan(*entries)
    project.next()
    edit(entries)
    project.plan(*entries)
    if edit is with_check:
        project.next()
    else:
        project.approve()
    [event] = project.events("plan_edited")
    return len(json.dumps(event))


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_an_edit_is_small_and_replays_to_the_whole_plan(folder, edit):
    assert edited(folder, edit) < 800
    loaded, state = load_plan(folder.plan_dir), Store(PlanDir.at(folder.plan_dir)).read()
    assert (state.document, state.files) == (loaded.document, loaded.files)
    [shown] = [each for each in folder.json("log")["events"] if each["type"] == "plan_changed"]
    assert (shown["document"], shown["files"]) == (loaded.document, loaded.files)


def test_repair_restores_the_edited_plan_file(project):
    edited(project, with_check)
    file = project.plan_dir / "shepherd.yaml"
    text = file.read_bytes()
    file.unlink()
    project.journal.unlink()
    project.user("repair")
    assert file.read_bytes() == text


def test_an_edit_that_does_not_fit_is_never_misread(folder):
    edited(folder, with_check)
    events, end, lines = folder.events(), journal_format.Position(), []
    events[0]["document"]["segments"][30]["instructions"] = "Another."
    for event in events:
        del event["sum"]
        line, end = journal_format.encode(event, end)
        lines.append(line)
    folder.journal.write_bytes(b"".join(lines))
    with pytest.raises(ReplayFailed, match="does not fit"):
        Store(PlanDir.at(folder.plan_dir)).read()


@pytest.mark.parametrize("seed", range(20))
def test_any_text_is_rebuilt_from_its_difference(seed):
    dice = random.Random(seed)
    words = ["a ", "word, ", "a_longer_word_than_the_others ", "\\n", "{", "7"]
    old = dice.choices(words, k=dice.randrange(300))
    new = list(old)
    for _ in range(dice.randrange(5)):
        at = dice.randrange(len(new) + 1)
        new[at : at + dice.randrange(9)] = dice.choices([*words, "new"], k=dice.randrange(9))
    assert rebuilt("".join(old), difference("".join(old), "".join(new))) == "".join(new)
