"""House rules: a Markdown list in the repository. A rule's number is its place in the list."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from task_shepherd.errors import BadInput
from task_shepherd.globs import check_globs, glob_problems, matcher, normalised_glob
from task_shepherd.plan.model import RULES_FILE
from task_shepherd.system.files import read_text
from task_shepherd.system.git.files import file_at
from task_shepherd.system.own_writes import write_own

_LONGEST = 500
_HEADING = """\
# House rules

One rule a line, with its paths, if it has any, as gitignore globs. A retired rule is struck out
and stays, so that the others keep their numbers. Agents see the rules once they are committed.

"""
_PATHS = re.compile(r"\s*\(paths?:((?:(?!\(paths?:).)*)\)\.?$", re.IGNORECASE)


class Rule(NamedTuple):
    id: str
    text: str
    paths: Sequence[str]
    retired: bool
    # The first line of its text in the file and the one after its last, from 0.
    lines: tuple[int, int]

    def applies_to(self, files: Collection[str]) -> bool:
        """Whether it covers any of the files. With a malformed glob it covers all."""
        if not self.paths or glob_problems(self.paths):
            return True
        return any(map(matcher(self.paths), files))

    def __str__(self) -> str:
        where = ", ".join(self.paths)
        if problems := glob_problems(self.paths):
            where = f"every file, since {' '.join(problems).removesuffix('.')}"
        return f"{self.id}: {self.text}" + (f" (in {where})" if where else "")


def rules_at(root: Path, commit: str) -> list[Rule]:
    """The rules in force in a commit."""
    return [rule for rule in _parsed(file_at(root, commit, RULES_FILE) or "") if not rule.retired]


def read_rules(project: Path) -> list[Rule]:
    """All rules in the checkout's file, retired ones too."""
    path = project / RULES_FILE
    return _parsed(read_text(path)) if path.exists() else []


def add_rule(project: Path, text: str, paths: Sequence[str]) -> Rule:
    text, rules = text.strip(), read_rules(project)
    if len(text.splitlines()) != 1 or len(text) > _LONGEST:
        raise BadInput(f"A rule is one line of at most {_LONGEST} characters.")
    globs = [_glob(path) for path in paths]
    check_globs(globs)
    for rule in rules:
        if not rule.retired and (rule.text, list(rule.paths)) == (" ".join(text.split()), globs):
            return rule
    listed = ", ".join(f"`{glob}`" for glob in globs)
    where = f" (paths: {listed})" if globs or _PATHS.search(text) else ""
    # A backslash keeps the text from being read as a heading, a list, a quote or struck out.
    escaped = f"\\{text}" if re.match(r"[-+*#><~`\\_\[]|[0-9]+[.)]", text) else text
    lines = _lines(project) or _HEADING.splitlines(keepends=True)
    newline = "\r\n" if lines[0].endswith("\r\n") else "\n"
    gap = "" if (rules and rules[-1].lines[1] == len(lines)) or not lines[-1].strip() else newline
    lines[-1] = lines[-1].rstrip("\r\n") + newline
    _save(project, [*lines, f"{gap}{len(rules) + 1}. {escaped}{where}{newline}"], len(rules) + 1)
    return read_rules(project)[-1]


def retire_rule(project: Path, reference: str) -> Rule:
    """Strike out the rule with this number or text."""
    rules = read_rules(project)
    meant = [each for each in rules if each.id == rule_id(reference)]
    meant = meant or [each for each in rules if each.text == reference.strip() and not each.retired]
    if len(meant) != 1:
        raise BadInput(f"`{reference}` names no single rule. `shepherd rules list` shows them.")
    rule, lines = meant[0], _lines(project)
    if not rule.retired:
        first, last = rule.lines[0], rule.lines[1] - 1
        lines[first] = re.sub(r"^\ufeff?\s*(?:(?:[-+*]|[0-9]+[.)])\s+)?", r"\g<0>~~", lines[first])
        lines[last] = re.sub(r"\s*\Z", r"~~\g<0>", lines[last], count=1)
        _save(project, lines, len(rules))
    return rule


def rule_id(text: str) -> str:
    """R3 from `R3`, `r3`, `3` or `R3: its text`."""
    found = re.match(r"\s*[#r]?([0-9]{1,6})\s*(?::|$)", text, re.IGNORECASE)
    return f"R{int(found[1])}" if found else ""


def _parsed(text: str) -> list[Rule]:
    if not text:
        return []
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().parse(text.replace("\u00a0", " "))
    items = [
        (" ".join(inline.content.split()), inline.map)
        for item, inline in zip(tokens, tokens[2:], strict=False)
        if item.type == "list_item_open" and inline.type == "inline" and inline.map
    ]
    return [_rule(number, *item) for number, item in enumerate(items, 1)]


def _rule(number: int, text: str, lines: list[int]) -> Rule:
    retired = text.startswith("~~")
    text = text.removeprefix("~~").removesuffix("~~") if retired else text
    where = _PATHS.search(text)
    listed = (re.findall(r"`([^`]+)`", where[1]) or where[1].split(",")) if where else []
    globs = [_from_root(each) for each in listed if each.strip()]
    text = (text[: where.start()] if where else text).removeprefix("\\")
    return Rule(f"R{number}", text, globs, retired, (lines[0], lines[1]))


def _glob(text: str) -> str:
    if not text.strip() or not text.isprintable() or "`" in text or text.endswith("\\"):
        raise BadInput(f"{text!r} is not a glob. Give one such as 'src/**/*.py'.")
    return _from_root(text)


def _from_root(glob: str) -> str:
    """The glob normalised, and without a backslash at its end, which is an error to git."""
    return normalised_glob(glob.strip().rstrip("\\"))


def _lines(project: Path) -> list[str]:
    path = project / RULES_FILE
    return [line.decode() for line in path.read_bytes().splitlines(True)] if path.exists() else []


def _save(project: Path, lines: list[str], expected: int) -> None:
    path, text = project / RULES_FILE, "".join(lines)
    if len(_parsed(text.removeprefix("\ufeff"))) != expected:
        raise BadInput(f"{path}: the file ends inside a code block or a comment. Close that first.")
    write_own(path.resolve(), text.encode())
