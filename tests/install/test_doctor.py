import json
import shutil

import pytest

from fake_forge.server import FORGES, FakeForge
from fake_forge.world import Refusal
from scripted_model import ScriptedModel, isolated_env, require


def examine(project, code=0, **options):
    """All that is not in order, by subject, and what is."""
    report = json.loads(project.run("doctor", "--json", code=code, **options).stdout)
    wrong, sound = {}, {}
    for check in report["checks"]:
        said = sound if check["level"] == "ok" else wrong
        said[check["subject"]] = said.get(check["subject"], "") + f"{check['text']} {check['mend']}"
    assert report["ok"] == (code == 0)
    return wrong, sound


def test_what_it_advises_mends_what_it_finds(project, programs, home):
    (home / ".claude").mkdir()
    wrong, _ = examine(project)
    assert set(wrong) == {"agents", "skill", "hooks", "configuration"}
    assert all("`shepherd init" in wrong[each] for each in ("skill", "hooks", "configuration"))
    assert project.git("status", "--porcelain", "--ignored") == ""

    project.run("init", "--yes")
    assert set(examine(project)[0]) == {"agents"}

    project.write(".claude/skills/task-shepherd/SKILL.md", "Old.")
    project.write(".claude/settings.json", '{"disableAllHooks": true}')
    wrong, _ = examine(project)
    assert "not this release's" in wrong["skill"]
    assert "disableAllHooks" in wrong["hooks"]


def test_one_problem_does_not_hide_another(folder, programs):
    assert "git init" in examine(folder)[0]["git"]
    (programs / "git").unlink()
    folder.write(".agents/task-shepherd-config.md", "---\ncode-review: gone\n---\n")
    wrong, _ = examine(folder, code=1)
    assert "Install git" in wrong["git"]
    assert "`gone`, which is not installed" in wrong["configuration"]

    folder.write(".agents/task-shepherd-config.md", "---\npoll-idle: soon\n---\n")
    assert "task-shepherd-config.md:2" in folder.run("doctor", code=1).stdout


@pytest.mark.external
def test_it_tells_whether_claude_is_signed_in(project, tmp_path):
    only = tmp_path / "only"
    only.mkdir()
    for name, path in {"claude": require("claude"), "node": shutil.which("node")}.items():
        (only / name).symlink_to(path)
    (only / "git").symlink_to(shutil.which("git"))
    with ScriptedModel([]) as model:
        env = isolated_env(tmp_path / "host", model) | {"PATH": str(only)}
        assert "claude is at" in examine(project, env=env)[1]["agents"]
        del env["ANTHROPIC_API_KEY"]
        assert "claude auth login" in examine(project, code=1, env=env)[0]["agents"]
    assert model.requests == []


@pytest.mark.external
@pytest.mark.parametrize("name", FORGES)
def test_it_tells_whether_the_forge_knows_the_user(project, tmp_path, home, name, request):
    def refuse():
        raise Refusal(401, "Bad credentials")

    with FakeForge(name, tmp_path) as fake:
        fake.serve_as_origin_of(project.root)
        client = shutil.which(fake.api.program)
        programs = request.getfixturevalue("programs")
        env = {**fake.environment, "HOME": str(home), "PATH": str(programs)}
        assert f"{fake.api.program} is not on PATH" in examine(project, 1, env=env)[0]["forge"]
        (programs / fake.api.program).symlink_to(client)
        assert "as me" in examine(project, env=env)[1]["forge"]
        fake.before_request = refuse
        assert f"{fake.api.program} auth login" in examine(project, 1, env=env)[0]["forge"]
