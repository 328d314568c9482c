"""What the four coding-agent CLIs have in common: JSON events, and a model behind an HTTP API."""

import re
import subprocess
from collections.abc import Sequence

from task_shepherd.agents.closing import Closing, closing_of_message
from task_shepherd.agents.fields import Fields
from task_shepherd.agents.protocol import Exit, Heard, Trouble

_STATUS = re.compile(r"(?:status|API Error)\W{1,3}([45]\d\d)\b", re.IGNORECASE)
_SIGN_IN = re.compile(
    r"not logged in|(?:log|sign) ?in again|/login|authenticat|unauthorized|api[ _]key"
    r"|missing environment variable|refresh token",
    re.IGNORECASE,
)
_OUTAGE = re.compile(
    r"rate.?limit|usage limit|hit your .{0,20}limit|quota|high demand|overloaded|at capacity"
    r"|reconnecting|stream disconnected|connection (?:error|refused|reset)|unable to connect"
    r"|cannot connect|error sending request|fetch failed|timed out",
    re.IGNORECASE,
)


class ModelHost:
    asks_for_shell = False
    reports_running_totals = False
    reports_cost = False
    project_settings: tuple[str, ...] = ()

    def hear(self, heard: Heard, line: str) -> Heard:
        return self.hear_event(heard, Fields.parse(line))

    def hear_event(self, heard: Heard, event: Fields) -> Heard:
        raise NotImplementedError

    def trouble(self, heard: Heard, ended: Exit) -> Trouble:
        """Judged by the host's own error alone: the model's words are never a cause."""
        status = heard.http_status or _status_in(heard.error)
        if status in (401, 403):
            return Trouble.SIGN_IN
        if status in (408, 429) or status >= 500 or _OUTAGE.search(heard.error):
            return Trouble.OUTAGE
        if _SIGN_IN.search(heard.error):
            return Trouble.SIGN_IN
        # It ended by itself before any work: a flag or a model that it does not know.
        idle = not (heard.action or heard.reply or heard.usage.tokens)
        return Trouble.CANNOT_START if idle and ended.code > 0 else Trouble.OTHER

    def closing(self, heard: Heard) -> Closing:
        return closing_of_message(heard.reply)


def _status_in(message: str) -> int:
    match = _STATUS.search(message)
    return int(match[1]) if match else 0


def ask_host(argv: Sequence[str]) -> tuple[int, str]:
    """The exit code and output of a host's quick, local command."""
    try:
        done = subprocess.run(
            argv, input="", capture_output=True, text=True, errors="replace", timeout=60
        )
    except subprocess.TimeoutExpired:
        return 0, ""
    return done.returncode, done.stdout + done.stderr


def each_after(flag: str, values: Sequence[object]) -> list[str]:
    """The flag before each value that is not empty."""
    return [word for value in values if value for word in (flag, str(value))]
