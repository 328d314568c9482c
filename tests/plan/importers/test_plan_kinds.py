"""Plans made of headings, the formats of agent tools, and what becomes of a file's other text."""

import json
from pathlib import Path
from textwrap import indent

import pytest

from task_shepherd.errors import BadInput
from task_shepherd.plan.create import render_plan
from task_shepherd.plan.importers.commands import command_in
from task_shepherd.plan.importers.convert import convert
from task_shepherd.plan.importers.source import Source
from task_shepherd.plan.load import read_plan_text


def imported(text, format_name="", first_task=0, **options):
    converted = convert(Source(Path("plan"), text, first_task=first_task), format_name, **options)
    assert read_plan_text(render_plan(converted.data), "plan", None).errors == []
    return converted


def each(converted, key):
    return [segment.get(key) for segment in converted.data["segments"]]


def notes(converted):
    return "\n".join(converted.notes)


PHASES = """\
# Dark mode
## Context
Users work at night.
## Design
### 1. Browser
### 2. Server
## Steps
### Phase 1: Tokens
1. Move the colours.
2. Name them.
#### Success criteria
- [ ] No colour is spelt out
### Phase 2: Toggle
Add the switch.

**Done when:**
- It survives a reload

Mind the header.
## Verification
- [ ] No flash on load
- [ ] `npm test` passes
## Future work
- [ ] Sepia
"""


def test_phases_are_tasks_and_test_lists_are_criteria():
    plan = imported(PHASES)
    assert (plan.format, plan.data["goal"]) == ("headings", "Dark mode")
    assert each(plan, "title") == ["Tokens", "Toggle"]
    assert each(plan, "criteria") == [
        ["No colour is spelt out"],
        ["It survives a reload", "No flash on load", "`npm test` passes"],
    ]
    assert "Mind the header." in each(plan, "instructions")[1]
    assert "## Future work\n\n- [ ] Sepia" in plan.data["context"]
    assert "1 under 'Future work'" in notes(plan)
    assert "--from checklist makes 4 tasks" in notes(plan)
    assert len(imported(PHASES, "checklist").tasks) == 4


@pytest.mark.parametrize(
    "body",
    [
        "## Milestone 1 — Draw\nx\n## Milestone 2 — Paint\ny",
        "# Step 1: Draw\nx\n# Step 2: Paint\ny",
        "### **Stage A: Draw**\n### **Stage B: Paint**",
        "## 阶段一、Draw\n## 阶段二、Paint",
        "## 1. Draw\n## 2. Paint\n## Risks\nx",
        "## 1. Goal\n## 2. Scope\n## 3. Changes\n### 3.1 Draw\n### 3.2 Paint",
        "## Changes\n### Draw\nx\n### Paint\ny\n### Verification\nz",
        "## Approach\n**Step 1: Draw**\nx\n\n**Step 2: Paint**\ny",
        "## Steps\n1. Draw\n   1. in ink\n2. Paint\n## Test plan\n1. Look\n2. Touch\n3. Smell",
        "## Tasks\n- Draw\n- Paint",
        "## Tasks\n| # | Owner | Task |\n|---|---|---|\n| 1 | Al | Draw |\n| 2 | Bo | Paint |",
        "1. Draw\n2. Paint",
        "Major Task 1: Draw\n1. a\n2. b\n3. c\n\nMajor Task 2: Paint",
        "- [ ] Draw\n## Follow-up\n- [ ] Paint",
        "## Phase 1: Draw\n### Step 1: a\n### Step 2: b\n## Phase 2: Paint\n### Step 1: c",
        "## Summary\n### Step 1: Draw\n## Work\n### Step 1: Draw\nx\n### Step 2: Paint",
        "## Step 1: Draw\n```\n## Step 9: No\n```\n## Step 2: Paint\n## Testing\n- [ ] Look",
        "- [ ] Draw\n- [ ] Paint\n## Acceptance criteria\n- [ ] It dries",
    ],
)
def test_the_ways_in_which_steps_are_written(body):
    assert each(imported(f"# Art\n{body}\n"), "title") == ["Draw", "Paint"]


@pytest.mark.parametrize(
    "copied",
    [
        f"```markdown\n{PHASES}```\n",
        indent(PHASES, "     ").lstrip(),
        "".join(f"│ {line:40} │\n" for line in PHASES.splitlines()),
        PHASES.replace("# Dark mode", "Dark mode\n========="),
        f"---\n# a comment\nauthor: me\n---\n{PHASES}",
    ],
    ids=["fenced", "indented", "framed", "underlined", "front matter"],
)
def test_a_copied_plan_reads_the_same(copied):
    assert imported(copied).data == imported(PHASES).data


@pytest.mark.parametrize("title", ["TASKS", "TASKS-007: Art", "Task 12: Art", "Phase 2: Art"])
def test_a_title_is_not_a_task(title):
    plan = imported(f"# {title}\n- [x] Draw\n- [ ] Paint\n")
    assert (plan.data["goal"], each(plan, "title")) == (title, ["Draw", "Paint"])


