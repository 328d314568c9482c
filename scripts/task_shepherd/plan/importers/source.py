"""A file to import, and reading its JSON or YAML, whose shape nobody enforces."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from task_shepherd.errors import BadInput
from task_shepherd.plan.importers.markdown import FRONT_MATTER, Outline, outline_of
from task_shepherd.plan.importers.values import note_on, tidy
from task_shepherd.plan.yaml_io import MAX_ENTRIES, MAX_LEVELS, read_yaml
from task_shepherd.system.files import json_hint

_JSON_START = r'\s*(?:\{\s*["}/\']|\[\s*[{\]])'
_BARE_VALUE = re.compile(
    r"(?m)^( *+(?:- )?[\w-]+: ++| *+- (?=[@`]))((?:[@`*]|[^\s\"'\[{|>].*(?:: |:$)|\".*\".*\").*)$"
)
_MOST_LINES = 50_000


@dataclass(frozen=True)
class Source:
    path: Path
    text: str
    # Which of a Task Master file's lists to take.
    tag: str = ""
    # The line, counted from 1, of the heading or list item that the user says is the first task.
    first_task: int = 0
    # The files in it, if it is a folder.
    files: Sequence["Source"] = ()

    def __post_init__(self) -> None:
        if "\n" not in self.text:
            object.__setattr__(self, "text", self.text.replace("\r", "\n"))

    @property
    def is_data(self) -> bool:
        if self.path.suffix.lower() in (".json", ".jsonl", ".yml", ".yaml") or self._is_json:
            return True
        if self.front_text and self.text[len(self.front_text) :].strip():
            return False
        listed = re.search(r"^tasks: *(?:\n|\[)", self.text, re.MULTILINE)
        return bool(listed) and self.path.suffix.lower() != ".md"

    @cached_property
    def data(self) -> object:
        """JSON or YAML, with numbers as they were typed."""
        if self.is_json_lines:
            lines = enumerate(self.text.split("\n"))
            return [self._json(line, before) for before, line in lines if line.strip()]
        if not self._is_json and self.path.suffix.lower() != ".json":
            return read_yaml(self.text, str(self.path))
        return self._json(self.text)

    @property
    def is_json_lines(self) -> bool:
        several = re.match(r"\s*+\{.*\}[ \t]*\n\s*+\{", self.text)
        return self.path.suffix.lower() == ".jsonl" or bool(several)

    @cached_property
    def front_text(self) -> str:
        """The front matter, with its two rules."""
        match = FRONT_MATTER.match(self.text)
        return match[0] if match else ""

    @cached_property
    def front(self) -> "Record":
        """These tools write values such as `@name` and `Step 1: Go` bare, which YAML forbids."""
        inside = re.sub(r"(?m)^---[ \t]*$", "", self.front_text)
        if not inside:
            return {}
        try:
            return record(read_yaml(inside, str(self.path)))
        except BadInput:
            quoted = _BARE_VALUE.sub(lambda m: m[1] + json.dumps(m[2], ensure_ascii=False), inside)
            return record(
                read_yaml(re.sub(r"(?<=[\[ ])(@[\w-]+)(?=[,\]])", r"'\1'", quoted), str(self.path))
            )

    def _json(self, text: str, lines_before: int = 0) -> object:
        try:
            return json.loads(text, parse_int=str, parse_float=str, strict=False)
        except json.JSONDecodeError as error:
            problem = f"not valid JSON: {json_hint(error)}. Mend it and import again."
            raise BadInput(f"{self.path}:{lines_before + error.lineno}: {problem}") from None
        except RecursionError:
            raise BadInput(f"{self.path}: past the limit of nesting. Flatten it.") from None

    @cached_property
    def outline(self) -> Outline:
        if self.text.count("\n") + self.text.count("\r") > _MOST_LINES:
            raise BadInput(f"{self.path}: more than the limit of {_MOST_LINES:,} lines. Split it.")
        return outline_of(self.text)

    @property
    def _is_json(self) -> bool:
        return bool(re.match(_JSON_START, self.text))


Record = dict[str, object]


def record(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def records(value: object) -> list[Record]:
    """The entries of a list. One that is only text is taken for a title."""
    entries = value if isinstance(value, list) else []
    if len(entries) > MAX_ENTRIES:
        raise BadInput(f"The file lists more than the limit of {MAX_ENTRIES:,} tasks. Split it up.")
    return [each if isinstance(each, dict) else {"title": each} for each in entries if each]


def text(value: object, level: int = 0) -> str:
    if level > MAX_LEVELS:
        raise BadInput(f"A value is past the limit of {MAX_LEVELS} levels of nesting. Flatten it.")
    if isinstance(value, dict):
        return "; ".join(f"{key}: {text(item, level + 1)}" for key, item in value.items())
    if isinstance(value, list):
        return "\n".join(f"- {text(item, level + 1)}" for item in value)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else tidy(str(value))


def texts(value: object) -> list[str]:
    return [each for each in map(text, value if isinstance(value, list) else [value]) if each]


def ids(value: object) -> list[str]:
    """A list of ids, or one text with commas."""
    return [name.strip() for each in texts(value) for name in each.split(",") if name.strip()]


def labelled(label: str, value: object) -> str:
    body = text(value)
    gap = "\n" if "\n" in body or isinstance(value, list) else " "
    return f"{label}:{gap}{body}" if body else ""


def keys_left(where: str, entries: Iterable[Record], known: Collection[str]) -> list[str]:
    left = (key for entry in entries for key in entry if key not in known and entry[key])
    return note_on(f"Keys of {where} that were not carried over", left)
