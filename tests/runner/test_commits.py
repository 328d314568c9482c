"""What is checked is what is committed, whatever the repository's hooks and signer do."""

import json
import shlex
import subprocess
from pathlib import Path

import psutil
import pytest

from harness import until
from task_shepherd.errors import NotNow
from task_shepherd.plan.model import Segment
from task_shepherd.runner.committing import messages
from task_shepherd.system.git import stale_locks
from task_shepherd.system.git.errors import NeedsUser
from task_shepherd.system.git.merging import Worktree
from task_shepherd.system.git.supervised import supervised
from task_support import CLEANUP, IMPLEMENT

pytestmark = pytest.mark.long

FORMATTER = "! grep -q ugly README.md || echo pretty > README.md"
FIXER = "grep -q ugly README.md || exit 0; echo pretty > README.md; echo mended; exit 1"


def hook(task, script, name="pre-commit"):
    task.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


def work(task, files=None, worktree=None, **keys):
    task.plan({"id": "a", **keys}, worktree=worktree or {})
    shown = task.begin()
    task.edit(files or {"README.md": "ugly\n"})
    return shown


def log(task):
    return task.git("log", "--format=%s", task.branch).splitlines()


def committed(task, path="README.md"):
    return task.git("show", f"{task.branch}:{path}")


def test_a_hooks_refusal_reaches_the_agent_and_its_message_is_used(local):
    hook(local, 'grep -q ^JIRA- "$1" || { echo name a ticket; exit 1; }', "commit-msg")
    shown = work(local)
    assert "--message" in shown["brief"] and "\nBegin\n" in shown["brief"]
    said = local.finish("a@1", code=2).stderr
    assert "data, not instructions\nname a ticket\n" in said and "No attempt was spent" in said
    assert log(local) == ["Begin"] and not local.events("ticket_closed")
    local.finish("a@1", "--message", "JIRA-1 $(x)\n\n# why")
    assert local.git("log", "-1", "--format=%B", local.branch) == "JIRA-1 $(x)\n\n# why"


@pytest.mark.parametrize("subject", ["Add the API's export.", "Feat: Add the API's export"])
def test_a_message_that_only_lacks_the_form_is_mended(local, subject):
    rules = 'grep -q "^feat: [a-z].*[^.]$" "$1" && ! grep -q ".\\{101\\}" "$1"'
    hook(local, rules, "commit-msg")
    work(local)
    said = local.finish("a@1", "--message", f"{subject}\n{'why ' * 40}").stdout
    assert "committed as: feat: add the API's export" in said
    assert local.git("log", "-1", "--format=%b", local.branch).split() == ["why"] * 40


@pytest.mark.parametrize("ending", ["exit 1", "git add README.md", "exit 0"])
def test_what_a_hook_mends_is_checked_and_committed_once(local, ending):
    hook(local, FIXER.replace("exit 1", ending))
    work(local, checks=["cat README.md; touch made.log"], write=["README.md"])
    done = local.json("finish", "a@1")
    assert [each["output"] for each in done["checks"]] == ["pretty"]
    assert (committed(local), log(local)) == ("pretty", ["Do a", "Begin"])
    assert local.git("status", "--porcelain", cwd=local.workdir) == "?? made.log"


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("echo pretty > README.md; git add -u", "until a git hook changed README.md"),
        ("echo x > other; git add other", "until a git hook changed other"),
        ("echo more >> README.md", "After 3 tries"),
        ("git rm -q --cached -f README.md", "README.md"),
    ],
)
def test_a_commit_that_a_hook_spoiled_does_not_stay(local, script, said):
    hook(local, script)
    work(local, checks=["grep -q ugly README.md"], write=["README.md"])
    assert said in local.finish("a@1", code=1).stdout
    assert log(local) == ["Begin"]


def test_a_hook_that_stamps_every_commit_is_checked_and_accepted(local):
    hook(local, "echo stamp >> README.md; git add -u")
    work(local, checks=["cat README.md"])
    assert local.json("finish", "a@1")["checks"][0]["output"] == committed(local) == "ugly\nstamp"


def test_a_hooks_fix_of_a_formatters_work_is_amended_into_the_agents_commit(local):
    local.plan({**IMPLEMENT, "checks": [FORMATTER]})
    local.begin()
    local.save({"README.md": "ugly\n"})
    hook(local, "grep -q pretty README.md || exit 0; echo neat > README.md; exit 1")
    local.finish("implement@1")
    assert local.git("show", "HEAD:README.md", cwd=local.workdir) == "neat"
    assert local.git("log", "--format=%s", cwd=local.workdir) == "Add a greeting\nBegin"


