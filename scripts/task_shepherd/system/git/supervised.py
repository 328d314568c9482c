"""Running a git command that starts the user's hooks, filters or signer, with nobody watching.

It gets no terminal and no input, and ends with the runner, in a way that lets git free its locks.
git's own trace tells which program it is waiting for, or which one failed.
"""

import json
import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from task_shepherd.errors import BadInput
from task_shepherd.system.files import read_if_there
from task_shepherd.system.git.confinement import git_command
from task_shepherd.system.git.errors import GitFailed, GitKilled, HookRefused, NeedsUser
from task_shepherd.system.git.ref_writes import marked
from task_shepherd.system.git.run import KILLING_SIGNALS, TIMEOUT_SECONDS, unattended_environment
from task_shepherd.system.processes import ProcessGroup
from task_shepherd.text import fence, joined, plain

PATIENCE_VARIABLE = "SHEPHERD_GIT_PATIENCE"
_SIGNER_SECONDS, _IDLE_SECONDS = 20, 60
_LOOKS_PER_WAIT = 4
# A program that only polls for its answer uses less than this share of a core.
_WORKING_SHARE = 0.005
_SHOWN_BYTES, _MOST_BYTES = 4000, 64 * 2**20
_NO_TERMINAL = re.compile(r"/dev/tty\b.*(No such device|not configured)|device is not a TTY")


class _Helper(NamedTuple):
    """A program that git started."""

    hook: str
    argv: list[str]
    # None while it runs.
    code: int | None = None

    @property
    def signs(self) -> bool:
        return not self.hook and ("-bsau" in self.argv or self.argv[1:3] == ["-Y", "sign"])

    def __str__(self) -> str:
        if self.hook:
            return f"The {self.hook} hook"
        return f"The {'signer' if self.signs else 'program'} `{self.argv[0]}`"


def supervised(
    cwd: Path, *args: str, stdin: str = "", env: Mapping[str, str] | None = None
) -> None:
    """Run git for its effect. Raises `HookRefused`, `NeedsUser`, or else a plain `GitFailed`."""
    with TemporaryDirectory(prefix="shepherd-") as scratch:
        given, log, trace = (Path(scratch, name) for name in ("input", "log", "trace"))
        given.write_bytes(os.fsencode(stdin))
        whole = {**unattended_environment(), **(env or {}), "GIT_TRACE2_EVENT": str(trace)}
        with (
            marked(cwd, args),
            given.open("rb") as source,
            log.open("wb") as out,
            git_command(cwd, args, whole) as command,
            ProcessGroup(command.argv, cwd, command.env, stdin=source, stdout=out) as group,
        ):
            code, stuck = _await(group, log, trace)
            if code and code - 128 in KILLING_SIGNALS:
                raise GitKilled(args, cwd, code - 128)
            helpers = _helpers(trace) if code != 0 else []
        if code == 0:
            return
        output = _ends_of(log)
    # A hook such as post-checkout may fail without being the reason that git did.
    culprit = _running(helpers) or next((each for each in helpers[-1:] if each.code), None)
    if stuck or (culprit and (culprit.signs or _NO_TERMINAL.search(output))):
        raise NeedsUser(args, cwd, _plea(cwd, culprit, stuck, output))
    if hook := next((each.hook for each in reversed(helpers) if each.hook and each.code), ""):
        raise HookRefused(args, cwd, hook, output)
    raise GitFailed(args, cwd, -1 if code is None or code > 128 + 1 else code, output)


def _await(group: ProcessGroup, log: Path, trace: Path) -> tuple[int | None, str]:
    """git's exit code, or else why it was given up on. A helper that works or prints has time."""
    signer_limit, idle_limit = _patience(_SIGNER_SECONDS), _patience(_IDLE_SECONDS)
    pause = signer_limit / _LOOKS_PER_WAIT
    began = active = time.monotonic()
    written, used = (0, 0), dict[int, float]()
    while (code := group.wait(pause)) is None:
        now, sizes = time.monotonic(), (_size(log), _size(trace))
        helper = _running(_helpers(trace))
        if sizes != written:
            written, active = sizes, now
        elif helper and helper.signs:
            if now - active >= signer_limit - pause * 1.5:
                return None, f"gave no signature in {signer_limit:g} s"
        else:
            from task_shepherd.system.process_table import cpu_seconds

            before, used = used, cpu_seconds(group.process.pid)
            spent = sum(used.values()) - sum(before.values())
            if used.keys() != before.keys() or spent > pause * _WORKING_SHARE:
                active = now
            elif now - active >= idle_limit:
                return None, f"did nothing for {idle_limit:g} s"
        if sizes[0] > _MOST_BYTES:
            return None, "printed without end"
        if now - began > TIMEOUT_SECONDS:
            return None, f"did not end in {TIMEOUT_SECONDS} s"
    return code, ""


def _patience(default: float) -> float:
    given = os.environ.get(PATIENCE_VARIABLE, "")
    if given and not (re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", given) and float(given)):
        raise BadInput(f"{PATIENCE_VARIABLE} must be a number of seconds above 0, not {given!r}.")
    return float(given or default)


def _plea(cwd: Path, helper: _Helper | None, stuck: str, output: str) -> str:
    signs = helper and helper.signs
    what = "failed" if signs else "asks for a terminal"
    way_on = (
        "Unlock the key, as by signing one commit by hand, or turn `commit.gpgSign` off"
        if signs
        else "Make it run without asking, or commit there by hand"
    )
    return joined(
        "\n",
        f"{helper or 'git'} {stuck or what} in {cwd}"
        + (", as if it waited for input, and was ended." if stuck else "."),
        fence("its output", output) if output else "",
        f"The work is kept. {way_on}, and then `shepherd resume`.",
        f"If it only needs longer, set {PATIENCE_VARIABLE} to the seconds." if stuck else "",
    )


def _helpers(trace: Path) -> list[_Helper]:
    """What git itself started, in order. The gits that a hook runs write to the same trace."""
    found: dict[int, _Helper] = {}
    own = ""
    for line in (read_if_there(trace) or b"").decode(errors="replace").split("\n"):
        # The last line may be half written.
        with suppress(ValueError, KeyError):
            event = json.loads(line)
            own = own or event["sid"]
            if event["sid"] == own and event["event"] == "child_start":
                found[event["child_id"]] = _Helper(event.get("hook_name", ""), event["argv"])
            elif event["sid"] == own and event["event"] == "child_exit":
                found[event["child_id"]] = found[event["child_id"]]._replace(code=event["code"])
    return list(found.values())


def _running(helpers: list[_Helper]) -> _Helper | None:
    # A long-running filter stays until git ends, so only the last one started counts.
    return next((each for each in helpers[-1:] if each.code is None), None)


def _size(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0


def _ends_of(log: Path) -> str:
    with log.open("rb") as file:
        data = file.read(_SHOWN_BYTES)
        if (size := _size(log)) > _SHOWN_BYTES:
            file.seek(size - _SHOWN_BYTES // 2)
            data = data[: _SHOWN_BYTES // 2] + b"\n[...]\n" + file.read(_SHOWN_BYTES // 2)
    return plain(data.decode(errors="replace")).strip()
