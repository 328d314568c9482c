"""What a comment says, what a post can do, and what `ci init` writes."""

import json

import pytest
import yaml
from markdown_it import MarkdownIt

from harness import CHECKOUT
from task_shepherd.engine.due import Ask
from task_shepherd.engine.requests import Request
from task_shepherd.fleet import comments, files, texts
from task_shepherd.forges import posted
from task_shepherd.runner.sandbox import bubblewrap

ID = "red-base-0123456789"


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (f"/shepherd approve {ID}", ("approve", ID, "")),
        (f"  /Shepherd\u00a0Approve `{ID}`.\r\n", ("approve", ID, "")),
        (f"/shepherd resume {ID}: Use it.\r\n\r\n- a", ("resume", ID, "Use it.\n\n- a")),
        (f"/shepherd decide {ID} \u201caccept all\u201d", ("decide", ID, "accept all")),
        ('/shepherd decide "accept 1" but "2"', ("decide", "", '"accept 1" but "2"')),
        (f"/shepherd revise {ID} is wrong", ("revise", "", f"{ID} is wrong")),
        ("/shepherd resume --force $(id) \x1b[31m", ("resume", "", "--force $(id)")),
        ("/shepherd", ("", "", "")),
    ],
)
def test_a_comment_is_read_as_people_type_it(body, said):
    assert comments.parse(body) == said


def test_nothing_that_others_wrote_acts_in_a_post():
    text = "```\n@all closes #1\n````\n/merge\n![x](http://x)<img>\n<!-- task-shepherd:k -->"
    asked = Request("a", Ask("question", text + "\n`" * 70_000, ("resume", "decide")))
    body = posted.unread(texts.request("@me`<b>", asked), "key")
    tokens = MarkdownIt().parse(body)
    [block] = [each.content for each in tokens if each.type == "fence"]
    assert "@all closes #1" in block and "\n/merge" not in body and len(body) < 65_536
    inline = [child for each in tokens for child in each.children or ()]
    assert {each.type for each in inline} == {"text", "code_inline"}
    assert not any("@" in each.content for each in inline if each.type == "text")
    assert f"/shepherd resume {asked.id} ..." in [each.content for each in inline]
    assert posted.key_in(body) == "key"


def test_init_says_what_is_needed_and_replaces_no_edit(project):
    assert "Give --forge" in project.run("ci", "init", code=2).stderr
    project.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    init = ("ci", "init", "--agent", "codex", "--limit", "3")
    told = project.run(*init).stdout
    assert "CODEX_API_KEY" in told and "SHEPHERD_SOURCE" in told and "whoever can push" in told
    file = project.root / files.FILES["github"]
    assert "--limit 3 " in file.read_text() and project.run(*init).stdout == told
    file.write_text("# Mine.\n")
    assert "--force" in project.run(*init, code=2).stderr and file.read_text() == "# Mine.\n"
    told = project.run(*init, "--force", "--source", "git+https://example.invalid/x@v1").stdout
    source = yaml.safe_load(file.read_text())["env"]["SHEPHERD_SOURCE"]
    assert source == "git+https://example.invalid/x@v1" and "SHEPHERD_SOURCE" not in told
    for bad in (["--source", "git+https://me:pw@example.invalid/x"], ["--agent-cmd", "${{ x }}"]):
        project.run("ci", "init", "--force", *bad, code=2)


def test_init_leaves_a_gitlab_pipeline_as_it_is(project):
    top = project.write(".gitlab-ci.yml", "test: {script: [make]}\n")
    told = json.loads(project.run("ci", "init", "--forge", "gitlab", "--json").stdout)
    assert told["files"] == [".gitlab/shepherd.yml"] and "under `include`" in told["needs"][0]
    assert top.read_text() == "test: {script: [make]}\n"


def test_jobs_install_the_agents_that_the_tests_drive():
    installed = (CHECKOUT / ".ci/install/agents.sh").read_text().split()
    assert {each.package for each in files.AGENTS.values()} <= set(installed)


def test_a_job_runs_nothing_unaccepted_or_outside_the_sandbox(project, monkeypatch):
    project.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    assert "needs --accept-pushed" in project.run("ci", "run", "demo", code=2).stderr
    monkeypatch.setattr(bubblewrap, "why_unavailable", lambda: "it is not installed.")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    done = project.run("ci", "run", "demo", "--accept-pushed", "--summary", "told.md", code=2)
    assert "Only the sandbox" in done.stderr and done.stdout.startswith("::stop-commands::")
    assert "Only the sandbox" in (project.root / "told.md").read_text()