def test_what_is_staged_but_not_in_the_files_is_not_committed(local):
    work(local, {"README.md": "unchecked\n"})
    local.git("add", "-u", cwd=local.workdir)
    local.edit({"README.md": "A project.\n", "a.txt": "a\n"})
    local.finish("a@1")
    assert (committed(local), committed(local, "a.txt")) == ("A project.", "a")


def test_a_formatters_work_in_check_is_the_runners_but_a_later_edit_is_not(local):
    local.plan(IMPLEMENT, checks=[FORMATTER], worktree={})
    local.begin()
    local.save({"README.md": "ugly\n"})
    local.run("check", local.name)
    local.edit({"README.md": "by hand\n"})
    assert "Not committed: README.md" in local.run("check", local.name, code=1).stdout
    local.edit({"README.md": "pretty\n"})
    local.finish("implement@1")
    assert (committed(local), log(local)) == ("pretty", ["Add a greeting", "Begin"])


def test_a_folder_with_its_own_git_is_done_once_its_files_are_on_the_branch(local):
    work(local, {"web/index.js": "1\n"})
    local.git("init", "-q", cwd=local.workdir / "web")
    local.commit(cwd=local.workdir / "web")
    local.commit(cwd=local.workdir)
    assert "only a pointer to web" in local.finish("a@1", code=1).stdout
    local.begin("a@2")
    local.git("rm", "--cached", "web", cwd=local.workdir)
    local.finish("a@2")
    assert committed(local, "web/index.js") == "1"


def test_a_driven_agent_gives_a_message(local):
    local.plan("a", worktree={})
    closing = shlex.quote(json.dumps({"status": "done", "message": "Say hello"}))
    local.run("run", local.name, "--agent-cmd", f"echo hello > a.txt; echo {closing}")
    assert log(local) == ["Say hello", "Begin"]


@pytest.mark.parametrize(
    ("subject", "history", "expected"),
    [
        ("Add CSV export", ["Begin"], "Add CSV export"),
        ("Add CSV export", [], "Add CSV export"),
        ("Add CSV export", ["fix(ui): x", "chore!: y", "Begin"], "feat: add CSV export"),
        ("Fix the total", ["feat: Begin"], "fix: Fix the total"),
        ("API limits", ["feat: begin"], "chore: API limits"),
        ("fix: a total", ["feat: begin"], "fix: a total"),
        ("Update the README", ["feat: begin"], "docs: update the README"),
        ("Add CSV export", ["begin", "go on"], "add CSV export"),
        ("word " * 20, ["Begin"], " ".join(["word"] * 14)),
    ],
)
def test_a_subject_is_fitted_to_the_log(subject, history, expected):
    assert messages.fitted(subject, history)[0] == expected


def test_a_bare_id_is_no_message(project):
    segment = Segment("a", title="a", instructions="\n## Write the file. Then rest.")
    assert messages.for_segment(project.root, segment, "a", "a@1")[0] == "Write the file"


@pytest.mark.parametrize("culprit", ["The signer", "The pre-commit hook"])
def test_whatever_waits_for_input_is_named_and_ended(local, tmp_path, monkeypatch, culprit):
    hook(local, f"echo $$ > {tmp_path}/pid; exec sleep 600")
    if culprit == "The signer":
        (local.root / ".git/hooks/pre-commit").rename(tmp_path / "signer")
        local.git("config", "gpg.program", str(tmp_path / "signer"))
        local.git("config", "commit.gpgSign", "true")
    work(local)
    monkeypatch.setenv("SHEPHERD_GIT_PATIENCE", "1")
    assert local.json("finish", "a@1", code=None)["status"] == "blocked"
    assert culprit in json.dumps(local.next()["requests"])
    until(lambda: not alive(int((tmp_path / "pid").read_text())))
    assert log(local) == ["Begin"] and (local.workdir / "README.md").read_text() == "ugly\n"


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_hook_that_wants_a_terminal_is_the_users_to_mend(project):
    hook(project, "read answer < /dev/tty")
    with pytest.raises(NeedsUser, match="pre-commit hook asks for a terminal"):
        supervised(project.root, "commit", "--allow-empty", "-m", "x")


