"""What agents saw outside their task reaches the report and the tracker."""

import pytest

from task_support import IMPLEMENT

LEAK = {"title": "The cache leaks", "body": "It is never emptied.", "file": "cache.py", "line": 7}


def test_any_step_may_report_them_and_each_reaches_the_report_once(task):
    task.up_to_review()
    ticket = task.begin()["ticket"]
    for bad in ("one", [" "], [{"body": "No title."}]):
        task.finish(ticket, result={"findings": [], "follow_ups": bad}, code=2)
    task.finish(ticket, result={"findings": [], "follow_ups": [LEAK, "Old docs\nSee it.", LEAK]})
    found = [tuple(each.values()) for each in task.json("report")["follow_ups"]]
    assert found == [
        ("follow-up:1", LEAK["title"], LEAK["body"], "cache.py:7", "review", ticket),
        ("follow-up:2", "Old docs", "See it.", "", "review", ticket),
    ]
    report = task.run("report", task.name).stdout
    assert "follow-up:1 The cache leaks" in report and "never emptied" in report


@pytest.mark.external
def test_the_tracker_accounts_for_each_by_the_repositorys_labels_and_templates(fake, desk):
    def implement(result):
        step = desk.next()
        desk.write(f"{step['workdir']}/app.py", step["ticket"])
        desk.commit(cwd=step["workdir"])
        desk.finish(step["ticket"], result=result)

    desk.push_as_another("main", {".github/issue_template.md": "## Steps to reproduce\n"})
    desk.plan(IMPLEMENT, {"id": "tracker", "kind": "tracker"})
    implement({"follow_ups": [LEAK]})
    step = desk.next()
    for part in ("follow-up:1 The cache leaks", "bug: Something is wrong", "Steps to reproduce"):
        assert part in step["brief"]
    new = {"action": "create", "title": "Leak", "body": "It leaks.", "finding": "follow-up:1"}
    for proposals, why in (([], "follow-up:1"), ([new | {"labels": ["leak"]}], "no label 'leak'")):
        assert why in desk.finish(step["ticket"], result={"proposals": proposals}, code=2).stderr
    desk.finish(step["ticket"], result={"proposals": [new | {"labels": ["good first issue"]}]})
    assert "(labels: good first issue)" in desk.approve()["text"]
    assert desk.next()["outcome"] == "passed"
    assert [each.labels for each in fake.issues.values()] == [["good first issue"]]

    desk.run("revise", desk.name, "More.")
    implement({})
    desk.step(result={"proposals": []})
    assert desk.next()["outcome"] == "passed"
