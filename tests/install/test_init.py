import json
import os
import pty
import shutil
import subprocess

import pytest

from harness import CHECKOUT, SHEPHERD
from task_shepherd.config.settings import read_config
from task_shepherd.errors import BadInput
from task_shepherd.install.hosts import install_skill
from task_shepherd.install.settings_file import Settings

SKILL = (CHECKOUT / "SKILL.md").read_text("utf-8")
LOCAL = ".claude/settings.local.json"
THEIR_HOOK = {"hooks": [{"type": "command", "command": "say done"}]}
THEIRS = {
    "model": "größer",
    "permissions": {"allow": ["Bash(make *)"], "deny": ["Read(.env)"]},
    "hooks": {"Stop": [THEIR_HOOK]},
}


@pytest.fixture(autouse=True)
def hosts(programs, home):
    """Claude Code is told by its folder and Codex by its program, which `init` never starts."""
    (home / ".claude").mkdir()
    (programs / "codex").touch(0o755)


def files(*roots):
    paths = [path for root in roots for path in root.rglob("*") if path.is_file()]
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}


def settings(project, name=LOCAL):
    return json.loads((project.root / name).read_text("utf-8"))


def test_it_sets_a_repository_up_and_then_changes_nothing(project, home):
    project.write("package.json", '{"scripts": {"test": "node --test"}}')
    inner = project.write("src/a.js").parent

    assert "Test command: npm test" in project.run("init", "--yes", cwd=inner).stdout

    for host in (".claude", ".agents"):
        assert (project.root / host / "skills/task-shepherd/SKILL.md").read_text("utf-8") == SKILL
    assert read_config(project.root)[:2] == ("builtin", "builtin")
    assert settings(project)["permissions"] == {
        "allow": ["Bash(shepherd *)", f"Bash({SHEPHERD} *)"],
        "additionalDirectories": [f"{home}/.local/state/task-shepherd/worktrees"],
    }
    assert LOCAL not in project.git("status", "--porcelain", "-uall")
    before = files(project.root, home)
    assert json.loads(project.run("init", "--yes", "--json").stdout)["changed"] == []
    assert files(project.root, home) == before


def test_an_update_midway_keeps_the_plan_the_configuration_and_other_settings(project, home):
    project.write(LOCAL, json.dumps(THEIRS))
    project.run("init", "--yes", "--code-review", "none")
    config = project.root / ".agents/task-shepherd-config.md"
    config.write_text(config.read_text() + "\nMy own words.\n")
    project.plan("a", "b")
    project.step()
    theirs = files(project.plan_dir) | {config: files(config.parent)[config]}
    # As an older release left them.
    shutil.rmtree(project.root / ".claude/skills")
    project.write(home / ".claude/hooks/task-shepherd.sh", "old")
    project.write(LOCAL, json.dumps(settings(project)).replace(f"stop {SHEPHERD}", "stop /old"))

    project.run("init", "--yes")
    project.run("init", "--yes")

    now = settings(project)
    assert theirs.items() <= files(project.root).items()
    assert (list(now), now["model"]) == (list(THEIRS), "größer")
    assert now["permissions"]["allow"][0] == "Bash(make *)"
    assert now["permissions"]["deny"] == ["Read(.env)"]
    first, ours = now["hooks"]["Stop"]
    assert (first, ours["hooks"][0]["command"].endswith(f"stop {SHEPHERD}")) == (THEIR_HOOK, True)
    assert "pre-tool-use" in (home / ".claude/hooks/task-shepherd.sh").read_text()
    assert (project.root / ".claude/skills/task-shepherd/SKILL.md").exists()
    assert project.next()["ticket"] == "b@1"


def test_an_old_skill_is_refreshed_and_an_edited_one_is_kept(folder, monkeypatch):
    installed = folder.write("skill/notes.md").parent
    with monkeypatch.context() as earlier:
        earlier.setattr(
            "task_shepherd.install.hosts.bundled",
            lambda _: folder.write("old.md", "An older release."),
        )
        install_skill(installed)
    install_skill(installed)
    assert sorted(path.name for path in installed.glob("*.md*")) == ["SKILL.md", "notes.md"]

    folder.write("skill/SKILL.md", "Mine.")
    install_skill(installed)
    assert (installed / "SKILL.md").read_text("utf-8") == SKILL
    assert (installed / "SKILL.md.edited").read_text() == "Mine."


def test_away_from_a_terminal_it_grants_and_chooses_nothing(project):
    output = project.run("init").stdout
    assert list(settings(project)) == ["hooks"]
    assert read_config(project.root)[:2] == ("", "")
    assert "Bash(shepherd *)" in output


