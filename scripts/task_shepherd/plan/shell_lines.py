"""A rough reading of a check's shell text: good enough to warn by, and never used to run it."""

import re
import shlex
from collections.abc import Iterator

_NOT_COMMANDS = re.compile(
    r"""<<-?\s*['"]?(\w+)(?s:.*?)(?:\n\s*\1$|\Z)"""  # a here-document
    r"""|'[^']*'|"(?:[^"\\]|\\(?s:.))*+"|\\."""
    r"|(?<!\S)#.*|\[\[ .{0,500}? \]\]|\$?\(\([^()]*\)\)|\$\([^()]*\)",
    re.MULTILINE,
)
_STATEMENT = re.compile(r"[^\s;](?:(?:\\|&&|\|\|?)\s*\n|[^\n;])*")
_CONDITION = re.compile(r"(?:if|elif|while|until)\s")
_HANDLED = re.compile(r"\|\||&&\s*(?:exit|return|continue|break|\{)")
_INTERPRETER = re.compile(r"(?:ba|z|da)?sh|python[\d.]*|node|ruby|perl|php|tsx|source|\.")
_WRAPPERS = ("uv", "poetry", "run", "env", "exec", "time", "npx", "then", "do", "if", "!")


def unwatched_lines(command: str) -> Iterator[tuple[int, str]]:
    """The index of each line whose failure `bash -e` passes over, and its `&&` or `!`."""
    bare = _NOT_COMMANDS.sub(_blanked, command)
    statements = [s for s in _STATEMENT.finditer(bare) if s[0].strip() not in ("fi", "}", "esac")]
    for statement in statements[:-1]:
        text = re.sub(r"^(?:then|do|else)\s+", "", statement[0])
        sign = "!" if re.match(r"!\s", text) else "&&" if "&&" in text else ""
        if sign and not _CONDITION.match(text) and not _HANDLED.search(text):
            yield bare.count("\n", 0, statement.start()), sign


def _blanked(match: re.Match[str]) -> str:
    if match[0].startswith("#"):
        return ""
    return "x" + "\\\nx" * match[0].count("\n")


def scripts_run(command: str) -> Iterator[str]:
    """The files that the command runs as programs, where they are named from the workdir."""
    for part in dict.fromkeys(re.split(r"[\n;|&]+", command)):
        try:
            words = [w for w in shlex.split(part[:1000], comments=True) if not _is_prefix(w)]
        except ValueError:
            continue
        if words[:1] == ["cd"] or "<<" in part:
            return
        script = _script(words)
        if re.fullmatch(r"(?![/~]|\.\.|\.?venv/|node_modules/)[\w./ -]+", script):
            yield script


def _is_prefix(word: str) -> bool:
    return word in _WRAPPERS or bool(re.match(r"\w+=", word))


def _script(words: list[str]) -> str:
    if not words or not _INTERPRETER.fullmatch(words[0].rpartition("/")[2]):
        return words[0].removeprefix("./") if words and "/" in words[0] else ""
    for word in words[1:]:
        if re.fullmatch(r"-\w*[cm]|-|--test", word):
            break
        if not word.startswith("-"):
            return word.removeprefix("./")
    return ""
