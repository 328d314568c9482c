import shutil

from task_support import CLEANUP, IMPLEMENT, VERIFY, Task


def test_uncommitted_work_and_red_checks_are_refused(task):
    task.plan(IMPLEMENT, checks="! grep -s bad greeting.txt")
    ticket = task.begin()["ticket"]
    task.edit({"greeting.txt": "hello\n"})
    refusal = task.finish(ticket, code=1)
    assert "Not committed: greeting.txt" in refusal.stdout + refusal.stderr
    task.implement({"greeting.txt": "bad\n"}, code=1)
    task.implement()
    assert task.next()["outcome"] == "passed"


def test_a_task_is_not_done_while_its_branch_changes_nothing(task):
    task.plan(IMPLEMENT, checks="true")
    task.change("implement", None, "--note", "All done.", code=1)
    task.commit("Empty", cwd=task.workdir)
    task.change("implement", None, code=1)
    assert "commits no change" in task.implement()["brief"]
    assert task.next()["outcome"] == "passed"


def test_a_new_implementer_is_told_all_that_the_last_one_knew(task):
    task.plan(IMPLEMENT, VERIFY, checks="true")
    task.answer({"questions": ["Which language?"]})
    task.user("resume", note="Welsh.")
    task.implement(None, "--note", "The encoding is untested.")

    brief = task.begin("verify")["brief"]

    base, head = task.git("rev-parse", "main", task.branch).split()
    assert f"Review range: {base}..{head}\nTests: passed (true)" in brief
    for known in ("Add a greeting.", "Which language?", "Welsh.", "The encoding is untested."):
        assert known in brief


def test_a_task_with_no_check_is_self_reported(task):
    task.plan(IMPLEMENT, VERIFY)
    ticket = task.begin()["ticket"]
    task.save({"greeting.txt": "hello\n"})
    assert "Tests: self-reported" in task.finish(ticket).stdout
    assert "Tests: self-reported" in task.verify()["brief"]
    assert "Tests: self-reported" in task.run("next", task.name).stdout


def test_an_amended_commit_outlasts_gc_and_the_range_holds_the_whole_change(task):
    task.plan(IMPLEMENT, VERIFY)
    task.implement()
    first = task.git("rev-parse", task.branch)
    task.verify({"more.txt": "more\n"})
    task.git("reflog", "expire", "--expire=now", "--all")
    task.git("gc", "-q", "--prune=now")
    assert task.git("show", f"{first}:greeting.txt") == "hello"
    span = task.begin()["brief"].partition("Review range: ")[2].split()[0]
    assert task.git("diff", "--name-only", span).split() == ["greeting.txt", "more.txt"]


def test_a_deleted_worktree_is_reported_and_made_again_from_its_branch(task):
    task.write(".env", "secret")
    task.plan(IMPLEMENT, VERIFY, worktree={"copy": ".env"})
    task.implement()
    ticket = task.begin("verify")["ticket"]
    shutil.rmtree(task.workdir)
    journal = task.journal.read_bytes()

    assert f"{task.workdir} is gone" in task.finish(ticket, code=3).stderr
    assert task.branch in task.request("worktree-gone")["text"]
    assert task.journal.read_bytes() == journal

    task.user("resume")
    assert (task.workdir / "greeting.txt").read_text() == "hello\n"
    assert (task.workdir / ".env").read_text() == "secret"
    assert task.verify()["ticket"] == ticket
    assert task.next()["outcome"] == "passed"


def test_even_with_its_branch_deleted_the_work_comes_back(task):
    task.plan(IMPLEMENT, VERIFY)
    task.implement()
    task.git("worktree", "remove", str(task.workdir))
    task.git("branch", "-D", task.branch)
    task.user("resume")
    assert task.git("show", f"{task.branch}:greeting.txt") == "hello"


def test_a_moved_project_carries_on(task):
    task.plan(IMPLEMENT, VERIFY, CLEANUP)
    task.begin()
    task.root = task.root.rename(task.root.with_name("renamed"))
    task.implement()
    task.verify()
    assert task.approve()["reason"] == "cleanup"
    assert task.next()["outcome"] == "passed"
    assert task.git("show", f"{task.branch}:greeting.txt") == "hello"
    assert len(task.git("worktree", "list").splitlines()) == 1


def test_a_copied_project_does_not_take_the_originals_worktree(task, project):
    task.plan(IMPLEMENT)
    task.begin()
    copy = Task(project)
    copy.root = shutil.copytree(task.root, task.root.with_name("copy"))
    assert "of which this project is a copy" in copy.request("worktree-gone")["text"]
    task.implement()


def test_the_user_hears_why_an_agent_left_its_work_uncommitted(task):
    task.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
    task.plan(IMPLEMENT | {"on_error": "block"})
    ticket = task.begin()["ticket"]
    task.edit({"greeting.txt": "hello\n"})
    task.finish(ticket, "--note", "The linter lacks its build.", code=None)
    shown = " ".join(task.run("inbox").stdout.split())
    assert "Should the pre-commit hook then refuse" in shown
    assert "The agent said: The linter lacks its build." in shown
