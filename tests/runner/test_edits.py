import pytest

ONE = {"id": "one", "checks": ["false"]}


def test_a_check_edited_out_makes_the_plan_wait_until_it_is_put_back(project):
    project.plan(ONE)
    project.next()
    project.plan("one")
    project.finish("one@1", code=3)
    waiting = project.next()
    assert (waiting["state"], waiting["reason"]) == ("waiting", "plan-edit")
    assert any(
        line[0] == "-" and "false" in line for line in waiting["requests"][0]["text"].splitlines()
    )
    project.plan(ONE)
    project.finish("one@1", code=1)


def test_an_approval_covers_only_the_edit_that_was_shown(project):
    project.plan(ONE)
    project.next()
    project.plan({"id": "one", "checks": ["true"]})
    shown = project.next()["requests"][0]["id"]
    project.plan("one")
    project.user("approve", shown, code=3)
    project.approve()
    project.finish("one@1")


def test_added_checks_are_adopted_and_cannot_be_taken_back(project):
    project.plan("one")
    project.next()
    project.plan(ONE)
    project.finish("one@1", code=1)
    assert [event["cause"] for event in project.events("plan_changed")] == ["checks added"]
    project.plan("one")
    assert project.next()["state"] == "waiting"


def test_comments_layout_and_line_ends_are_no_change(project):
    project.write("shepherds/demo/one.md", "Line.\nLine two.\n")
    file = project.plan({"id": "one", "instructions_file": "one.md"}) / "shepherd.yaml"
    project.next()
    before = project.journal.read_bytes()
    file.write_bytes("\ufeff# New\r\nsegments: [{instructions_file: one.md, id: one}]\r\n".encode())
    file.with_name("one.md").write_bytes("\ufeffLine.\r\nLine two.\r\n".encode())
    assert [project.next()["ticket"] for _ in range(2)] == ["one@1"] * 2
    assert project.journal.read_bytes() == before
    file.with_name("one.md").write_text("Less.\n")
    assert "Less." in project.next()["requests"][0]["text"]


def test_a_broken_edit_is_an_error_that_loses_nothing(project):
    file = project.plan("one") / "shepherd.yaml"
    project.next()
    good = file.read_text()
    file.write_text(good + "  chekcs: x\n")
    assert "shepherd.yaml:4" in project.run("next", "demo", code=2).stderr
    project.finish("one", code=2)
    file.write_text(good)
    project.finish("one@1")


def test_a_guard_added_during_a_step_holds_from_then_on(project):
    project.plan("one")
    project.next()
    project.plan({"id": "one", "write": []})
    project.approve()
    ticket = project.next()["ticket"]
    project.write("new")
    project.finish(ticket, code=1)


def test_a_segment_inserted_before_the_open_one_runs_first(project):
    project.plan("a", "b", {"id": "c", "on_error": "block"})
    project.step(), project.step(), project.next()
    project.plan("a", "new", "b", {"id": "c", "on_error": "block"})
    project.approve()
    project.finish("c@1", code=3)
    assert [project.step(), project.step()] == ["new@1", "c@2"]
    assert project.next()["outcome"] == "passed"


def test_an_open_segment_can_be_removed(project):
    project.plan("a", "b")
    project.next()
    project.plan("b")
    project.approve()
    assert project.step() == "b@1"
    assert project.next()["outcome"] == "passed"


@pytest.mark.parametrize(
    ("choice", "tickets"), [("redo", ["a@2", "b@2", "c@1"]), ("recheck", ["c@1"])]
)
def test_an_edit_to_a_finished_segment_offers_recheck_or_redo(project, choice, tickets):
    project.plan("a", "b", "c")
    project.step(), project.step()
    project.plan({"id": "a", "instructions": "Otherwise."}, "b", "c")
    project.approve()
    assert "a, b" in project.next()["requests"][0]["text"]
    project.user("decide", "perhaps", code=2)
    project.user("decide", choice)
    assert [project.step() for _ in tickets] == tickets
