"""Before a tool call: the user is asked for their own commands, and journals stay the runner's."""

import os
import re
from collections.abc import Iterator
from glob import glob
from pathlib import Path
from typing import Literal

from task_shepherd.hooks.calls import calls_in
from task_shepherd.hooks.payload import HookAnswer, Payload
from task_shepherd.hooks.wording import say
from task_shepherd.plan.directory import JOURNAL_FILE, PlanDir
from task_shepherd.plan.model import PLAN_FILE
from task_shepherd.shell import ShellCommand, commands_in

_CHANGE_EVERY_FILE = {"rm", "unlink", "mv", "tee", "sponge", "truncate", "shred", "dd", "ed", "ex"}
_CHANGE_THE_LAST_FILE = {"cp", "install", "ln", "rsync"}
_CHANGE_IN_PLACE = {"sed", "gsed", "perl", "ruby", "awk", "gawk"}
_IN_PLACE = re.compile(r"-[a-zA-Z]*i.*|--in-place.*")


def respond(payload: Payload) -> HookAnswer:
    edited = [payload.cwd / payload.file] if payload.file and payload.tool != "Read" else []
    for path in (*edited, *files_changed_by(payload.command, payload.cwd)):
        if is_journal(path):
            return _decision("deny", say("hooks.journal", path=path))
    for call in calls_in(payload.command):
        if call.is_the_users:
            return _decision("ask", say("hooks.users-command", verb=call.verb))
    return {}


def _decision(decision: Literal["ask", "deny"], reason: str) -> HookAnswer:
    return {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": decision,
            "permissionDecisionReason": reason,
        }
    }


def is_journal(path: Path) -> bool:
    """Other programs' files may have the same name, so it takes a plan beside it."""
    path = Path(os.path.realpath(path))
    if re.search(r"\.git/(modules/.*/)?task-shepherd/recovery(/|$)", path.as_posix()):
        return True
    beside = (path.parent / PLAN_FILE, PlanDir(path.parent, None).begun_mark)
    return path.name == JOURNAL_FILE and any(map(os.path.exists, beside))


def files_changed_by(line: str, cwd: Path) -> Iterator[Path]:
    """As far as the line itself shows. The journal's checksums notice the rest afterwards."""
    for command in commands_in(line):
        if command.program in ("cd", "pushd") and command.arguments:
            cwd = cwd / _expanded(command.arguments[-1])
        for word in (*command.writes, *_changed_arguments(command)):
            yield from _matches(cwd, _expanded(word))


def _changed_arguments(command: ShellCommand) -> list[str]:
    program, arguments = command.program, command.arguments
    in_place = program in _CHANGE_IN_PLACE and any(map(_IN_PLACE.fullmatch, arguments))
    if in_place or program in _CHANGE_EVERY_FILE:
        return [each.removeprefix("of=") for each in arguments if not each.startswith("if=")]
    return arguments[-1:] if program in _CHANGE_THE_LAST_FILE else []


def _expanded(word: str) -> str:
    return os.path.expanduser(os.path.expandvars(word))  # noqa: PTH111 (Path's may raise)


def _matches(cwd: Path, pattern: str) -> list[Path]:
    return [cwd / name for name in (pattern, *glob(pattern, root_dir=cwd))]  # noqa: PTH207
