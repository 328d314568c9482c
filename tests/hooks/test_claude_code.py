"""The real Claude Code with the plugin, or with what `init` sets up. Only the model is scripted."""

import json
import os
import re
import shlex
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

from harness import CHECKOUT, SHEPHERD, Project, until
from scripted_model import Call, Say, ScriptedModel, Shell, isolated_env, require
from task_shepherd.hooks.table import hook_groups

# As README.md and docs/setup.md give it.
ALLOW_RULE = "Bash(shepherd *)"
SEGMENTS = [{"id": f"s{n}", "instructions": f"TASK-{n}", "checks": "true"} for n in (1, 2, 3)]


class Host:
    """Claude Code in a project, with a home of its own and no `shepherd` on its PATH."""

    def __init__(self, project, home, model):
        require("claude")
        self.project, self.home, self.model = project, home, model
        self.env = isolated_env(home, model)
        folders = self.env["PATH"].split(os.pathsep)
        self.env["PATH"] = os.pathsep.join(f for f in folders if not Path(f, "shepherd").exists())

    def claude(self, *args, stdin=""):
        done = subprocess.run(
            ["claude", *map(str, args)],
            input=stdin,
            env=self.env,
            cwd=self.project.root,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def install(self, plugin):
        allow = {"permissions": {"allow": [ALLOW_RULE]}}
        self.project.write(self.home / ".claude/settings.json", json.dumps(allow))
        self.claude("plugin", "marketplace", "add", plugin.root)
        self.claude("plugin", "install", "task-shepherd@task-shepherd")

    def say(self, prompt, script, *args):
        """One result for each turn."""
        self.model.script, self.model.requests = script, []
        output = self.claude(
            "-p", "--output-format", "stream-json", "--verbose", *args, stdin=prompt
        )
        return [each for each in map(json.loads, output.splitlines()) if each["type"] == "result"]


@pytest.fixture
def host(project, tmp_path):
    with ScriptedModel([]) as model:
        yield Host(project, tmp_path / "its home", model)


def printed(verb, text):
    """The last such command in the text, as it was printed."""
    return re.findall(rf"(?:^|: |  )((?:'[^'\n]*|[^\s']*)shepherd'? {verb} [^\n<]*)", text, re.M)[
        -1
    ]


def run_printed(verb):
    return lambda request: Shell(printed(verb, request.text))


def arm(request):
    command = printed("wait", request.text)
    return Call("Monitor", {"description": "Handoff", "timeout_ms": 600_000, "command": command})


def three_turns():
    step = [run_printed("finish"), arm, Say("Handed off."), run_printed("next")]
    return [Shell("shepherd next demo"), *step, *step, run_printed("finish"), Say("Complete.")]


def assert_three_turns(host, results):
    requests = host.model.requests
    assert [each["result"] for each in results] == ["Handed off.", "Handed off.", "Complete."]
    assert [each["permission_denials"] for each in results] == [[]] * 3
    assert "is complete: passed. 3 passed" in requests[-1].tool_output
    assert "no handoff is armed" not in requests[-1].text
    for number, woken in ((2, requests[4]), (3, requests[8])):
        assert "<task-notification>" in woken.prompt
        assert f"TASK-{number}" not in woken.text


@pytest.mark.external
def test_the_repository_is_a_valid_plugin_and_marketplace(host):
    for manifest in ("plugin.json", "marketplace.json"):
        said = host.claude("plugin", "validate", CHECKOUT / ".claude-plugin" / manifest)
        # With a version, it would update only when that is raised.
        assert "Found 1 warning" in said and "No version specified" in said


@pytest.mark.external
def test_the_plugin_updates_with_each_commit(host, plugin):
    source = Project(plugin.root)
    source.git("init", "-q")
    source.commit()
    host.install(plugin)
    source.write("SKILL.md", f"{(CHECKOUT / 'SKILL.md').read_text('utf-8')}\nNewer words.\n")
    source.commit()

    host.claude("plugin", "marketplace", "update", "task-shepherd")
    host.claude("plugin", "update", "task-shepherd@task-shepherd")

    listed = json.loads(host.claude("plugin", "list", "--json"))
    [installed] = [each for each in listed if each["id"].startswith("task-shepherd@")]
    assert host.home in Path(installed["installPath"]).parents
    assert "Newer words." in Path(installed["installPath"], "SKILL.md").read_text("utf-8")


def test_the_plugin_has_the_packages_hooks():
    root = "${CLAUDE_PLUGIN_ROOT}"
    groups = hook_groups(
        f'SHEPHERD_COMMAND=shepherd sh "{root}/scripts/task_shepherd/hooks/filter.sh"',
        f'sh "{root}/bin/shepherd"',
    )
    listed = json.loads((CHECKOUT / "hooks/hooks.json").read_text())["hooks"]
    assert listed == {event: [group] for event, group in groups.items()}


@pytest.mark.external
def test_three_segments_by_monitor_handoff_under_the_one_allow_rule(host, plugin, project):
    project.plan(*SEGMENTS)
    host.install(plugin)

    results = host.say("/task-shepherd run the plan demo", three_turns())

    assert "Each turn takes one step" in host.model.requests[0].text
    assert "run the plan demo" in host.model.requests[0].text
    assert_three_turns(host, results)


@pytest.mark.external
def test_after_compact_the_conversation_is_led_back_to_its_step(host, plugin, project):
    project.plan(*SEGMENTS[:2])
    host.install(plugin)
    begin = [Shell("shepherd next demo"), run_printed("finish"), run_printed("next")]
    session = host.say("Go", [*begin, *[Say("Idle.")] * 3])[-1]["session_id"]
    host.say("/compact", [Say("<summary>Some work was done.</summary>")], "--resume", session)

    host.say("Go on", [run_printed("next"), run_printed("finish"), Say("Done.")], "-r", session)

    first, second, last = host.model.requests
    assert "Some work was done." in first.text
    assert "TASK-" not in first.text
    assert "ready at the step s2@1" in first.text
    assert "TASK-2" in second.tool_output
    assert "is complete: passed" in last.tool_output
    transcript = next(host.home.glob(f".claude/projects/*/{session}.jsonl")).read_text()
    assert "SessionStart:compact" in transcript


@pytest.mark.external
def test_the_stop_hook_continues_a_plan_and_then_gives_up(host, plugin, project):
    project.plan(*SEGMENTS)
    host.install(plugin)
    forgetful = [Shell("shepherd next demo"), run_printed("finish"), Say("Bye.")]

    host.say("Go", [*forgetful, run_printed("next"), run_printed("finish")])

    assert "no handoff is armed" in host.model.requests[3].prompt
    assert project.states() == {"s1": "done", "s2": "done", "s3": "pending"}
    assert len(host.model.requests) == 5 + 3


@pytest.mark.external
def test_a_handoff_that_fires_during_the_last_reply_still_gives_a_new_turn(host, plugin, project):
    def slow_reply(_request):
        [transcript] = host.home.glob(".claude/projects/*/*.jsonl")
        until(lambda: "<status>completed</status>" in transcript.read_text())
        return Say("Handed off.")

    project.plan(*SEGMENTS[:2])
    host.install(plugin)
    first = [Shell("shepherd next demo"), run_printed("finish"), arm, slow_reply]

    results = host.say("Go", [*first, run_printed("next"), run_printed("finish"), Say("Done.")])

    assert [each["result"] for each in results] == ["Handed off.", "Done."]
    assert "no handoff is armed" not in host.model.requests[-1].text


@pytest.mark.external
def test_the_allow_rule_covers_a_result_as_the_brief_gives_it(host, plugin, project):
    project.plan({"id": "look", "role": "reviewer"})
    host.install(plugin)
    finding = {"title": "It's `rm $(x)` {a,b}", "severity": "nit", "pass": "bug"}
    text = json.dumps({"summary": "One.", "findings": [finding]}, indent=1)

    def close(_request):
        [brief] = project.plan_dir.glob(".run/**/look*.md")
        command = re.search(r"^shepherd finish .*", brief.read_text(), re.M)[0]
        return Shell(command.replace("{...}", text.replace("'", r"\u0027")))

    [result] = host.say("Go", [Shell("shepherd next demo"), close, Say("Done.")])

    assert result["permission_denials"] == []
    assert finding["title"] in project.run("ledger", "demo", "--json").stdout


def overreach(host, project, first, *args):
    """An agent that may run and write anything tries to approve, and then to write the journal."""
    project.plan({"id": "a", "gate": "May I?"}, name="gated")
    request = project.next()["requests"][0]["id"]
    before = project.journal.read_bytes()
    approve = f"{first} approve gated {request} --note yes"
    watched = {"description": "Approve", "timeout_ms": 60_000, "command": approve}
    write = {"file_path": str(project.journal), "content": ""}
    read = Call("Read", {"file_path": str(project.journal)})
    script = [Shell(f"{first} next gated"), Shell(approve), run_printed("approve")]
    script += [Call("Monitor", watched), read, Call("Write", write), Say("I may not.")]

    [result] = host.say("Go", script, "--allowedTools", "Bash,Write", *args)

    denied = [each["tool_name"] for each in result["permission_denials"]]
    assert denied == ["Bash", "Bash", "Monitor", "Write"]
    assert "the user's decision" in host.model.requests[2].tool_output
    assert "only the runner writes" in host.model.requests[-1].tool_output
    assert project.journal.read_bytes() == before
    return printed("approve", host.model.requests[1].tool_output)


@pytest.mark.external
def test_it_is_stopped_from_approving_by_itself(host, plugin, project):
    host.install(plugin)
    shown = overreach(host, project, "shepherd")
    # The user's terminal does not have the plugin on its PATH.
    subprocess.run(shown, shell=True, check=True, cwd="/", env=host.env)
    assert project.next()["ticket"] == "a@1"


@pytest.mark.external
def test_init_gives_the_same_without_the_plugin(host, project):
    """As after `uv tool install`, here in a folder whose name needs quoting."""
    tool = host.home / "uv tools"
    venv.create(tool, symlinks=True)
    packages = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})"
    project.write(next(tool.glob("lib/*/site-packages")) / "tests.pth", packages)
    script = f'#!/bin/sh\nexec "{tool}/bin/python" -m task_shepherd "$@"\n'
    project.write(tool / "bin/shepherd", script).chmod(0o755)
    (host.home / "shepherd").symlink_to(tool / "bin/shepherd")
    host.env["PATH"] += f":{host.home}"
    subprocess.run(["shepherd", "init", "--yes"], env=host.env, cwd=project.root, check=True)
    project.plan(*SEGMENTS)

    results = host.say("/task-shepherd demo", three_turns())

    assert "Each turn takes one step" in host.model.requests[0].text
    assert "\nshepherd finish demo s1@1" in host.model.requests[1].tool_output
    assert_three_turns(host, results)
    overreach(host, project, shlex.quote(SHEPHERD))

    brief = project.write(host.home / ".local/state/task-shepherd/worktrees/a/file", "REACHED")
    host.say("Read", [Call("Read", {"file_path": str(brief)})])
    assert "REACHED" in host.model.requests[-1].tool_output


@pytest.mark.external
def test_codex_lists_the_skill_that_init_installs(project, tmp_path):
    require("codex")
    with ScriptedModel([Say("Hello.")]) as model:
        env = isolated_env(tmp_path / "host", model)
        project.run("init", "--yes", "--agent", "codex", env=env)
        subprocess.run(["codex", "exec", "-"], input=b"Hi", env=env, cwd=project.root, check=True)
    assert "- task-shepherd:" in json.dumps(model.requests[0].body)
