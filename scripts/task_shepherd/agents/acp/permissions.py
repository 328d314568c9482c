"""The answer to an agent that asks whether it may use a tool. Nobody else is there to give it."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from task_shepherd.agents.output import Fields
from task_shepherd.agents.protocol import READING_COMMANDS, REFUSED_OPTIONS

# Words in which a shell would expand nothing, redirect nothing and start no second command.
_PLAIN_WORDS = re.compile(r"""(?:[\w ./:=,+@%^-]|(?<=\w)~|'[^']*'|"[^"$`\\!]*")*""")


class Permissions(NamedTuple):
    # The workdir comes first.
    folders: Sequence[str]
    writes: bool
    may_use_shell: bool

    def refusal(self, call: Fields) -> str:
        """Why the tool call is refused, or nothing."""
        kind, paths = call["kind"].text, _paths_of(call)
        if kind == "switch_mode":
            return "the mode stays as it is"
        if kind == "think" or (self.writes and self.may_use_shell):
            return ""
        if kind in ("read", "search"):
            inside = paths and all(map(self._is_inside, paths))
            return "" if inside else "only the workdir and the folders of the brief may be read"
        if kind == "execute" and only_reads(_command_of(call)):
            return ""
        plain = f"one of {', '.join(READING_COMMANDS)}, with no pipe or redirection"
        if not self.writes:
            return f"this step is read-only, and a command must be {plain}"
        if kind in ("edit", "delete", "move"):
            inside = paths and all(self._is_inside(path, to_write=True) for path in paths)
            return "" if inside else "only files in the workdir may be changed"
        return f"the user has not allowed the shell, so a command must be {plain}"

    def _is_inside(self, written: str, *, to_write: bool = False) -> bool:
        if "\0" in written or written.startswith("~"):
            return False
        path = Path(os.path.realpath(Path(self.folders[0], written)))
        for folder in map(os.path.realpath, self.folders[:1] if to_write else self.folders):
            if path.is_relative_to(folder):
                # Git's hooks and configuration would be a way to the shell.
                return not (to_write and ".git" in str(path.relative_to(folder)).lower().split("/"))
        return False


def only_reads(command: str) -> bool:
    """Whether it is one git command that writes nothing and reads only the repository."""
    if not _PLAIN_WORDS.fullmatch(command):
        return False
    words = [word for word in shlex.split(command) if word != "--no-pager"]
    return " ".join(words[:2]) in READING_COMMANDS and not any(
        # Given a path outside the repository, `git diff` compares any two files.
        word.startswith((*REFUSED_OPTIONS, "/")) or ".." in word.split("/")
        for word in words
    )


def _command_of(call: Fields) -> str:
    command = call["rawInput"]["command"]
    words = [word.text for word in command.each()]
    return shlex.join(words) if isinstance(command.value, list) else command.text


def _paths_of(call: Fields) -> list[str]:
    places = [*call["locations"].each(), *call["content"].each()]
    return [place["path"].text for place in places if place["path"].text]
