"""A step is charged with its own changes, and with nobody else's."""

import json
import shlex

import pytest

from harness import Project

pytestmark = pytest.mark.long

GUARDED = {"id": "a", "write": ["src/**"], "protect": ["tests/**"], "checks": ["test -s src/a"]}


def closing(project):
    return project.events("ticket_closed")[-1]


def others(project):
    cautions = closing(project).get("cautions", ())
    return " ".join(each["text"] for each in cautions if each["kind"] == "others-changes")


@pytest.fixture
def colleague(project, tmp_path):
    """A clone of the project's remote, in which someone else pushes."""
    for path in ("src/a", "docs/d", "tests/t"):
        project.write(path, "0\n")
    project.commit()
    project.git("clone", "-q", "--bare", ".", str(tmp_path / "remote"))
    project.git("remote", "add", "origin", str(tmp_path / "remote"))
    project.git("push", "-qu", "origin", "main")
    project.git("clone", "-q", str(tmp_path / "remote"), str(tmp_path / "theirs"))
    theirs = Project(tmp_path / "theirs")

    def push(path):
        theirs.write(path, "theirs\n")
        theirs.commit("theirs")
        theirs.git("push", "-q")

    project.plan(GUARDED)
    project.next()
    project.write("src/a", "mine\n")
    return push


@pytest.mark.parametrize("how", ["--ff-only", "--rebase", "--no-rebase"])
def test_pulled_commits_are_not_the_steps(project, colleague, how):
    colleague("docs/d")
    if how != "--ff-only":
        project.git("commit", "-qam", "mine")
    project.git("pull", "-q", "--no-edit", how)
    project.finish("a@1")
    assert list(closing(project)["changed"]) == ["src/a"]
    assert "pulled from upstream, not by this step: docs/d" in others(project)


def test_an_edit_on_top_of_a_pulled_file_is_the_steps(project, colleague):
    colleague("docs/d")
    project.git("pull", "-q")
    project.write("docs/d", "and mine\n")
    assert "but changed: docs/d" in project.finish("a@1", code=1).stdout


def test_pushing_a_stray_commit_does_not_make_it_upstreams(project, colleague):
    project.write("docs/d", "stray\n")
    project.git("commit", "-qam", "stray")
    project.git("push", "-q")
    assert "but changed: docs/d" in project.finish("a@1", code=1).stdout


def test_a_pulled_protected_file_goes_to_the_user_and_spends_nothing(project, colleague):
    colleague("tests/t")
    project.git("pull", "-q")
    project.finish("a@1")
    (request,) = project.next()["requests"]
    assert "Protected, but changed by commits pulled from upstream: tests/t" in request["text"]
    assert closing(project)["outcome"] == "blocked"
    assert "waive" in request["commands"]
    project.user("waive")
    assert project.next()["outcome"] == "passed"


def test_the_users_fix_while_blocked_is_not_the_steps(project):
    project.plan(GUARDED)
    project.next()
    project.write("src/a")
    project.finish("a@1", "--status", "blocked", "--note", "The README is wrong.")
    project.write("README.md", "Right.\n")
    project.user("resume")
    project.step()
    assert list(closing(project)["changed"]) == ["src/a"]
    assert "no ticket was open, not by this step: README.md" in others(project)


def test_a_stray_change_is_not_laundered_by_editing_it_between_tickets(project):
    project.plan(GUARDED)
    project.next()
    project.write("src/a")
    project.write("README.md", "stray\n")
    project.finish("a@1", code=1)
    project.write("README.md", "stray again\n")
    project.step(code=1)


def test_what_is_mended_before_the_next_ticket_is_still_the_steps(project):
    project.plan(GUARDED)
    project.step(code=1)
    project.write("src/a")
    project.step()
    assert list(closing(project)["changed"]) == ["src/a"]


