import os
import sys
from importlib import import_module

import click

from task_shepherd.cli.options import show, show_json
from task_shepherd.hooks.dialects import HOST_VARIABLE, answer_for
from task_shepherd.hooks.payload import read_payload


@click.command("hook")
@click.argument("event", type=click.Choice(["pre-tool-use", "session-start", "stop"]))
def command(event: str) -> None:
    """Answer one of a host's hooks, whose JSON is on standard input."""
    hook = import_module(f"task_shepherd.hooks.{event.replace('-', '_')}")
    try:
        answer = hook.respond(read_payload(sys.stdin.buffer.read()))
    except (OSError, ValueError) as error:
        # Not 2, with which Claude Code would block the call or the stop.
        show(f"Task Shepherd's {event} hook failed: {error}", err=True)
        sys.exit(1)
    if answer:
        show_json(answer_for(os.environ.get(HOST_VARIABLE, ""), answer))
