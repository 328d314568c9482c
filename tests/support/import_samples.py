"""Small files in each format, with the irregularities that real ones have."""

import json

SPECKIT = """\
# Tasks: Lending library

**Input**: Design documents from `/specs/004-lending/`

## Format

- [P] means parallel
- [Story] names the story

## Phase 1: Setup

**Purpose**: A place to work

- [X] T001 Create the package
- [x] T002-T004 [P] Add the three tables

**Checkpoint**: It builds

## Phase 2: Loans

### Models

- [ ] **T007** [P] [US1] [测试] Add Loan in `src/loan.py`
  - [ ] with a due date
- [ ] T007.5 Add Fine (depends on T001, T099)

### Services

- [ ] T008a: Run `pytest tests/loans` and see it fail (depends on T007-T007.5)

```bash
# Launch together:
- [ ] T900 Only an example
```

<!--
- [ ] T901 Commented out
-->

## Parallel opportunities

- [ ] All models have tests

## Notes

Commit after each task.
"""

KIRO = """\
# Implementation Plan

Keep the old URLs.

- [x] 1. Store sessions
  - [x] 1.1 Add the table
    - _Requirements: 1.1, 2.3_
  - [ ]* 1.2 Write property tests

### Phase B

- [-] 2. Sign in (P)
- [x] 2.1 Check the password
  - _需求: 3.1_
- [ ] 2. Sign in again
- [ ]* 3. Measure it
- [ ] 3.1 Add a timer
"""

OPENSPEC = """\
## 1. Parser
- [x] 1.1 Read headers
  - [x] 1.1.1 Trim them
    - [ ] 1.1.1.1 Even tabs
* [~] 1.2b Read bodies
- [ ] 1.10 Read trailers

## 8a. Output
- [ ] 8a.1 Print a table, then run `npm test`
"""

SUPERPOWERS = """\
# Retry Implementation Plan

> **For agentic workers:** use superpowers:executing-plans for this.

**Goal:** Retry failed uploads.

**Tech Stack:** Python

## Global Constraints

No new dependencies.

## Chunk 1: Core

### Task 0: Write the test

**Files:**
- Test: `tests/test_retry.py:10-20`

- [x] **Step 1: Run it**

Run: `pytest tests/test_retry.py`
Expected: FAIL

### Task A1: Document it

- [x] **Step 1: Write the page**

````markdown
### Task 7: An example
- [ ] not a step
```sh
ls
```
````

```markdown
Install it:
```sh
pip install .
```
```

- [ ] **Step 2: Build**

Run:
```bash
make docs
```

## Task 2b: Old style

**Step 1: Do it**

#### Details

More of task 2b.

## Final checklist

- [ ] Everything is merged
"""

_LIST = {
    "tasks": [
        {
            "id": 1,
            "title": "Schema",
            "status": "done",
            "subtasks": [{"id": 1, "title": "Users", "status": "pending", "dependencies": ["2.1"]}],
        },
        {
            "id": "2",
            "title": "API",
            "description": "Serve it.",
            "details": "Use paging.",
            "testStrategy": "curl the list",
            "dependencies": ["1", 77, 3],
            "complexity": 4,
        },
        {"id": 3, "title": "Client", "status": "in-progress", "dependencies": [2, "1.1"]},
        {"id": "old-ui", "title": "Old UI", "status": "cancelled", "dependencies": []},
    ],
    "metadata": {"projectName": "Shop", "sourceFile": "/home/someone/prd.txt"},
}
TASKMASTER_LEGACY = json.dumps(_LIST, indent=1)
TASKMASTER = json.dumps(
    {"empty": {"tasks": []}, "shop": _LIST, "next": {"tasks": [{"id": 9, "title": "Later"}]}},
    indent=1,
)

RALPH = json.dumps(
    {
        "project": "Notes",
        "branchName": "ralph/tags",
        "description": "Tag notes",
        "userStories": [
            {"id": "N-1", "title": "Хранить теги", "priority": 1, "passes": True},
            {"id": "N-2", "title": "Filter", "priority": 10, "passes": False, "notes": "By AND"},
            {
                "id": "N-3",
                "title": "Edit",
                "priority": 2,
                "acceptanceCriteria": ["npm test passes"],
            },
        ],
    },
    indent=1,
    ensure_ascii=False,
)

COORD = """\
schema_version: 2
round: 1
goal: Speed up search
policy_ref: ${AGENT_COLLAB_POLICY}
checkpoint_ref: .coord/task-checkpoint.json
tasks:
  - id: T1
    role: delegated-executor
    slug: add-index
    description: Add the index.
    depends_on: []
    files_in_scope: [src/index.py]
    files_out_of_scope: ["**/*", "docs/**", any file that the user did not name]
    success_criteria: [pytest tests/index exits 0]
  - id: T2
    role: reviewer
    slug: review-index
    description: Judge it.
    depends_on: [T1]
    files_in_scope: ["src/**"]
  - id: T3
    role: synthesizer
    slug: sum-up
    description: Sum up.
    depends_on: [T1, T2]
    files_in_scope: []
"""

COORD_LEGACY = """\
round: 1
goal: Split the module
budget: {tokens: 5000, duration_min: 30}
tasks:
  - {id: T1, agent: claude, slug: design, description: Design it.}
  - {id: T2, agent: codex, slug: move, depends_on: [T1], files_in_scope: ["src/*.{py,pyi}"]}
  - {id: T3, agent: gemini, slug: audit, depends_on: [T1], files_in_scope: ["src/**"]}
"""

# By file name: the text, the format, and tasks, done, subtasks and subtasks done.
SAMPLES = {
    "speckit.md": (SPECKIT, "speckit", [5, 2, 1, 0]),
    "kiro.md": (KIRO, "kiro", [4, 1, 4, 2]),
    "openspec.md": (OPENSPEC, "openspec", [4, 1, 2, 1]),
    "superpowers.md": (SUPERPOWERS, "superpowers", [3, 1, 4, 2]),
    "tagged.json": (TASKMASTER, "taskmaster", [4, 1, 1, 0]),
    "legacy.json": (TASKMASTER_LEGACY, "taskmaster", [4, 1, 1, 0]),
    "prd.json": (RALPH, "ralph", [3, 1, 0, 0]),
    "plan.yml": (COORD, "coord", [3, 0, 0, 0]),
    "legacy.yml": (COORD_LEGACY, "coord", [3, 0, 0, 0]),
}
