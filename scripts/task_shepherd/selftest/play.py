"""Plays the script against the real commands, each in a process of its own."""

import json
import shlex
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from task_shepherd.errors import ShepherdError
from task_shepherd.selftest import script
from task_shepherd.system.environment import AGENT_MARK, user_environment

_PLAN = "selftest"


class SelftestFailed(ShepherdError):
    exit_code = 1


def play(say: Callable[[str], None]) -> None:
    say("A scripted stand-in plays the agent and the user. The commands and checks are real.")
    say("The first run installs scikit-learn in an environment of its own.\n")
    with TemporaryDirectory(prefix="shepherd-selftest-") as folder:
        _Player(Path(folder), say).play()
    say("\nSelftest passed.")


class _Player:
    def __init__(self, project: Path, say: Callable[[str], None]) -> None:
        self._project, self._say = project, say
        # The stand-in is the user of this throwaway plan, whoever started the selftest.
        self._env = {name: text for name, text in user_environment().items() if name != AGENT_MARK}

    def play(self) -> None:
        # Its own repository, even where the temporary folder lies inside someone's checkout.
        self._run(["git", "init", "--quiet"], self._project)
        for scripted in script.UNTIL_BLOCKED:
            workdir = self._play_agent(scripted)
        self._next("blocked")
        self._play_user(workdir)
        for scripted in script.AFTER_RESUME:
            self._play_agent(scripted)
        outcome = self._next("complete")["outcome"]
        _expect(outcome == "passed", f"the plan ended as {outcome}, not as passed.")

    def _play_agent(self, scripted: script.ScriptedStep) -> Path:
        step = self._next("ready")
        _expect(
            step["ticket"] == scripted.ticket,
            f"{step['ticket']} came in place of {scripted.ticket}.",
        )
        self._run(["sh", "-c", scripted.command], Path(step["workdir"]))
        self._say(f"scripted agent  {scripted.ticket}, {scripted.status}: {scripted.note}")
        closing = (
            "finish",
            _PLAN,
            scripted.ticket,
            "--status",
            scripted.status,
            "--note",
            scripted.note,
        )
        done = self._shepherd(*closing, exit_code=1 if scripted.refusal else 0)
        self._say(f"runner          {_ruling(scripted, done.stdout + done.stderr)}")
        return Path(step["workdir"])

    def _play_user(self, workdir: Path) -> None:
        self._run(["sh", "-c", script.LOWER_TARGET], workdir)
        self._say(f"scripted user   {script.USERS_ANSWER}")
        requests = self._next("blocked", "waiting")["requests"]
        changes = [request["id"] for request in requests if "target.json" in request["text"]]
        _expect(len(changes) == 1, "the change to the protected target raised no request.")
        self._say("runner          A protected file changed, and that needs approval.")
        self._shepherd("approve", _PLAN, changes[0], "--note", script.USERS_ANSWER)
        self._shepherd("resume", _PLAN, "--note", script.USERS_ANSWER)
        self._say("scripted user   Approves the change and resumes the plan.")

    def _next(self, *states: str) -> Any:
        answer = json.loads(self._shepherd("next", _PLAN, "--json").stdout)
        _expect(answer["state"] in states, f"the plan should be {states[0]}, but: {answer}")
        return answer

    def _shepherd(self, *arguments: str, exit_code: int = 0) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-m", "task_shepherd", *arguments]
        return self._run(command, self._project, exit_code)

    def _run(
        self, command: list[str], folder: Path, exit_code: int = 0
    ) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            command,
            cwd=folder,
            env=self._env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        surprise = f"`{shlex.join(command)}` exited {done.returncode}, not {exit_code}."
        _expect(done.returncode == exit_code, f"{surprise}\n{done.stdout}{done.stderr}".rstrip())
        return done


def _ruling(scripted: script.ScriptedStep, output: str) -> str:
    if not scripted.refusal:
        return (
            "The checks passed." if scripted.status == "done" else "Blocked until the user answers."
        )
    reasons = [line.strip() for line in output.splitlines() if scripted.refusal in line]
    _expect(bool(reasons), f"{scripted.ticket} was refused, but not for the planted bug.\n{output}")
    return f"Refused, so it takes a retry. {reasons[0]}"


def _expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise SelftestFailed(f"Selftest failed: {otherwise}")
