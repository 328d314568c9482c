"""Each adapter against its real CLI. Only the model is scripted."""

import json
import os
import subprocess
from functools import reduce
from unittest.mock import patch
from uuid import uuid4

import pytest

from host_rows import ROWS
from scripted_model import Refuse, Say, ScriptedModel, Shell
from task_shepherd.agents import HOSTS
from task_shepherd.agents.protocol import AgentOutput, Exit, Job, Trouble

pytestmark = pytest.mark.external

DONE = Say('All set.\n```json\n{"status": "done", "note": "ok"}\n```')


class Site:
    """A linked worktree, and a HOME that lasts through several runs."""

    def __init__(self, root):
        self.home, self.workdir = root / "home", root / "work tree"
        repository = root / "repository"
        repository.mkdir()
        git = "git -c user.name=T -c user.email=t@example.invalid"
        setup = f"{git} init -q; {git} commit -qm first --allow-empty; git worktree add -qb work"
        subprocess.run(f"{setup} '../work tree'", shell=True, cwd=repository, check=True)
        git_dirs = [repository / ".git", *(repository / ".git/worktrees").iterdir()]
        self.job = Job(self.workdir, root, may_use_shell=True, writable=git_dirs, brief="Go")

    def run(self, name, script, without=(), **job):
        row = next(row for row in ROWS if row.id == name)
        host = self.host = HOSTS[row.agent]
        with ScriptedModel(script) as self.model:
            env = {
                k: v for k, v in row.environment(self.home, self.model).items() if k not in without
            }
            with patch.dict(os.environ, env, clear=True):
                argv, added, stdin = host.launch(self.job._replace(**job))
            done = subprocess.run(
                argv,
                input=stdin.read_text() if stdin else "Go",
                env=env | added,
                cwd=self.workdir,
                capture_output=True,
                text=True,
            )
        self.exit = Exit(done.returncode, done.stderr)
        return reduce(host.read_line, done.stdout.splitlines(), AgentOutput())


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_writer_commits_in_a_linked_worktree_and_is_resumed(site, name):
    commit = Shell("echo x > new.txt && git add . && git commit -qm marker-one")
    first = site.run(name, [commit, DONE])
    second = site.run(name, [Shell("git log --oneline"), DONE], session=first.session)

    assert HOSTS[name].closing(first)[:2] == ("done", "ok")
    assert "marker-one" in site.model.requests[-1].tool_output
    assert "All set." in site.model.requests[0].text
    assert second.session == first.session
    assert HOSTS[name].reports_running_totals
    assert (first.usage.tokens, second.usage.tokens) == (2200, 4400)


def test_an_opencode_reviewer_starts_though_a_plugin_was_once_too_slow(site):
    plugin = site.home / ".config/opencode/plugins/slow.js"
    plugin.parent.mkdir(parents=True)
    plugin.write_text(f"""
        import {{ existsSync, writeFileSync }} from "node:fs"
        const mark = {json.dumps(str(site.home / "was slow"))}
        export default {{ id: "slow", async setup() {{
          if (existsSync(mark)) return
          writeFileSync(mark, "")
          await new Promise((done) => setTimeout(done, 7000))
        }} }}""")
    output = site.run("opencode-2", [DONE], writes=False)
    assert (site.home / "was slow").exists()
    assert site.host.closing(output).status == "done"


def test_a_claude_reviewer_signs_in_through_the_users_settings(site):
    (site.home / ".claude").mkdir(parents=True)
    (site.home / ".claude/settings.json").write_text('{"apiKeyHelper": "echo made-up"}')
    output = site.run("claude", [DONE], without=["ANTHROPIC_API_KEY"], writes=False)
    assert HOSTS["claude"].closing(output).status == "done"


def test_claude_runs_no_program_unless_the_shell_was_allowed(site):
    site.run("claude", [Shell('python3 -c \'open("a", "w")\''), DONE], may_use_shell=False)
    assert len(site.model.requests) == 2
    assert not (site.workdir / "a").exists()


@pytest.mark.parametrize(
    ("name", "status", "trouble"),
    [
        *((name, 401, Trouble.SIGN_IN) for name in ("gemini", "opencode-1", "opencode-2")),
        *((name, 500, Trouble.OUTAGE) for name in ("claude", "codex")),
    ],
)
def test_an_api_error_is_told_by_its_cause(site, name, status, trouble):
    output = site.run(name, lambda _: Refuse(status))
    assert site.host.trouble(output, site.exit) == trouble


@pytest.mark.parametrize(
    ("name", "job"),
    [
        *((name, {"session": str(uuid4())}) for name in ("claude", "codex", "gemini")),
        ("opencode-2", {"session": "ses_d3e89f782ffeCgt5MweYeCOpS1"}),
        *((name, {"arguments": ["--bad"]}) for name in ("claude", "codex")),
    ],
)
def test_an_unknown_session_or_flag_is_no_failure_of_the_work(site, name, job):
    output = site.run(name, [DONE], **job)
    assert site.host.trouble(output, site.exit) == Trouble.CANNOT_START
