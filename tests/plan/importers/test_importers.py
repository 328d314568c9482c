import json
from pathlib import Path

import pytest

import import_samples as samples
from task_shepherd.errors import BadInput
from task_shepherd.plan.create import render_plan
from task_shepherd.plan.importers.convert import convert
from task_shepherd.plan.importers.source import Source
from task_shepherd.plan.load import read_plan_text
from task_shepherd.plan.model import plan_from
from task_shepherd.plan.order import waves


def imported(text, name="tasks", tag="", **options):
    """The plan as it loads from the file that an import writes, and the notes."""
    converted = convert(Source(Path(name), text, tag), **options)
    reading = read_plan_text(render_plan(converted.data), name, None)
    assert reading.errors == []
    return plan_from(reading.plan.document), "\n".join(converted.notes)


@pytest.mark.parametrize("name", samples.SAMPLES)
def test_the_format_is_told_from_the_content(name):
    text, format_name, counts = samples.SAMPLES[name]
    for path in (name, "anything"):
        converted = convert(Source(Path(path), text))
        assert (converted.format, list(converted.counts.values())) == (format_name, counts)


@pytest.mark.parametrize("name", samples.SAMPLES)
def test_only_the_users_commands_become_checks(name):
    text = samples.SAMPLES[name][0]
    assert not any(segment.checks for segment in imported(text)[0].segments.values())
    plan, _ = imported(text, checks=["make lint", "make test"])
    for segment in plan.segments.values():
        assert [check.run for check in segment.checks] == ["make lint", "make test"]


def test_speckit():
    plan, notes = imported(samples.SPECKIT)
    tasks = plan.segments
    assert list(tasks) == ["T001", "T002-T004", "T007", "T007.5", "T008a"]
    assert [task.imported_done for task in tasks.values()] == [True, True, False, False, False]
    assert plan.goal == "Lending library"
    assert "/specs/004-lending/" in plan.context
    assert "Commit after each task." in plan.context
    assert "A place to work" in tasks["T001"].instructions
    assert "A place to work" not in tasks["T007"].instructions + plan.context
    assert "Phase 2: Loans > Models" in tasks["T007"].instructions
    assert "with a due date" in tasks["T007"].instructions
    assert tasks["T007"].title == "Add Loan in `src/loan.py`"
    assert tasks["T007.5"].needs == ["T001", "T007"]
    assert tasks["T008a"].needs == ["T007", "T007.5"]
    assert "`pytest tests/loans`" in tasks["T008a"].criteria[0]
    assert "T099" in notes
    assert "'Parallel opportunities'" in notes


def test_kiro():
    plan, notes = imported(samples.KIRO)
    tasks = plan.segments
    assert list(tasks) == ["1", "2", "2-2", "3"]
    assert plan.context == "Keep the old URLs."
    assert "2.1 Check the password" in tasks["2"].instructions
    assert tasks["1"].criteria == ["Requirements: 1.1, 2.3"]
    assert tasks["2"].criteria == ["需求: 3.1"]
    assert "This task is optional." in tasks["3"].instructions
    assert "now 2-2" in notes
    assert "open subtasks, which will not be run: 1." in notes


def test_a_subtask_finds_its_parent_by_number():
    plan, notes = imported("- [ ] 1. A\n- [ ] 2. B\n- [ ] 1.1 late\n- [ ] 2.1 b\n- [ ] 9.1 lost\n")
    assert list(plan.segments) == ["1", "2", "9.1"]
    assert "1.1 late" in plan.segments["1"].instructions
    assert "without a parent became tasks: 9.1" in notes


def test_openspec():
    plan, notes = imported(samples.OPENSPEC)
    assert list(plan.segments) == ["1.1", "1.2b", "1.10", "8a.1"]
    assert "Even tabs" in plan.segments["1.1"].instructions
    assert "not done: 1.2b" in notes


def test_checkboxes_without_ids_are_numbered():
    plan, notes = imported("## Work\n- [x] Draw\n    - [ ] in ink\n- [ ] Paint\n- [a link](x)\n")
    assert [(s.id, s.title) for s in plan.segments.values()] == [("1", "Draw"), ("2", "Paint")]
    assert "outermost checkbox" in notes


def test_an_unclosed_fence_hides_no_task():
    plan, notes = imported("- [ ] T001 A\n```sh\nls\n- [ ] T002 B\n")
    assert list(plan.segments) == ["T001", "T002"]
    assert "line 2 is never closed" in notes


def test_a_dependency_on_a_later_task_changes_the_order_of_the_run():
    plan, _ = imported("- [ ] T001 A (depends on T002)\n- [ ] T002 B\n- [ ] T003 C\n")
    assert waves(plan) == [["T002"], ["T001"], ["T003"]]


def test_superpowers():
    plan, notes = imported(samples.SUPERPOWERS)
    tasks = plan.segments
    assert list(tasks) == ["0", "A1", "2b"]
    assert plan.goal == "Retry failed uploads."
    assert "No new dependencies." in plan.context
    assert "superpowers:" not in plan.context
    assert tasks["0"].criteria == ["Run: `pytest tests/test_retry.py`\nExpected: FAIL"]
    assert tasks["A1"].criteria == ["Run: make docs"]
    assert "### Task 7: An example" in tasks["A1"].instructions
    assert tasks["2b"].instructions.endswith("More of task 2b.")
    assert "'Final checklist'" in notes