def test_each_reading_names_the_other_and_the_flag_chooses_it():
    text = "# Art\n## Phase 1: Draw\n- [ ] a\n- [ ] b\n## Phase 2: Paint\n- [ ] c\n"
    assert each(imported(text), "title") == ["a", "b", "c"]
    assert "--first-task 2 makes 2 tasks of the 'Phase' headings" in notes(imported(text))
    assert each(imported(text, first_task=2), "title") == ["Draw", "Paint"]
    assert each(imported(PHASES, first_task=5), "title") == ["Browser", "Server"]
    with pytest.raises(BadInput, match="plan:3: no heading"):
        imported(PHASES, first_task=3)


def test_a_file_with_only_criteria_is_one_task():
    plan = imported("# Export\nAdd CSV.\n## Acceptance criteria\n- [ ] Quotes\n- [ ] Commas\n")
    assert each(plan, "criteria") == [["Quotes", "Commas"]]
    assert "Add CSV." in plan.data["context"]


def test_marks_of_finished_work():
    plan = imported(
        "# Art\n## Progress\n- [x] Step 4\n## Step 1: A ✅\n## Step 2: B ✅ (partial)\n"
        "## Step 3: C\n**Status:** Done\n## Step 4: D\n## Step 5: Complete it\n"
        "## Step 6: F (done)\n- [ ] But this\n"
    )
    assert [task.id for task in plan.tasks if task.done] == ["1", "3", "4"]


def test_closing_criteria_go_to_a_task_that_will_run():
    plan = imported("- [ ] T1 a\n- [x] T2 b\n## Final verification\n- [ ] Build it\n")
    assert each(plan, "criteria") == [["Build it"], None]


def test_long_text_moves_to_the_background_and_rules_stay():
    long = "word " * 1200
    plan = imported(
        f"# Art\n## Constraints\nNo oil.\n## Part 1\n{long}\n- [ ] T1 a\n## Part 2\n- [ ] T2 b\n"
        f"## Test plan\n{long}\n- [ ] It dries\n"
    )
    assert len(json.dumps(plan.data)) < 1000
    assert "No oil." in plan.data["context"]
    assert plan.files["background.md"].count("word") == 2400
    assert each(plan, "criteria")[1][0] == "It dries"


def test_cursor():
    plan = imported(
        "---\nname: Cache\noverview: Fast: very\ntodos:\n"
        "  - id: add\n    content: Step 1: add it\n    status: completed\n"
        "  - id: old\n    content: Drop it\n    status: cancelled\n    dependencies:\n      - try\n"
        "  - id: try\n    content: Try it\n    status: in_progress\n---\n"
        "# Title\n## 1. A\n## 2. B\n"
    )
    assert (plan.format, plan.data["goal"]) == ("cursor", "Cache")
    assert each(plan, "title") == ["Step 1: add it", "Drop it", "Try it"]
    assert each(plan, "imported_done") == [True, None, None]
    assert "cancelled" in each(plan, "gate")[1]
    assert each(plan, "needs")[1] == ["try"]
    assert plan.data["context"].startswith("Fast: very")
    older = imported("# Cache\n## Step 1: A\n## Step 2: B\n### To-dos\n\n- [ ] Add it\n")
    assert (older.format, each(older, "title")) == ("cursor", ["Add it"])


def test_execplan():
    plan = imported(
        "# Cache\n## Progress\n- [x] (2026-01-05 10:00Z) Read the code.\n- [ ] Milestone 1\n"
        "## Decision Log\nIn memory.\n## Plan of Work\nWrap it.\n"
        "### Milestone 1: Cache\nFor an hour.\n"
        "## Validation and Acceptance\nNo second query.\n"
    )
    assert (plan.format, each(plan, "title")) == ("execplan", ["Read the code.", "Milestone 1"])
    assert "For an hour." in each(plan, "instructions")[1]
    assert "Wrap it." in plan.data["context"]
    assert each(plan, "criteria") == [None, ["No second query."]]


GSD = """\
---
must_haves:
  truths: [Prices are cached]
---
<objective>
Cache prices.

Pages are slow.
</objective>
<tasks>
<task type="auto">
  <name>Task 1: Wrap it</name>
  <action>Return a Map<string, Price> if a < b.
<div>is text</action>
  <verify><automated>npm run build &amp;&amp; npm test</automated></verify>
  <done>One query</done>
</task>
<task type="checkpoint:human-verify"><what-built>The cache</what-built>
  <how-to-verify>Reload twice</how-to-verify></task>
</tasks>
"""


def test_gsd():
    plan = imported(GSD)
    assert (plan.format, plan.data["goal"]) == ("gsd", "Cache prices.")
    assert each(plan, "title") == ["Wrap it", "The cache"]
    assert "Map<string, Price> if a < b.\n<div>is text" in each(plan, "instructions")[0]
    assert "Reload twice" in each(plan, "gate")[1]
    assert plan.offered == {"1": ["npm run build && npm test"]}
    taken = imported(GSD, take_checks=True)
    assert each(taken, "checks")[0] == [{"run": "npm run build && npm test"}]
    assert each(taken, "criteria") == [["One query", "Prices are cached"], None]
    with pytest.raises(BadInput, match="never closed"):
        imported(GSD.replace("</task>", "", 1))


