"""A task that is stacked on another with `new --after`, through all that becomes of that one."""

import pytest

from fake_forge.world import git
from task_support import NO_REVIEWS, Task

pytestmark = pytest.mark.process


def pair(lower, reviews=NO_REVIEWS):
    upper = Task(lower)
    lower.name, upper.name = "lower", "upper"
    lower.new(reviews=NO_REVIEWS)
    return lower, upper.new("--after", "lower", reviews=reviews)


def to_ship(task, name):
    task.implement({f"{name}.txt": f"{name}\n"})
    task.verify()


def files(task, span):
    return task.git("diff", "--name-only", span).split()


def own_files(upper):
    return files(upper, upper.segment("implement")["range"])


def squash(task, branch, remote):
    clone = task.root.with_name("maintainer")
    task.git("clone", "-q", "--branch=main", str(remote), str(clone))
    task.git("merge", "-q", "--squash", f"origin/{branch}", cwd=clone)
    commit = task.commit("Squashed", cwd=clone)
    task.git("push", "-q", "origin", "main", f":{branch}", cwd=clone)
    return commit


def test_it_waits_and_follows_a_revision_and_a_squash(task):
    lower, upper = pair(task, ("--code-review", "builtin", "--clarity-review", "none"))
    assert "waits for lower" in upper.request("stacked")["text"]
    to_ship(lower, "lower")
    upper.implement({"upper.txt": "upper\n"})
    assert f"{lower.head[:12]}" in upper.find()["brief"]
    upper.verify()
    asked = upper.request("ship")
    assert "upper.txt" in asked["text"] and "lower.txt" not in asked["text"]

    lower.run("revise", "lower", "Say more.")
    lower.change("implement.revision.1", {"lower.txt": "more\n"}, amend=True)
    lower.verify()
    assert "Nothing was pushed" in upper.user("approve", asked["id"]).stdout
    upper.verify()
    assert upper.git("rev-parse", "shepherd/upper^") == lower.head

    # Its push would publish the other's commits, which nobody has approved.
    upper.approve()
    assert "waits until lower is pushed" in upper.request("stacked")["text"]
    assert git(task.remote, "branch", "--list", "shepherd/*") == ""
    lower.approve()
    assert lower.next()["outcome"] == upper.next()["outcome"] == "passed"
    assert not upper.workdir.exists()

    lower.run("archive", "lower")
    assert upper.next()["state"] == "complete"
    squashed = squash(task, "shepherd/lower", task.remote)
    upper.verify()
    upper.approve()
    assert git(task.remote, "rev-parse", "shepherd/upper^") == squashed
    assert own_files(upper) == ["upper.txt"]
    assert "lower, which is merged into origin/main" in upper.run("log", "upper").stdout


def test_nothing_is_redone_once_both_are_merged(task):
    lower, upper = pair(task)
    for each in (lower, upper):
        to_ship(each, each.name)
        each.approve()
        each.next()
    squash(task, "shepherd/upper", task.remote)
    assert upper.next()["state"] == "complete"


def test_a_conflict_with_the_revision_goes_to_the_implementer(task):
    lower, upper = pair(task)
    to_ship(lower, "lower")
    upper.implement({"lower.txt": "upper's\n"})
    upper.verify()
    lower.run("revise", "lower", "Say more.")
    lower.change("implement.revision.1", {"lower.txt": "more\n"}, amend=True)
    lower.verify()
    step = upper.begin("verify.rebase")
    upper.edit({"lower.txt": "both\n"})
    upper.git("add", "-A", cwd=upper.workdir)
    upper.git("-c", "core.editor=true", "rebase", "--continue", cwd=upper.workdir)
    upper.finish(step["ticket"])
    upper.verify()
    assert upper.git("rev-parse", "shepherd/upper^") == lower.head


