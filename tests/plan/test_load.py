import json

import pytest
import yaml
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from task_shepherd.bundle import bundled
from task_shepherd.errors import BadInput
from task_shepherd.plan.create import render_plan
from task_shepherd.plan.load import load_plan, read_plan_text, validated
from task_shepherd.plan.model import Budget, Check, OnError, Plan, Segment, WorktreeSetup, plan_from
from task_shepherd.plan.normalise import parse_duration
from task_shepherd.plan.schema import bundled_schema
from task_shepherd.plan.yaml_io import read_yaml

EVERY_KEY = """\
version: 1
x-shared: &shared {instructions: Do it., write: src/**, title: overridden}
goal: Größe 日本語
context: Dates are UTC.
workdir: .
protect: ./tests/contract/**
checks: ruff check .
mode: unsupervised
preapprove: schema
worktree: {base: main, copy: .env, setup: npm ci}
budget: {cost: 2.50, tokens: 1_000_000, time: 1h30m, steps: 40, step_time: 90}
notify: cat
policy_ref: policy.json
checkpoint_ref: checkpoint.json
agent: claude
model: {default: small, reviewer: large}
auto_archive: yes
segments:
  - <<: *shared
    id: 1.10
    title: 2026-01-01
    x-owner: anyone
    role: delegated-executor
    checks: [true, {run: false, timeout: 2m, cache: false, reruns: 1}]
    criteria: It works.
    references: [shepherd.yaml, "https://example.com/spec"]
    read: docs/**
    protect: [010]
    external: []
    on_error: continue
    gate: May I?
    agent: codex
    model: 4.10
    imported_done: true
  - {id: review, kind: review, needs: 1.10, max_rounds: 3}
"""


def test_every_key_reaches_the_plan_with_its_type(document):
    plan = plan_from(document(EVERY_KEY))
    assert plan._replace(segments={}) == Plan(
        segments={},
        goal="Größe 日本語",
        context="Dates are UTC.",
        workdir=".",
        protect=["/tests/contract/**"],
        checks=(Check("ruff check ."),),
        mode="unsupervised",
        preapprove=["schema"],
        worktree=WorktreeSetup("main", [".env"], ["npm ci"]),
        budget=Budget(2.5, 1_000_000, 5400, 40, 90),
        notify="cat",
        policy_ref="policy.json",
        checkpoint_ref="checkpoint.json",
        agent={"default": "claude"},
        model={"default": "small", "reviewer": "large"},
        auto_archive=True,
    )
    assert plan.segments["1.10"] == Segment(
        id="1.10",
        title="2026-01-01",
        instructions="Do it.",
        role="delegated-executor",
        checks=(Check("true"), Check("false", 120, False, 1)),
        criteria=["It works."],
        references=["shepherd.yaml", "https://example.com/spec"],
        read=["docs/**"],
        write=["src/**"],
        protect=["010"],
        on_error=OnError(0, "continue"),
        gate="May I?",
        agent="codex",
        model="4.10",
        imported_done=True,
    )
    assert plan.segments["review"] == Segment("review", ["1.10"], True, "review", max_rounds=3)


