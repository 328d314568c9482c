"""Running the `notify` command: once for each request, for each stop and at the plan's end."""

import sys
import tempfile
from pathlib import Path
from typing import Final, Literal

from task_shepherd.engine.state import State
from task_shepherd.errors import ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import sandbox, workdirs
from task_shepherd.runner.commands import command
from task_shepherd.runner.request_text import describe_request
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.store import Store
from task_shepherd.system.files import read_if_there
from task_shepherd.text import plain

_TIMEOUT_SECONDS = 30
# Stands among the ids of the requests that were notified.
_COMPLETE: Final = "complete"
# As in `config/settings.py`, which a plain turn does not import.
_USERS_FILE: Final = ".agents/task-shepherd-config.md"

Occasion = Literal["request", "stopped", "complete"]


def notify(store: Store, status: PlanStatus) -> None:
    """Tell of each request that is new, and of the plan's end."""
    plan, state = store.plan, status.state
    ids = {_COMPLETE} if status.name == "complete" else {each.id for each in status.requests}
    if ids == state.notified or not (state.plan.notify or users_command()):
        return
    with store.transaction() as transaction:
        new = ids - transaction.state.notified
        transaction.record({"type": "user_notified", "requests": sorted(ids)})
    for request in {each.id: each for each in status.requests if each.id in new}.values():
        text = f"{plan.name} needs you.\n\n{describe_request(plan, request)}"
        send(plan, state, "request", text, request.id)
    if _COMPLETE in new:
        # By name, since it may be about to archive itself.
        shown = plan._replace(path=Path(plan.name)) if state.plan.auto_archive else plan
        text = f"{plan.name} is complete: {status.outcome}.\n\nSee: {command('report', shown)}"
        send(plan, state, "complete", text)


def users_command() -> str:
    """The one for all plans. Never the repository's, which an agent or a branch can change."""
    try:
        if b"notify" not in (read_if_there(Path.home() / _USERS_FILE) or b""):
            return ""
        from task_shepherd.config.settings import read_config

        return read_config(Path.home()).notify
    except (ShepherdError, OSError) as error:
        _warn(f"`notify` cannot be read. {error}")
        return ""


def send(plan: PlanDir, state: State, occasion: Occasion, text: str, request: str = "") -> None:
    """Run the plan's command in its workdir, or else the user's in their checkout."""
    if state.plan.notify:
        workdir = workdirs.workdir_of(plan, state)
        # It runs outside the sandbox, so it must find no program of the agent's.
        folder = workdir if workdir.is_dir() and not sandbox.is_on(state) else home_of(plan)
        run(state.plan.notify, plan, folder, occasion, text, request)
    elif users := users_command():
        run(users, plan, home_of(plan), occasion, text, request)


def home_of(plan: PlanDir) -> Path:
    return plan.workdir("")


def run(
    script: str, plan: PlanDir, folder: Path, occasion: Occasion, text: str, request: str = ""
) -> None:
    """A command that fails is worth a warning, and stops nothing."""
    from task_shepherd.system.processes import ProcessGroup, shell

    about = {"SHEPHERD_EVENT": occasion, "SHEPHERD_PLAN": plan.name, "SHEPHERD_REQUEST": request}
    try:
        env = {**workdirs.environment_in(plan, folder), **about}
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as output:
            stdin.write(plain(f"{text}\n").encode(errors="replace"))
            stdin.seek(0)
            with ProcessGroup(shell(script), folder, env, stdin, output) as group:
                code = group.wait(_TIMEOUT_SECONDS)
            output.seek(0)
            said = output.read(300).decode(errors="replace").strip()
    except (ShepherdError, OSError) as error:
        _warn(f"the `notify` command of {plan.name} did not start. {error}")
        return
    if code != 0:
        how = "timed out" if code is None else f"exited {code}"
        _warn(f"the `notify` command of {plan.name} {how}. {said}")


def _warn(text: str) -> None:
    print(plain(f"warning: {text}".rstrip()), file=sys.stderr)
