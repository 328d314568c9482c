import json

import pytest

from task_shepherd.plan.lint import scripts_run, unwatched_lines

SEGMENT = "segments:\n  - id: a\n    criteria: Good.\n"


@pytest.mark.parametrize(
    ("line", "lost"),
    [
        ("instructions: fix issue #12 now", "#12 now"),
        ("instructions: count the # of rows", "# of rows"),
        ('instructions: x\n    checks: grep "a  # b" f', '# b" f'),
    ],
)
def test_text_cut_by_a_comment(warnings, line, lost):
    [(_, message)] = warnings(f"{SEGMENT}    {line}\n")
    assert f"YAML reads `{lost}` as a comment" in message


@pytest.mark.parametrize(
    "value", ["Do it.  # a comment", '"issue #12" # quoted', "|\n      issue #12", "C# and a#b"]
)
def test_real_comments_and_quoted_hashes_pass(warnings, value):
    assert warnings(f"{SEGMENT}    instructions: {value}\n") == []


@pytest.mark.parametrize(
    ("command", "found"),
    [
        ("make && make test\necho done", [(0, "&&")]),
        ("true\n! grep -q TODO x\ntrue", [(1, "!")]),
        ("a &&\n  b\nc && d; e", [(0, "&&"), (2, "&&")]),
        ("echo 'two\nlines'\na && b\nc", [(2, "&&")]),
        ("true\nmake && make test\n\n# done", []),
        ("a && \\\n  b &&\n  c", []),
        ("a && b || exit 1\nc", []),
        ("grep x y && exit 1\nc", []),
        ("if a && b; then\n  ! c\nfi", []),
        ("[[ -f a && -f b ]]\necho 'a && b' # c && d\ne", []),
        ("sh <<'END'\na && b\nc\nEND\nd", []),
        ("x=$(dirname $(cd a && pwd))\nb", []),
    ],
)
def test_lines_whose_failure_bash_misses(command, found):
    assert list(unwatched_lines(command)) == found


def test_a_missed_failure_is_reported_on_its_own_line(warnings):
    check = "      - |\n        a\n        b && c\n        d\n"
    [(line, message)] = warnings(f"{SEGMENT}    instructions: x\n    checks:\n{check}")
    assert line == 8 and "`&&`" in message


@pytest.mark.parametrize(
    ("command", "scripts"),
    [
        ("./bench.sh --fast", ["bench.sh"]),
        ("files=(src/a src/b); echo 'x; ./a.sh '; ./b.sh", ["b.sh"]),
        ("CI=1 bash -x 'my check.sh' && uv run python tools/a.py", ["my check.sh", "tools/a.py"]),
        ("python -m pytest tests/a.py; sh -c 'x.sh'; /bin/true; .venv/bin/pytest", []),
    ],
)
def test_the_scripts_that_a_check_runs(command, scripts):
    assert list(scripts_run(command)) == scripts


@pytest.mark.parametrize(
    ("scope", "warned"),
    [
        ({}, True),
        ({"write": ["*.sh"]}, True),
        ({"write": ["src/**"]}, False),
        ({"write": []}, False),
        ({"protect": ["bench.sh"]}, False),
    ],
)
@pytest.mark.parametrize("level", ["plan", "segment"])
def test_a_check_script_that_the_segment_may_rewrite(warnings, scope, warned, level):
    segment = {"id": "a", "instructions": "x", "criteria": "y", **scope}
    plan = {"segments": [segment]}
    (plan if level == "plan" else segment)["checks"] = "./bench.sh"
    found = warnings(json.dumps(plan))
    assert ["may rewrite its check script `bench.sh`" in text for _, text in found] == [
        True
    ] * warned


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ("protect: '*.{js,ts}'", "is one pattern"),
        ("write: src/**, tests/**", "is one pattern"),
        ("protect: tests\\unit", "Separate folders with `/`"),
        ("protect: [“tests/**”]", "curly quotes"),
        ("checks: [ -f x ]", "is not a command"),
    ],
)
def test_habits_from_elsewhere(warnings, line, warning):
    [(at, message)] = warnings(f"{SEGMENT}    instructions: x\n    {line}\n")
    assert at == 5 and warning in message


def test_a_segment_that_nothing_judges(warnings):
    [(line, message)] = warnings("segments:\n  - id: a\n    instructions: x\n")
    assert line == 2 and "neither checks nor criteria" in message


@pytest.mark.parametrize(
    ("protect", "warned"), [("**/*.sh", True), (".shepherd/plans/demo/check.sh", False)]
)
def test_a_check_script_in_a_folder_that_the_guards_pass_over(project, protect, warned):
    segment = {"id": "a", "instructions": "x", "checks": 'sh "$SHEPHERD_PLAN_DIR/check.sh"'}
    plan = {"protect": protect, "segments": [{**segment, "write": "src/**"}]}
    project.write(".shepherd/plans/demo/shepherd.yaml", json.dumps(plan))
    done = project.run("validate", "demo")
    assert ("may rewrite its check script" in done.stdout + done.stderr) == warned
