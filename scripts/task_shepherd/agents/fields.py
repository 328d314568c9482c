"""Typed reads from JSON that another program printed. A field of the wrong shape is absent."""

import json
import re
from typing import Any, NamedTuple


class Usage(NamedTuple):
    """Cost is in US dollars. None is unknown."""

    cost: float | None = None
    tokens: int | None = None

    def plus(self, other: "Usage") -> "Usage":
        tokens = _sum(self.tokens, other.tokens)
        return Usage(_sum(self.cost, other.cost), None if tokens is None else int(tokens))


def _sum(*amounts: float | None) -> float | None:
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if known else None


class Fields:
    def __init__(self, value: Any) -> None:
        self.value = value

    @classmethod
    def parse(cls, line: str) -> "Fields":
        try:
            return cls(json.loads(line))
        except (ValueError, RecursionError):
            return cls(None)

    def __getitem__(self, key: str) -> "Fields":
        return Fields(self.value.get(key) if isinstance(self.value, dict) else None)

    def each(self) -> list["Fields"]:
        items = self.value.values() if isinstance(self.value, dict) else self.value
        return [Fields(item) for item in items] if isinstance(self.value, dict | list) else []

    @property
    def text(self) -> str:
        # JSON can spell half a surrogate pair, which no file can hold.
        return self.value.encode(errors="replace").decode() if isinstance(self.value, str) else ""

    @property
    def identifier(self) -> str:
        """Text that is safe to hand back to the host as an argument."""
        return self.text if re.fullmatch(r"\w[\w.-]{0,199}", self.text, re.ASCII) else ""

    @property
    def amount(self) -> float | None:
        is_amount = type(self.value) in (int, float) and 0 <= self.value < 1e15
        return float(self.value) if is_amount else None


def token_count(*counts: Fields) -> int | None:
    total = _sum(*(count.amount for count in counts))
    return None if total is None else int(total)


def tool_action(tool: Fields, arguments: Fields) -> str:
    """Such as `Bash: pytest -q`."""
    subjects = ("command", "file_path", "filePath", "pattern", "path", "url", "description")
    subject = next((arguments[key].text for key in subjects if arguments[key].text), "")
    return f"{tool.text}: {subject}" if subject else tool.text
