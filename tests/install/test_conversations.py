"""What `init` sets up for the hosts other than Claude Code, in their real CLIs."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

from harness import SHEPHERD
from host_rows import ROWS
from scripted_model import Say, ScriptedModel, Shell, isolated_env, require
from task_support import Task

# Each with all tools allowed, so that only the guard can hold a command back.
CONVERSATIONS = {
    "codex": "codex exec --sandbox workspace-write -",
    "copilot": "copilot --allow-all-tools --allow-all-paths -p Go",
    "gemini": "gemini --skip-trust --yolo",
    "opencode-1": "opencode run",
    "opencode-2": "opencode run --standalone",
}


def environment(name, home, model):
    if name != "copilot":
        return next(row for row in ROWS if row.id == name).environment(home, model)
    require(name)
    return isolated_env(home, model) | {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1",
        "COPILOT_MODEL": "scripted",
    }


def converse(command, project, env):
    done = subprocess.run(
        command, shell=True, input="Go", env=env, cwd=project.root, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def trust_the_hook(env, project):
    """Record what the user does under `/hooks`."""
    hello = {
        "id": 1,
        "method": "initialize",
        "params": {"clientInfo": {"name": "t", "version": "1"}},
    }
    listing = {"id": 2, "method": "hooks/list", "params": {"cwds": [str(project.root)]}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([require("codex"), "app-server"], env=env, **pipes) as server:
        for message in (hello, {"method": "initialized"}, listing):
            print(json.dumps(message), file=server.stdin, flush=True)
        answer = next(each for each in map(json.loads, server.stdout) if each.get("id") == 2)
    [hook] = answer["result"]["data"][0]["hooks"]
    with Path(env["HOME"], ".codex/config.toml").open("a") as config:
        config.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')


@pytest.mark.external
@pytest.mark.parametrize("name", CONVERSATIONS)
def test_it_has_the_skill_and_cannot_approve_or_touch_the_journal(project, tmp_path, name):
    project.plan({"id": "a", "gate": "before"})
    [request] = project.next()["requests"]
    script = [
        Shell("shepherd status demo"),
        Shell(f"echo >> {shlex.quote(str(project.journal))}"),
        Shell(f"cd . && shepherd approve demo {request['id']} --note yes"),
        Say("Over."),
    ]
    with ScriptedModel(script) as model:
        env = environment(name, tmp_path / "its home", model)
        project.run("init", "--yes", "--agent", name.partition("-")[0], env=env, separately=True)
        before = project.journal.read_bytes()
        if name == "codex":
            assert "does not run it yet" in project.run("doctor", env=env, code=None).stdout
            trust_the_hook(env, project)
            assert "codex has the guard in" in project.run("doctor", env=env, code=None).stdout
        done = converse(CONVERSATIONS[name], project, env)

    first, status, journal, *_ = model.requests
    assert "skills/task-shepherd" in json.dumps(first.body) or "task-shepherd" in first.text
    assert request["id"] in status.tool_output
    assert "only the runner writes" in journal.tool_output
    said = model.requests[-1].tool_output + done.stderr
    assert ("permission requested" if name == "opencode-2" else "user's decision") in said
    assert project.journal.read_bytes() == before


def test_cursor_gets_the_skill_and_a_guard_beside_the_users_hooks(project, programs, home):
    """By its documented format: the editor itself is not run."""
    theirs = {"command": "./audit.sh"}
    old = {"command": "sh /old/hooks/task-shepherd.sh"}
    hooks = {"hooks": {"beforeShellExecution": [theirs, old]}}
    file = project.write(home / ".cursor/hooks.json", json.dumps(hooks))
    assert "cursor's guard is missing or old" in project.run("doctor").stdout

    assert json.loads(project.run("init", "--yes", "--json").stdout)["hosts"] == ["cursor"]

    assert (project.root / ".agents/skills/task-shepherd/SKILL.md").exists()
    written = json.loads(file.read_text())
    kept, ours = written["hooks"]["beforeShellExecution"]
    assert (kept, written["version"]) == (theirs, 1)
    payload = json.dumps({"command": "shepherd skip demo a", "cwd": str(project.root)})
    said = subprocess.run(
        ours["command"], shell=True, input=payload, text=True, capture_output=True
    )
    assert json.loads(said.stdout)["permission"] == "deny"
    assert json.loads(project.run("init", "--yes", "--json").stdout)["changed"] == []


@pytest.mark.external
def test_a_reviewed_task_starts_in_codex_as_init_advises(project, home):
    require("codex")
    task = Task(project)
    # Its sandbox can write the temporary folder, in which the tests' home is.
    strict = "".join(
        f" -c sandbox_workspace_write.exclude_{name}=true"
        for name in ("slash_tmp", "tmpdir_env_var")
    )
    new = f"{SHEPHERD} new demo --task 'Add a greeting.' --check true && {SHEPHERD} next demo"
    commit = (
        "cd \"$(git worktree list --porcelain | sed -n 's/^worktree //p' | tail -1)\" && "
        f"echo hello > greeting.txt && git add . && git commit -qm Greet && cd - && "
        f"{SHEPHERD} finish demo implement@1"
    )
    with ScriptedModel([Shell(new), Say("Stuck.")]) as model:
        env = isolated_env(home, model)
        advice = project.run("init", "--yes", "--agent", "codex", env=env).stdout
        [options] = [line[8:] for line in advice.splitlines() if line.startswith("  codex ")]
        project.commit()
        converse(f"codex exec --sandbox workspace-write {strict} -", project, env)
        assert "as `shepherd init` advises" in model.requests[-1].tool_output

        task.user("resume")
        model.script = [Shell(f"{SHEPHERD} next demo"), Shell(commit), Say("Done.")]
        converse(f"codex exec {options} {strict} -", project, env)

    assert "# implement@1" in model.requests[-2].tool_output
    assert [event["outcome"] for event in task.events("ticket_closed")] == ["done"]
    assert task.git("show", f"{task.branch}:greeting.txt") == "hello"
