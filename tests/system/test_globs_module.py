"""Globs mean the same wherever they are taken, and a malformed one is named with its cause."""

import json

import pytest

from task_shepherd.config.settings import CONFIG_FILE, read_config
from task_shepherd.errors import BadInput
from task_shepherd.globs import glob_fault, literal_glob, matcher
from task_shepherd.kinds.review.rules import RULES_FILE, add_rule, rules_at
from task_shepherd.kinds.review.sensitive import sensitive

BAD, CAUSE = "[z-a].py", "bad character range z-a"
PATHS = ["a.py", "src/a.py", "src/b.py", "lib/src/a.py"]
FROM_THE_ROOT = [
    (["./a.py"], ["a.py"]),
    (["./src"], ["src/a.py", "src/b.py"]),
    (["."], PATHS),
    (["./", "!./src/*"], ["a.py", "lib/src/a.py"]),
]


@pytest.mark.parametrize(("globs", "expected"), FROM_THE_ROOT)
def test_a_leading_dot_means_the_root_in_rules_and_escalate_too(project, globs, expected):
    assert list(filter(matcher(globs), PATHS)) == expected
    before = project.commit()
    for path in PATHS:
        project.write(path)
    assert sensitive(project.root, before, project.commit(), {"api": globs}) == {
        "api": sorted(expected)
    }
    rule = add_rule(project.root, "No prints", globs)
    assert [path for path in PATHS if rule.applies_to([path])] == expected


@pytest.mark.parametrize("path", ["a[1].py", "*", "what?", "a\\b", "end ", "!no", "#no"])
def test_a_literal_glob_matches_its_path_alone(path):
    matches = matcher([literal_glob(path)])
    assert list(filter(matches, [path, f"src/{path}", "a1.py", "whats", "ab", "end"])) == [path]


@pytest.mark.parametrize(
    ("glob", "cause"),
    [(BAD, CAUSE), ("src\\", "a backslash escapes nothing"), ("!", "nothing follows the `!`")],
)
def test_a_malformed_glob_is_bad_input_with_its_cause(glob, cause):
    assert glob_fault(glob) == cause
    with pytest.raises(BadInput, match=cause):
        matcher(["sound", glob])


def test_a_rule_with_a_malformed_glob_is_refused(project):
    assert CAUSE in project.run("rules", "add", "No prints", BAD, code=2).stderr
    assert not (project.root / RULES_FILE).exists()


def test_a_committed_malformed_rule_covers_every_file_and_says_why(project):
    project.write(RULES_FILE, f"1. No prints (paths: `{BAD}`)\n")
    assert rules_at(project.root, project.commit())[0].applies_to(["any.txt"])
    project.git("checkout", "-q", "-b", "theirs")
    project.write("theirs.py")
    project.commit()
    shown = project.run("review", "main..theirs", "--code-review", "builtin", "--json").stdout
    brief = json.loads(shown)["brief"]
    assert "R1: No prints (in every file" in brief and CAUSE in brief
    assert CAUSE in project.run("rules", "list").stdout


def test_a_malformed_escalate_glob_is_refused_or_else_escalates(project):
    project.write(CONFIG_FILE, f"---\nescalate:\n  api: ['{BAD}']\n---\n")
    with pytest.raises(BadInput, match=f"config.md:2: .*{CAUSE}"):
        read_config(project.root)
    found = sensitive(project.root, project.commit(), project.commit(), {"tests": [BAD]})
    assert CAUSE in found["tests"][0]


def test_a_malformed_copy_glob_is_refused(project):
    project.plan({"id": "a", "kind": "implement"}, worktree={"copy": [BAD]})
    for args in (
        ["next", project.name],
        ["new", "two", "--task", "Do it", "--check", "true", "--copy", BAD],
    ):
        assert CAUSE in project.run(*args, code=2).stderr


def test_copy_takes_a_leading_dot_and_is_journalled_as_written(project, tmp_path, monkeypatch):
    monkeypatch.setenv("SHEPHERD_WORKTREES", str(tmp_path / "worktrees"))
    project.write(".env")
    project.write("deep/.env")
    project.plan({"id": "a", "kind": "implement"}, worktree={"copy": ["./.env"]})
    assert "matched no untracked file" not in project.next()["brief"]
    assert [path.parent.name for path in tmp_path.glob("worktrees/**/.env")] == [project.name]
    assert '"./.env"' in project.journal.read_text().splitlines()[0]
