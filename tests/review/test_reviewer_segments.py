from review_support import Reviewed, finding, nit

AUDIT = {"id": "audit", "role": "reviewer"}


def verdict(project, number, *findings, segment="audit"):
    return project.find(number, *findings, segment=segment)


def test_fail_sends_the_work_back_until_it_passes(quick):
    quick.plan("parse", AUDIT, "publish")
    quick.change("parse@1", {"app.py": "0\n"})
    brief = verdict(quick, 1, finding("Drops rows", "bug", body="The last row is lost."))
    assert "Do parse." in brief and "Do audit." in brief and "Do publish." not in brief
    assert quick.segment("audit")["verdict"] == "FAIL"
    assert "The last row is lost." in quick.change("parse@2", {"app.py": "1\n"})
    quick.answer("audit.2.find@1", summary="Ran 3 files.", findings=[nit("Typo")])
    assert "PASS" in quick.said and "Ran 3 files." in quick.said
    quick.take("publish@1")


def test_sending_back_is_bounded(quick):
    quick.plan("parse", {**AUDIT, "max_rounds": 2})
    for number in (1, 2):
        quick.change(f"parse@{number}", {"app.py": f"{number}\n"})
        verdict(quick, number, finding("Still wrong"))
    assert quick.next()["state"] == "blocked"
    quick.user("resume", note="Use a real parser")
    assert "Use a real parser" in quick.change("parse@3", {"app.py": "3\n"})
    verdict(quick, 3)
    assert quick.next()["outcome"] == "passed"


def test_a_failed_review_never_counts_as_success(quick):
    quick.plan("parse", {**AUDIT, "max_rounds": 1, "on_error": "continue"})
    quick.change("parse@1", {"app.py": "0\n"})
    verdict(quick, 1, finding("Wrong"))
    assert quick.next()["outcome"] == "partial"
    assert quick.states()["audit"] == "failed"


def test_needs_human_waits_for_the_user(quick):
    quick.plan("parse", AUDIT)
    for number, verb in ((1, "decline"), (2, "approve")):
        brief = quick.change(f"parse@{number}", {"app.py": f"{number}\n"})
        ticket = f"audit.{number}.find@1"
        quick.answer(ticket, summary="A matter of law.", findings=[], verdict="NEEDS_HUMAN")
        request = quick.request()
        assert "NEEDS_HUMAN" in request["text"] and "A matter of law." in request["text"]
        quick.user(verb, request["id"], note="Keep the licence")
    assert "Keep the licence" in brief
    assert quick.next()["outcome"] == "passed"


def test_no_vote_replaces_a_check(quick):
    quick.plan("parse", {**AUDIT, "checks": ["grep good app.py"]})
    quick.change("parse@1", {"app.py": "bad\n"})
    quick.take("audit.1.find@1")
    quick.finish("audit.1.find@1", result={"findings": [], "verdict": "PASS"}, code=1)
    assert "grep good app.py" in quick.change("parse@2", {"app.py": "good\n"})
    verdict(quick, 2)
    assert "gave no evidence" in quick.said and "Check passed: grep good app.py" in quick.said
    assert quick.next()["outcome"] == "passed"


def test_with_no_work_before_it_a_reviewer_judges_what_is_there(quick):
    quick.plan(AUDIT)
    assert "as they stand" in verdict(quick, 1, finding("Wrong"))
    assert quick.next()["state"] == "blocked"


def test_the_author_cannot_review_and_a_reviewer_cannot_write(quick):
    quick.plan({"id": "parse", "role": "delegated-executor"}, AUDIT)
    quick.finish(quick.next("--agent-id", "author")["ticket"])
    quick.run("next", quick.name, "--agent-id", "author", code=3)
    quick.take("audit.1.find@1")
    quick.edit({"app.py": "mended\n"})
    quick.finish("audit.1.find@1", result={"findings": []}, code=1)


def test_a_finding_goes_to_its_author_and_other_verdicts_are_given_again(quick):
    writers = [{"id": name, "write": [f"{name}.py"]} for name in "ab"]
    second = {"id": "second", "role": "reviewer", "needs": ["a", "b"]}
    quick.plan(*writers, {**AUDIT, "needs": ["a", "b"]}, second)
    quick.change("a@1", {"a.py": "0\n"})
    quick.change("b@1", {"b.py": "0\n"})
    verdict(quick, 1)
    verdict(quick, 1, finding("Wrong", file="a.py"), segment="second")
    quick.change("a@2", {"a.py": "1\n"})
    verdict(quick, 2)
    verdict(quick, 2, segment="second")
    assert quick.next()["outcome"] == "passed"


def test_parallel_work_is_sent_back_to_its_own_worktree(quick):
    writers = [
        {"id": name, "write": [f"{name}.py"], "needs": [], "role": "delegated-executor"}
        for name in "ab"
    ]
    quick.plan(*writers, {**AUDIT, "needs": ["a", "b"]})
    quick.change("a@1", {"a.py": "0\n"})
    quick.change("b@1", {"b.py": "0\n"})
    verdict(quick, 1, finding("Wrong", file="b.py"))
    quick.change("b@2", {"b.py": "mended\n"})
    assert "+mended" in verdict(quick, 2)
    assert quick.next()["outcome"] == "passed"


def test_it_works_without_git(folder):
    quick = Reviewed(folder.root)
    quick.plan("parse", AUDIT)
    quick.step()
    assert "no git history" in verdict(quick, 1)
    assert quick.next()["outcome"] == "passed"


def test_two_reviewers_cannot_send_work_back_without_end(quick):
    one, two = ({**AUDIT, "id": name, "needs": ["parse"], "max_rounds": 2} for name in "ab")
    quick.plan("parse", one, two)
    for number, (passing, failing) in enumerate(["ab", "ba", "ab"], 1):
        quick.change(f"parse@{number}", {"app.py": f"{number}\n"})
        for name, findings in ((passing, []), (failing, [finding("Wrong")])):
            quick.finish(quick.next("--segment", name)["ticket"], result={"findings": findings})
    assert quick.next()["state"] == "blocked"


def test_a_verdict_that_waits_for_the_user_lapses_when_the_work_changes(quick):
    quick.plan("parse", AUDIT)
    quick.change("parse@1", {"app.py": "1\n"})
    quick.answer("audit.1.find@1", findings=[], verdict="NEEDS_HUMAN")
    quick.user("reopen", "parse")
    quick.change("parse@2", {"app.py": "2\n"})
    quick.take("audit.2.find@1")
