"""The configuration that opencode gets for one job. Of its rules, the last that matches wins."""

import json
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import NamedTuple

from task_shepherd.agents.output import Fields
from task_shepherd.agents.protocol import READING_COMMANDS, REFUSED_OPTIONS, Job
from task_shepherd.agents.side_commands import confining
from task_shepherd.errors import BadInput
from task_shepherd.system.git.confinement import Command

# An agent's rules come after all others. Its `plan` agent will not do: there the shell writes.
READER = "task-shepherd-reader"
_CONTENT = "OPENCODE_CONFIG_CONTENT"
_TRIES = 5
_OUTSIDE = "external_directory"
_READING_TOOLS = ("read", "grep", "glob", "list", "skill", _OUTSIDE)


class Rule(NamedTuple):
    tool: str
    pattern: str
    effect: str


def environment(job: Job, major: int) -> dict[str, str]:
    own = Fields.parse(os.environ.get(_CONTENT) or "{}")
    if not isinstance(own.value, dict):
        raise BadInput(f"{_CONTENT} must be one object of plain JSON, so that `run` can add to it.")
    added = _for_first(job, own) if major == 1 else _for_second(job, own)
    return {_CONTENT: json.dumps(own.value | added)}


def ask_opencode(arguments: Sequence[str], cwd: Path | None = None) -> Fields:
    """The JSON that a local command prints. Through a pipe, opencode would cut it short."""
    asked = Command(["opencode", *arguments], {**os.environ, "PWD": str(cwd or Path.cwd())})
    with TemporaryFile() as output, confining.get()(asked) as command:
        try:
            subprocess.run(
                command.argv,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.DEVNULL,
                cwd=cwd,
                env=command.env,
                timeout=120,
            )
        except (OSError, subprocess.TimeoutExpired):
            return Fields(None)
        output.seek(0)
        return Fields.parse(output.read().decode(errors="replace"))


def _for_first(job: Job, own: Fields) -> dict[str, object]:
    # Otherwise a rule that asks is refused, and opencode then exits as if all were well.
    added: dict[str, object] = {
        "experimental": _table(own["experimental"]) | {"continue_loop_on_deny": True}
    }
    if job.writes:
        theirs = _table(own["permission"])
        return added | {"permission": _by_tool(list(_folders(job))) | theirs}
    listed = ask_opencode(["debug", "agent", "build"], job.workdir)["permission"].each()
    rules = [Rule(*(each[k].text for k in ("permission", "pattern", "action"))) for each in listed]
    reader = {"mode": "primary", "permission": _by_tool(_reading(job, rules, "bash"))}
    return added | {"agent": _table(own["agent"]) | {READER: reader}}


def _for_second(job: Job, own: Fields) -> dict[str, object]:
    keys = ("action", "resource", "effect")
    if job.writes:
        ours = [dict(zip(keys, rule, strict=True)) for rule in _folders(job)]
        return {"permissions": [*ours, *(each.value for each in own["permissions"].each())]}
    # It gives up if its plugins take five seconds to load, as on a busy machine they can.
    tries = (ask_opencode(["debug", "agents", "--standalone"], job.workdir) for _ in range(_TRIES))
    agents = next((answer.each() for answer in tries if answer.value), [])
    listed = [
        r for each in agents if each["id"].text == "build" for r in each["permissions"].each()
    ]
    rules = _reading(job, [Rule(*(each[key].text for key in keys)) for each in listed], "shell")
    reader = {"mode": "primary", "permissions": [dict(zip(keys, r, strict=True)) for r in rules]}
    return {"agents": _table(own["agents"]) | {READER: reader}}


def _reading(job: Job, theirs: list[Rule], shell: str) -> list[Rule]:
    """No tool but those that read, under the rules that the user's `build` agent has for them."""
    if not theirs:
        raise BadInput(
            f"opencode did not list the permissions of its `build` agent in {job.workdir}, which "
            "a read-only step must keep. Start `opencode` there to see why."
        )
    kept = [
        Rule(tool, rule.pattern, "allow" if rule.effect == "allow" else "deny")
        for rule in theirs
        for tool in _READING_TOOLS
        if fnmatchcase(tool, rule.tool) and (rule.tool, rule.effect) != ("*", "ask")
    ]
    return [
        Rule("*", "*", "deny"),
        *kept,
        *_folders(job),
        *(Rule(shell, f"{command} *", "allow") for command in READING_COMMANDS),
        *(Rule(shell, f"*{word}*", "deny") for word in (*REFUSED_OPTIONS, ">")),
    ]


def _folders(job: Job) -> Iterator[Rule]:
    temporary = ["/tmp", gettempdir()] if job.writes else []
    return (Rule(_OUTSIDE, f"{folder}/*", "allow") for folder in (*job.readable, *temporary))


def _by_tool(rules: list[Rule]) -> dict[str, object]:
    tools: dict[str, dict[str, str]] = {}
    for tool, pattern, effect in rules:
        # A key that is set again would keep its early place.
        tools.setdefault(tool, {}).pop(pattern, None)
        tools[tool][pattern] = effect
    return dict(tools)


def _table(fields: Fields) -> dict[str, object]:
    return dict(fields.value) if isinstance(fields.value, Mapping) else {}
