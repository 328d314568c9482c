"""What `shepherd validate` reports: errors, and what is valid but unlikely to be meant."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict

from task_shepherd.globs import matcher
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import PLANS
from task_shepherd.plan.impossible import obstacles
from task_shepherd.plan.load import Reading, read_plan
from task_shepherd.plan.model import Check, Plan, Segment, plan_from
from task_shepherd.plan.problems import Remark, Route, excerpt
from task_shepherd.plan.yaml_io import YamlNode
from task_shepherd.shell import SYNTAX_CHECK, outer_commands, skeleton
from task_shepherd.text import counted

_COMMANDS = {"checks", "run", "setup", "notify"}
_PROSE = {"instructions", "goal", "context", "title", "gate", "hint", "criteria", "external"}
# Some odd shell takes quadratic time to read, so a huge check is read only this far.
_CHARACTERS_READ = 8_000
_WRAPPERS = ("uv", "poetry", "run", "env", "exec", "time", "npx", "then", "do", "if", "!")
_PLAN_DIR = re.compile(r"\$SHEPHERD_PLAN_DIR\b|\$\{SHEPHERD_PLAN_DIR\}")
# `bash -e` judges these as a whole, whatever they hold.
_BRACKETED = re.compile(r"\[\[ .{0,500}? \]\]|\(\([^()\n]*\)\)")
_STATEMENT = re.compile(r"[^\s;](?:(?:\\|&&|\|\|?)\s*\n|[^\n;])*")
_CONDITION = re.compile(r"(?:if|elif|while|until)\s")
_HANDLED = re.compile(r"\|\||&&\s*(?:exit|return|continue|break|\{)")
_INTERPRETER = re.compile(r"(?:ba|z|da)?sh|python[\d.]*|node|ruby|perl|php|tsx|source|\.")

Warnings = Iterator[tuple[int, str]]


def all_remarks(reading: Reading) -> list[Remark]:
    """Errors and warnings, in the order of the file."""
    plan, root = plan_from(reading.plan.document), reading.root
    home = PlanDir.at(Path(reading.file).parent)
    folder = os.path.relpath(home.path, home.workdir(plan.workdir))
    writers = [s for s in plan.segments.values() if s.kind in ("work", "implement")]
    found = list(_cut_texts(root))
    found += _check_warnings(plan, folder, plan.checks, writers, root, ())
    found += _unfilled_items(plan.checks, root, ())
    found += _glob_warnings(plan.protect, root, ("protect",))
    found += _glob_warnings(plan.allow_new, root, ("allow_new",))
    for name, segment in plan.segments.items():
        route = reading.plan.routes[name]
        found += _check_warnings(plan, folder, segment.checks, [segment], root, route)
        # As written, since a `foreach` with a fault in it is left out of the plan.
        if root.nearest((*route, "foreach")) is root.nearest(route):
            found += _unfilled_items(segment.checks, root, route)
        found += _glob_warnings(segment.write or (), root, (*route, "write"))
        found += _glob_warnings(segment.protect, root, (*route, "protect"))
        found += _glob_warnings(segment.allow_new, root, (*route, "allow_new"))
        found += [(root.nearest((*route, *at)).line, why) for at, why in obstacles(plan, segment)]
    warnings = [Remark(reading.file, line, message, warning=True) for line, message in found]
    return sorted(dict.fromkeys([*reading.remarks, *warnings]), key=lambda remark: remark.line)


def _cut_texts(root: YamlNode) -> Warnings:
    for route, node in root.cut_texts():
        keys = [step for step in route if isinstance(step, str)]
        if keys and keys[-1] in _COMMANDS | _PROSE and not any(k.startswith("x-") for k in keys):
            cut = f"YAML reads {excerpt(node.cut_off)} as a comment, leaving {excerpt(node.value)}."
            yield node.line, f"{cut} Quote the text, or set a real comment off by two spaces."


def _check_warnings(
    plan: Plan,
    folder: str,
    checks: Sequence[Check],
    segments: list[Segment],
    root: YamlNode,
    route: Route,
) -> Warnings:
    """`folder` is the plan's, from the workdir."""
    for index, check in enumerate(checks):
        node = root.nearest((*route, "checks", index, "run"))
        command = check.run[:_CHARACTERS_READ]
        yield from _shell_warnings(command, node)
        for script in dict.fromkeys(scripts_run(_PLAN_DIR.sub(lambda _: folder, command))):
            if writer := next((s for s in segments if _may_write(plan, s, script)), None):
                risk = f"segment {excerpt(writer.id)} may rewrite its check script `{script}`."
                if _is_unseen(script):
                    risk += " Move it out of the plan's folder, which no glob reaches."
                yield node.line, f"{risk} Add the script to `protect`."


def _unfilled_items(checks: Sequence[Check], root: YamlNode, route: Route) -> Warnings:
    for index, check in enumerate(checks):
        if re.search(r"(?<![${\\])\{item\}", check.run):
            line = root.nearest((*route, "checks", index)).line
            yield line, "`{item}` is filled in only in a segment that has `foreach`."


