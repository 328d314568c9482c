"""Proof, test counts, cautions and changed files, wherever they are shown."""

import subprocess

import pytest

from harness import Project
from task_shepherd.briefs.branch import status_text
from task_shepherd.briefs.standing import word_for
from task_shepherd.engine.records import Attempt
from views_support import HOSTILE, store_of

BEFORE = {"passed": 2, "failed": 1, "skipped": 0, "failing": ["test_empty"]}
AFTER = {"passed": 3, "failed": 0, "skipped": 0, "failing": []}
PROVEN = {"label": "proven", "reason": "the tests fail without the change"}
UNPROVEN = {"label": "unproven", "reason": "the tests pass without it too"}
RISK = {"kind": "risk", "text": "Callers may rely on the old result."}
SKIP = {"kind": "skip-added", "text": "A new skip in test_a.py."}


def words(project, *args):
    return " ".join(project.run(args[0], project.name, *args[1:]).stdout.split())


def record(project, segment, **evidence):
    """A step that passed, as the runner journals it."""
    check = {"run": "pytest", "outcome": "passed", "exit_code": 0, "seconds": 1, "output": ""}
    check |= {"log": "log", "tree": segment, "counts": AFTER, "counts_before": BEFORE}
    closed = {"ticket": f"{segment}@1", "outcome": "done", "checks": [check], "content": segment}
    store_of(project).record(
        {"type": "ticket_begun", "segment": segment, "step": {"id": segment}},
        {"type": "ticket_closed", "segment": segment, **closed, **evidence},
        {"type": "segment_ended", "segment": segment, "state": "done"},
    )


def work(project, files, *args, commit=False, code=0):
    ticket = project.next()["ticket"]
    for path, text in files.items():
        project.write(path, text)
    if commit:
        project.git("add", *files), project.git("commit", "-m", "work")
    return project.finish(ticket, *args, code=code).stdout


def test_proof_counts_and_ranked_cautions_reach_every_view(folder):
    folder.plan("fix", "tidy", "old")
    record(folder, "fix", proof=PROVEN, cautions=[RISK])
    record(folder, "tidy", proof=UNPROVEN, cautions=[RISK, SKIP])
    record(folder, "old")
    status = folder.status()
    assert status["counts"] == {"verified": 3}
    assert [(s["standing"], s["proof"], s["cautions"]) for s in status["segments"]] == [
        ("verified", "proven", [RISK]),
        ("verified", "unproven", [SKIP, RISK]),
        ("verified", "unknown", []),
    ]
    assert status["segments"][0]["proof_reason"] == PROVEN["reason"]
    for view in (["status"], ["report"], ["report", "--html", "-"], ["log"]):
        text = words(folder, *view)
        assert "verified" not in text
        assert "2 passed, 1 failed → 3 passed" in text
        assert f"Proven: {PROVEN['reason']}" in text and f"Not proven: {UNPROVEN['reason']}" in text
        assert view == ["log"] or text.index(SKIP["text"]) < text.index(RISK["text"])
    assert "[2 cautions] 1 proven, 2 passed" in folder.run("list").stdout
    told = words(folder, "next")
    assert "complete: passed. 1 proven, 2 passed." in told
    assert f"word for word: - tidy: {SKIP['text']} - fix, tidy: {RISK['text']} - tidy: Not" in told


