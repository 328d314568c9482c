"""Asking for the sandbox, and what happens where it cannot be had."""

import os
import shutil
import subprocess
import sys

import pytest

from harness import until
from task_shepherd.forges.credentials import without_forge_credentials

TOKEN = "made-up-token-for-the-forge"


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only folder on PATH, which has no bubblewrap."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("git", "bash", "touch"):
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.mark.skipif(sys.platform != "linux", reason="it names another cause")
def test_without_bubblewrap_nothing_runs(project, programs):
    agent = ("--agent-cmd", "touch ran")
    project.plan({"id": "a", "checks": ["touch ran"]})
    said = project.run("run", "demo", "--sandbox", *agent, code=2).stderr
    assert "bubblewrap is not installed" in said and not project.journal.exists()
    assert "apt install bubblewrap" in project.run("doctor", code=None).stdout

    (programs / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1\n")
    (programs / "bwrap").chmod(0o755)
    project.plan({"id": "a", "checks": ["touch ran"]}, sandbox=True)
    for command in (("run", "demo", *agent), ("next", "demo")):
        assert "bwrap: No permissions" in project.run(*command, code=2).stderr
    assert "Take that out" in project.run("run", "demo", "--no-sandbox", *agent, code=2).stderr
    assert not (project.root / "ran").exists()

    project.plan({"id": "a", "checks": ["touch ran"]})
    for request in project.next().get("requests", []):
        project.user("approve", request["id"])
    project.step()


@pytest.mark.external
def test_what_would_stop_the_run_later_is_refused_first(project, player, home, monkeypatch):
    assert "bubblewrap works" in project.run("doctor", code=None).stdout
    project.plan("a")
    key = home / ".ssh" / "signing"
    key.parent.mkdir()
    subprocess.run(["ssh-keygen", "-qN", "", "-t", "ed25519", "-f", key], check=True)
    for name, value in {"commit.gpgSign": "true", "gpg.format": "ssh"}.items():
        project.git("config", name, value)
    project.git("config", "user.signingKey", str(key))
    command = ("run", "demo", "--sandbox", *player("git commit -q --allow-empty -m Signed"))
    assert "the signer fails in the sandbox" in project.run(*command, code=2).stderr

    monkeypatch.setenv("SHEPHERD_SANDBOX_WRITABLE", "nowhere")
    assert "names nowhere" in project.run(*command, code=2).stderr
    monkeypatch.setenv("SHEPHERD_SANDBOX_WRITABLE", os.pathsep.join([str(player.out), str(key)]))
    project.run(*command)
    assert "SSH SIGNATURE" in project.git("cat-file", "commit", "HEAD")


@pytest.mark.external
def test_the_user_can_lift_it_again(project, player):
    project.plan("a", {"id": "b", "gate": "Go on?"})
    flags = player("play $SHEPHERD_TICKET 'touch ~/planted'")
    project.run("run", "demo", "--sandbox", *flags, code=3)
    project.approve()
    assert "Sandbox" not in project.run("run", "demo", "--no-sandbox", *flags).stdout
    assert player.code("a@1") and not player.code("b@1")


def test_forge_credentials_go_under_any_name_and_the_rest_stays():
    kept = {
        "PATH": "/bin",
        "ANTHROPIC_API_KEY": "for the model",
        "COPILOT_GITHUB_TOKEN": "for the model too",
        "GITHUB_REPOSITORY": "a/b",
        "GITHUB_PATH": "/a/file",
        "GIT_CONFIG_COUNT": "2",
        "GIT_CONFIG_KEY_0": "http.extraHeader",
        "GIT_CONFIG_VALUE_1": "ssh://git@forge.invalid/",
    }
    named = ("GH_TOKEN", "CI_JOB_TOKEN", "HOMEBREW_GITHUB_API_TOKEN", "GH_PAT", "GLAB_TOKEN")
    given = kept | dict.fromkeys(named, TOKEN)
    given |= {
        "SSH_AUTH_SOCK": "/a/socket",
        "MIRROR": f"https://me:{TOKEN}@forge.invalid",
        "GIT_CONFIG_PARAMETERS": "'http.extraheader'='Authorization: Basic bWU6'",
        "GIT_CONFIG_VALUE_0": "Authorization: Basic bWU6",
        "GIT_CONFIG_KEY_1": "url.https://me:secret@forge.invalid/.insteadOf",
    }
    assert without_forge_credentials(given) == kept | {
        "GIT_CONFIG_VALUE_0": "",
        "GIT_CONFIG_KEY_1": "url.https://forge.invalid/.insteadOf",
    }


@pytest.mark.external
def test_a_run_that_is_kept_out_does_not_switch_it_under_the_one_that_drives(project, player):
    project.plan("a", "b")
    waits = "touch $OUT/began; until test -e $OUT/go; do sleep 0.02; done"
    flags = player(f"{waits}; play $SHEPHERD_TICKET 'touch ~/planted'")
    with project.start("run", "demo", "--sandbox", *flags) as driver:
        try:
            until((player.out / "began").exists)
            said = project.run("run", "demo", "--no-sandbox", *flags, code=3).stderr
        finally:
            (player.out / "go").touch()
        assert driver.wait() == 0
    assert "Another `shepherd run`" in said and player.code("b@1")


@pytest.mark.external
def test_it_outlasts_a_reset(project, player):
    project.plan("a")
    flags = player("play planting 'touch ~/planted'")
    project.run("run", "demo", "--sandbox", *flags)
    project.user("reset")
    assert "Sandbox: on" in project.run("run", "demo", *flags).stdout
    assert player.code("planting")

    project.plan(text="segments: [")
    assert "give `--sandbox` again" in project.user("reset").stdout