def _shell_warnings(command: str, node: YamlNode) -> Warnings:
    for index, sign in unwatched_lines(command):
        missed = f"a failure here is missed: `bash -e` ignores `{sign}` before the last line."
        line = node.line + 1 + index if node.literal else node.line
        yield line, f"{missed} Make it a check of its own, or end it with `|| exit 1`."
    if command.startswith("-"):
        listed = f"{excerpt(command)} is not a command: YAML reads `[ ... ]` as a list."
        yield node.line, f"{listed} Quote the check, or use `test`."


def _glob_warnings(globs: Sequence[str], root: YamlNode, route: Route) -> Warnings:
    for index, glob in enumerate(globs):
        line = root.nearest((*route, index)).line
        if re.search(r"\{.*,|, ", glob):
            yield line, f"{excerpt(glob)} is one pattern, commas and all. List each by itself."
        elif glob[0] in "\u2018\u201c":
            yield line, f"the curly quotes in {excerpt(glob)} are part of it. Use straight ones."
        elif re.search(r"\\(?:\w|\*\*)", glob):
            yield line, f"a backslash in {excerpt(glob)} is an escape. Separate folders with `/`."


def _is_unseen(path: str) -> bool:
    return path.startswith(f"{PLANS}/")


def _may_write(plan: Plan, segment: Segment, path: str) -> bool:
    if _is_unseen(path):
        return path not in (glob.lstrip("/") for glob in (*plan.protect, *segment.protect))
    if segment.read_only or matcher(plan.protect)(path) or matcher(segment.protect)(path):
        return False
    return segment.write is None or matcher(segment.write)(path)


class RemarkJson(TypedDict):
    file: str
    line: int
    message: str


class ValidationJson(TypedDict):
    valid: bool
    file: str
    segments: int
    errors: list[RemarkJson]
    warnings: list[RemarkJson]


class ValidationReport(NamedTuple):
    file: str
    segments: int
    remarks: list[Remark]

    @property
    def valid(self) -> bool:
        return all(remark.warning for remark in self.remarks)

    def summary(self) -> str:
        warnings = sum(remark.warning for remark in self.remarks)
        errors = len(self.remarks) - warnings
        also = f", {counted(warnings, 'warning')}" if warnings else ""
        if errors:
            return f"{counted(errors, 'error')}{also}. Mend the plan, then validate it again."
        return f"{self.file} is valid: {counted(self.segments, 'segment')}{also}."

    def as_json(self) -> ValidationJson:
        return {
            "valid": self.valid,
            "file": self.file,
            "segments": self.segments,
            "errors": self._listed(warnings=False),
            "warnings": self._listed(warnings=True),
        }

    def _listed(self, warnings: bool) -> list[RemarkJson]:
        chosen = (each for each in self.remarks if each.warning == warnings)
        return [{"file": each.file, "line": each.line, "message": each.message} for each in chosen]


def verdict_on(plan_dir: Path) -> ValidationReport:
    reading = read_plan(plan_dir)
    return ValidationReport(
        reading.file, len(reading.plan.document["segments"]), all_remarks(reading)
    )


def unwatched_lines(command: str) -> Iterator[tuple[int, str]]:
    """The index of each line whose failure `bash -e` passes over, and its `&&` or `!`."""
    bare = _BRACKETED.sub("x", skeleton(command))
    statements = [s for s in _STATEMENT.finditer(bare) if s[0].strip() not in ("fi", "}", "esac")]
    for statement in statements[:-1]:
        text = re.sub(r"^(?:then|do|else)\s+", "", statement[0])
        sign = "!" if re.match(r"!\s", text) else "&&" if "&&" in text else ""
        if sign and not _CONDITION.match(text) and not _HANDLED.search(text):
            yield bare.count("\n", 0, statement.start()), sign


def scripts_run(command: str) -> Iterator[str]:
    """The files that the command runs as programs, where they are named from the workdir."""
    for each in outer_commands(SYNTAX_CHECK.sub("true", command)):
        words = [w for w in each.words if w not in _WRAPPERS and not re.match(r"\w+=", w)]
        if words[:1] == ["cd"]:
            return
        # Before a `)` may stand an array's items or a `case` pattern.
        script = "" if each.end == ")" else _script(words)
        if re.fullmatch(r"(?![/~]|\.\.|\.?venv/|node_modules/)[\w./ -]+", script):
            yield script


def _script(words: list[str]) -> str:
    if not words or not _INTERPRETER.fullmatch(words[0].rpartition("/")[2]):
        return words[0].removeprefix("./") if words and "/" in words[0] else ""
    for word in words[1:]:
        if re.fullmatch(r"-\w*[cm]|-|--test", word):
            break
        if not word.startswith("-"):
            return word.removeprefix("./")
    return ""
