import json

import pytest
import yaml

from task_shepherd.bundle import bundled


def task(name, needs=(), **keys):
    usual = {"instructions": f"Write {name}.", "write": [f"{name}/**"], "criteria": ["It works."]}
    return {"id": name, "needs": list(needs), **usual, **keys}


GRAPH = {
    "goal": "Search in the API and the web app",
    "segments": [task("api", checks=["test -f api/x"]), task("web"), task("docs", ["api", "web"])],
}


@pytest.fixture
def planning(project):
    project.run("new", "demo", "--split", "Add search")
    return project


def test_nothing_starts_before_the_graph_is_approved(planning):
    brief = planning.next()["brief"]
    assert "Add search" in brief
    assert "Do not split a small coherent change" in brief
    planning.finish("split", result=GRAPH)
    turn = planning.next()
    assert turn["state"] == "waiting"
    shown = turn["requests"][0]["text"]
    for text in ("1. api, web\n  2. docs", "Ready on approval: api, web", "Check: test -f api/x"):
        assert text in shown
    planning.run("next", "demo", "--segment", "api", code=2)

    planning.approve()
    assert [each["segment"] for each in planning.next("--all")["tickets"]] == ["api", "web"]
    workdirs = {planning.next("--segment", name)["workdir"] for name in ("api", "web")}
    assert len(workdirs - {str(planning.root)}) == 2
    planning.run("export", "demo", "--to", "coord")
    exported = yaml.safe_load((planning.root / ".coord/plan.yml").read_text())
    assert [each["id"] for each in exported["tasks"]] == ["split", "api", "web", "docs"]


def test_a_bad_graph_is_refused_with_its_problems_and_spends_nothing(planning):
    planning.next()
    tangled = [task("a", ["b"]), task("b", ["a", "nope"], criteria=[]), task("split")]
    refusals = {
        ("a -> b -> a", "'nope'", "neither checks nor", "'split' is taken"): tangled,
        ("scopes overlap",): [task("a"), task("b", write=["*.py"])],
        ("not a valid gitignore", "read-only"): [task("a", write=["[z-a]"], role="reviewer")],
        ("'codex' is not one of",): [task("a", role="codex")],
    }
    for said, segments in refusals.items():
        refusal = planning.finish("split", result={"segments": segments}, code=2).stderr
        assert all(text in refusal for text in said), refusal
    planning.finish("split", result={"goal": "Only words"}, code=2)
    assert planning.next()["ticket"] == "split@1"


def test_a_question_and_a_decline_reach_the_next_planner(planning):
    planning.step(result={"questions": ["Which engine?"]})
    planning.user("resume", note="SQLite")
    planning.step(result=GRAPH)
    declined = planning.next()["requests"][0]["id"]
    planning.user("decline", declined, note="Too small to split")
    brief = planning.next()["brief"]
    assert all(text in brief for text in ("SQLite", "Too small to split", "Write web."))

    planning.finish("split", result={"segments": [task("all")]})
    planning.user("approve", declined, code=3)
    planning.approve()
    assert planning.step() == "all@1"
    assert planning.next()["outcome"] == "passed"


def test_the_planner_may_change_no_file(planning):
    planning.next()
    planning.write("head-start.py")
    planning.finish("split", result=GRAPH, code=1)


def test_without_git_the_tasks_run_in_turn_before_what_follows(folder):
    folder.plan({"id": "plan", "kind": "split"}, {"id": "last", "needs": ["plan"]}, goal="Two")
    folder.step(result={"segments": [task("a"), task("b")]})
    folder.approve()
    assert [folder.step() for _ in range(3)] == ["a@1", "b@1", "last@1"]


def test_a_task_is_held_to_the_patterns_of_a_plan():
    plan, split = (
        json.loads(bundled("schemas", f"{name}.schema.json").read_text())["$defs"]
        for name in ("shepherd", "split")
    )
    pairs = [(plan[name], split[name]) for name in ("glob", "filled")]
    keys = (plan["segment"]["properties"], split["task"]["properties"])
    pairs += [(keys[0][name], keys[1][name]) for name in ("id", "gate")]
    assert all(theirs["pattern"] == ours["pattern"] for theirs, ours in pairs)