@pytest.mark.parametrize("task", ["- [ ] Task {}: {}", "- [ ] {1}", "### Task {}: {}"])
def test_bmad(task):
    plan = imported(
        "# Story 1.2: Art\n## Acceptance Criteria\n1. Lines\n2. Shade\n"
        "3. Colour\n## Tasks / Subtasks\n"
        f"{task.format(1, 'Draw (AC: 1-2)')}\n  - [x] 1.1 Sharpen\n  - [ ] 1.2 Go\n"
        f"{task.format(2, 'Paint (AC: #3)')}\n## QA Results\n- [x] Looked\n"
    )
    assert (plan.format, list(plan.counts.values())) == ("bmad", [2, 0, 2, 1])
    assert each(plan, "criteria") == [["Lines", "Shade"], ["Colour", "Lines", "Shade"]]


def test_backlog():
    plan = imported(
        "---\nid: task-7\ntitle: Export\nstatus: To Do\nassignee:\n  - @al\n"
        "---\n## Description\nAs CSV.\n"
        "## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [ ] #1 Quotes\n"
        "- [x] #2 Commas\n<!-- AC:END -->\n"
    )
    assert (plan.format, each(plan, "id")) == ("backlog", ["task-7"])
    assert each(plan, "criteria") == [["Quotes", "Commas"]]
    assert each(plan, "instructions") == ["Export\n\n## Description\nAs CSV."]


def test_beads():
    def issue(name, priority=2, status="open", links=(), **more):
        links = [{"depends_on_id": other, "type": kind} for kind, other in links]
        fields = {"priority": priority, "status": status, "dependencies": links}
        return json.dumps({"id": name, "title": name.upper(), **fields, **more})

    lines = [
        issue("epic", issue_type="epic", links=[("blocks", "base")]),
        issue("kid", links=[("parent-child", "epic"), ("related", "hot")]),
        issue("base", status="closed", updated_at="2026-02"),
        issue("base", updated_at="2026-01"),
        issue("hot", 0, acceptance_criteria="- Fast\n- Safe"),
        issue("gone", status="tombstone"),
    ]
    plan = imported("\n".join(lines))
    needs = dict(zip(each(plan, "id"), each(plan, "needs"), strict=True))
    assert list(needs.items()) == [
        ("hot", []),
        ("epic", ["base", "kid"]),
        ("kid", ["base"]),
        ("base", []),
    ]
    assert (plan.counts["done"], each(plan, "criteria")[0]) == (1, ["Fast", "Safe"])
    assert "gone" in notes(plan)
    with pytest.raises(BadInput, match="plan:3: not valid JSON"):
        imported("\n".join([*lines[:2], "<<<<<<< HEAD"]))


@pytest.mark.parametrize(
    ("criterion", "command"),
    [
        ("python -m pytest tests/a exits 0", "python -m pytest tests/a"),
        ("`cargo test` passes.", "cargo test"),
        ("ruff check .", "ruff check ."),
        ("go test ./...", "go test ./..."),
        ("make sure the page loads", ""),
        ("go home", ""),
        ("make errors readable", ""),
        ("`pytest` fails", ""),
        ("npm test passes with no warnings", ""),
        ("npm run dev", ""),
        ("pytest | tail", ""),
        ("Typecheck passes", ""),
    ],
)
def test_only_a_plain_command_is_offered(criterion, command):
    assert command_in(criterion) == command


def test_front_matter_with_carriage_returns_for_line_ends():
    assert imported("---\rtodos:\r  - content: Add it\r---\r# Cache\r").format == "cursor"


def test_a_guess_is_called_one():
    guessed = imported("# Art\n## Parts\n### 1. Frame\n### 2. Canvas\n")
    assert "Nothing in the file says that these are its steps" in notes(guessed)
    assert notes(imported("# Art\n## Steps\n### 1. Frame\n### 2. Canvas\n")) == ""


@pytest.mark.parametrize("more", [0, 60])
def test_every_task_sees_the_plans_criteria_and_only_the_last_is_judged(more):
    others = "".join(f"- Page {number} stays as it is\n" for number in range(more))
    converted = imported(
        "# Plan: Dark mode\n## Context\nUsers work at night.\n## Phase 1: Code\nWrite it.\n"
        f"## Phase 2: Docs\nTell of it.\n## Acceptance criteria\n- No new dependencies\n{others}"
    )
    first, last = each(converted, "criteria")
    assert first is None and last[0] == "No new dependencies"
    shown = converted.files["background.md"] if more else converted.data["context"]
    assert "No new dependencies" in shown
    assert each(converted, "references")[0] == (["background.md"] if more else None)
    assert converted.data["goal"] == "Dark mode"
    assert converted.data["context"].startswith("Users work at night.")