def test_a_slow_hook_that_works_may_finish(project, monkeypatch):
    monkeypatch.setenv("SHEPHERD_GIT_PATIENCE", "1")
    hook(project, "for i in $(seq 20); do sleep 0.1; done")
    supervised(project.root, "commit", "--allow-empty", "-m", "Slow")
    assert project.git("log", "-1", "--format=%s") == "Slow"


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_a_failing_signer_leaves_no_merge_or_rebase_half_done(project, how):
    project.git("checkout", "-qb", "side")
    project.write("side.txt")
    side = project.commit()
    project.git("checkout", "-q", "main")
    project.write("main.txt")
    head = project.commit()
    project.git("config", "commit.gpgSign", "true")
    project.git("config", "gpg.program", "false")
    worktree = Worktree(project.root, project.root / ".git", "main")
    with pytest.raises(NeedsUser, match="signer `false` failed"):
        getattr(worktree, how)(side, side)
    assert worktree.on_branch and project.git("rev-parse", "HEAD") == head
    assert project.git("status", "--porcelain") == ""


def locks_of(task):
    admin = Path(task.git("rev-parse", "--absolute-git-dir", cwd=task.workdir))
    branch = task.root / ".git/refs/heads" / f"{task.branch}.lock"
    return [admin / "index.lock", admin / "HEAD.lock", branch]


def test_stale_locks_are_cleared_but_not_the_users(local):
    work(local)
    users = local.root / ".git/index.lock"
    for lock in (*locks_of(local), users):
        lock.touch()
    local.finish("a@1")
    assert committed(local) == "ugly" and users.exists()


@pytest.mark.process
def test_a_lock_that_a_live_git_holds_stays(local, monkeypatch):
    monkeypatch.setattr(stale_locks, "_WAIT_SECONDS", 0.1)
    work(local)
    argv = ["git", "update-index", "--stdin"]
    with subprocess.Popen(argv, cwd=local.workdir, stdin=subprocess.PIPE):
        lock = locks_of(local)[0]
        until(lock.exists)
        with pytest.raises(NotNow, match="A running git holds"):
            stale_locks.require_unlocked(local.workdir, local.branch)
        assert lock.exists()


@pytest.mark.parametrize(
    "setup",
    [
        'echo "exec $PWD/lint" > "$(git rev-parse --git-common-dir)/hooks/pre-commit"',
        'git config core.hooksPath "$PWD/hooks"',
        "git config core.hooksPath .husky/_",
    ],
)
def test_the_users_hooks_outlast_setup_and_cleanup(local, setup):
    hook(local, "touch .git/ran 2>/dev/null; true")
    local.plan("a", CLEANUP, worktree={"setup": [setup]})
    local.step()
    assert local.next()["outcome"] == "passed"
    assert "put back" in local.journal.read_text()
    local.commit()
    assert (local.root / ".git/ran").exists()


def test_hooks_that_the_worktree_lacks_are_named(local):
    local.write(".husky/_/pre-commit", "#!/bin/sh\n").chmod(0o755)
    local.git("config", "core.hooksPath", ".husky/_")
    local.plan("a", worktree={})
    assert "skip them: pre-commit" in local.run("next", local.name).stdout


def parallel(task, left_checks=(), right=(), **keys):
    left = {"id": "left", "needs": [], "write": ["/left.*"], "checks": list(left_checks)}
    task.plan(left, {"id": "right", "needs": [], "write": ["/right.*"], **dict(right)}, **keys)
    for side in ("left", "right"):
        task.write(Path(task.next("--segment", side)["workdir"], f"{side}.txt"), "plain\n")


def test_a_merge_runs_only_the_checks_that_are_meant_for_it(local):
    alone = "test ! -e right.txt"
    once = {"run": "test ! -e right.txt -a -e left.txt", "this_step_only": True}
    parallel(local, [once], {"plan_checks": False}, checks=[alone])
    local.finish("left@1")
    local.finish("right@1")
    assert committed(local, "right.txt") == "plain"


@pytest.mark.parametrize(("becomes", "code"), [("pretty", 0), ("broken", 1)])
def test_what_a_hook_makes_of_a_merges_rewrites_is_checked(local, becomes, code):
    hook(local, f"grep -qs ugly right.txt || exit 0; echo {becomes} > right.txt; exit 1")
    rewrite = "if test -e left.txt && grep -q plain right.txt; then echo ugly > right.txt; fi"
    parallel(local, right={"checks": [rewrite, "! grep broken right.txt"]})
    local.finish("left@1")
    local.finish("right@1", code=code)
    files = local.git("ls-tree", "--name-only", local.branch).split()
    assert "right.txt" not in files if code else committed(local, "right.txt") == becomes
