"""The Agent Client Protocol beyond the contract test: permissions, failures and any command."""

import json
import os
import shutil

import pytest

from scripted_model import Call, Refuse, Say, ScriptedModel, Shell, isolated_env, require
from task_shepherd.agents.acp.permissions import Permissions, only_reads
from task_shepherd.agents.catalog import NAMED_HOSTS
from task_shepherd.agents.output import Fields

NO_RETRY = {"on_error": "block"}
DONE = Say('{"status": "done"}')


def test_only_one_plain_git_command_reads():
    reading = [
        "git diff main...HEAD~2 -- src/a.py",
        "git --no-pager log --format='%h | %s' -- '*.py'",
        'git show "HEAD^:a b.txt"',
    ]
    others = [
        *("", "git", "git commit", "git -c core.pager=sh log", "git logx", "A=1 git log"),
        *("git log > a", "git log | sh", "git log; a", "git log && a", "git log\na", "git log 'a"),
        *("git log $(a)", 'git log "$(a)"', "git log `a`", "git log *", "git log {--output=a,}"),
        *("git log --output=a", "git log '--out'put=a", "git diff --no-index a b"),
        *("git diff /dev/null a", "git diff ../a b", "git diff ~/a b", "git blame --contents a b"),
    ]
    assert [command for command in (*reading, *others) if only_reads(command)] == reading


def test_what_each_mode_is_allowed(tmp_path):
    work, plan = tmp_path / "work", tmp_path / "plan"
    work.mkdir()
    (work / "link").symlink_to(tmp_path)

    def allowed(kind, *paths, **raw):
        call = Fields(
            {"kind": kind, "locations": [{"path": str(p)} for p in paths], "rawInput": raw}
        )
        modes = [(False, True), (True, False), (True, True)]
        return [not Permissions([str(work), str(plan)], *mode).refusal(call) for mode in modes]

    assert allowed("read", "a", plan / "b") == [True, True, True]
    assert allowed("execute", command=["git", "status"]) == [True, True, True]
    assert allowed("edit", work / "new/a") == [False, True, True]
    assert allowed("switch_mode") == [False, False, False]
    for path in ("../a", "link/a", ".git/hooks/pre-commit", "~/a", "a\0", plan / "journal.jsonl"):
        assert allowed("edit", "fine", path) == [False, False, True], path
    for kind in ("edit", "execute", "fetch", "other", None):
        assert allowed(kind) == [False, False, True], kind
    assert allowed("read", tmp_path / "secret") == [False, False, True]


def test_a_settings_file_that_qwen_would_rewrite_is_named(folder):
    def warnings(text):
        folder.write(".qwen/settings.json", text)
        return NAMED_HOSTS["qwen"].warnings(folder.root, may_use_shell=True)

    assert "rewrites" in warnings('// ours\n{"url": "https://a.invalid"}')[0]
    assert not warnings('{"$version": 4}')


@pytest.mark.process
@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("acp:", "Give a command"),
        ("acp:'open", "is no command"),
        ("acp:no-such-agent --x=1", "`no-such-agent` is not on PATH"),
        ("acp:./agent", "full path"),
        ("acp:echo hello", "hung up"),
        ("acp:cat", "could not start"),
    ],
)
def test_a_command_that_is_no_agent_spends_no_retry(folder, name, said):
    folder.plan("a")
    assert said in folder.run("run", "demo", "--agent", name, "--allow-shell", code=2).stderr
    assert not (folder.journal.exists() and folder.events("ticket_closed"))


def run(project, model, home, *flags, code=0, **more):
    env = isolated_env(home, model) | more
    return project.run("run", "demo", *flags, env=env, code=code, separately=True)


def runs(project):
    return [event["run"] for event in project.events("agent_ran")]


@pytest.mark.external
def test_any_command_is_resumed_priced_and_said_not_to_be_read_only(project, home):
    require("opencode")
    project.plan({"id": "judge", "role": "reviewer", **NO_RETRY})
    clean = {"status": "done", "result": {"summary": "Clean.", "findings": []}}
    # It reports cost only for a model whose size it knows.
    limit = {"limit": {"context": 100_000, "output": 4000}}
    sized = {"provider": {"scripted": {"models": {"scripted": limit}}}}
    flags = ("--agent", "acp:opencode acp", "--model", "scripted/scripted")
    with ScriptedModel([Shell("git log"), Say("Looks fine."), Say(json.dumps(clean))]) as model:
        said = run(project, model, home, *flags, OPENCODE_CONFIG_CONTENT=json.dumps(sized)).stdout
    assert "cannot be held read-only" in said and "may report no cost" in said
    first, second = runs(project)
    assert (first["outcome"], second["outcome"]) == ("no-result", "done")
    assert first["session"] == second["session"] and "Looks fine." in model.requests[-1].text
    assert (first["cost"], second["cost"]) == pytest.approx((0.009, 0.0045))


@pytest.mark.external
def test_without_the_shell_copilot_edits_and_is_told_what_was_refused(project, home):
    require("copilot")
    project.plan({"id": "a", "checks": ["test -f made", "test ! -e ran"], **NO_RETRY})
    create = Call("create", {"path": str(project.root / "made"), "file_text": "x"})
    flags = ("--agent", "copilot", "--no-allow-shell", "--max-cost", "5", "--model", "other")
    with ScriptedModel([Shell("touch ran"), create, DONE]) as model:
        said = run(project, model, home, *flags).stdout
    assert "copilot reports no cost" in said
    assert "has not allowed the shell" in model.requests[1].text
    assert model.requests[0].body["model"] == "other"
    assert [each["tokens"] for each in runs(project)] == [3300]


@pytest.mark.external
def test_the_errors_of_copilot_and_qwen_are_understood(project, home):
    require("copilot")
    require("qwen")
    project.plan({"id": "a", **NO_RETRY}, agent="copilot", fallback="qwen")
    with ScriptedModel([Refuse(402), Refuse(401)]) as model:
        said = run(project, model, home, "--allow-shell", code=3).stderr
    assert [each["outcome"] for each in runs(project)] == ["billing", "sign-in"]
    assert "copilot cannot pay" in said and "sign-in of qwen failed" in said
    assert not project.events("ticket_closed")


@pytest.mark.external
@pytest.mark.parametrize("name", ["copilot", "qwen"])
def test_in_the_sandbox_a_writer_commits_and_a_reviewer_is_resumed(project, home, name):
    require(name)
    if not shutil.which("bwrap"):
        pytest.skip("needs bubblewrap: see .ci/install/")
    writes = {"id": "a", "checks": ["git log --oneline | grep Made"], **NO_RETRY}
    project.plan(writes, {"id": "judge", "role": "reviewer", **NO_RETRY}, sandbox=True)
    commit = Shell("touch made; git add made; git commit -qm Made; touch ~/outside")
    clean = {"status": "done", "result": {"summary": "Clean.", "findings": []}}
    with ScriptedModel([commit, DONE, Say("Looks fine."), Say(json.dumps(clean))]) as model:
        run(project, model, home, "--agent", name, "--allow-shell")
    assert [each["outcome"] for each in runs(project)] == ["done", "no-result", "done"]
    assert "Read-only file system" in model.requests[1].tool_output
    assert "Do judge." in model.requests[-1].text


@pytest.mark.process
def test_a_plain_turn_imports_none_of_it(folder):
    folder.plan("a")
    env = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    for command in (["next", "demo"], ["finish", "demo", "a@1"]):
        imported = folder.run(*command, env=env, separately=True).stderr
        assert "task_shepherd.runner" in imported and ".acp" not in imported
