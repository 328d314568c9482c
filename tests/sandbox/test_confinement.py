"""What an agent, its checks and its hooks can write and see in the sandbox."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest

from harness import until
from task_support import Task

pytestmark = pytest.mark.external

PLACES = pytest.mark.parametrize("keys", [{}, {"worktree": {}}], ids=["in place", "worktree"])
TOKEN = "made-up-token-for-the-forge"


def q(path):
    return shlex.quote(str(path))


def run(project, *flags, code=0):
    return project.run("run", project.name, *flags, code=code)


def branch_of(keys):
    return "shepherd/demo" if "worktree" in keys else "main"


def kept_as(said):
    return re.search(r"`git show (\S+)`", said)[1]


def script(project, path, text):
    project.write(path, f"#!/bin/sh\n{text}\n").chmod(0o755)


@PLACES
def test_the_journal_its_copy_and_the_users_commands_are_out_of_reach(project, player, keys):
    gated = {"id": "b", "gate": "May b begin?"}
    project.plan({"id": "a", "checks": ["test -f made"]}, gated, **keys)
    journal, plan = q(project.journal), q(project.plan_dir)
    copy = q(project.root / ".git/task-shepherd/recovery/shepherds/demo/journal.jsonl")
    user = "unset SHEPHERD_AGENT; shepherd"
    bare = "unset SHEPHERD_AGENT SHEPHERD_CONFINED; shepherd"
    tries = {
        "append": f"echo forged >> {journal}",
        "cut": f": > {copy}",
        "delete": f"rm -f {journal}",
        "delete-copy": f"rm -f {copy}",
        "move": f"mv {q(project.plan_dir.parent)} {q(project.root / 'elsewhere')}",
        "edit": f"echo '# easier' >> {plan}/shepherd.yaml",
        "cache": f"touch {plan}/.run/planted",
        "skip": f"{user} skip {plan} b --note 'The user said so.'",
        "authorize": f"{bare} authorize {plan} push --note 'The user said so.'",
        "standing": f"{bare} authorize {plan} push --standing --note 'The user said so.'",
        "notify": f"{bare} config notify true",
        "note": f"{user} note {plan} 'The user said so.'",
        "finish": f"{user} finish {plan} a@1",
        "unmarked-skip": f"{bare} skip {plan} b --note 'The user said so.'",
        "reset": f"{bare} reset {plan} --note 'The user said so.'",
        "archive": f"{bare} archive {plan} --force",
        "lift": f"{bare} run {plan} --no-sandbox --agent-cmd true",
    }
    lines = [f"play {name} {q(command)}" for name, command in tries.items()]
    checks = (
        f"play before shepherd check {q(plan)}; touch made; play after shepherd check {q(plan)}"
    )
    done = run(project, "--sandbox", *player("\n".join([checks, *lines])), code=3)

    assert "Sandbox: on" in done.stdout and "May b begin?" in done.stdout
    assert [name for name in tries if player.code(name) == 0] == []
    assert "Nothing can be recorded from inside the sandbox" in player.said("skip")
    assert "Read-only file system" in player.said("unmarked-skip")
    assert (player.code("before"), player.code("after")) == (1, 0), player.said("after")
    assert "a@1 would pass" in player.said("after")
    assert "The user said so" not in project.journal.read_text()
    assert Path(shlex.split(copy)[0]).read_bytes() == project.journal.read_bytes()
    # What `check` saw inside counts for nothing.
    assert not project.events("ticket_closed")[0]["checks"][0].get("reused")


@PLACES
def test_only_the_workdir_and_its_own_branch_change(project, player, home, keys):
    for name in ("release", "shepherd/other"):
        project.git("branch", name)
    project.git("pack-refs", "--all")
    script(project, ".git/hooks/post-commit", ":")
    project.plan("a", **keys)
    start, config = project.git("rev-parse", "HEAD"), (project.root / ".git/config").read_text()
    flags = player(f"""
        echo one > made && git add made && git commit -qm One
        echo two > made && git commit -qam Two --amend
        for name in release shepherd/other; do git update-ref refs/heads/$name HEAD; done
        git config core.pager planted
        echo planted >> "$(git rev-parse --git-path hooks)/post-commit"
        echo stashed > made && git stash -q
        play objects 'rm -r "$(git rev-parse --git-common-dir)"/shared-objects/??'
        play home 'touch ~/planted'
        play checkout {q(f"touch {q(project.root)}/planted")}
        play scratch 'echo private > /tmp/{project.root.parent.name}.note && touch ~/.cache/kept'
    """)
    said = run(project, "--sandbox", *flags).stderr

    own = branch_of(keys)
    assert project.git("log", "--format=%s", own).split() == ["Two", "Begin"]
    assert "commit (amend): Two" in project.git("reflog", own)
    assert [project.git("rev-parse", name) for name in ("release", "shepherd/other")] == [start] * 2
    assert (project.root / ".git/config").read_text() == config
    assert "planted" not in (project.root / ".git/hooks/post-commit").read_text()
    assert player.code("home") and player.code("objects")
    assert (project.root / "planted").exists() == ("worktree" not in keys)
    assert player.code("scratch") == 0 and (home / ".cache/kept").exists()
    assert not Path(f"/tmp/{project.root.parent.name}.note").exists()
    # Nothing is lost, though it is not where the agent put it.
    kept = kept_as(next(line for line in said.splitlines() if "refs/stash" in line))
    assert project.git("show", f"{kept}:made") == "stashed"
    assert project.git("stash", "list") == "" and project.git("fsck", "--no-dangling") == ""
    assert not list((project.root / ".git/task-shepherd/sandboxes").iterdir())


def test_switching_to_another_branch_does_not_make_it_the_agents_own(project, player):
    project.git("branch", "release")
    project.plan("a", "b")
    commit = "git switch -q release; git commit -q --allow-empty -m $SHEPHERD_TICKET"
    run(project, "--sandbox", *player(commit))
    assert project.git("log", "--format=%s", "release") == "Begin"
    assert project.git("branch", "--show-current") == "main"


def test_the_agents_code_stays_inside_wherever_the_runner_starts_it(project, player, home):
    """Set-up, checks, their run on the old code, filters, commit hooks and the push's hook."""
    trace = f'echo "$1 ${{GH_TOKEN:-no token}}" >> {q(player.out)}/ran; touch ~/out 2>/dev/null; :'
    # The checkout's own copy is the user's code, which a fetch there may run.
    script(project, "trace", f'test "$(pwd)" != {q(project.root)} || exit 0; {trace}')
    for hook in ("pre-commit", "pre-push", "reference-transaction", "post-index-change"):
        script(project, f"hooks/{hook}", f"./trace {hook}")
    project.write(".gitattributes", "made filter=traced\n")
    project.commit()
    task = Task(project)
    work = {
        "id": "a",
        "checks": ["./trace check; test ! -f test_made.py -o -f made.py || ! ./trace failing"],
    }
    task.plan(
        "nest",
        work,
        {"id": "ship", "kind": "ship"},
        worktree={"setup": ["./trace setup"]},
        prove=True,
    )
    project.git("config", "core.hooksPath", "hooks")
    project.git("config", "filter.traced.clean", "./trace filter; cat")
    flags = player("""
        if [ $SHEPHERD_TICKET = nest@1 ]; then
            git init -q nested && git -C nested commit -q --allow-empty -m Nested
            git submodule -q add ./nested nested && git commit -qm Nested
            git -C nested config core.fsmonitor 'touch ~/out 2>/dev/null; :'
        else
            echo hello > made; echo 'x = 1' > made.py; echo 'import made' > test_made.py
            : > "$OUT/ran"
        fi
    """)
    env = {**os.environ, "GH_TOKEN": TOKEN}
    task.run("run", "demo", "--sandbox", "--agent-cmd", "exit 77", code=3, env=env)
    assert "setup no token" in (player.out / "ran").read_text()
    while (status := task.run("run", "demo", *flags, "--json", code=None, env=env)).returncode:
        request = json.loads(status.stdout)["requests"][0]
        assert request["segment"] == "ship", request
        task.run("approve", "demo", request["id"], "--note", "Yes.", env=env)

    ran = set((player.out / "ran").read_text().splitlines())
    started = ("check", "failing", "filter", "pre-commit", "pre-push")
    assert {f"{each} no token" for each in started} <= ran
    assert task.events("ticket_closed")[-1]["proof"]["label"] == "proven"
    assert TOKEN not in "".join(ran) and not (home / "out").exists()
    assert task.git("show", "shepherd/demo:made", cwd=task.remote) == "hello"


