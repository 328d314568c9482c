"""Calls of `shepherd` in a line of shell, and which of them are the user's alone."""

import re
from collections.abc import Iterator
from importlib.util import find_spec
from typing import NamedTuple

from task_shepherd.runner.commands import USERS_VERBS
from task_shepherd.shell import base_name, commands_in

_PROGRAM = re.compile(r"(.*/|-m)?(shepherd|task_shepherd(/|/__main__\.py)?)", re.DOTALL)
_EXPANDED = ("$", "`")
# Their arguments are never run.
_ONLY_MENTION = {"echo", "printf", "grep", "rg", "git", "cat", "ls", "man", "which", "type"}
_SKILL_FLAGS = ("--code-review", "--clarity-review")
# By verb: the beginnings of the arguments that make it the user's.
_USERS_ARGUMENTS = {
    "archive": ("--force",),
    "audit": ("--rerun",),
    "config": _SKILL_FLAGS,
    "gc": ("--yes",),
    "new": _SKILL_FLAGS,
    "review": _SKILL_FLAGS,
    "run": (
        "--max-",
        "--allow-shell",
        "--no-allow-shell",
        "--sandbox",
        "--no-sandbox",
        "--agent-args",
        "--agent-cmd",
    ),
}


class Call(NamedTuple):
    verb: str
    arguments: list[str]

    @property
    def is_the_users(self) -> bool:
        if self.arguments in (["--help"], ["-h"]):
            return False
        flags = _USERS_ARGUMENTS.get(self.verb, ())
        return (
            self.verb in USERS_VERBS
            or any(argument.startswith(flags) for argument in self.arguments)
            or (self.verb == "rules" and self._operands[:1] in (["add"], ["retire"]))
            or (self.verb == "config" and self._sets_a_key)
            or self.verb.startswith(_EXPANDED)
        )

    @property
    def _sets_a_key(self) -> bool:
        return len(self._operands) > (2 if self._operands[:1] in (["get"], ["set"]) else 1)

    @property
    def _operands(self) -> list[str]:
        return [argument for argument in self.arguments if not argument.startswith("-")]


def calls_in(line: str) -> Iterator[Call]:
    """Behind any wrapper, such as `uv run`, `env` or `timeout`, and through a variable."""
    for command in commands_in(line):
        if command.program not in _ONLY_MENTION:
            yield from _calls([word for word in command.words if word != "--"])


def _calls(words: list[str]) -> Iterator[Call]:
    for at, word in enumerate(words):
        verb = words[at + 1] if at + 1 < len(words) else ""
        if base_name(word) == "wait_step.py":
            yield Call("wait", words[at + 1 :])
        elif _PROGRAM.fullmatch(word) and verb.startswith(_EXPANDED):
            yield Call(verb, words[at + 2 :])
        elif (_PROGRAM.fullmatch(word) or word.startswith(_EXPANDED)) and _is_command(verb):
            yield Call(verb, words[at + 2 :])
            return


def _is_command(verb: str) -> bool:
    """Otherwise the word before it was only the name of a folder."""
    return verb.isalpha() and find_spec(f"task_shepherd.cli.commands.{verb}") is not None
