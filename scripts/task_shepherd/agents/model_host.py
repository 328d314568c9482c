"""What the four coding-agent CLIs have in common: JSON events, and a model behind an HTTP API."""

import re
import subprocess
from collections.abc import Sequence

from task_shepherd.agents.output import Closing, Fields, closing_of_message
from task_shepherd.agents.protocol import AgentOutput, Exit, Host, Trouble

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


class ModelHost(Host):
    def read_line(self, output: AgentOutput, line: str) -> AgentOutput:
        return self.read_event(output, Fields.parse(line))

    def read_event(self, output: AgentOutput, event: Fields) -> AgentOutput:
        raise NotImplementedError

    def trouble(self, output: AgentOutput, ended: Exit) -> Trouble:
        """Classify a failure by the host's own error. The model's words are never a cause."""
        status = output.http_status or _status_in(output.error)
        if status in (401, 403):
            return Trouble.SIGN_IN
        if status in (408, 429) or status >= 500 or _OUTAGE.search(output.error):
            return Trouble.OUTAGE
        if _SIGN_IN.search(output.error):
            return Trouble.SIGN_IN
        # It ended by itself before any work: a flag or a model that it does not know.
        idle = not (output.action or output.reply or output.usage.tokens)
        return Trouble.CANNOT_START if idle and ended.code > 0 else Trouble.OTHER

    def closing(self, output: AgentOutput) -> Closing:
        return closing_of_message(output.reply)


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
