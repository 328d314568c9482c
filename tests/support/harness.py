"""A project on disk, driven through the `shepherd` command."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent

import yaml

import in_process

CHECKOUT = Path(__file__).parents[2]
SHEPHERD = str(Path(sys.executable).with_name("shepherd"))
UV = Path(sys.executable).with_name("uv")


def until(condition, seconds=60):
    """Poll for something that is bound to happen. The limit only ends a test that has failed."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def heed_ctrl_c():
    """A `preexec_fn`. Tests that a shell started in the background would pass on ignoring it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _in_new_process(argv, cwd, stdin, env, timeout):
    return subprocess.run(
        argv, cwd=cwd, input=stdin, env=env, capture_output=True, encoding="utf-8", timeout=timeout
    )


class Project:
    """`plan` writes a plan and makes it the one that the other methods mean.

    Commands run in the test's own process. For a real one, set `separately` or pass it to `run`.
    """

    separately = False

    def __init__(self, root, name="demo"):
        self.root, self.name = Path(root), name
        self.root.mkdir(parents=True, exist_ok=True)

    @property
    def plan_dir(self):
        written = self.root / "shepherds" / self.name
        return written if written.exists() else self.root / ".shepherd" / "plans" / self.name

    @property
    def journal(self):
        return self.plan_dir / "journal.jsonl"

    def write(self, path, text="text\n"):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        return file

    def git(self, *args, cwd=None):
        done = subprocess.run(["git", *args], cwd=cwd or self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message="work", cwd=None):
        self.git("add", "-A", cwd=cwd)
        self.git("commit", "-q", "--allow-empty", "-m", message, cwd=cwd)
        return self.git("rev-parse", "HEAD", cwd=cwd)

    def plan(self, *segments, text=None, name=None, **keys):
        """Each segment is an id, or a dict that gets instructions if it needs them."""
        self.name = name or self.name
        entries = [{"id": each} if isinstance(each, str) else dict(each) for each in segments]
        for entry in entries:
            if entry.get("kind", "work") == "work" and "instructions_file" not in entry:
                entry.setdefault("instructions", f"Do {entry['id']}.")
        data = {**keys, "segments": entries}
        text = dedent(text) if text else yaml.safe_dump(data, sort_keys=False, allow_unicode=True)
        return self.write(f"shepherds/{self.name}/shepherd.yaml", text).parent

    def run(self, *args, code=0, stdin="", cwd=None, env=None, separately=False):
        """`shepherd ARGS`, which must exit with `code` (None: any) and show no traceback."""
        runner = _in_new_process if separately or self.separately else in_process.run
        done = runner([SHEPHERD, *map(str, args)], cwd or self.root, stdin, env, timeout=300)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode != os.EX_SOFTWARE, Path(done.stderr.split()[-1][:-1]).read_text()
        assert code in (None, done.returncode), (
            f"exit {done.returncode}\n{done.stdout}{done.stderr}"
        )
        return done

    def start(self, *args, **options):
        """The same in the background, as a real process."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        argv = [SHEPHERD, *map(str, args)]
        return subprocess.Popen(argv, cwd=self.root, encoding="utf-8", **(pipes | options))

    def json(self, verb, *args, **options):
        return json.loads(self.run(verb, self.name, *args, "--json", **options).stdout)

    def next(self, *args):
        return self.json("next", *args)

    def finish(self, ticket, *args, result=None, code=0):
        given = () if result is None else ("--result", "-")
        stdin = "" if result is None else json.dumps(result)
        return self.run("finish", self.name, ticket, *args, *given, stdin=stdin, code=code)

    def step(self, *args, code=0, result=None):
        """Begin the next step and close it. Returns its ticket."""
        ticket = self.next()["ticket"]
        self.finish(ticket, *args, code=code, result=result)
        return ticket

    def user(self, verb, *args, note="the user's words", code=0):
        return self.run(verb, self.name, *args, "--note", note, code=code)

    def approve(self):
        """Approve the first open request, and return it."""
        request = self.next()["requests"][0]
        self.user("approve", request["id"])
        return request

    def approve_and_crash(self):
        """As `approve`, but killed once the answer is recorded and before anything is pushed."""
        request = self.next()["requests"][0]
        from task_shepherd.plan.directory import PlanDir
        from task_shepherd.runner.answers import answer
        from task_shepherd.runner.store import Store
        from task_shepherd.runner.user import Speaker

        answer(Store(PlanDir.at(self.plan_dir)), "approve", request["id"], Speaker("", "relayed"))
        return request

    def status(self):
        return self.json("status")

    def states(self):
        return {segment["id"]: segment["state"] for segment in self.status()["segments"]}

    def events(self, type_=None):
        events = map(json.loads, self.journal.read_text(encoding="utf-8").splitlines())
        return [event for event in events if type_ in (None, event["type"])]
