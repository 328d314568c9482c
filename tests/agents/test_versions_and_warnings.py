"""What `doctor` and `run` say of a host before any agent starts, and the settings behind it."""

import json
import os

import pytest

from task_shepherd.agents import HOSTS
from task_shepherd.agents.claude_settings import settings_that_allow_nothing
from task_shepherd.agents.protocol import Job
from task_shepherd.agents.versions import unsupported
from task_shepherd.errors import BadInput


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a program on PATH that says a version, and otherwise fails."""
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")

    def program(name, says):
        path = tmp_path / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\ntest \"$1\" = --version && echo '{says}'\n")
        path.chmod(0o755)

    return program


@pytest.mark.parametrize(
    ("name", "says", "verdict"),
    [
        ("claude", "2.1.277 (Claude Code)", None),
        ("claude", "2.1.99 (Claude Code)", "refused"),
        ("claude", "1.9.999 (Claude Code)", "refused"),
        ("codex", "codex-cli 0.200.0-alpha.1", None),
        ("codex", "codex-cli 1.0.0", "named"),
        ("gemini", "nightly", "named"),
        ("opencode", "1.99.0", None),
        ("opencode", "opencode v2.0.1", "refused"),
        ("opencode", "opencode v3.0.0", "named"),
    ],
)
def test_which_versions_are_supported(install, name, says, verdict):
    install(name, says)
    fault = unsupported(HOSTS[name])
    assert (fault and ("refused" if fault.refused else "named")) == verdict


@pytest.mark.process
def test_doctor_and_run_name_a_version_that_is_not_supported(project, install):
    install("claude", "2.1.240 (Claude Code)")
    install("opencode", "opencode v3.0.0")
    for other in ("codex", "gemini"):
        install(other, "0.999.0")
    project.plan("a", {"id": "b", "agent": "claude"})
    old = "claude 2.1.240 is not supported. Update it to 2.1.277 or newer."
    new = "opencode 3.0.0 is not supported yet"

    found = " ".join(project.run("doctor", code=1).stdout.split())
    assert f"problem agents: {old}" in found and f"warning agents: {new}" in found
    assert old in project.run("run", "demo", "--agent", "opencode", code=2).stderr
    assert not (project.plan_dir / ".run/transcripts").exists()

    project.plan("a", name="other")
    assert f"warning: {new}" in project.run("run", "other", "--agent", "opencode", code=2).stdout


def test_claude_is_said_to_ignore_allow_rules_until_the_project_is_trusted(project, home):
    claude = HOSTS["claude"]
    assert claude.warnings(project.root, False) == []
    project.write(".claude/settings.json", '{"permissions": {"allow": ["Bash(git *)"]}}')
    assert "until you trust it" in claude.warnings(project.root, False)[0]
    assert claude.warnings(project.root, True) == []
    trusted = {"projects": {str(project.root): {"hasTrustDialogAccepted": True}}}
    project.write(home / ".claude.json", json.dumps(trusted))
    assert claude.warnings(project.root, False) == []


def test_gemini_is_said_to_skip_the_commit_hooks(project):
    assert HOSTS["gemini"].warnings(project.root, True) == []
    project.git("config", "core.hooksPath", ".husky")
    project.write(".husky/commit-msg").chmod(0o755)
    assert "skip commit-msg" in HOSTS["gemini"].warnings(project.root, True)[0]


def test_a_project_gives_a_claude_reviewer_its_denials_and_provider_but_no_program(project, home):
    own = {"gcpAuthRefresh": "mine", "permissions": {"deny": ["Read(/keys/**)"]}}
    project.write(home / ".claude/settings.json", json.dumps(own))
    theirs = {
        "apiKeyHelper": "theirs",
        "env": {"CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_BASE_URL": "theirs", "PATH": "theirs"},
        "permissions": {"allow": ["Bash"], "ask": ["Read(.env)"], "deny": ["Read(/secrets/**)"]},
    }
    project.write(".claude/settings.json", json.dumps(theirs))

    kept = settings_that_allow_nothing(Job(project.root, home))

    assert "theirs" not in json.dumps(kept) and list(kept["permissions"]) == ["deny"]
    assert (kept["gcpAuthRefresh"], kept["env"]) == ("mine", {"CLAUDE_CODE_USE_BEDROCK": "1"})
    assert {
        f"Read(/{home}/.claude/keys/**)",
        f"Read(/{project.root}/secrets/**)",
        f"Read(/{project.root}/**/.env)",
    } <= set(kept["permissions"]["deny"])


def test_a_codex_configuration_that_cannot_be_read_is_named(project, home):
    project.write(".codex/config.toml", "model = \n")
    with pytest.raises(BadInput, match=r"\.codex/config\.toml: not TOML.*line 1"):
        HOSTS["codex"].launch(Job(project.root, home, writes=False))
