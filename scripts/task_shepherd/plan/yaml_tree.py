"""Parsed YAML that remembers its lines. Every scalar is the text as typed."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from task_shepherd.plan.problems import Route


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

    def data(self) -> Any:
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
