"""The part of a job's log that tells why it failed."""

import re

from task_shepherd.views.plain import plain

_LINES_BEFORE, _LINES_AFTER, _WIDEST = 60, 5, 300
_NOISE = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z |section_(?:start|end):\d+:\S*", re.M)
# How GitHub's and GitLab's runners end the step that failed. Only their clean-up follows.
_STEP_FAILED = re.compile(r"^##\[error\]|^ERROR: Job failed")


def excerpt(log: str) -> str:
    lines = [line for line in _NOISE.sub("", plain(log)).split("\n") if line.strip()]
    failures = [number for number, line in enumerate(lines) if _STEP_FAILED.match(line)]
    last = failures[-1] if failures else len(lines)
    start = max(0, last - _LINES_BEFORE)
    shown = [line[:_WIDEST] for line in lines[start : last + _LINES_AFTER]]
    return "\n".join([f"[{start} earlier lines left out]"] * bool(start) + shown)
