"""The files of `ci init`, unchanged, under the programs that check them and run them."""

import base64
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from fleet_support import posts
from harness import CHECKOUT, SHEPHERD

pytestmark = pytest.mark.external

TOOLS = CHECKOUT / ".tools" / "bin"
TOKEN = "made-up-token-that-can-write"
# Runs as a check and before the agent. It knows the token only as a pattern.
HOLDS_NO_TOKEN = """
! env | grep -q 'made-up-toke[n]' || exit 9
! grep -qs 'made-up-toke[n]' /proc/$PPID/environ || exit 9
! grep -rqs 'made-up-toke[n]' "$(git rev-parse --git-common-dir)/.." "$HOME" || exit 9
! GIT_TERMINAL_PROMPT=0 git push -q origin HEAD:refs/heads/from-inside 2>/dev/null || exit 9
"""


def tool(name):
    if not (TOOLS / name).exists():
        pytest.skip(f"needs {name}: run .ci/install/runners.sh")
    return str(TOOLS / name)


def ran(argv, cwd, env):
    done = subprocess.run(
        argv, cwd=cwd, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "flags",
    [
        ["--agent", "claude"],
        [
            "--agent-cmd",
            "python3 'my agent.py' # a: b",
            "--source",
            "git+https://example.invalid/x",
        ],
    ],
    ids=["claude", "any program"],
)
def test_the_workflow_passes_actionlint_and_zizmor(project, home, flags):
    project.run("ci", "init", "--forge", "github", *flags)
    file, env = ".github/workflows/shepherd.yml", {"PATH": f"{TOOLS}:{os.defpath}", "HOME": home}
    ran([tool("actionlint"), "-shellcheck", tool("shellcheck"), file], project.root, env)
    zizmor = [tool("zizmor"), "--offline", "--no-exit-codes", "--format=json"]
    assert json.loads(ran([*zizmor, "--persona=pedantic", file], project.root, env)) == []
    # The exceptions, which the file explains.
    found = json.loads(ran([*zizmor, "--no-ignores", file], project.root, env))
    assert {each["ident"] for each in found} - {"adhoc-packages"} == {"dangerous-triggers"}


class _GitOverHttp(BaseHTTPRequestHandler):
    """The forge's git server, as a proxy. It takes the token and nothing else."""

    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic "))
        url, head, data = urlsplit(self.path), b'WWW-Authenticate: Basic realm="git"', b""
        allowed = login.partition(b":")[2] == TOKEN.encode()
        if allowed:
            env = {
                "PATH": os.defpath,
                "GIT_PROJECT_ROOT": str(self.server.bare),
                "GIT_HTTP_EXPORT_ALL": "1",
                "PATH_INFO": url.path.partition(".git")[2],
                "QUERY_STRING": url.query,
                "REQUEST_METHOD": self.command,
                "REMOTE_USER": "job",
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
                "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
                "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            }
            told = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True)
            head, _, data = told.stdout.partition(b"\r\n\r\n")
        self.send_response(200 if allowed else 401)
        self.flush_headers()
        self.wfile.write(b"%s\r\nContent-Length: %d\r\n\r\n%s" % (head, len(data), data))

    do_GET = do_POST = respond

    def log_message(self, *_):
        pass


@pytest.fixture
def git_proxy(fake):
    with ThreadingHTTPServer(("127.0.0.1", 0), _GitOverHttp) as server:
        server.bare = fake.bare
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


