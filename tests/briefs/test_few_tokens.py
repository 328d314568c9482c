"""Agents are told each thing once, in commands as short as still run."""

import os
import re
import shlex
from pathlib import Path

import pytest
import yaml

from harness import CHECKOUT, SHEPHERD
from task_support import bug

RULES = "For every delegated step"


@pytest.fixture
def linked(tmp_path, monkeypatch):
    """`shepherd` is on PATH as `uv tool install` leaves it."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/shepherd").symlink_to(SHEPHERD)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")


def printed(verb, text):
    return shlex.split(re.findall(rf"\S*shepherd {verb} .*", text)[-1])


def sent(dispatch):
    return Path(re.search(r'"Read (.*) and do what', dispatch)[1]).read_text()


def test_a_work_brief_adds_at_most_500_bytes(project, linked):
    project.plan({"id": "exporter", "instructions": "I", "checks": ["C"]}, goal="G", name="export")
    brief = project.run("next", "export").stdout.replace(str(project.root), "/home/ada/src/reports")
    assert "\nshepherd finish export exporter@1\n" in brief
    assert len(brief.encode()) - len("GIC") <= 500


def test_a_command_is_whole_where_the_short_one_would_not_run(project, linked, tmp_path):
    def finish(plan="demo", **options):
        return printed("finish", project.run("next", plan, **options).stdout)[:3]

    plan = str(project.plan("a"))
    assert finish(plan, cwd=tmp_path) == ["shepherd", "finish", plan]
    assert finish(env=os.environ | {"PATH": os.defpath}) == [SHEPHERD, "finish", "demo"]
    lent = {"PATH": f"{Path(SHEPHERD).parent}{os.pathsep}{os.defpath}", "UV": "uv"}
    assert finish(env=os.environ | lent)[0] == SHEPHERD
    project.write(".shepherd/plans/demo/shepherd.yaml", "segments: [{id: b, instructions: B}]")
    assert finish(plan)[2] == plan
    (tmp_path / "elsewhere").mkdir()
    away = str(project.plan("a", name="away", workdir=str(tmp_path / "elsewhere")))
    assert finish("away")[2] == away


def test_the_rules_are_said_once_and_the_implementer_hears_only_what_is_new(local, monkeypatch):
    local.new(task="Add a greeting.\n\nIt must be polite.")
    first = local.run("next", "demo").stdout
    assert RULES in first and "must be polite" in sent(first)
    local.implement()
    after = [word.replace("=ID", "=agent-7") for word in printed("next", first)[1:]]
    assert RULES not in local.run(*after).stdout
    local.find(bug("It is rude"))

    dispatch = local.run("next", "demo").stdout
    assert "agent-7" in dispatch and RULES not in dispatch
    new = sent(dispatch)
    assert "It is rude" in new and "review.1.recommend@1 --result" in new
    assert "must be polite" not in new
    whole = Path(re.search(r"do not remember that, read (.*)", new)[1]).read_text()
    assert "must be polite" in whole and "It is rude" in whole

    local.recommend("1.1")
    local.decide()
    local.user("note", note="Keep it short.")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "another conversation")
    dispatch = local.run("next", "demo").stdout
    assert RULES in dispatch and "Keep it short." in sent(dispatch)


def test_claim_refuses_an_insider_and_bad_input_and_passes_over_the_placeholder(local):
    local.new().implement()
    for bad in ("implement@1", "=me", "nothing@1=me"):
        local.run("next", "demo", "--claim", bad, code=2)
    local.next("--claim", "implement@1=ID")
    assert not local.events("ticket_claimed")
    local.next("--claim", "implement@1=me")
    local.find()
    said = local.run("next", "demo", "--claim", "review.1.find@1=me", code=3).stderr
    assert "cannot review" in said and "reopen" in said


def test_a_refused_implementer_is_given_its_own_brief(local):
    local.new(check="test ! -e broken")
    local.implement({"broken": ""}, code=1)
    brief = local.run(*printed("next", local.said)[1:]).stdout
    assert brief.startswith("# implement@2") and "Why implement@1 failed" in brief
    assert "delegate" not in brief
    local.save({"broken": None, "greeting.txt": "hello\n"})
    local.run(*printed("finish", brief)[1:], cwd=local.workdir)
    assert local.states()["implement"] == "done"


def test_the_way_that_a_brief_gives_to_change_the_plan_takes_one_answer(project):
    project.plan({"id": "a", "write": ["a.txt"]}, "b")
    brief = project.next()["brief"]
    file = project.root / re.search(r"If the plan is wrong, edit (.*); `next`", brief)[1]
    plan = yaml.safe_load(file.read_text())
    plan["segments"].insert(0, {"id": "first", "instructions": "Prepare for a."})
    file.write_text(yaml.safe_dump(plan))
    assert "Prepare for a." in project.approve()["text"]
    assert project.step() == "first@1"
    assert project.next()["segment"] == "a"


@pytest.mark.process
def test_commands_are_short_where_the_clones_own_launcher_is_on_path(project):
    project.plan("one")
    path = f"{CHECKOUT / 'bin'}{os.pathsep}{os.defpath}"
    said = project.run("next", "demo", env=os.environ | {"PATH": path}, separately=True).stdout
    assert "\nshepherd finish demo one@1" in said