@pytest.mark.process
def test_at_a_terminal_it_asks(project):
    project.write(".claude/skills/strict-review/SKILL.md", "Be strict.")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"misspelt\nstrict-review\n\nn\n")
    with project.start("init", stdin=terminal) as process:
        asked = process.communicate()[1]
    for each in (keyboard, terminal):
        os.close(each)
    assert "builtin, strict-review, none" in asked
    assert "additionalDirectories" in asked
    assert read_config(project.root)[:2] == ("strict-review", "builtin")
    assert "permissions" not in settings(project)


def test_with_the_plugin_it_leaves_the_skill_and_hooks_to_it(project, home):
    project.run("init", "--no-permissions", "--agent", "claude")
    shutil.rmtree(project.root / ".claude/skills")
    enabled = {"enabledPlugins": {"task-shepherd@task-shepherd": True}}
    project.write(home / ".claude/settings.json", json.dumps(enabled))

    project.run("init", "--yes", "--agent", "claude")

    assert settings(project)["hooks"] == {}
    assert settings(project)["permissions"]["allow"] == ["Bash(shepherd *)"]
    assert not (project.root / ".claude/skills").exists()


def test_for_the_user_it_leaves_the_project_alone(project, home):
    before = files(project.root)
    project.run("init", "--yes", "--user")
    assert files(project.root) == before
    assert (home / ".agents/skills/task-shepherd/SKILL.md").exists()
    assert set(settings(project, home / ".claude/settings.json")) == {"hooks", "permissions"}
    project.run("init", "--yes")
    assert not (project.root / LOCAL).exists()


def test_the_hooks_that_it_wrote_block_nothing_once_their_script_is_gone(project, home):
    project.run("init")
    (home / ".claude/hooks/task-shepherd.sh").unlink()
    command = settings(project)["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    assert subprocess.run(command, shell=True, input=b"{}").returncode == 0


@pytest.mark.parametrize(
    ("path", "text", "flags", "said"),
    [
        (LOCAL, '{\n"a": 1,\n}', (), "settings.local.json:3: not JSON"),
        (LOCAL, '{"permissions": {"allow": "Bash"}}', (), "`permissions.allow` must be a list"),
        (".agents/task-shepherd-config.md", "---\ncode-reveiw: none\n---\n", (), "config.md:2"),
        (LOCAL, "{}", ("--code-review", "absent"), "`absent` is not installed"),
    ],
)
def test_bad_input_changes_nothing(project, home, path, text, flags, said):
    project.write(path, text)
    before = files(project.root, home)
    assert said in project.run("init", "--yes", *flags, code=2).stderr
    assert files(project.root, home) == before


def test_without_git_or_any_host_it_installs_the_shared_skill(folder, programs, home):
    (home / ".claude").rmdir()
    (programs / "codex").unlink()
    output = folder.run("init", "--yes").stdout
    assert "Found no agent host" in output
    assert "needs `git init`" in output
    assert [path.name for path in folder.root.iterdir()] == [".agents"]
    assert (folder.root / ".agents/skills/task-shepherd/SKILL.md").exists()


def test_a_driven_agent_may_not(project):
    project.run("init", "--yes", env={**os.environ, "SHEPHERD_AGENT": "1"}, code=3)
    assert not (project.root / ".claude").exists()


def test_settings_as_people_save_them(tmp_path):
    real, link = tmp_path / "dotfile.json", tmp_path / "settings.json"
    link.symlink_to(real)
    for text, kept in (('\ufeff{\r\n\t"a": "\\ud800é"\r\n}', {"a": "\ud800é"}), ("\n", {})):
        real.write_bytes(text.encode())
        real.chmod(0o640)
        own = Settings(link)
        own.set_list("permissions", "allow", ["x"])
        own.save()
        assert json.loads(real.read_bytes()) == {**kept, "permissions": {"allow": ["x"]}}
        assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    for text, said in (('{"env": 1, "env": 2}', "`env` is there twice"), ("[]", "one JSON object")):
        real.write_text(text)
        with pytest.raises(BadInput, match=said):
            Settings(link)


def test_bash_completes_commands_flags_and_plan_names(project):
    project.plan("a", name="csv-export")
    script = """
        eval "$(shepherd completion bash)"
        offer() { COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY=(); _shepherd_completion "$1"
                  echo "${COMPREPLY[*]}"; }
        offer shepherd doc; offer shepherd next ''
        offer shepherd approve cs; offer shepherd init --y
    """
    env = {**os.environ, "PATH": f"{os.environ['PATH']}:{os.defpath}"}
    offered = subprocess.check_output(["bash", "-c", script], cwd=project.root, env=env, text=True)
    assert offered.splitlines() == ["doctor", "csv-export selftest", "csv-export", "--yes"]