def test_taskmaster():
    plan, notes = imported(samples.TASKMASTER)
    tasks = plan.segments
    assert {name: list(task.needs) for name, task in tasks.items()} == {
        "1": [],
        "2": ["1"],
        "3": ["2", "1"],
        "old-ui": [],
    }
    assert tasks["2"].instructions == "Serve it.\n\nUse paging."
    assert tasks["2"].criteria == ["curl the list"]
    assert "cancelled" in tasks["old-ui"].gate
    assert not tasks["old-ui"].imported_done
    for said in ("77, which is missing", "cycle 2 -> 3 -> 2", "complexity", "empty, next"):
        assert said in notes
    assert "/home/someone" not in repr(plan) + notes


def test_a_tag_can_be_chosen():
    assert list(imported(samples.TASKMASTER, tag="next")[0].segments) == ["9"]
    with pytest.raises(BadInput, match="Choose from: empty, shop, next"):
        imported(samples.TASKMASTER, tag="nope")


def test_ralph_runs_by_priority():
    plan, notes = imported(samples.RALPH)
    assert list(plan.segments) == ["N-1", "N-2", "N-3"]
    assert waves(plan) == [["N-3"], ["N-2"]]
    assert plan.segments["N-1"].title == "Хранить теги"
    assert plan.segments["N-3"].criteria == ["npm test passes"]
    assert "branchName" in notes


def test_coord():
    plan, notes = imported(samples.COORD)
    writer, reviewer, synthesizer = plan.segments.values()
    assert plan.policy_ref == "${AGENT_COLLAB_POLICY}"
    assert (writer.write, writer.protect) == (["src/index.py"], ["docs/**"])
    assert "Out of scope: any file that the user did not name" in writer.instructions
    assert (reviewer.read, reviewer.read_only) == (["src/**"], True)
    assert (synthesizer.role, synthesizer.write) == ("synthesizer", [])
    assert "'**/*' was dropped" in notes


def test_legacy_coord():
    plan, notes = imported(samples.COORD_LEGACY)
    tasks = plan.segments
    assert [task.role for task in tasks.values()] == [
        "primary-agent",
        "delegated-executor",
        "primary-agent",
    ]
    assert tasks["T1"].write is None
    assert tasks["T2"].write == ["src/*.py", "src/*.pyi"]
    assert tasks["T3"].needs == ["T1", "T2"]
    assert (plan.budget.tokens, plan.budget.time) == (5000, 1800)
    assert "'gemini' has no role" in notes
    assert "T3 now needs T2" in notes


def test_exclusions_that_cover_the_scope_together_are_dropped():
    task = {"files_in_scope": ["a/x.py", "b/**"], "files_out_of_scope": ["a/", "b/", "b/*.md"]}
    plan, _ = imported(json.dumps({"tasks": [task]}), "plan.yml")
    assert plan.segments["1"].protect == ["b/*.md"]


def test_a_crowd_of_overlapping_tasks_runs_in_turn():
    tasks = [{"id": n, "files_in_scope": ["src/**"]} for n in range(60)]
    plan, notes = imported(json.dumps({"tasks": tasks}))
    assert len(waves(plan)) == 60
    assert "in turn" in notes


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "no tasks in a known format"),
        ("# A design\n\nNo tasks here.\n", {}, "no tasks in a known format"),
        ('{"master": {"tasks": []}}', {}, "no tasks in it, read as taskmaster"),
        ('{\n"tasks": [,]}', {}, "tasks:2: not valid JSON"),
        ("schema_version: 3\ntasks:\n  - slug: a\n", {}, "schema_version 3"),
        (samples.RALPH, {"format_name": "kiro"}, "no tasks in it, read as kiro"),
        ("- [ ] T1 a\n" * 10_001, {}, "limit of 10,000 tasks"),
        ("# a\n" * 50_001, {}, "limit of 50,000 lines"),
        (json.dumps({"tasks": [{"id": 1}] * 10_001}), {}, "limit of 10,000 tasks"),
        ('{"a":' * 100_000, {}, "nesting"),
    ],
    ids=range(10),
)
def test_what_cannot_be_imported_says_why(text, options, message):
    with pytest.raises(BadInput, match=message):
        imported(text, **options)


@pytest.mark.parametrize("pasted", ["Task\xa0A1:\xa0", "\x1b[32mTask A1:\x1b[0m ", "Task A1:\0 "])
def test_text_pasted_from_a_page_or_a_terminal_reads_the_same(pasted):
    assert imported(samples.SUPERPOWERS.replace("Task A1: ", pasted)) == imported(
        samples.SUPERPOWERS
    )


def test_speckit_tasks_as_headings():
    plan, _ = imported("# Tasks: Loans\n\n### T001: Model\nAdd it.\n\n### T002: View\nShow it.\n")
    assert [(each.id, each.title) for each in plan.segments.values()] == [
        ("T001", "Model"),
        ("T002", "View"),
    ]


@pytest.mark.parametrize("sentence", ["T003 blocks T002", "T002 depends on T003"])
def test_speckit_order_stated_in_the_closing_section(sentence):
    boxes = "".join(f"- [ ] T00{number} Do it\n" for number in (1, 2, 3))
    plan, notes = imported(f"# Tasks: Loans\n\n{boxes}\n## Dependencies\n\n- {sentence}\n")
    assert "T003" in plan.segments["T002"].needs
    assert "T002" not in plan.segments["T003"].needs
    assert "T003 runs before T002" in notes
