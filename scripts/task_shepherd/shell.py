"""The simple commands in a line of shell, without running any of it.

Enough to tell a command from text that only mentions one. `shlex` cannot: it forgets what
was quoted, and knows neither substitutions nor here-documents.
"""

import re
from collections.abc import Iterator
from itertools import dropwhile, pairwise
from pathlib import PurePath
from typing import NamedTuple

_MAX_DEPTH = 8
_SUBSTITUTION = r"\$\((?:[^()]|\([^()]*\))*+\)|`[^`]*+`"
_ESCAPED = r"\\."
# Programs that run their arguments or their input as shell.
_RUNS_TEXT = {"sh", "bash", "zsh", "dash", "eval", "script", "ssh", "su", "tmux", "watch"}
_HERE_DOCUMENT = re.compile(
    r"(?<!<)<<-?[ \t]*(?P<quote>['\"\\]?)(?P<mark>\w+)['\"]?(?P<rest>[^\n]*+)"
    r"(?P<body>\n.*?)??\n\t*(?P=mark)(?=\n|\)|\Z)",
    re.DOTALL,
)
_QUOTED = rf"""{_ESCAPED}|'[^']*+'|"(?:{_SUBSTITUTION}|[^"\\]|\\.)*+\""""
_TOKEN = re.compile(
    r"(?P<blank>\\\n|#[^\n]*)"
    r"|(?P<write>\d*>[>|&]?|&>>?)"
    r"|(?P<end>[;&|()\n])"
    rf"""|(?P<word>(?:{_SUBSTITUTION}|{_QUOTED}|[^\s;&|()<>'"\\])++)""",
    re.DOTALL,
)
_BEFORE_THE_PROGRAM = re.compile(
    r"[{!]|if|then|elif|else|while|until|do|command|exec|env|sudo|nice|nohup|time|timeout|xargs"
    r"|\w+=.*|[-\d].*",
    re.DOTALL,
)
# An interpreter that only parses the file that it is given, and does not run it.
SYNTAX_CHECK = re.compile(
    r"\b(?:node +(?:--check|-c)|(?:ba|z|da)?sh +-n|(?:ruby|perl) +-w?c|php +-l)\b"
)


class ShellCommand(NamedTuple):
    words: list[str]
    # The targets of its redirections.
    writes: list[str]
    # The sign that ends it, such as `;` or `)`. Empty at the end of the text.
    end: str = ""

    @property
    def program(self) -> str:
        return base_name(self._unwrapped[0]) if self._unwrapped else ""

    @property
    def arguments(self) -> list[str]:
        return self._unwrapped[1:]

    @property
    def _unwrapped(self) -> list[str]:
        return list(dropwhile(_BEFORE_THE_PROGRAM.fullmatch, self.words))


def base_name(word: str) -> str:
    return PurePath(word).name


def outer_commands(line: str) -> list[ShellCommand]:
    """The commands that the line itself spells out."""
    return list(_split(_tokens(line)))


def skeleton(line: str) -> str:
    """The line without comments, and with `x` for quoted, substituted and here-document text.

    Line numbers stay as they were: such text goes on over its line ends with a backslash.
    """

    def blanked(text: re.Match[str]) -> str:
        return "x" + "\\\nx" * text[0].count("\n")

    def reduced(token: re.Match[str]) -> str:
        if token["word"]:
            return re.sub(f"{_SUBSTITUTION}|{_QUOTED}", blanked, token[0], flags=re.DOTALL)
        return "" if token[0].startswith("#") else token[0]

    return _TOKEN.sub(reduced, _HERE_DOCUMENT.sub(blanked, line))


def commands_in(line: str, depth: int = 0) -> list[ShellCommand]:
    """Every command: those in substitutions too, and in text that the line hands to a shell."""
    documents, tokens = list(_HERE_DOCUMENT.finditer(line)), _tokens(line)
    commands = list(_split(tokens))
    inner = [script for token in tokens for script in _substitutions(token["word"] or "", _QUOTED)]
    for document in (each for each in documents if not each["quote"]):
        inner += _substitutions(document["body"] or "", _ESCAPED)
    if any(map(_runs_text, commands)):
        inner += [each["body"] or "" for each in documents]
        inner += [word for each in commands for word in each.words if len(word.split()) > 1]
    nested = (commands_in(script, depth + 1) for script in inner if depth < _MAX_DEPTH)
    return commands + [command for each in nested for command in each]


def _tokens(line: str) -> list[re.Match[str]]:
    return list(_TOKEN.finditer(_HERE_DOCUMENT.sub(r"\g<rest>", line)))


def _split(tokens: list[re.Match[str]]) -> Iterator[ShellCommand]:
    command, redirected = ShellCommand([], []), False
    for token in tokens:
        if token["word"]:
            (command.writes if redirected else command.words).append(_unquoted(token["word"]))
        elif token["end"]:
            yield command._replace(end=token["end"])
            command = ShellCommand([], [])
        redirected = bool(token["write"])
    yield command


def _unquoted(word: str) -> str:
    return re.sub(_QUOTED, lambda part: _inside(part[0]), word, flags=re.DOTALL)


def _inside(quoted: str) -> str:
    if quoted[0] == '"':
        return re.sub(r'\\([$`"\\])|\\\n', r"\1", quoted[1:-1])
    return quoted[1:-1] if quoted[0] == "'" else quoted[1].strip("\n")


def _substitutions(text: str, inert: str) -> Iterator[str]:
    """The scripts that are substituted into the text, outside its `inert` parts."""
    for part in re.finditer(rf"({_SUBSTITUTION})|{inert}", text, re.DOTALL):
        if part[1]:
            yield part[1].removeprefix("$")[1:-1]
        elif part[0].startswith('"'):
            yield from _substitutions(part[0], _ESCAPED)


def _runs_text(command: ShellCommand) -> bool:
    wrapped = (word for word, flag in pairwise(command.words) if re.fullmatch("-[a-z]*c", flag))
    return not _RUNS_TEXT.isdisjoint([command.program, *map(base_name, wrapped)])