def test_an_editor_accepts_the_same_plan_by_the_published_schema():
    schema = json.loads(bundled("schemas", "shepherd.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    editor = Draft202012Validator(schema)
    editor.validate(yaml.safe_load(EVERY_KEY.replace("2026-01-01", "Title")))
    assert not editor.is_valid({"segments": [{"id": "a", "instrutions": "x"}]})


def test_the_schema_describes_exactly_the_keys_of_the_model():
    plan = bundled_schema("shepherd")["properties"]
    segment = plan["segments"]["items"]["properties"]
    assert set(plan) - {"version"} == set(Plan._fields)
    derived = {"names_needs", "item_of", "items"}
    assert set(segment) - {"instructions_file"} == set(Segment._fields) - derived
    assert all(key["description"] for key in [*plan.values(), *segment.values()])


def test_ids_stay_as_typed_and_in_file_order(document):
    ids = ["1.10", "1.1", "010", "08", "no", "null", "1:30", "2026-01-01", "шаг 1", "0x1F", "a/b"]
    text = "segments:\n" + "".join(f"  - id: {name}\n    instructions: x\n" for name in ids)
    assert list(plan_from(document(text)).segments) == ids


def test_equal_meanings_give_equal_documents(document, tmp_path):
    (tmp_path / "the steps.md").write_bytes("\ufeffÉtape\r\ntwo\r\n".encode())
    terse = document('segments: [{id: a, instructions: "Étape\\ntwo", checks: make}]')
    spelled_out = document("""\
        # A comment.
        version: 1
        mode: supervised
        segments:
          - instructions_file: the steps.md
            id: "a"
            kind: work
            on_error: retry
            protect: []
            checks:
              - timeout: 10m
                run: |
                  make
        """)
    assert terse == spelled_out
    assert load_plan(tmp_path).files["the steps.md"] == "Étape\ntwo\n"


def test_empty_needs_write_and_worktree_are_kept(document):
    plan = plan_from(
        document("{worktree: {}, segments: [{id: a, kind: verify, write: [], needs: []}]}")
    )
    assert plan.worktree == WorktreeSetup()
    assert plan.segments["a"].read_only and plan.segments["a"].names_needs


def test_a_bom_and_crlf_change_nothing(document, tmp_path):
    text = "segments:\n  - id: é\n    instructions: x\n    checks: |\n      a\n      b\n"
    clean = document(text)
    (tmp_path / "shepherd.yaml").write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    assert load_plan(tmp_path).document == clean
    assert clean["segments"][0]["checks"] == [{"run": "a\nb"}]


def test_all_problems_come_at_once_each_with_its_line(errors):
    found = errors("""\
        gaol: Typo
        segments:
          - id: a
            instructions: x
            checks: [pytest]
            checks: [true]
          - id: a
        \tinstructions: y
            write: [*.py, **/x, *docs]
            on_error: {retrys: 1, retries: many}
            references: [gone.md]
          - id: c
            instructions_file: lost.md
            needs: [aa]
        """)
    expected = [
        (1, "unknown key `gaol`. Did you mean `goal`?"),
        (6, "duplicate key `checks`, first on line 5"),
        (7, "duplicate id `a`. Give each segment its own. The other is on line 3."),
        (8, "tab"),
        (9, 'Quote it: "*.py"'),
        (9, 'Quote it: "**/x"'),
        (9, 'Quote it: "*docs"'),
        (10, "`retries` must be a whole number, not `many`"),
        (10, "Did you mean `retries`?"),
        (11, "no file `gone.md`"),
        (13, "no file `lost.md`"),
        (14, "needs 'aa', an unknown segment"),
    ]
    assert len(found) == len(expected), found
    for line, part in expected:
        assert any(at == line and part in message for at, message in found), (part, found)


def test_a_plan_indented_with_tabs_gets_only_that_complaint(errors):
    found = errors(
        "segments:\n\t- id: a\n\t\tinstructions: x\n\t\tchecks:\n\t\t\t- a\n\t\t\t- b\n"
        "\t- id: b\n\t\tinstructions: y\n"
    )
    assert found == [(line, "indented with a tab. YAML needs spaces.") for line in range(2, 9)]


def test_slips_from_pasting_are_named(errors):
    found = errors(
        "```yaml\ngoal:\xa0x\ncontext:y\nsegments:\n  - id: a\n    instructions: x\n```\n"
    )
    expected = {1: "code fence", 2: "no-break space", 3: "a space must follow", 7: "code fence"}
    assert [line for line, _ in found] == list(expected)
    assert all(expected[line] in message for line, message in found)


def test_a_tab_inside_block_text_is_text(document):
    text = "segments:\n  - id: a\n    instructions: |\n      all:\n      \tcc x.c\n"
    assert document(text)["segments"][0]["instructions"] == "all:\n\tcc x.c"


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("write:", "`write` has no value"),
        ("needs: null", "`needs` has no value"),
        ("write: [../other]", "inside the workdir"),
        ("write: ['[z-a]']", "not a valid gitignore pattern"),
        ("protect: 'src\\'", "not a valid gitignore pattern"),
        ("checks: ! grep -q TODO x", "leading `!`"),
        ("checks: [echo a: b]", "put it in quotes"),
        ("checks: [[ -f x ]]", "must be text, not a list"),
        ("checks: ['']", "must not be empty"),
        ('checks: "a\\0b"', "NUL"),
        ("checks: [{timeout: 5}]", "`run` is missing"),
        ("checks: [{run: x, timeout: 0}]", "a time above zero"),
        ("checks: [{run: x, timeout: .inf}]", "a time above zero"),
        ("on_error: {retries: -1}", "must be 0 or more"),
        ("on_error: {retries: 1.5}", "whole number"),
        ("on_error: {retries: true}", "whole number"),
        ("on_error: skip", "must be retry, block, continue"),
        ("kind: reveiw", "Did you mean `review`?"),
        ("gate: false", "leave the key out"),
        ("title: a: b", "quote text that holds `: `"),
        ("title: \x1b[0m", "U+001B"),
        ("instructions_file: shepherd.yaml", "not both"),
        ("options: {a: 1}", "`work` segment takes no `options`"),
        ("needs: a", "cycle"),
    ],
)
def test_a_faulty_line_is_named(errors, line, complaint):
    [(at, message)] = errors(f"segments:\n  - id: a\n    instructions: é\n    {line}\n")
    assert at == 4 and complaint in message