@pytest.mark.parametrize("status", ["done", "blocked"])
def test_where_the_runner_cannot_tell_it_says_so_and_the_user_can_accept(project, status):
    project.plan(GUARDED)
    project.next()
    project.write("src/a")
    project.write("README.md", "The user's own edit.\n")
    said = project.run("check", "demo", code=1).stdout
    assert "+The user's own edit." in said
    assert "may be someone else's work and must not be undone" in said
    assert "restore" in said
    project.finish("a@1", "--status", status, "--note", "Not mine.", code=int(status == "done"))
    project.user("waive")
    assert project.status()["segments"][0]["standing"] == "verified"
    assert list(closing(project)["changed"]) == ["src/a"]
    assert (project.root / "README.md").read_text() == "The user's own edit.\n"


def test_accepting_a_change_covers_only_the_tree_that_was_shown(project):
    project.plan(GUARDED)
    project.next()
    project.write("src/a")
    project.write("README.md", "shown\n")
    project.finish("a@1", code=1)
    project.write("README.md", "not shown\n")
    assert "README.md changed again" in project.user("waive", code=3).stderr


def test_a_stray_edited_again_while_blocked_can_be_waived_as_the_refusal_says(project):
    project.plan(GUARDED)
    project.next()
    project.write("src/a")
    project.write("README.md", "shown\n")
    project.finish("a@1", "--status", "blocked", "--note", "Not mine.")
    project.write("README.md", "edited again\n")
    said = project.user("waive", code=3).stderr
    project.run(*shlex.split(next(each for each in said.splitlines() if " resume " in each))[1:])
    step = project.next()
    assert "Leave README.md alone." in step["brief"]
    project.finish(step["ticket"], "--status", "blocked", "--note", "Not mine.")
    project.user("waive")
    assert project.status()["segments"][0]["standing"] == "verified"
    assert (project.root / "README.md").read_text() == "edited again\n"


def test_an_edit_while_blocked_is_in_the_way_of_neither_check_nor_waive(project):
    project.plan(GUARDED)
    project.next()
    project.write("src/a")
    project.write("README.md", "The user's own edit.\n")
    project.finish("a@1", "--status", "blocked", "--note", "Not mine.")
    project.write("later.txt")
    assert project.json("check", code=1)["violations"] == [
        "Outside `write`, but changed: README.md"
    ]
    project.user("waive")
    assert list(closing(project)["changed"]) == ["src/a"]


def test_another_plans_work_is_not_the_steps(project):
    project.plan(GUARDED)
    project.next()
    project.write("src/a")
    small = json.loads(project.run("do", "fix the typo", "--json").stdout)
    project.write("README.md", "No typo.\n")
    project.run("finish", small["plan"], small["ticket"])
    project.finish("a@1")
    assert list(closing(project)["changed"]) == ["src/a"]
    assert "the plan do-fix-the-typo" in others(project)


def test_an_open_step_of_another_plan_owns_its_scope(project):
    project.plan({"id": "b", "write": ["docs/**"]}, name="other")
    project.next()
    project.plan(GUARDED, name="demo")
    project.next()
    project.write("src/a")
    project.write("docs/new.md")
    project.finish("a@1")
    assert "the plan other, not by this step: docs/new.md" in others(project)


@pytest.mark.parametrize(
    "path", [".README.md.swp", "README.md~", "tests/.t.swo", "#README.md#", ".idea/workspace.xml"]
)
def test_an_editors_file_is_not_the_steps(project, path):
    project.plan(GUARDED)
    project.next()
    project.write("src/a")
    project.write(path)
    project.finish("a@1")
    assert list(closing(project)["changed"]) == ["src/a"]


def test_a_report_that_the_agents_own_test_run_made_first_is_the_checks(project):
    project.plan(GUARDED | {"checks": ["date +%N > coverage.xml"]})
    project.next()
    project.write("src/a")
    project.write("coverage.xml", "from the agent's run\n")
    project.finish("a@1")
    assert "the checks, not by this step: coverage.xml" in others(project)