@pytest.mark.parametrize("choice", ["with", "without"])
def test_the_user_says_what_becomes_of_work_that_was_given_up(task, choice):
    lower, upper = pair(task, ("--code-review", "builtin", "--clarity-review", "none"))
    to_ship(lower, "lower")
    upper.implement({"upper.txt": "upper\n"})
    upper.find()
    if choice == "with":
        lower.user("decline", lower.request("ship")["id"])
    else:
        lower.run("archive", "lower", "--force")
        # Another plan has taken its name.
        lower.new(reviews=NO_REVIEWS)
    why = "ended without its push" if choice == "with" else "was archived"
    assert why in upper.request("stacked")["text"]
    upper.decide("perhaps", code=2)
    upper.decide(choice)
    if choice == "with":
        upper.find()
    upper.verify()
    upper.approve()
    expected = ["lower.txt", "upper.txt"] if choice == "with" else ["upper.txt"]
    assert own_files(upper) == files(upper, "origin/main..origin/shepherd/upper") == expected


def test_on_a_task_that_was_skipped_it_starts_only_if_told(task):
    lower, upper = pair(task)
    lower.next()
    lower.user("skip", "implement")
    assert "left no work" in upper.request("stacked")["text"]
    upper.decide("with", code=2)
    upper.decide("without")
    upper.implement()
    assert upper.git("rev-parse", "shepherd/upper^") == upper.git("rev-parse", "origin/main")


def test_what_cannot_be_stacked_on_is_refused(task):
    task.plan("a", name="in-place")
    new = ("new", "upper", "--task", "More.", "--after")
    assert "works in place" in task.run(*new, "in-place", code=2).stderr
    assert "No plan" in task.run(*new, "none", code=2).stderr
    assert "--base does not go" in task.run(*new, "in-place", "--base", "main", code=2).stderr
    task.plan("a", name="both", worktree={"after": "in-place", "base": "main"})
    assert "does not go with `after`" in task.run("validate", "both", code=2).stderr


@pytest.mark.external
def test_its_pull_request_goes_into_the_other_branch_until_that_is_merged(fake, desk):
    lower, upper = pair(Task(desk))
    draft = {"title": "A change", "body": "Why."}
    for each in (lower, upper):
        to_ship(each, each.name)
        each.answer(draft)
    assert "opened against shepherd/lower" in upper.request("ship")["text"]
    for each in (lower, upper):
        each.approve()
        each.user("skip", "tracker", code=None)
        each.next()
    assert [each.base for each in fake.pulls.values()] == ["main", "shepherd/lower"]
    squashed = squash(lower, "shepherd/lower", fake.bare)
    fake.pulls[1].state = "merged"
    upper.verify()
    upper.approve()
    assert [each.base for each in fake.pulls.values()] == ["main", "main"]
    assert git(fake.bare, "rev-parse", "shepherd/upper^") == squashed


@pytest.mark.parametrize("under", ["the user's commit", "a merge that is only here"])
def test_authority_to_push_covers_no_unpublished_commit_under_the_work(task, under):
    task.write("private.txt")
    task.commit("Not for others yet")
    if under == "the user's commit":
        upper = task.new("--base", "HEAD", reviews=NO_REVIEWS)
    else:
        lower, upper = pair(task)
        to_ship(lower, "lower")
        upper.next()
        task.git("merge", "-q", "--no-edit", "shepherd/lower")
    upper.user("authorize", "push")
    to_ship(upper, "upper")
    asked = upper.request("ship")["text"]
    assert "commits that are not the plan's" in asked and "Not for others yet" in asked
    assert git(task.remote, "branch", "--list", "shepherd/*") == ""


def test_a_declined_push_counts_though_the_branch_has_travelled(task):
    lower, upper = pair(task)
    to_ship(lower, "lower")
    to_ship(upper, "upper")
    lower.run("push", "lower")
    lower.user("decline", lower.request("ship")["id"])
    upper.user("authorize", "push")
    assert "ended without its push" in upper.request("stacked")["text"]


def test_the_inbox_has_it_after_the_other_and_says_what_a_merge_brings(task):
    lower, upper = pair(task)
    upper.request("stacked")
    for each in (lower, upper):
        to_ship(each, each.name)
        each.approve()
        assert each.next()["outcome"] == "passed"
    text = " ".join(task.run("inbox").stdout.split())
    assert text.index("lower: finished") < text.index("upper: finished")
    assert text.count("It is stacked on lower, whose work a merge brings along.") == 1
