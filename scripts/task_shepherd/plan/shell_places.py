"""Where marked spans stand in a bash command: in which quotes, and whether text is safe there.

What this reader cannot follow counts as unsafe, so a gap in it refuses a plan and runs nothing.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

Quoting = Literal["", "'", '"', "#"]

_SHELLS = r"(?:ba|z|da|k|a|fi|c|tc)?sh"
_LANGUAGES = r"python[\d.]*|pypy[\d.]*|node|deno|bun|perl|ruby|php|lua|Rscript|pwsh|osascript"
# They read their arguments as code, or as names of variables, whose subscripts are code.
_EVALUATORS = re.compile(r"eval|ssh|su|watch|parallel|tmux|script|trap|alias|let|unset|read")
_BEFORE_A_COMMAND = re.compile(
    r"[!{]|if|then|elif|else|while|until|do|time|command|builtin|exec|env|nice|nohup|timeout|sudo"
    r"|xargs|-.*|\d+[smh]?|\w+\+?=.*",
    re.DOTALL,
)
_RUN_NOTHING = ("grep", "egrep", "fgrep", "rg", "echo", "printf", "test", "[", "[[", "pytest")
_CODE_OPTION = re.compile(r"-[A-Za-z]*[ce]|-[pEr]|--eval|--print|--command|-Command|eval")
_HEREDOC = re.compile(r"""<<(-?)[ \t]*((?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s;&|<>()'"\\])+)""")
_MARK = "\0"


@dataclass
class Place:
    quoting: Quoting
    # Why text is not safe here, as the end of "it stands ...". Empty if it is safe.
    danger: str = ""
    # It begins an argument, so a value that begins with `-` would be read as an option.
    like_option: bool = False


@dataclass
class _Word:
    # Without its quotes, and with `_MARK` for each span.
    text: str = ""
    # Its own, and those of the commands substituted into it.
    places: list[Place] = field(default_factory=list)
    # That of the span with which it begins.
    first: Place | None = None
    redirected: bool = False


def places(command: str, spans: Mapping[int, int]) -> dict[int, Place]:
    """The place of each span. Both mappings go by the offset at which a span starts."""
    reader = _Reader(command, spans)
    try:
        reader.commands(nested=False)
    except RecursionError:
        reader.found.clear()
    lost = Place("", "in shell syntax that is too involved to be sure of")
    found = {start: reader.found.get(start, lost) for start in spans}
    for place in found.values():
        place.danger = place.danger or reader.danger_to_all
    return found


class _Reader:
    def __init__(self, text: str, spans: Mapping[int, int]) -> None:
        self.text, self.spans, self.at = text, spans, 0
        self.found: dict[int, Place] = {}
        self.danger_to_all = ""
        self.heredocs: list[tuple[str, bool]] = []

    def commands(self, *, nested: bool) -> None:
        """Read to the end or, if nested, past the `)` that closes a substitution."""
        words: list[_Word] = []
        depth, redirected, testing = 0, False, False
        while self.at < len(self.text):
            char = self.text[self.at]
            if char in " \t" or self._sees("\\\n"):
                self.at += 2 if char == "\\" else 1
            elif char == "#":
                self._skip_to(self._line_end(), Place("#"))
            elif self._sees("(("):
                self._bracketed("(", ")", "in arithmetic")
            elif not self._sees("<<<") and (heredoc := _HEREDOC.match(self.text, self.at)):
                self.heredocs.append((re.sub(r"""['"\\]""", "", heredoc[2]), bool(heredoc[1])))
                self._skip_to(heredoc.end(), Place("", "in a here-document"))
                words.append(_Word("<<", redirected=True))
            elif arrow := re.compile(r"<<<|&?>[>|]?&?(?!\()|<[>&]?(?!\()").match(
                self.text, self.at
            ):
                self.at, redirected = arrow.end(), True
            elif char in ";&|()\n" and not (testing and char != "\n"):
                self._judge(words)
                words, self.at = [], self.at + 1
                depth += {"(": 1, ")": -1}.get(char, 0)
                if char == "\n":
                    self._skip_heredocs()
                if nested and depth < 0:
                    return
            elif char in ";&|()":
                self.at += 1
            else:
                word = self._word()
                word.redirected, redirected = redirected, False
                words.append(word)
                testing = word.text == "[[" or (testing and word.text != "]]")
                if nested and word.text == "case":
                    # Its patterns end in a `)` that closes nothing.
                    self.at = len(self.text)
        self._judge(words)

    def _sees(self, start: str) -> bool:
        return self.text.startswith(start, self.at)

    def _line_end(self) -> int:
        return len(self.text) if (end := self.text.find("\n", self.at)) < 0 else end

    def _skip_to(self, end: int, place: Place) -> None:
        self.found.update({start: place for start in self.spans if self.at <= start < end})
        self.at = end

    def _skip_heredocs(self) -> None:
        for last, indented in self.heredocs:
            while self.at < len(self.text):
                line = self.text[self.at : self._line_end()]
                self._skip_to(self._line_end() + 1, Place("", "in a here-document"))
                if (line.lstrip("\t") if indented else line) == last:
                    break
        self.heredocs = []

    def _word(self) -> _Word:
        word = _Word()
        quoting: Quoting = ""
        while self.at < len(self.text):
            char = self.text[self.at]
            if self.at in self.spans:
                self._span(word, quoting)
            elif char in "'\"" and quoting in ("", char):
                quoting, self.at = "" if quoting else "'" if char == "'" else '"', self.at + 1
            elif quoting != "'" and self._expansion(word, quoting):
                continue
            elif not quoting and char in " \t\n;&|()<>":
                break
            else:
                width = 2 if char == "\\" and quoting != "'" else 1
                word.text += self.text[self.at + width - 1 : self.at + width].strip(_MARK)
                self.at += width
        return word

    def _span(self, word: _Word, quoting: Quoting) -> None:
        place = self.found[self.at] = Place(quoting, like_option=not word.text)
        if re.fullmatch(r"\w*\[[^]]*", word.text):
            place.danger = "between `[` and `]`, where bash may read it as arithmetic"
        word.places.append(place)
        word.first = word.first if word.text else place
        word.text, self.at = word.text + _MARK, self.spans[self.at]

    def _expansion(self, word: _Word, quoting: Quoting) -> bool:
        """Read past the substitution that begins here, if one does."""
        if self._sees("$$"):
            self.at += 2
        elif self._sees("`"):
            self._quoted(r"`(?:[^`\\]|\\.)*`?", "between backticks")
        elif self._sees("$'") and not quoting:
            self._quoted(r"\$'(?:[^'\\]|\\.)*'?", "in `$'...'`")
        elif self._sees("$(("):
            self._bracketed("(", ")", "in arithmetic")
        elif self._sees("$["):
            self._bracketed("[", "]", "in arithmetic")
        elif self._sees("${"):
            self._bracketed("{", "}", "in `${...}`")
        elif self._sees("$(") or (not quoting and (self._sees("<(") or self._sees(">("))):
            known = len(self.found)
            self.at += 2
            self.commands(nested=True)
            word.places += list(self.found.values())[known:]
        else:
            return False
        word.text += "$"
        return True

    def _quoted(self, pattern: str, where: str) -> None:
        match = re.compile(pattern, re.DOTALL).match(self.text, self.at)
        assert match
        self._skip_to(match.end(), Place("", where))

    def _bracketed(self, opening: str, closing: str, where: str) -> None:
        end, depth = self.text.index(opening, self.at) + 1, 1
        while depth and end < len(self.text):
            depth += {opening: 1, closing: -1}.get(self.text[end], 0)
            end += 1
        inner = self.text[self.at : end]
        self._skip_to(end, Place("", where))
        # A bracket in quotes or behind a backslash may not have been the closing one.
        if re.search(r"[`\\]", inner) or inner.count("'") % 2 or inner.count('"') % 2:
            self.at = len(self.text)

    def _judge(self, words: list[_Word]) -> None:
        """Note the dangers that come from what a simple command does with its words."""
        given = [word for word in words if not word.redirected]
        options_over = False
        for word in words:
            if word.first and (options_over or word.redirected):
                word.first.like_option = False
            options_over = options_over or word.text == "--"
        first = next(
            (n for n, w in enumerate(given) if not _BEFORE_A_COMMAND.fullmatch(w.text)), -1
        )
        if first < 0:
            return
        name, rest = given[first].text.rpartition("/")[2], given[first + 1 :]
        reads_input = all(word.text.startswith("-") for word in rest)
        if name == "eval" or (reads_input and re.fullmatch(_SHELLS, name)):
            self.danger_to_all = f"in a command that hands text to `{name}` to run"
        for word, danger in _read_as_code(given[first], name, rest):
            for place in word.places:
                place.danger = place.danger or danger


def _read_as_code(program: _Word, name: str, rest: list[_Word]) -> Iterator[tuple[_Word, str]]:
    texts = [word.text for word in rest]
    if program.text.startswith(_MARK):
        yield program, "where the name of a program belongs"
    numeric = name == "[[" and any(re.fullmatch(r"-(eq|ne|[lg][te])", each) for each in texts)
    named = name in ("[[", "[", "test", "printf") and "-v" in texts
    declared = name in ("declare", "typeset", "local", "readonly")
    if numeric or named or declared or _EVALUATORS.fullmatch(name):
        yield from ((word, f"in an argument that `{name}` may run") for word in rest)
    if name == "printf" and (formats := [word for word in rest if word.text != "--"]):
        yield formats[0], "in the format of `printf`"
    # Anywhere among the words, since `uv run`, `xargs` or `find -exec` may come first.
    line = [] if name in _RUN_NOTHING else [program, *rest]
    for index, word in enumerate(line):
        tool, after = word.text.rpartition("/")[2], line[index + 1 :]
        if index and tool in ("ssh", "su", "watch", "parallel"):
            yield from ((each, f"in an argument that `{tool}` may run") for each in after)
        yield from ((each, f"in code that `{tool}` runs") for each in _programs(tool, after))


def _programs(tool: str, arguments: list[_Word]) -> Iterator[_Word]:
    """Those of an interpreter's arguments that are its program."""
    if re.fullmatch(r"[gmn]?awk|g?sed|jq|yq", tool):
        skip = 0
        for index, word in enumerate(arguments):
            if skip or word.text.startswith("-"):
                takes = {"-v": 1, "-F": 1, "--arg": 2, "--argjson": 2}.get(word.text, 0)
                skip = skip - 1 if skip else takes
                if word.text.startswith(("-e", "--expression")):
                    yield word
            elif "-f" not in (each.text for each in arguments[:index]):
                yield word
                break
        yield from (b for a, b in pairwise(arguments) if a.text == "-e")
    elif re.fullmatch(f"{_SHELLS}|{_LANGUAGES}", tool):
        code_follows = False
        for word in arguments:
            if word.text == "-m" and tool.startswith("py"):
                return
            if re.match(r"-[ce].|--(eval|print|command)=", word.text, re.DOTALL) or (
                code_follows and not word.text.startswith("-") and word.text != "pipefail"
            ):
                yield word
                code_follows = False
            option = r"-[A-Za-z]*c[A-Za-z]*" if re.fullmatch(_SHELLS, tool) else _CODE_OPTION
            code_follows = code_follows or bool(re.fullmatch(option, word.text))
