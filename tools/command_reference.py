"""Writes docs/commands.md from `--help`. Run it after changing a command or an option."""

from collections.abc import Iterator
from pathlib import Path

import click

from task_shepherd.cli import shepherd

PAGE = Path(__file__).resolve().parent.parent / "docs" / "commands.md"
HEAD = """\
# Command reference

<!-- Generated from --help by tools/command_reference.py. Do not edit. -->

`next_step.py`, `finish_step.py`, `wait_step.py` and `list_plans.py` are other names for
`shepherd next`, `finish`, `wait` and `list`. [Writing plans](plans.md) says how `PLAN` is found.

| Exit | Meaning |
|---|---|
| 0 | Did what was asked. `next` exits 0 whatever the plan's state |
| 1 | A check or guard refused "done", or `run` ended with work failed, skipped or waived |
| 2 | Bad usage, plan or result file. Nothing was recorded |
| 3 | Not now: a stale ticket, a busy or waiting plan, a user's command, a time-out |
| 4 | The journal is damaged or newer than this release. Nothing was changed |
"""


def reference() -> str:
    root = click.Context(
        shepherd, info_name="shepherd", terminal_width=92, **shepherd.context_settings
    )
    return "\n".join([HEAD, *_sections(root)])


def _sections(context: click.Context) -> Iterator[str]:
    yield f"## {context.command_path}\n\n```text\n{context.get_help()}\n```\n"
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            command = group.get_command(context, name)
            if command and not command.hidden:
                yield from _sections(click.Context(command, context, name))


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
