"""What a user is told makes sense without the manual."""

from task_support import advice, bug, nit


def test_findings_name_their_review_and_a_reason_its_author(local):
    local.new().implement()
    local.find(bug("Off by one"), bug("Too slow"))
    local.recommend("1.1", advice("1.2", "reject"))
    local.decide("accept recommended")
    assert local.said.startswith("Recorded your decision on the findings of review.")
    local.fix()
    local.find()
    local.find(nit("A vague name"), segment="clarity")
    local.recommend("1.1", segment="clarity")
    ledger = local.run("ledger", "demo").stdout
    assert "review 1.1 Off by one" in ledger and "clarity 1.1 A vague name" in ledger
    assert "Decided: reject (user): As recommended." in ledger
    report = " ".join(local.run("report", "demo").stdout.split())
    assert "by the implementer, who said: why 1.2" in report
    board = local.run("status", "demo").stdout
    assert "Cost" not in board and "unknown" not in board.replace("Proof unknown", "")


def test_the_hidden_first_segment_is_never_named(local):
    local.new(reviews=())
    shown = [local.run("next", "demo").stdout]
    local.decide("builtin")
    assert "Recorded your decision on the review skills." in local.said
    shown += [local.said, *(local.run(v, "demo").stdout for v in ("next", "log", "report"))]
    assert not [each for each in shown if "(start)" in each]


def test_a_partial_end_says_why(project):
    project.plan("a", "b")
    project.step()
    assert "is complete: partial, as b was skipped." in project.user("skip").stdout
    assert "complete, partial, as b was skipped" in project.run("status", "demo").stdout