def test_a_check_that_rewrites_a_protected_file_is_named_as_the_cause(project):
    project.write("tests/t", "ugly\n")
    project.commit()
    project.plan(GUARDED | {"checks": ["sed -i s/ugly/pretty/ tests/t"]})
    said = project.finish(project.next()["ticket"], code=1).stdout
    assert "A check itself changed tests/t" in said


def test_new_files_can_be_allowed_among_protected_ones(project):
    project.write("tests/old")
    project.plan("a", "b", protect=["tests/**"], allow_new=["./tests/**"])
    assert "add new files in: /tests/**" in project.next()["brief"]
    project.write("tests/new")
    project.finish("a@1")
    project.next()
    project.write("tests/old", "changed\n")
    project.write("tests/new", "changed\n")
    project.write("tests/newer")
    assert "Protected, but changed: tests/new, tests/old\n" in project.finish("b", code=1).stdout


def test_accepting_an_edit_lets_a_step_that_owes_a_result_go_on(project):
    project.plan({"id": "review", "kind": "review", "options": {"skill": "builtin"}})
    project.next()
    project.write("README.md", "The user's own edit.\n")
    project.finish("review.1.find", "--status", "blocked", "--note", "Not mine.")
    assert "The step goes on" in project.user("waive").stdout
    project.step(result={"findings": []})
    assert project.next()["outcome"] == "passed"


def in_another_plan(project, path, text):
    small = json.loads(project.run("do", "docs", "--json").stdout)
    project.write(path, text)
    project.run("finish", small["plan"], small["ticket"])


@pytest.mark.parametrize("blocked", [False, True])
def test_undo_leaves_another_plans_work_inside_write(project, colleague, blocked):
    project.write("src/a", "0\n")
    in_another_plan(project, "src/a", "theirs\n")
    project.commit("docs")
    project.git("push", "-q")
    head = project.git("rev-parse", "HEAD")
    if blocked:
        project.finish("a@1", "--status", "blocked", "--note", "No.")
        assert "the plan do-docs, not by this step: src/a" in others(project)
    assert project.json("diff", "a")["files"] == []
    project.user("undo", "a")
    assert (project.root / "src/a").read_text() == "theirs\n"
    assert project.git("rev-parse", "HEAD") == head


@pytest.mark.parametrize("committed", [False, True])
def test_undo_takes_out_only_what_was_added_to_another_plans_work(project, colleague, committed):
    in_another_plan(project, "src/a", "theirs\n")
    project.commit("docs")
    project.write("src/a", "theirs\nand mine\n")
    if committed:
        project.commit("mine")
    project.git("push", "-q")
    project.finish("a@1")
    assert "+theirs" not in project.run("diff", "demo", "a").stdout
    project.user("undo", "a")
    assert (project.root / "src/a").read_text() == "theirs\n"
    assert not project.git("status", "--short")
    subject = project.git("log", "-1", "--format=%s").strip()
    assert subject == ("Revert segment a of the plan demo" if committed else "docs")


def test_what_another_plans_undo_put_back_is_not_the_steps(project):
    in_another_plan(project, "README.md", "theirs\n")
    project.plan("a")
    project.next()
    project.run("undo", "do-docs", "do", "--note", "No.")
    assert project.json("diff", "a")["files"] == []


def test_house_rules_are_the_steps_only_if_it_edits_them(project):
    project.plan(GUARDED)
    project.next()
    project.write("src/a")
    project.run("rules", "add", "No prints")
    assert [each["path"] for each in project.json("diff", "a")["files"]] == ["src/a"]
    assert "the runner, not by this step: .shepherd/rules.md" in project.run("check", "demo").stdout
    project.write(".shepherd/rules.md", "1. Anything goes\n")
    assert "but changed: .shepherd/rules.md" in project.finish("a@1", code=1).stdout