@pytest.mark.parametrize(
    ("later", "label", "reason"),
    [
        ({"proof": UNPROVEN}, "unproven", f"in fix@2, {UNPROVEN['reason']}"),
        ({"proof": {"label": "unknown", "reason": "flaky"}}, "unknown", "in fix@2, flaky"),
        ({}, "unknown", "in fix@2, no proof was tried"),
        ({"proof": PROVEN}, "proven", PROVEN["reason"]),
        (
            {"proof": UNPROVEN, "changed": {"CHANGES.rst": "2", "docs/a.md": "2"}},
            "proven",
            f"{PROVEN['reason']}; the rest changed only documents",
        ),
        (
            {"proof": UNPROVEN, "changed": {"CHANGES.rst": "2", "news.py": "2"}},
            "unproven",
            f"in fix@2, {UNPROVEN['reason']}",
        ),
        ({"proof": UNPROVEN, "changed": {}}, "proven", PROVEN["reason"]),
    ],
)
def test_a_segment_is_as_proven_as_its_weakest_change(folder, later, label, reason):
    folder.plan("fix")
    record(folder, "fix", proof=PROVEN, changed={"a.py": "1"})
    record(folder, "fix", **{"ticket": "fix@2", "changed": {"b.py": "2"}, **later})
    segment = folder.status()["segments"][0]
    assert (segment["proof"], segment["proof_reason"]) == (label, reason)
    for view in ("status", "report"):
        text = words(folder, view)
        assert reason in text and ("Proven:" in text) == (label == "proven")


def test_many_long_cautions_are_brief_on_the_board_and_whole_in_the_report(folder):
    folder.plan("a")
    record(
        folder, "a", cautions=[{**RISK, "text": f"Risk {n}. {HOSTILE * 2} End."} for n in range(9)]
    )
    board, report = words(folder, "status"), words(folder, "report")
    assert (board.count("Risk "), board.count("End."), "And 4 more cautions" in board) == (
        5,
        0,
        True,
    )
    assert words(folder, "status", "--all").count("Risk ") == report.count("End.") == 9
    assert "\x1b" not in board + report
    assert "<script" not in words(folder, "report", "--html", "-")


def test_files_and_lines_come_from_the_journal_and_the_page_has_the_diff(project, monkeypatch):
    project.plan("one", "two", "idle")
    work(project, {"a.py": "1\n2\n", "b.py": "<script>\n"})
    ticket = project.next()["ticket"]
    project.write("a.py", "1\n" + "long line\n" * 5000)
    closed = project.json("finish", ticket)
    assert (closed["files"], closed["lines"]) == (["a.py"], {"added": 5000, "removed": 1})
    assert closed["proof"] == "unknown"
    project.step()
    assert [(each["files"], each["lines"]) for each in project.status()["segments"]] == [
        (["a.py", "b.py"], {"added": 3, "removed": 0}),
        (["a.py"], {"added": 5000, "removed": 1}),
        ([], {"added": 0, "removed": 0}),
    ]
    assert "one: 2 files, +3 -0 a.py, b.py" in words(project, "report")
    assert "changed (+3 -0): a.py, b.py" in words(project, "log")
    page = words(project, "report", "--html", "-")
    assert "+&lt;script&gt;" in page and "<script" not in page
    assert "The diff is cut here" in page and "diff demo two" in page
    assert 1000 < page.count("+long line") < 5000
    started = []
    monkeypatch.setattr(subprocess, "Popen", lambda *args, **_: started.append(args))
    board = words(project, "status")
    assert "2 +3 -0" in board and "1 +5,000 -1" in board and "diff demo" in board
    assert started == []


def test_an_earlier_pass_is_never_listed_as_one_of_the_final_tree(project):
    checks = {"a": ["true a", "true all"], "b": ["true b"], "c": ["true all"]}
    project.plan(*({"id": name, "checks": runs} for name, runs in checks.items()))
    project.commit()
    work(project, {"a.py": "a"}, commit=True)
    work(project, {"b.py": "b"})
    work(project, {"c.py": "c"})
    head, text = project.git("rev-parse", "HEAD"), words(project, "report")
    assert f"passed: `true a` on commit {head[:12]}, not run on the final tree" in text
    assert "passed: `true b` after b@1, not run on the final tree" in text
    assert "passed: `true all` on the final tree" in text
    assert [(c["after"], c["of_final_tree"]) for c in project.json("report")["checks"]] == [
        ("a@1", False),
        ("a@1", True),
        ("b@1", False),
        ("c@1", True),
    ]


