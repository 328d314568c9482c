"""The settings files of Copilot CLI and Qwen Code: JSON that may hold comments."""

import re
from pathlib import Path

from task_shepherd.agents.output import Fields

_TEXT_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


def read_settings(path: Path) -> Fields:
    text = path.read_text("utf-8-sig", "replace") if path.is_file() else ""
    return Fields.parse(_TEXT_OR_COMMENT.sub(lambda found: found[1] or "", text))


def mapping(fields: Fields) -> dict[str, object]:
    return dict(fields.value) if isinstance(fields.value, dict) else {}
