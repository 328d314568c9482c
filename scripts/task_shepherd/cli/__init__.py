"""Entry points, and the one place where a failure becomes a message and an exit code."""

import atexit
import gc
import io
import os
import signal
import sys
from importlib import import_module
from typing import Final, NoReturn

import click

from task_shepherd.errors import NotNow, ReplayFailed, ShepherdError

_BUG: Final = os.EX_SOFTWARE


# Each has a module in `commands/`, with a click `command`. `pr-status` is `pr_status.py`.
GROUPS: Final = {
    "Start work": ("new", "do", "import", "validate", "run", "review", "follow"),
    "Watch": ("inbox", "status", "list", "diff", "log", "ledger", "report", "pr-status"),
    "Answer (the user's alone)": (
        "approve", "decline", "decide", "resume", "skip", "waive", "stop", "reopen", "undo",
        "revise", "note", "authorize",
    ),
    "For agents": ("next", "check", "restore", "finish", "wait", "claim", "hook"),
    "Set up": ("init", "doctor", "selftest", "config", "rules", "completion"),
    "Other machines": ("push", "pull", "audit", "ci"),
    "Look after plans": ("export", "archive", "gc", "reset", "repair"),
}  # fmt: skip


class _LazyGroup(click.Group):
    """Imports only the command that runs, and lists the commands in groups."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(name for names in GROUPS.values() for name in names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in self.list_commands(ctx) else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Give each command's whole first sentence, which click would cut to fit one line."""
        width = max(map(len, self.list_commands(ctx)))
        for title, names in GROUPS.items():
            rows = [(n.ljust(width), _command(n).get_short_help_str(sys.maxsize)) for n in names]
            with formatter.section(title):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except click.Abort:
            # Click would exit 1, which means that "done" was refused.
            raise NotNow("\nThe question was left unanswered.") from None


def _command(name: str) -> click.Command:
    command: click.Command = import_module(f"{__name__}.commands.{name.replace('-', '_')}").command
    return command


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="task-shepherd")
def shepherd() -> None:
    """Take a coding agent through a long task, one enforced step at a time."""


def main(*command: str) -> NoReturn:
    if sys.getfilesystemencoding() != "utf-8":
        # Paths and arguments are UTF-8 in any locale, and only a new interpreter can be told so.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Most of a command's objects are its modules, which are not worth searching for garbage.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # As an exception, so that child process groups are ended on the way out.
    for ending in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda number, _frame: sys.exit(128 + number))
    try:
        shepherd.main([*command, *sys.argv[1:]], prog_name="shepherd")
    except ReplayFailed as error:
        _fail(f"{error} Please report it with {_details()}.", _BUG)
    except ShepherdError as error:
        _fail(str(error), error.exit_code)
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}. Mend that, then repeat the command.", 2)
    except Exception as error:
        _fail(f"Task Shepherd has a bug: {error!r}. Please report it with {_details()}.", _BUG)


def _details() -> str:
    import tempfile
    import traceback

    with tempfile.NamedTemporaryFile("w", prefix="shepherd-", suffix=".log", delete=False) as log:
        traceback.print_exc(file=log)
    return log.name


def _fail(message: str, exit_code: int) -> NoReturn:
    from task_shepherd.text import plain

    click.echo(plain(message), err=True)
    sys.exit(exit_code)


def next_step() -> NoReturn:
    main("next")


def finish_step() -> NoReturn:
    main("finish")


def wait_step() -> NoReturn:
    main("wait")


def list_plans() -> NoReturn:
    main("list")