class Service:
    """Each call is one run of the workflow or pipeline, with an empty home."""

    def __init__(self, fleet, git_proxy):
        self.fleet, self.fake, self.git_proxy, self.runs = fleet, fleet.fake, git_proxy, 0

    def __call__(self, event):
        self.runs += 1
        folder = self.fleet.folder / f"run-{self.runs}"
        (home := folder / "home").mkdir(parents=True)
        (home / ".gitconfig").write_text(f"[http]\nproxy = {self.git_proxy}\n")
        self.fleet.laptop.git("clone", "-q", ".", str(checkout := folder / "checkout"))
        self.fleet.laptop.git("remote", "set-url", "origin", self.fake.url, cwd=checkout)
        # The files must name the host and hand over the token themselves.
        env = {
            k: v for k, v in self.fake.environment.items() if not k.endswith(("_TOKEN", "_HOST"))
        }
        env |= {"HOME": str(home), "PATH": f"{Path(SHEPHERD).parent}:{env['PATH']}"}
        env |= {"GIT_CONFIG_NOSYSTEM": "1", "NO_COLOR": "1"}
        argv = (
            self.act(folder, event) if self.fake.name == "github" else self.gitlab_ci_local(folder)
        )
        return ran(argv, checkout, env), folder

    def act(self, folder, event):
        payload = {"comment": {"body": "/shepherd"}, "label": {"name": "shepherd"}}
        (folder / "event.json").write_text(json.dumps(payload))
        return [
            *(tool("act"), event, "--eventpath", str(folder / "event.json")),
            *("--platform", "ubuntu-24.04=-self-hosted", "--container-daemon-socket", "-"),
            *("--action-offline-mode", "--no-cache-server", "--concurrent-jobs", "4"),
            *("--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1"),
            *("--action-cache-path", str(folder / "runners")),
            *("--env", f"GITHUB_SERVER_URL=http://{self.fake.api.host}"),
            *("--env", f"GITHUB_REPOSITORY={self.fake.api.path}"),
            *("--env", "ACT_DISABLE_VERSION_CHECK=1", "--secret", f"GITHUB_TOKEN={TOKEN}"),
        ]

    def gitlab_ci_local(self, folder):
        variables = {
            "CI_SERVER_URL": f"http://{self.fake.api.host}",
            "CI_PROJECT_PATH": self.fake.api.path,
            "SHEPHERD_GITLAB_TOKEN": TOKEN,
        }
        # Those of the project, which a child pipeline has too.
        (folder / "variables.yml").write_text(json.dumps(variables))
        given = ["--variables-file=../variables.yml", "--variable=CI_PIPELINE_SOURCE=schedule"]
        return [tool("gitlab-ci-local"), "--force-shell-executor", "--shell-isolation", *given]


def test_three_plans_run_side_by_side_and_one_is_answered_by_a_comment(fleet, fake, git_proxy):
    laptop, service = fleet.laptop, Service(fleet, git_proxy)
    fleet.script.write_text(HOLDS_NO_TOKEN + fleet.script.read_text())
    laptop.run("ci", "init", "--agent-cmd", fleet.agent)
    laptop.commit("Run plans in CI")
    laptop.git("push", "-q", "origin", "main")
    odd = "it's $HOME"
    fleet.push("first", "one", "two", checks=[HOLDS_NO_TOKEN])
    fleet.push(odd, "one")
    fleet.push("asks", "ask", "two")

    log, _ = service("schedule")
    assert fleet.standing("first")["state"] == "passed", log
    assert "first is complete: passed" in log and f"{odd} is complete: passed" in log
    assert fleet.show("shepherd/first:two.txt") == "two"
    assert fleet.standing("asks")["state"] == "blocked"
    issue, request = fleet.issue_of("asks"), fleet.request("asks")
    [asked] = posts(issue)
    assert "Which colour?" in asked and f"`/shepherd resume {request} ...`" in asked

    issue.say("stranger", f"/shepherd resume {request} colour-red")
    before = fleet.manifest("asks")
    log, _ = service("issue_comment")
    assert "0 plans to start" in log and fleet.manifest("asks") == before

    issue.say("member", f"/shepherd resume {request} colour-green")
    log, folder = service("issue_comment")
    assert fleet.standing("asks")["state"] == "passed", log
    assert fleet.show("shepherd/asks:ask.txt") == "colour-green"
    [answer] = fleet.events("asks", "user_answered")
    assert (answer["via"], answer["by"]) == ("comment", "member")
    assert ["needs you" in each for each in posts(issue)] == [True, False, False]
    assert "from-inside" not in fake.branches() and "quick action" not in fake.kinds
    summary = log if fake.name == "github" else next(folder.rglob("shepherd-report.md")).read_text()
    assert "by member, in a comment" in summary