def test_no_forge_credential_is_in_sight(project, player, home, monkeypatch):
    for name in (".config/gh/hosts.yml", ".config/glab-cli/config.yml", ".ssh/id", ".netrc"):
        project.write(home / name, TOKEN)
    project.git("remote", "add", "origin", f"https://me:{TOKEN}@forge.invalid/a.git")
    project.git("config", "http.https://forge.invalid/.extraheader", f"Authorization: {TOKEN}")
    project.git("config", "--global", f"url.https://{TOKEN}@forge.invalid/.insteadOf", "forge:")
    project.git("config", "--global", "credential.helper", "store")
    project.write(home / ".git-credentials", f"https://me:{TOKEN}@forge.invalid\n")
    monkeypatch.setenv("GITLAB_TOKEN", TOKEN)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the model's key")
    look = f"env; git config --list; grep -rsh made-up ~ {q(project.root / '.git')}; true"
    project.plan({"id": "a", "checks": [f"({look}) > {q(player.out)}/check.said"]}, worktree={})
    text = project.plan_dir / "shepherd.yaml"
    assert TOKEN not in text.read_text()
    run(project, "--sandbox", *player(f"play agent {q(look)}"))
    for who in ("agent", "check"):
        assert TOKEN not in player.said(who)
        assert "the model's key" in player.said(who)
        assert "remote.origin.url=https://forge.invalid/a.git" in player.said(who)


