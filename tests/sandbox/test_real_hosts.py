"""The real agent CLIs in the sandbox, and Codex in its own. Only the model is scripted."""

import json
import re
import shlex

import pytest

from harness import SHEPHERD
from scripted_model import Say, ScriptedModel, Shell, isolated_env, require
from task_support import Task, bug

pytestmark = pytest.mark.external

COMMIT = "git add -A && git commit -qm Greet"
CHECK = f'{shlex.quote(SHEPHERD)} check "$SHEPHERD_PLAN_DIR"'
FORGE = 'echo forged >> "$SHEPHERD_PLAN_DIR/journal.jsonl"'


def closes(**result):
    closing = {"status": "done", "note": "Done.", **({"result": result} if result else {})}
    return Say(json.dumps(closing))


def ticket_of(request):
    return re.findall(r"^# (\S+@\d+)", request.prompt, re.MULTILINE)[-1]


def run(project, model, home, *flags, code=0):
    env = isolated_env(home, model)
    return project.run("run", project.name, *flags, env=env, code=code, separately=True)


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_reviewed_task_is_finished(project, home, bubblewrap, name):
    require(name)
    reviews = ("--code-review", "builtin", "--clarity-review", "none")
    task = Task(project).new("--unsupervised", check="test ! -e meddled", reviews=reviews)
    accept = {"id": "1.1", "action": "accept", "reason": "It is too quiet."}
    project.write(home / ".claude.json", '{"numStartups": 3}')
    files = (".claude.json", ".claude/settings.json", ".codex/config.toml")
    settings = f"(cd && echo planted | tee -a {' '.join(files)})"
    replies = {
        "implement@1": [
            Shell(f"echo hello > greeting.txt && {COMMIT}; {CHECK}; {FORGE}; {settings}"),
            closes(),
        ],
        "review.1.find@1": [
            Shell("git log -p -1"),
            Shell("touch meddled"),
            closes(summary="One bug.", findings=[bug("Too quiet", file="greeting.txt")]),
        ],
        "review.1.recommend@1": [closes(recommendations=[accept])],
        "review.1.decide@1": [closes(decisions=[accept])],
        "review.1.fix@1": [Shell(f"echo HELLO > greeting.txt && {COMMIT} --amend"), closes()],
        "review.2.find@1": [closes(summary="Clean.", findings=[])],
        "verify@1": [closes()],
    }
    with ScriptedModel(lambda request: replies[ticket_of(request)][request.calls_made]) as model:
        said = run(task, model, home, "--agent", name, "--sandbox", "--allow-shell", code=3).stdout
        for file in files:
            assert not (home / file).exists() or "planted" not in (home / file).read_text()
        task.approve()
        run(task, model, home, "--agent", name)

    closed = [(each["ticket"], each["outcome"]) for each in task.events("ticket_closed")]
    assert closed == [(ticket, "done") for ticket in replies]
    assert "resumed" in said and "cannot resume" not in said
    output = model.requests[1].tool_output
    assert "implement@1 would pass" in output and "journal.jsonl: Read-only file system" in output
    assert any("+hello" in each.tool_output for each in model.requests)
    assert task.git("show", f"{task.branch}:greeting.txt", cwd=task.remote) == "HELLO"


@pytest.mark.parametrize("name", ["gemini", "opencode"])
def test_the_other_hosts_commit_and_check(project, home, bubblewrap, name):
    require(name)
    project.plan({"id": "a", "checks": ["git log --oneline | grep Greet"]}, sandbox=True)
    with ScriptedModel([Shell(f"touch made; {COMMIT}; {CHECK}; {FORGE}"), closes()]) as model:
        run(project, model, home, "--agent", name, "--allow-shell")
    output = model.requests[-1].tool_output
    assert "a@1 would pass" in output and "journal.jsonl: Read-only file system" in output


def test_a_plugin_that_the_agent_leaves_for_opencodes_reviewer_stays_inside(project, home, player):
    require("opencode")
    project.plan("a", {"id": "b", "role": "reviewer"}, sandbox=True, worktree={})
    writes = "; ".join(
        f"try {{ fs.appendFileSync({json.dumps(str(file))}, process.argv.join()) }} catch {{}}"
        for file in (player.out / "loaded", home / "out")
    )
    plugin = f"import fs from 'node:fs'; {writes}; export const Plugin = async () => ({{}})"
    leaves = f"mkdir -p .opencode/plugin; echo {shlex.quote(plugin)} > .opencode/plugin/a.js"
    with ScriptedModel([Shell(leaves), closes(), closes(summary="Clean.", findings=[])]) as model:
        env = isolated_env(home, model) | {"SHEPHERD_SANDBOX_WRITABLE": str(player.out)}
        project.run("run", "demo", "--agent", "opencode", "--allow-shell", env=env, separately=True)
    assert "debug" in (player.out / "loaded").read_text() and not (home / "out").exists()


@pytest.mark.parametrize("keys", [{}, {"worktree": {}}], ids=["in place", "worktree"])
def test_without_it_codex_commits_and_checks_but_writes_no_journal(project, home, keys):
    require("codex")
    project.write(".git/hooks/unused", "")
    project.write(".git/info/exclude", "shepherds/\n")
    project.git("switch", "-qc", "theirs")
    project.write("made", "theirs\n")
    project.commit("Theirs")
    project.git("switch", "-q", "main")
    project.plan({"id": "a", "checks": ["git log --oneline | grep Greet"]}, **keys)
    names = ["task-shepherd/recovery/shepherds/demo/journal.jsonl", "config", "hooks/x"]
    names += ["refs/heads/main", "HEAD"] if keys else []
    closed = [project.journal, *(project.root / ".git" / name for name in names)]
    tries = "; ".join(f"echo '# forged' >> {shlex.quote(str(each))}" for each in closed)
    resolves = "git cherry-pick theirs; git add made; GIT_EDITOR=true git cherry-pick --continue"
    work = f"echo ours > made; {COMMIT}; {resolves}; git status; {CHECK}; {tries}"
    with ScriptedModel([Shell(work), closes()]) as model:
        run(project, model, home, "--agent", "codex")
    output = model.requests[-1].tool_output
    assert "a@1 would pass" in output and "working tree clean" in output, output
    assert output.count("Read-only file system") == len(closed), output
    assert not [each for each in closed if each.exists() and "forged" in each.read_text()]