@pytest.mark.parametrize("name", ["a@1", "-a", "(start)", "a\nb", "a\n", " a", "", "a\x1b"])
def test_an_id_must_serve_in_a_command_and_a_ticket(errors, name):
    [(_, message)] = errors(f"segments: [{{id: {json.dumps(name)}, instructions: x}}]")
    assert message.startswith("`id` must")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("# nothing\n", "empty"),
        ("- id: a", "the file must be a mapping"),
        ("goal: x", "`segments` is missing"),
        ("segments: []", "at least 1"),
        ("segments: {id: a}", "must be a list"),
        ("segments: [{id: a}]", "`instructions` is missing"),
        ("version: 2\nstages: []", "`version` must be 1"),
        ("segments: [{id: a, kind: verify}]\n---\ngoal: x", "second YAML document"),
        ("workdir: gone\nsegments: [{id: a, kind: verify}]", "no directory `gone`"),
        ("policy_ref: p\nsegments: [{id: a, kind: verify}]", "only with `checkpoint_ref`"),
    ],
)
def test_a_faulty_file_gets_one_complaint(errors, text, complaint):
    [(_, message)] = errors(text)
    assert complaint in message


def test_data_in_memory_is_normalised_and_its_errors_say_where():
    segment = {"id": 7, "instructions": "x", "checks": True}
    assert validated({"segments": [segment]}, None).document == {
        "segments": [{"id": "7", "instructions": "x", "checks": [{"run": "true"}]}]
    }
    [problem] = validated({"segments": [{**segment, "role": "boss"}]}, None).problems
    assert problem.route == ("segments", 0, "role")
    assert problem.message.startswith("`role` must be")


def test_front_matter_errors_count_lines_from_the_top_of_the_file():
    assert read_yaml("a: no\nb:", "config.md") == {"a": "no", "b": None}
    with pytest.raises(BadInput, match=r"config\.md:3: duplicate key"):
        read_yaml("a: 1\na: 2", "config.md", first_line=2)


def test_durations():
    times = ["90", "90s", "30m", "2h", "1h 30m", "0.5"]
    assert [parse_duration(time) for time in times] == [90, 90, 1800, 7200, 5400, 0.5]
    with pytest.raises(BadInput, match="not a time"):
        parse_duration("1h30")


AWKWARD = st.lists(
    st.sampled_from(
        [*"\n\t\r #:-*&!|>'\"[]{},?%~\\é\x85\u2028\x1b\ufeff😀", "a", "null", "  - ", "1.10"]
    ),
    max_size=12,
).map("".join)


@seed(1)
@settings(max_examples=150, deadline=None, database=None)
@given(AWKWARD, AWKWARD.filter(str.strip))
def test_any_text_survives_rendering(goal, text):
    segment = {"checks": [text], "criteria": [text], "instructions": text}
    data = {"goal": goal, "segments": [{"id": "010", **segment}, {"id": "no", **segment}]}
    reading = read_plan_text(render_plan(data, comment=goal), "plan", None)
    assert reading.errors == []
    assert reading.plan.document == validated(data, None).document


@seed(1)
@settings(max_examples=200, deadline=None, database=None)
@given(st.integers(0, len(EVERY_KEY)), st.integers(0, 40), AWKWARD)
def test_a_mangled_plan_is_a_plan_or_has_errors_on_real_lines(start, length, noise):
    text = EVERY_KEY[:start] + noise + EVERY_KEY[start + length :]
    reading = read_plan_text(text, "plan", None)
    assert reading.errors or plan_from(reading.plan.document).segments
    assert all(1 <= error.line <= len(text.splitlines()) + 1 for error in reading.errors)