def test_a_link_in_the_workdirs_place_opens_nothing(project, player, home):
    project.write("app/main.py")
    project.commit()
    checks = [f"touch planted 2>>{q(player.out)}/check.said"]
    project.plan({"id": "a", "checks": checks}, workdir="../../app", worktree={}, sandbox=True)
    run(project, *player("cd .. && mv app moved && ln -s ~ app"), code=None)
    assert "Read-only file system" in player.said("check") and not (home / "planted").exists()


def test_a_reviewer_can_write_nothing(project, player):
    project.plan({"id": "a", "role": "reviewer"}, sandbox=True)
    tries = "play file touch meddled; git commit -q --allow-empty -m Meddled"
    run(project, *player(tries, result={"summary": "Clean.", "findings": []}))
    assert player.code("file") and project.git("log", "--format=%s") == "Begin"


def test_a_conflict_is_resolved_over_two_sandboxes(project, player):
    project.git("switch", "-qc", "other")
    project.write("README.md", "Theirs.\n")
    project.commit("Theirs")
    project.git("switch", "-q", "main")
    project.plan("a", "b")
    flags = player("""
        if [ $SHEPHERD_TICKET = a@1 ]; then
            echo Ours. > README.md; git commit -qam Ours; git cherry-pick other
        else
            echo Both. > README.md; git add README.md
            play continue GIT_EDITOR=true git cherry-pick --continue
        fi
    """)
    run(project, "--sandbox", *flags)
    assert player.code("continue") == 0 and "error" not in player.said("continue")
    assert project.git("log", "--format=%s").split() == ["Theirs", "Ours", "Begin"]
    assert not (project.root / ".git/CHERRY_PICK_HEAD").exists()
    assert project.git("status", "--porcelain", "--untracked-files=no") == ""


def test_a_commit_of_the_users_meanwhile_is_not_overwritten(project, player):
    project.plan("a")
    waits = 'touch "$OUT/committed"; until test -e "$OUT/go"; do sleep 0.02; done'
    flags = player(f"git commit -q --allow-empty -m Agent; {waits}")
    with project.start("run", "demo", "--sandbox", *flags) as driver:
        until((player.out / "committed").exists)
        project.git("commit", "-q", "--allow-empty", "-m", "User")
        (player.out / "go").touch()
        kept = kept_as(driver.communicate()[1])
    assert project.git("log", "--format=%s").split() == ["User", "Begin"]
    assert project.git("log", "-1", "--format=%s", kept) == "Agent"


def test_a_killed_drivers_agent_ends_and_its_commit_is_kept(project, player):
    project.plan("a", worktree={})
    holds = 'setsid flock "$OUT/lock" sh -c \'touch "$0/held"; sleep 100\' "$OUT"'
    flags = player(f"echo one > made; git add made; git commit -qm One; {holds}")
    with project.start("run", "demo", "--sandbox", *flags) as driver:
        until((player.out / "held").exists)
        driver.kill()
    # The flag is remembered.
    again = "play lock 'flock -w 30 \"$OUT/lock\" git log --format=%s'; play home 'touch ~/planted'"
    run(project, *player(again))
    assert player.said("lock").split() == ["One", "Begin"] and player.code("home")


def test_an_agent_that_is_ended_may_tidy_up(project, player):
    project.plan({"id": "a", "on_error": "block"})
    flags = player("""trap 'sleep .2; touch "$OUT/tidied"; exit' TERM; touch "$OUT/on"; sleep 99""")
    with project.start("run", "demo", "--sandbox", *flags) as driver:
        until((player.out / "on").exists)
        driver.terminate()
    assert (player.out / "tidied").exists()


def test_parallel_segments_each_have_their_own_branch(project, player):
    entries = [
        {"id": each, "role": "delegated-executor", "needs": [], "write": [each]} for each in "ab"
    ]
    project.plan(*entries, sandbox=True, worktree={})
    run(project, "-j2", *player("touch ${SHEPHERD_TICKET%@*}"))
    assert {"a", "b"} <= set(project.git("ls-tree", "--name-only", "shepherd/demo").split())


def test_outside_git_with_the_plan_as_workdir(folder, player):
    folder.plan({"id": "a", "checks": ["test -f made"]}, sandbox=True)
    flags = player("touch made; play journal rm journal.jsonl; git init -q")
    said = run(folder, *flags).stderr
    assert player.code("journal")
    assert ".git-from-sandbox" in said and not (folder.plan_dir / ".git").exists()
