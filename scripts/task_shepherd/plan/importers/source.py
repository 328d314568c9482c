"""A file to import, parsed on demand in the way that a format asks for."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from task_shepherd.errors import BadInput
from task_shepherd.plan.importers.markdown import Outline, outline_of
from task_shepherd.plan.yaml_io import read_yaml
from task_shepherd.system.files import json_hint

_JSON_START = r'\s*(?:\{\s*["}/\']|\[\s*[{\]])'
_MOST_LINES = 50_000


@dataclass(frozen=True)
class Source:
    path: Path
    text: str
    # Which of a Task Master file's lists to take.
    tag: str = ""

    @property
    def is_data(self) -> bool:
        if self.path.suffix.lower() in (".json", ".yml", ".yaml") or self._is_json:
            return True
        listed = re.search(r"^tasks: *(?:\n|\[)", self.text, re.MULTILINE)
        return bool(listed) and self.path.suffix.lower() != ".md"

    @cached_property
    def data(self) -> Any:
        """JSON or YAML, with numbers as they were typed."""
        if not self._is_json and self.path.suffix.lower() != ".json":
            return read_yaml(self.text, str(self.path))
        try:
            return json.loads(self.text, parse_int=str, parse_float=str, strict=False)
        except json.JSONDecodeError as error:
            problem = f"not valid JSON: {json_hint(error)}. Mend it and import again."
            raise BadInput(f"{self.path}:{error.lineno}: {problem}") from None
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
