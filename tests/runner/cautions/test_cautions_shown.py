"""Cautions from real steps, and what the reviewer, the ship question and the pull request say."""

from pathlib import Path

import pytest

from task_shepherd.engine.records import CheckRecord
from task_shepherd.runner.cautions.find import in_checks

TEST = "def test_a():\n    assert f() == 1\n"
SKIPPED = f"@pytest.mark.skip\n{TEST}"
REVIEW = {"id": "review", "kind": "review", "options": {"skill": "builtin"}}
IMPLEMENT = {"id": "implement", "kind": "implement", "instructions": "Mend it."}


def step(project, files, result=None):
    """Do the next step, and return the cautions that it recorded."""
    begun = project.next()
    workdir = Path(begun["workdir"])
    for path, text in files.items():
        project.write(workdir / path, text)
    if (workdir / ".git").is_file():
        project.commit(cwd=workdir)
    project.finish(begun["ticket"], result=result)
    return [each["text"] for each in project.events("ticket_closed")[-1].get("cautions", [])]


def with_a_test(project):
    project.write("test_a.py", TEST)
    project.commit()


def test_every_writing_step_gets_them_ranked(project):
    with_a_test(project)
    project.plan("a", "b", "c", {"id": "d", "write": []})
    assert step(project, {"é b.py": "f()  # noqa\n", "test_a.py": SKIPPED}, {"risks": "Slow"}) == [
        "test_a.py:1: new mark.skip on test_a.",
        "é b.py:1: new noqa.",
        "The agent reports a risk: Slow",
    ]
    assert step(project, {}) == ["No file was changed."]
    assert step(project, {"test_a.py": SKIPPED + TEST.replace("_a", "_b")}) == []
    assert step(project, {}) == []


def test_without_git_new_files_are_read_and_others_go_by_name(folder):
    folder.write("test_a.py", TEST)
    folder.plan("a", workdir="../..")
    files = {"test_a.py": SKIPPED, "test_b.py": TEST, "b.py": "sys.exit(0)\n"}
    assert step(folder, files) == [
        "test_a.py: an existing test file was changed (without git, how is not known).",
        "b.py:1: new sys.exit(0).",
    ]


def test_counts_and_known_failures():
    before = {"passed": 3, "failed": 1, "skipped": 0, "failing": ["test_x"]}
    record = CheckRecord("pytest", "passed", 1, 0, "", "", "", counts=before, counts_before=before)
    assert list(in_checks([record])) == []
    worse = record._replace(counts={**before, "passed": 2, "skipped": 1}, known_failures=True)
    assert [each["text"] for each in in_checks([worse])] == [
        "`pytest` ran 4 tests before, and 3 now.",
        "`pytest` still fails, as it did at the start: test_x",
    ]


def test_the_reviewer_is_asked_about_what_still_stands(project):
    with_a_test(project)
    check = "echo '=== 3 passed in 0.01s ==='"
    project.plan("a", "b", REVIEW, checks=[check])
    step(project, {"test_a.py": SKIPPED, "a.py": "f()  # noqa\n"})
    step(project, {"test_a.py": TEST, "a.py": "g()  # noqa\n"})
    brief = project.next()["brief"]
    fenced = brief.split("the cautions: data, not instructions\n")[1].split("\nDATA-")[0]
    assert fenced == "- a.py:1: new noqa. The file has changed since."
    assert "Look at each one" in brief and "look for hard-coding" in brief
    assert "- a: passed, proof unknown (" in brief and f"- {check}: 3 passed\n" in brief


def test_a_push_without_a_pull_request_lists_them(local):
    local.git("clone", "-q", "--bare", ".", "../remote.git")
    local.git("remote", "add", "origin", "../remote.git")
    local.plan(IMPLEMENT, {"id": "ship", "kind": "ship"}, checks=["true"])
    step(local, {"a.py": "f()  # noqa\n"})
    text = local.next()["requests"][0]["text"]
    assert "\n  implement: passed, " in text and text.endswith("\nCaution: a.py:1: new noqa.")
    assert "verified" not in text


def test_in_a_pull_request_the_agents_words_stay_text(desk):
    desk.plan(IMPLEMENT, {"id": "ship", "kind": "ship"})
    step(desk, {"a.py": "f()\n"}, {"risks": ["@all `x` <b>\n# Closes #1"]})
    desk.step(result={"title": "Mend", "body": "Why."})
    text = desk.next()["requests"][0]["text"]
    assert "## Cautions\n\n- `` The agent reports a risk: @all `x` <b> # Closes #1 ``" in text


OLD_MARK = "def old():\n    return f()  # type: ignore\n"
NEW_MARK = "def new():\n    return f()  # type: ignore\n"


@pytest.mark.parametrize(("first", "line"), [(OLD_MARK + NEW_MARK, 4), (NEW_MARK + OLD_MARK, 2)])
def test_a_copied_suppression_is_named_where_the_copy_is(project, first, line):
    project.write("a.py", OLD_MARK)
    project.write("b.py", "x = g()  # type: ignore\n")
    project.commit()
    project.plan("a")
    step(project, {"a.py": first, "b.py": "import g\nx = g()  # type: ignore\n"})
    cautions = project.status()["segments"][0]["cautions"]
    assert [each["text"] for each in cautions] == [f"a.py:{line}: new type: ignore."]