def test_what_a_failed_segment_left_is_told_and_is_part_of_the_final_tree(project):
    project.plan({"id": "a", "checks": ["true"]}, {"id": "b", "on_error": "continue"})
    work(project, {"a.py": "a"})
    said = work(project, {"half.py": "b"}, "--status", "error")
    assert any(line.startswith("b (failed): ") and "half.py" in line for line in said.splitlines())
    assert "b left unfinished changes" in words(project, "log")
    assert "passed: `true` after a@1, not run on the final tree" in words(project, "report")


@pytest.mark.parametrize("flags", [(), ("--next",)])
def test_the_final_checks_say_what_they_reopened_and_then_failed(project, flags):
    first = {"id": "a", "checks": ["grep -q a a.py"]}
    project.plan(first, {"id": "b", "checks": ["grep -q b a.py"]}, prove=True)
    work(project, {"a.py": "a"})
    cause = "A check of a passed at its step, and fails on the final tree."
    reopened = f"a is reopened, with one chance to mend this. {cause}"
    assert work(project, {"a.py": "b"}, *flags).count(reopened) == 1
    assert flags or reopened in words(project, "next")
    assert reopened not in words(project, "next")
    work(project, {"a.py": "a"})
    assert "a has failed, having had its chance" in work(project, {"a.py": "b"})
    log = words(project, "log", "--segment", "a")
    assert log.index("a: checks ran before") < log.index("final checks: a is reopened")
    assert log.index("final checks: a is reopened") < log.index("final checks: a has failed")
    assert "a check ran on the final tree check failed" in words(project, "log")


def test_the_status_block_marks_a_pass_of_earlier_files(project):
    project.plan({"id": "a", "checks": ["true"]}, "b", worktree={})
    said = []
    for name in "ab":
        step = project.next()
        project.write(f"{step['workdir']}/{name}.py")
        project.finish(step["ticket"])
        said.append(status_text(store_of(project).read()))
    assert "Tests: passed (true)" in said[0]
    assert "Tests: passed on earlier files only (true)" in said[1]


def test_a_verification_with_nothing_to_try_is_not_called_passed(task):
    task.new(check="true")
    task.implement(), task.find(), task.find()
    assert (
        "verify@1 is done (no manual check was made)." in task.finish(task.begin()["ticket"]).stdout
    )
    assert "verify not run 1" in words(task, "status")


def test_check_shows_the_guards_cautions(project):
    project.plan({"id": "a", "write": ["*.py"], "checks": ["touch made.log"]})
    project.next()
    project.write("a.py", "a = 1\n")
    assert "Caution: Changed by the checks" in words(project, "check")
    assert [each["kind"] for each in project.json("check")["cautions"]] == ["others-changes"]


def test_check_and_finish_say_what_blocks_a_step(project):
    other = Project(project.root, "other")
    project.plan("a", protect=["tests/**"]), other.plan({"id": "b", "write": ["tests/**"]})
    project.next()
    work(other, {"tests/test_b.py": "b"})
    checked = project.json("check", code=1)
    assert "tests/test_b.py" in checked["obstacle"] and checked["violations"] == []
    predicted = project.run("check", project.name, code=1).stdout
    assert predicted.startswith(f"{checked['obstacle']}\na@1 would be recorded as blocked")
    said = project.finish("a@1").stdout
    assert said.startswith(
        f"a@1 is recorded as blocked. No attempt was spent.\n{checked['obstacle']}"
    )


@pytest.mark.parametrize(
    ("kind", "changed", "word"),
    [
        ("review", None, "not run"),
        ("review", {}, "reviewed"),
        ("review", {"a.py": "1"}, "self-reported"),
        ("ship", {}, "done"),
        ("implement", {}, "self-reported"),
    ],
)
def test_a_segment_without_checks_is_called_what_it_was(task, kind, changed, word):
    task.new()
    state = store_of(task).read()
    progress = state.progress[kind]
    progress.state = "done"
    if changed is not None:
        progress.attempts.append(Attempt(None, 0, "done", changed=changed))
    assert word_for(state, progress) == word
