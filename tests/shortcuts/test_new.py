import json

import pytest
import yaml

from task_shepherd.shortcuts.conventions import usual
from task_support import Task

SEGMENTS = ["implement", "review", "clarity", "verify", "ship", "cleanup"]


def written(task):
    return yaml.safe_load((task.plan_dir / "shepherd.yaml").read_text(encoding="utf-8"))


def test_a_task_is_an_ordinary_plan(task):
    text = 'Quote "it": #1 {x} $(rm) – ünï\n\n\tno: 010\n'
    flags = ["--check", "a # b", "--check", "c", "--base", "main", "--unsupervised"]
    made = task.json("new", "--task", text, *flags, "--clarity-review", "none")
    plan = written(task)
    assert made["segments"] == [each["kind"] for each in plan["segments"]] == SEGMENTS
    assert plan["segments"][0]["instructions"] == text.strip("\n")
    assert plan["segments"][2]["options"] == {"skill": "none"}
    assert (plan["checks"], plan["mode"]) == (["a # b", "c"], "unsupervised")
    assert plan["worktree"] == {"base": "main"}
    task.run("validate", task.name)
    assert task.git("status", "--porcelain") == ""


def test_a_task_file_adds_to_the_task_however_it_was_saved(task, tmp_path):
    (tmp_path / "task.md").write_bytes("\ufeff# Café\r\n\r\nMore.\r\n".encode())
    task.run("new", task.name, "--task", "First.", "--task-file", tmp_path / "task.md")
    assert written(task)["segments"][0]["instructions"] == "First.\n\n# Café\n\nMore."


def test_the_usual_test_command_is_proposed_and_said(task):
    task.write("Cargo.toml")
    assert (
        "Proposed the usual test command: cargo test"
        in task.run("new", task.name, "--task", "Greet.").stdout
    )
    assert written(task)["checks"] == ["cargo test"]


def test_with_no_test_command_the_task_is_labelled_self_reported(task):
    assert "self-reported" in task.run("new", task.name, "--task", "Greet.").stdout
    assert "checks" not in written(task)


def test_a_forge_brings_a_tracker_and_following_comes_on_request(task):
    task.git("remote", "set-url", "origin", "git@github.com:example/example.git")
    task.git("config", "protocol.ssh.allow", "never")
    made = task.json("new", "--task", "Greet.", "--follow")
    assert made["segments"] == [*SEGMENTS[:-1], "tracker", "follow", "cleanup"]


def test_a_split_and_a_starter(task):
    assert task.json("new", "--split", "Port it.", "--check", "true")["segments"] == ["split"]
    assert written(task)["checks"] == ["true"]
    task.run("new", "plain")
    task.run("validate", "plain")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--task", " \n"], "empty"),
        (["--task-file", "absent.md"], "absent.md"),
        (["--task", "Greet.", "--base", "nowhere"], "'nowhere' is no branch"),
        (["--task", "Greet.", "--base", "--upload-pack=x"], "is no branch"),
        (["--task", "Greet.", "--check", ""], "must not be empty"),
        (["--task", "Greet.", "--split", "Port it."], "--split does not go with"),
        (["--split", "Port it.", "--follow"], "--follow does not go with"),
        (["--check", "true"], "--check needs --task"),
    ],
)
def test_bad_usage_leaves_no_plan(task, flags, said):
    assert said in task.run("new", task.name, *flags, code=2).stderr
    assert not task.plan_dir.exists()


def test_an_existing_plan_is_never_overwritten(task):
    task.new()
    task.run("new", task.name, "--task", "Another.", code=2)
    assert written(task)["goal"] == "Add a greeting."


def test_a_task_needs_a_repository_with_a_commit(folder):
    task = Task(folder, remote=False)
    assert "git init" in task.run("new", "x", "--task", "Greet.", code=2).stderr
    task.git("init", "-q")
    assert "no commit" in task.run("new", "x", "--task", "Greet.", code=2).stderr


def test_an_agent_may_not_choose_the_review(task, monkeypatch):
    monkeypatch.setenv("SHEPHERD_AGENT", "1")
    task.run("new", task.name, "--task", "Greet.", "--code-review", "none", code=3)
    assert not task.plan_dir.exists()


def package(script, **more):
    return json.dumps({"scripts": {"test": script}, **more})


@pytest.mark.parametrize(
    ("files", "test", "setup"),
    [
        ({"package.json": package("jest")}, "npm test", []),
        ({"package.json": package('echo "Error: no test specified" && exit 1')}, "", []),
        ({"package.json": "{broken"}, "", []),
        (
            {"package.json": "\ufeff" + package("jest", workspaces=["a"]), "pnpm-lock.yaml": ""},
            "pnpm test",
            ["pnpm install --frozen-lockfile"],
        ),
        ({"tests/unit/test_a.py": ""}, "python3 -m pytest", []),
        (
            {"pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": ""},
            "uv run pytest",
            ["uv sync --frozen"],
        ),
        ({"go.mod": "", "Makefile": "all:\r\ntest: all\r\n"}, "make test", []),
        ({"go.mod": "", "Makefile": "test := 1\n"}, "go test ./...", []),
    ],
)
def test_how_a_repository_is_usually_tested(project, files, test, setup):
    for name, text in files.items():
        project.write(name, text)
    assert usual(project.root)[:2] == (test, setup)


def test_new_says_what_of_the_checkout_the_task_will_lack(task):
    commit = task.commit("Only here")
    task.write("README.md", "Half an edit.\n")
    said = task.run("new", task.name, "--task", "Greet.").stdout
    assert f"from origin/main, without the checkout's {commit[:7]} (Only here)" in said
    assert "uncommitted README.md" in said and "--base HEAD" in said
