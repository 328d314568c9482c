import json
import os

import pytest

from task_shepherd.kinds.review.change import policy_at
from task_shepherd.kinds.review.rules import add_rule, read_rules, retire_rule
from task_shepherd.plan.model import RULES_FILE
from task_support import finding


def listed(project, *args):
    return json.loads(project.run("rules", "list", "--json", *args).stdout)["rules"]


def test_reviewers_see_the_rules_for_each_rounds_files(local):
    local.run("rules", "add", "No prints")
    local.run("rules", "add", "Name every column", "--path", "*.sql")
    local.run("rules", "add", "Old habit")
    local.run("rules", "retire", "3")
    local.commit()
    brief = local.up_to_review()["brief"]
    assert "No prints" in brief and "Name every column" in brief and "Old habit" not in brief
    brief = local.find(finding("First"), round=1)["brief"]
    assert "R1: No prints" in brief and "Name every column" not in brief
    local.recommend("1.1", round=1)
    local.decide("accept all")
    assert "No prints" in local.fix({"db/q.sql": "select *\n"}, round=1)["brief"]
    assert "R2: Name every column" in local.find(round=2)["brief"]


def test_the_setting_turns_them_off(local):
    local.run("rules", "add", "No prints")
    local.commit()
    local.run("config", "house-rules", "off")
    assert "No prints" not in local.up_to_review()["brief"] + local.find(round=1)["brief"]
    assert listed(local)[0]["shown"] == 0


def test_the_record_counts_showings_to_implementers_and_flags_what_does_not_help(local):
    for text in ("No prints", "No globals"):
        local.run("rules", "add", text)
    local.commit()
    for name in ("one", "two", "three"):
        local.name = name
        local.up_to_review()
        local.find(finding("Prints", rule="R1"), finding("A global", rule="R2"), round=1)
        local.recommend("1.1", "1.2", round=1)
        local.decide("defer 1; reject 2: it is a constant")
    local.run("archive", "one")
    local.git("checkout", "-q", "-b", "theirs")
    local.write("theirs.py")
    local.commit()
    shown = local.run("review", "main..theirs", "--code-review", "builtin", "--json").stdout
    assert "No prints" in json.loads(shown)["brief"]
    assert [(e["shown"], e["breached"], e["unhelpful"]) for e in listed(local)] == [
        (3, 3, True),
        (3, 0, False),
    ]
    assert local.run("rules", "list").stdout.count("does not help") == 1


def test_bad_rules_are_refused_and_agents_cannot_change_them(local):
    for args in (["add", " "], ["add", "two\nlines"], ["add", "x", "`"], ["retire", "1"]):
        local.run("rules", *args, code=2)
    local.run("rules", "add", "x", code=3, env={**os.environ, "SHEPHERD_AGENT": "1"})
    assert not (local.root / RULES_FILE).exists()


@pytest.mark.parametrize(
    "text",
    [
        "# no heading",
        "- no list",
        "1. one",
        "~~kept~~",
        "```",
        "<!--",
        "\\d",
        "[a]: b",
        "**ü** `x`",
        "See the map (paths: old)",
    ],
)
def test_a_rule_stays_the_text_that_was_typed(folder, text):
    add_rule(folder.root, text, [])
    add_rule(folder.root, text, ["./a, b/*.py", "docs/"])
    add_rule(folder.root, text, [])
    retire_rule(folder.root, "R1")
    assert [rule[1:4] for rule in read_rules(folder.root)] == [
        (text, [], True),
        (text, ["/a, b/*.py", "docs/"], False),
    ]


def test_a_hand_written_file_is_read_and_kept(folder):
    text = "\ufeff* First, which\r\n  wraps (path: src/**, *.md)\r\n```\r\n- no\r\n```\r\n-\xa0Last"
    path = folder.write(RULES_FILE)
    path.write_bytes(text.encode())
    add_rule(folder.root, "New", [])
    assert path.read_bytes() == f"{text}\r\n3. New\r\n".encode()
    retire_rule(folder.root, "First, which wraps")
    assert [rule[:4] for rule in read_rules(folder.root)] == [
        ("R1", "First, which wraps", ["src/**", "*.md"], True),
        ("R2", "Last", [], False),
        ("R3", "New", [], False),
    ]


def test_the_policy_is_the_first_of_two_files_and_is_cut_at_8_kb(project):
    assert policy_at(project.root, "HEAD") is None
    project.write(".shepherd/review.md").write_bytes("\ufeffOne\r\nTwo".encode())
    assert policy_at(project.root, project.commit()) == (".shepherd/review.md", "One\nTwo")
    project.write("docs/policy.md", "x" + "é" * 5000)
    (project.root / "REVIEW.md").symlink_to("docs/policy.md")
    kept, marker = policy_at(project.root, project.commit()).text.split("\n")
    assert kept == "x" + "é" * 4095
    assert marker.startswith("[Cut at 8 KB")
