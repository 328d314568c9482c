import pytest

from task_support import Task, finding, nit

pytestmark = pytest.mark.long

AUDIT = {"id": "audit", "role": "reviewer"}


def verdict(project, number, *findings, segment="audit"):
    return project.find(*findings, round=number, segment=segment)["brief"]


def test_fail_sends_the_work_back_until_it_passes(local):
    local.plan("parse", AUDIT, "publish")
    local.change("parse@1", {"app.py": "0\n"})
    brief = verdict(local, 1, finding("Drops rows", "bug", body="The last row is lost."))
    assert "Do parse." in brief and "Do audit." in brief and "Do publish." not in brief
    assert local.segment("audit")["verdict"] == "FAIL"
    assert "The last row is lost." in local.change("parse@2", {"app.py": "1\n"})["brief"]
    local.answer({"summary": "Ran 3 files.", "findings": [nit("Typo")]}, "audit.2.find@1")
    assert "PASS" in local.said and "Ran 3 files." in local.said
    local.begin("publish@1")


def test_sending_back_is_bounded(local):
    local.plan("parse", {**AUDIT, "max_rounds": 2})
    for number in (1, 2):
        local.change(f"parse@{number}", {"app.py": f"{number}\n"})
        verdict(local, number, finding("Still wrong"))
    assert local.next()["state"] == "blocked"
    local.user("resume", note="Use a real parser")
    assert "Use a real parser" in local.change("parse@3", {"app.py": "3\n"})["brief"]
    verdict(local, 3)
    assert local.next()["outcome"] == "passed"


def test_a_failed_review_never_counts_as_success(local):
    local.plan("parse", {**AUDIT, "max_rounds": 1, "on_error": "continue"})
    local.change("parse@1", {"app.py": "0\n"})
    verdict(local, 1, finding("Wrong"))
    assert local.next()["outcome"] == "partial"
    assert local.states()["audit"] == "failed"


def test_needs_human_waits_for_the_user(local):
    local.plan("parse", AUDIT)
    for number, verb in ((1, "decline"), (2, "approve")):
        brief = local.change(f"parse@{number}", {"app.py": f"{number}\n"})["brief"]
        ticket = f"audit.{number}.find@1"
        local.answer(
            {"summary": "A matter of law.", "findings": [], "verdict": "NEEDS_HUMAN"}, ticket
        )
        request = local.request()
        assert "NEEDS_HUMAN" in request["text"] and "A matter of law." in request["text"]
        local.user(verb, request["id"], note="Keep the licence")
    assert "Keep the licence" in brief
    assert local.next()["outcome"] == "passed"


def test_no_vote_replaces_a_check(local):
    local.plan("parse", {**AUDIT, "checks": ["grep good app.py"]})
    local.change("parse@1", {"app.py": "bad\n"})
    local.begin("audit.1.find@1")
    local.finish("audit.1.find@1", result={"findings": [], "verdict": "PASS"}, code=1)
    assert "grep good app.py" in local.change("parse@2", {"app.py": "good\n"})["brief"]
    verdict(local, 2)
    assert "gave no evidence" in local.said and "Check passed: grep good app.py" in local.said
    assert local.next()["outcome"] == "passed"


def test_with_no_work_before_it_a_reviewer_judges_what_is_there(local):
    local.plan(AUDIT)
    assert "as they stand" in verdict(local, 1, finding("Wrong"))
    assert local.next()["state"] == "blocked"


def test_the_author_cannot_review_and_a_reviewer_cannot_write(local):
    local.plan({"id": "parse", "role": "delegated-executor"}, AUDIT)
    local.finish(local.next("--agent-id", "author")["ticket"])
    local.run("next", local.name, "--agent-id", "author", code=3)
    local.begin("audit.1.find@1")
    local.edit({"app.py": "mended\n"})
    local.finish("audit.1.find@1", result={"findings": []}, code=1)


def test_a_finding_goes_to_its_author_and_other_verdicts_are_given_again(local):
    writers = [{"id": name, "write": [f"{name}.py"]} for name in "ab"]
    second = {"id": "second", "role": "reviewer", "needs": ["a", "b"]}
    local.plan(*writers, {**AUDIT, "needs": ["a", "b"]}, second)
    local.change("a@1", {"a.py": "0\n"})
    local.change("b@1", {"b.py": "0\n"})
    verdict(local, 1)
    verdict(local, 1, finding("Wrong", file="a.py"), segment="second")
    local.change("a@2", {"a.py": "1\n"})
    verdict(local, 2)
    verdict(local, 2, segment="second")
    assert local.next()["outcome"] == "passed"


def test_parallel_work_is_sent_back_to_its_own_worktree(local):
    writers = [
        {"id": name, "write": [f"{name}.py"], "needs": [], "role": "delegated-executor"}
        for name in "ab"
    ]
    local.plan(*writers, {**AUDIT, "needs": ["a", "b"]})
    local.change("a@1", {"a.py": "0\n"})
    local.change("b@1", {"b.py": "0\n"})
    verdict(local, 1, finding("Wrong", file="b.py"))
    local.change("b@2", {"b.py": "mended\n"})
    assert "+mended" in verdict(local, 2)
    assert local.next()["outcome"] == "passed"


def test_it_works_without_git(folder):
    local = Task(folder, remote=False)
    local.plan("parse", AUDIT)
    local.step()
    assert "no git history" in verdict(local, 1)
    assert local.next()["outcome"] == "passed"


def test_two_reviewers_cannot_send_work_back_without_end(local):
    one, two = ({**AUDIT, "id": name, "needs": ["parse"], "max_rounds": 2} for name in "ab")
    local.plan("parse", one, two)
    for number, (passing, failing) in enumerate(["ab", "ba", "ab"], 1):
        local.change(f"parse@{number}", {"app.py": f"{number}\n"})
        for name, findings in ((passing, []), (failing, [finding("Wrong")])):
            local.finish(local.next("--segment", name)["ticket"], result={"findings": findings})
    assert local.next()["state"] == "blocked"


def test_a_verdict_that_waits_for_the_user_lapses_when_the_work_changes(local):
    local.plan("parse", AUDIT)
    local.change("parse@1", {"app.py": "1\n"})
    local.answer({"findings": [], "verdict": "NEEDS_HUMAN"}, "audit.1.find@1")
    local.user("reopen", "parse")
    local.change("parse@2", {"app.py": "2\n"})
    local.begin("audit.2.find@1")
