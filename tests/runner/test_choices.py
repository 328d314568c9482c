"""A request shows one command for each real choice, and can be answered from its own text."""

import json
import shlex

import pytest

from released_support import JOURNALS
from task_shepherd.engine.choices import choices_of
from task_shepherd.engine.due import Ask
from task_shepherd.engine.requests import Request
from task_support import advice, finding, nit


def test_every_kept_request_has_distinct_choices_that_say_what_they_do():
    recorded = (json.loads(each.with_suffix(".shown.json").read_bytes()) for each in JOURNALS)
    asked = (each for shown in recorded for some in shown["asked"].values() for each in some)
    shapes = {(each["reason"], tuple(each["commands"])) for each in asked}
    assert len(shapes) > 25
    for reason, verbs in shapes:
        choices = choices_of(Request("a", Ask(reason, "", verbs)))
        assert {each.verb for each in choices} >= set(verbs) - {"approve"}, reason
        assert len({each.does for each in choices}) == len(choices), reason
        assert len({(each.verb, each.words) for each in choices}) == len(choices), reason
        assert "Says no." not in {each.does for each in choices}, reason


@pytest.mark.parametrize(("index", "then"), [(0, None), (1, "b@2")])
def test_each_command_of_the_stale_request_does_what_it_says(project, index, then):
    project.plan("a", {"id": "b", "checks": "true"})
    project.step(), project.step()
    project.user("reopen", "a")
    project.step()
    [request] = project.next()["requests"]
    assert list(request["commands"]) == ["decide", "approve"] and len(request["choices"]) == 2
    choice = request["choices"][index]
    short = choice["command"].replace(shlex.quote(str(project.plan_dir)), project.name)
    assert f"# {choice['does']}\n  {short}" in project.run("next", project.name).stdout
    project.run(*shlex.split(choice["command"])[1:])
    assert project.next().get("ticket") == then


@pytest.mark.parametrize(
    ("edit", "state"), [({"checks": "true"}, "ready"), ({"title": "New"}, "blocked")]
)
def test_approving_an_edit_that_bears_on_a_block_continues_the_plan(project, edit, state):
    segment = {"id": "a", "checks": "false", "on_error": {"retries": 0}}
    project.plan(segment, "b")
    project.step(code=1)
    project.plan(segment | edit, {"id": "b", "instructions": "Something else."})
    assert project.approve()["reason"] == "plan-edit"
    assert project.next()["state"] == state


@pytest.mark.parametrize("moved", [False, True])
def test_ship_says_all_that_its_answer_rests_on(task, moved):
    task.up_to_review({"id": "ship", "kind": "ship"}, checks="true")
    task.find(finding("Slow"), nit("Vague name"))
    task.recommend("1.1")
    task.decide("defer 1")
    if moved:
        task.move_base({"app.py": "theirs\n", "other": ""})
    request = task.request("ship")
    base = "has moved since the checks ran. It changed 2 files, among them app.py."
    assert request["text"].splitlines()[2:] == [
        "Changed: 1 file, +1 -0",
        "  app.py +1 -0",
        f"Base: origin/main {base}"
        if moved
        else "Base: the branch is up to date with origin/main.",
        "Tests: passed (true)",
        "  implement: passed, proof unknown (the checks did not run before the step)",
        "Reviews:",
        "  review: 1 round, 1 deferred, only nits left",
        "Open nits (to have one fixed, use revise):",
        "  review 1.2 Vague name (app.py)",
        "Deferred:",
        "  review 1.1 Slow (app.py)",
    ]
    commands = {each["verb"]: each["command"] for each in request["choices"]}
    assert list(commands) == ["approve", "decline", "revise", "diff"]
    assert "+version = 0" in task.run(*shlex.split(commands["diff"])[1:]).stdout


def test_a_resume_after_the_approval_still_works_and_its_words_arrive(project):
    project.plan({"id": "a", "checks": ["false"], "on_error": "block"})
    project.step(code=1)
    project.plan({"id": "a", "checks": ["true"], "on_error": "block"})
    project.approve()
    project.user("resume", note="The check was wrong.")
    project.user("resume", code=3)
    assert "The check was wrong." in project.next()["brief"]


def test_accept_all_says_that_it_leaves_the_nits_and_earlier_decisions(task):
    task.up_to_review()
    task.find(finding("Slow"), finding("Wrong"), finding("Curt"), nit("Vague name"))
    task.recommend("1.1", "1.2", advice("1.3", "reject"))
    nits = "Nits are not fixed unless you promote them: 1.4."
    task.decide("reject 2: it is right")
    assert f"Rejected: 1.2. Still to decide: 1.1, 1.3. {nits}\n" in task.said
    followed, accepted, *_ = (each["does"] for each in task.request("findings")["choices"])
    assert followed == f"Decides 1.1, 1.3 as the implementer recommends. {nits}"
    assert accepted == f"Has 1.1, 1.3 fixed. {nits}"
    task.decide("accept all")
    assert f"To be fixed: 1.1, 1.3. Rejected: 1.2. {nits}\n" in task.said
    brief = task.fix(round=1)["brief"]
    assert "Slow" in brief and "Curt" in brief and "Vague name" not in brief


def test_no_choice_is_offered_twice_or_speaks_of_a_pull_request_that_there_is_not(task):
    task.up_to_review({"id": "ship", "kind": "ship"})
    task.find(finding("Slow"), finding("Wrong"))
    task.recommend("1.1", "1.2")
    choices = task.request("findings")["choices"]
    assert choices[0]["does"] == "Has 1.1, 1.2 fixed, as the implementer recommends."
    assert not any("accept all" in each["command"] for each in choices)
    task.decide("accept all")
    task.fix(round=1)
    task.find()
    assert task.request("ship")["choices"][0]["does"] == "Pushes this commit now."
