"""Reading and writing YAML. The one module that imports yaml.

It builds from the parser's events, because PyYAML's loaders turn `1.10` into a number, keep the
last of two equal keys and have no limit on depth or aliases.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import yaml

from task_shepherd.errors import BadInput
from task_shepherd.plan.problems import Remark, Route, excerpt, listed
from task_shepherd.plan.yaml_hints import find_mistake, line_at, quote_glob

MAX_LEVELS = 50
MAX_ENTRIES = 10_000
MAX_VALUES = 500_000
MAX_CHARACTERS = 25 * 2**20
# Each mended mistake means parsing again, so a large file gets fewer.
_CHARACTERS_TO_REPARSE = 2**21
_NULLS = ("null", "Null", "NULL", "~")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_COMMENT = re.compile(r"[ \t]+#.*")


@dataclass(slots=True)
class YamlNode:
    value: "str | list[YamlNode] | dict[str, YamlNode] | None"
    # For a mapping's value, the line of its key.
    line: int
    # What looks like more of an unquoted text, but is a comment to YAML.
    cut_off: str = ""
    # A `|` text: it starts on the next line and keeps its line breaks.
    literal: bool = False
    # With aliases expanded.
    values: int = 1
    characters: int = 0
    levels: int = 0

    def data(self) -> object:
        if isinstance(self.value, dict):
            return {key: node.data() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.data() for node in self.value]
        return self.value

    def nearest(self, route: Route) -> "YamlNode":
        """The node at the route, or the last one on the way there."""
        node = self
        for step in route:
            if isinstance(node.value, list) and isinstance(step, int) and step < len(node.value):
                node = node.value[step]
            elif isinstance(node.value, dict):
                node = node.value.get(str(step), node)
        return node

    def cut_texts(self, route: Route = ()) -> Iterator[tuple[Route, "YamlNode"]]:
        if self.cut_off:
            yield route, self
        elif isinstance(self.value, dict):
            for key, node in self.value.items():
                yield from node.cut_texts((*route, key))
        elif isinstance(self.value, list):
            for index, node in enumerate(self.value):
                yield from node.cut_texts((*route, index))


class Parsed(NamedTuple):
    """`root` is None where the text could not be read to its end."""

    root: YamlNode | None
    errors: list[Remark]


def read_yaml(text: str, source: str, first_line: int = 1) -> object:
    """Dicts, lists, text as typed, and None for no value. `first_line` serves front matter."""
    root, errors = parse_yaml("\n" * (first_line - 1) + text, source)
    if errors or root is None:
        raise BadInput(listed(errors))
    return root.data()


def parse_yaml(text: str, source: str) -> Parsed:
    mistakes: list[Remark] = []
    for _ in range(min(200, 1 + _CHARACTERS_TO_REPARSE // (len(text) + 1))):
        builder = _Builder(text, source)
        try:
            root = builder.document()
        except _PastLimit as limit:
            return Parsed(None, [*mistakes, Remark(source, *limit.args)])
        except yaml.reader.ReaderError as error:
            line = line_at(text, text.find(chr(error.character)))
            message = f"the control character U+{error.character:04X} is not allowed. Remove it."
            return Parsed(None, [*mistakes, Remark(source, line, message)])
        except yaml.MarkedYAMLError as error:
            starts, fails = _offsets(error)
            mistake = find_mistake(text, starts, fails)
            if mistake is None or mistake.mended == text:
                return Parsed(
                    None, [*mistakes, *builder.errors, _syntax_error(error, text, source)]
                )
            mistakes.append(Remark(source, mistake.line, mistake.message))
            text = mistake.mended
        else:
            return Parsed(root, [*mistakes, *builder.errors])
    return Parsed(None, mistakes)


def _offsets(error: yaml.MarkedYAMLError) -> tuple[int, int]:
    fails = error.problem_mark.index if error.problem_mark else 0
    return error.context_mark.index if error.context_mark else fails, fails


def _syntax_error(error: yaml.MarkedYAMLError, text: str, source: str) -> Remark:
    start, line = (line_at(text, min(offset, len(text.rstrip()))) for offset in _offsets(error))
    if "nesting depth" in (error.problem or ""):  # The scanner reads ahead of the builder.
        return Remark(source, *_too_deep(line).args)
    context = f" {error.context} from line {start}" if error.context and start != line else ""
    advice = "Check the indentation, and quote text that holds `: ` or starts with a symbol."
    return Remark(source, line, f"not valid YAML: {error.problem}{context}. {advice}")


class _PastLimit(Exception):
    """Its arguments are the line and the message."""


class _Builder:
    def __init__(self, text: str, source: str) -> None:
        self.errors: list[Remark] = []
        self._text, self._source = text, source
        self._events: Iterator[Any] = yaml.parse(text, Loader=_LOADER)
        self._anchors: dict[str, YamlNode] = {}

    def document(self) -> YamlNode:
        starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
        roots = (self._node(next(self._events), 1, "") for _ in starts)
        root = next(roots, YamlNode(None, 1))
        if second := next((other for other in roots if other.value is not None), None):
            self._error(second.line, "a second YAML document starts here. Remove the `---`.")
        return root

    def _node(self, event: Any, level: int, key: str) -> YamlNode:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor or "", line)
        if isinstance(event, yaml.ScalarEvent):
            node = self._scalar(event, line, key)
        elif level > MAX_LEVELS:
            raise _too_deep(line)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = self._list(line, level, key)
        else:
            node = self._mapping(line, level)
        if event.tag and event.tag != "tag:yaml.org,2002:str":
            self._error(line, "YAML reads a leading `!` as a tag and drops it. Quote the text.")
            node = node if node.value else YamlNode(event.tag, line)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, name: str, line: int) -> YamlNode:
        if name in self._anchors:
            return replace(self._anchors[name], line=line, cut_off="", literal=False)
        self._error(line, quote_glob(f"*{name}"))
        return YamlNode(f"*{name}", line)

    def _scalar(self, event: Any, line: int, key: str) -> YamlNode:
        text = event.value
        if event.style:
            return YamlNode(text, line, "", event.style == "|", 1, len(text))
        if not text or (text in _NULLS and key not in ("", "id")):
            return YamlNode(None, line)
        comment = _COMMENT.match(self._text, event.end_mark.index)
        return YamlNode(
            text, line, _cut_off(text, comment[0]) if comment else "", False, 1, len(text)
        )

    def _list(self, line: int, level: int, key: str) -> YamlNode:
        items: list[YamlNode] = []
        node = YamlNode(items, line, levels=1)
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.append(_tallied(self._node(event, level + 1, ""), node, level))
            if len(items) > MAX_ENTRIES:
                what = key if key == "segments" else "entries in a list"
                message = f"more than the limit of {MAX_ENTRIES:,} {what}. Split it up."
                raise _PastLimit(items[-1].line, message)
        return node

    def _mapping(self, line: int, level: int) -> YamlNode:
        entries: dict[str, YamlNode] = {}
        node = YamlNode(entries, line, levels=1)
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = self._node(event, level + 1, "")
            name = key.value if isinstance(key.value, str) else ""
            value = _tallied(self._node(next(self._events), level + 1, name), node, level)
            node.characters += len(name)
            value.line = key.line
            if not isinstance(key.value, str):
                self._error(key.line, "a key must be text. Quote text that starts with `{` or `[`.")
            elif (first := entries.setdefault(name, value)) is not value:
                twice = f"duplicate key {excerpt(name)}, first on line {first.line}."
                self._error(key.line, f"{twice} Merge the two or remove one.")
        if "<<" in entries:
            self._merge(entries.pop("<<"), entries)
        return node

    def _merge(self, merged: YamlNode, entries: dict[str, YamlNode]) -> None:
        for other in merged.value if isinstance(merged.value, list) else [merged]:
            if isinstance(other.value, dict):
                entries.update({k: v for k, v in other.value.items() if k not in entries})
            else:
                self._error(merged.line, "`<<` takes the alias of a mapping, or a list of them.")

    def _error(self, line: int, message: str) -> None:
        self.errors.append(Remark(self._source, line, message))


def _cut_off(text: str, comment: str) -> str:
    """Two spaces before `# ` set a comment apart on purpose, unless a quote is still open."""
    set_apart = re.match(r"(?:\s{2,}|\t)#(?:\s|$)", comment)
    quote_open = text.count('"') % 2 or re.search(r"\s'[^']*$", text)
    return "" if set_apart and not quote_open else comment.strip()


def _tallied(child: YamlNode, parent: YamlNode, level: int) -> YamlNode:
    parent.values += child.values
    parent.characters += child.characters
    parent.levels = max(parent.levels, child.levels + 1)
    if level + child.levels > MAX_LEVELS:
        raise _too_deep(child.line)
    if parent.values > MAX_VALUES or parent.characters > MAX_CHARACTERS:
        limit = f"{MAX_VALUES:,} values or {MAX_CHARACTERS // 2**20} MB of text"
        raise _PastLimit(child.line, f"past the limit of {limit}, aliases expanded. Use fewer.")
    return child


def _too_deep(line: int) -> _PastLimit:
    return _PastLimit(line, f"deeper than the limit of {MAX_LEVELS} levels of nesting. Flatten it.")


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: object) -> bool:
        return True

    def analyze_scalar(self, scalar: str) -> yaml.emitter.ScalarAnalysis:
        analysis = super().analyze_scalar(scalar)
        # A block may hold tabs, except where one would be taken for its indentation.
        if "\t" in scalar and not scalar.lstrip("\n ").startswith("\t"):
            analysis.allow_block = super().analyze_scalar(scalar.replace("\t", "x")).allow_block
        return analysis

    def represent_text(self, text: str) -> yaml.ScalarNode:
        # Only double quotes keep the characters that YAML also takes for line breaks.
        style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_items(self, items: Sequence[object]) -> yaml.SequenceNode:
        words = [item for item in items if isinstance(item, str) and not re.search(r"\s", item)]
        one_line = len(words) == len(items) and sum(len(word) + 2 for word in words) < 80
        return self.represent_sequence("tag:yaml.org,2002:seq", items, one_line)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_items)
_Dumper.add_representer(tuple, _Dumper.represent_items)


def write_yaml(data: object) -> str:
    """Keys in their order, text of several lines as blocks, and quotes wherever they are needed."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)
