import pytest

from released_support import RELEASED, restore
from task_shepherd.views.page.render import shown_rounds
from task_shepherd.views.report.data import read_report
from task_support import advice, bug, finding
from views_support import every_standing, report_usage, reviewed, store_of


def words(task):
    return " ".join(task.run("report", task.name).stdout.split())


def test_a_reviewed_task(task):
    reviewed(task)
    report_usage(task, "implement@1", cost=0.5, tokens=10)
    report, text = task.json("report"), words(task)
    base, head = task.git("rev-parse", "main"), task.git("rev-parse", task.branch)
    assert [report[key] for key in ("commit", "branch", "range", "tests")] == [
        head,
        task.branch,
        f"{base}..{head}",
        "passed",
    ]
    (verified,) = report["verification"]
    assert (verified["commit"], verified["of_final_commit"]) == (head, True)
    assert [(e["segment"], e["rounds"]) for e in report["reviews"]] == [
        ("review", 2),
        ("clarity", 1),
    ]
    assert report["reviews"][0]["stop_reason"] == "clean"
    counts = {"accept": 1, "modify": 0, "reject": 1, "defer": 1, "undecided": 0, "nit": 1}
    assert report["ledger_counts"] == {"findings": 4, **counts}
    assert [each["id"] for each in report["worth_revisiting"]] == ["1.2", "1.3"]
    assert {role: each["cost"] for role, each in report["cost_by_role"].items()} == {
        "delegated-executor": 0.5,
        "reviewer": None,
    }
    for expected in (
        f"Branch {task.branch} Commit {head} Range {base[:12]}..{head[:12]} Tests passed",
        f"Verification the checks alone were run on {head[:12]}, the final commit",
        "Ran it by hand.",
        "review: 2 rounds, only nits left",
        "4 findings: 1 accepted, 1 rejected, 1 deferred, 1 non-blocking",
        "Too curt Rejected by the user: Short is the point.",
    ):
        assert expected in text
    assert text.index("Needs you: ship") < text.index("Branch")

    task.approve(), task.next()
    assert f"Pushed {head}" in words(task)
    # The worktree is gone by now, and the repository still has each round's commits.
    assert "+hello" in task.run("report", task.name, "--html", "-").stdout


def test_what_the_shepherd_decided_and_what_it_passed_on(task):
    task.new("--unsupervised")
    task.finish(task.begin()["ticket"], "--status", "blocked", result={"questions": ["Tabs?"]})
    task.step("--note", "Spaces, as the README says.")
    task.finish(task.begin()["ticket"], "--status", "blocked", result={"questions": ["Password?"]})
    assert "implement@2 asked: Password? Not answered yet." in words(task)
    task.user("resume", note="Do without it.")
    task.implement()
    task.find(finding("Too curt", "compliance", file=None), bug("Overflow"))
    task.recommend(advice("1.1", "reject"), advice("1.2", "reject"))
    decisions = [{"id": each, "action": "reject", "reason": "Fine."} for each in ("1.1", "1.2")]
    task.answer({"decisions": decisions})
    report = task.json("report")
    assert [each["id"] for each in report["shepherd_decisions"]] == ["1.1"]
    assert [(each["subject"], each["answer"]) for each in report["escalations"]] == [
        ("1.2 Overflow", "")
    ]
    assert [(e["question"], e["answered_by"], e["answer"]) for e in report["questions"]] == [
        ("Tabs?", "shepherd", "Spaces, as the README says."),
        ("Password?", "user", "Do without it."),
    ]
    decided, escalated = words(task).split("Decided by the shepherd")[1].split("Escalated to")
    assert "Too curt" in decided and "The shepherd: Spaces" in decided
    assert "Overflow" in escalated and "The user: Do without it." in escalated


def test_waived_and_flaky_are_never_passed_off_as_verified(plain_plan):
    task = every_standing(plain_plan)
    assert task.json("report")["tests"] == "failed"
    task.write(task.plan_dir / "mended"), task.user("resume"), task.step(), task.step()
    report, text = task.json("report"), words(task)
    assert (report["outcome"], report["tests"], report["commit"]) == ("partial", "waived", None)
    assert "red: waived Check failed with exit 7: echo boom; exit 7 The user: Red on main" in text
    assert "flaky: flaky Passed only on a rerun" in text
    assert [(each["verb"], each["via"]) for each in report["user_decisions"]] == [
        ("waive", "relayed"),
        ("skip", "relayed"),
        ("resume", "relayed"),
    ]


def test_a_plan_without_checks_is_self_reported(plain_plan):
    plain_plan.plan("a"), plain_plan.step()
    assert plain_plan.json("report")["tests"] == "self-reported"
    assert "Tests self-reported" in words(plain_plan)


def test_the_page_is_written_where_asked_but_never_over_the_plan(plain_plan):
    plain_plan.plan("a"), plain_plan.next()
    written = plain_plan.json("report", "--html", "out/new/report.html")["html"]
    assert written == str(plain_plan.root / "out/new/report.html")
    assert (plain_plan.root / written).read_text().startswith("<!doctype html>")
    for file in (plain_plan.journal, plain_plan.plan_dir / "shepherd.yaml"):
        before = file.read_bytes()
        assert "belongs to the plan" in plain_plan.run("report", "--html", file, code=2).stderr
        assert file.read_bytes() == before
    plain_plan.run("report", "--html", "out", code=2)


@pytest.mark.parametrize("committed", [True, False])
def test_work_that_a_reviewer_sent_back_is_that_rounds_change(task, committed):
    task.plan({"id": "parse", "write": ["*.py"]}, {"id": "audit", "role": "reviewer"})
    change = task.save if committed else task.edit
    for files, findings in (({"app.py": "0\n"}, [bug()]), ({"mend.py": "1\n"}, [])):
        ticket = task.begin("parse")["ticket"]
        change(files)
        task.finish(ticket)
        task.find(*findings)
    first, second = (each.change for each in shown_rounds(read_report(store_of(task))))
    assert [file.path for file in first.files] == ["mend.py"]
    assert ("+1" in first.patch.splitlines()) == committed
    assert second.files == []


def test_a_pull_request_and_what_the_user_said_of_it(task):
    restore(task, RELEASED / "format-1" / "followed-to-merged.jsonl")
    text = words(task)
    assert "Pull request http://github.localhost/acme/shop/pull/1 (merged" in text
    assert "merge-authority" in text and "merge-authority-changed" not in text
    assert "#1 merged" in task.run("status", task.name).stdout
