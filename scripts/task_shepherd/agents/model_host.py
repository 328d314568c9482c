"""What the four coding-agent CLIs have in common: JSON events, and a model behind an HTTP API."""

import re
import subprocess
import time
from collections.abc import Sequence

from task_shepherd.agents.output import Closing, Fields, closing_of_message
from task_shepherd.agents.protocol import AgentOutput, Exit, Host, Trouble
from task_shepherd.agents.reset_times import reset_time

_STATUS = re.compile(r"(?:status|API Error)\W{1,3}([45]\d\d)\b", re.IGNORECASE)
_SIGN_IN = re.compile(
    r"not logged in|(?:log|sign) ?in again|/login|authenticat|unauthorized|api[ _]key"
    r"|missing environment variable|refresh token",
    re.IGNORECASE,
)
_BILLING = re.compile(
    r"credit balance|out of (?:usage )?credits|credit limit|spend(?:ing)? (?:cap|limit)"
    r"|insufficient[ _](?:quota|credits?|balance|funds)|plan and billing|payment required"
    r"|billing (?:account|hard limit|error)|out of extra usage",
    re.IGNORECASE,
)
# Google words a passing limit as others do an empty account.
_PASSING = re.compile(r"rate.?limit|resource.exhausted|for metric", re.IGNORECASE)
_LIMIT = re.compile(
    r"rate.?limit|usage limit|hit your .{0,20}limit|limit reached|quota|too many requests"
    r"|resource.exhausted|exhausted your|limiting requests",
    re.IGNORECASE,
)
_OUTAGE = re.compile(
    r"high demand|overloaded|at capacity|(?:server|service) (?:error|unavailable)|bad gateway"
    r"|reconnecting|connection (?:error|refused|reset|lost|closed|failed)|unable to connect"
    r"|cannot connect|error sending request|fetch failed|timed out|network error"
    # A stream that was dropped half-way.
    r"|stream (?:disconnected|closed|ended|error)|may be incomplete|response was produced"
    r"|went to sleep|socket (?:hang up|connection)|premature close|other side closed"
    r"|\bterminated\W*$|\bE(?:CONNRESET|CONNREFUSED|TIMEDOUT|NOTFOUND|AI_AGAIN|NETUNREACH)\b",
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
        lifts = output.resets_at or reset_time(output.error, time.time())
        if status == 402 or _BILLING.search(output.error):
            return Trouble.OUTAGE if lifts or _PASSING.search(output.error) else Trouble.BILLING
        if status == 401 or (status == 403 and not lifts):
            return Trouble.SIGN_IN
        if status == 408 or status >= 500 or is_limit(output) or _OUTAGE.search(output.error):
            return Trouble.OUTAGE
        if _SIGN_IN.search(output.error):
            return Trouble.SIGN_IN
        # It ended by itself before any work: a flag or a model that it does not know.
        idle = not (output.action or output.reply or output.usage.tokens)
        return Trouble.CANNOT_START if idle and ended.code > 0 else Trouble.OTHER

    def closing(self, output: AgentOutput) -> Closing:
        return closing_of_message(output.reply)


def is_limit(output: AgentOutput) -> bool:
    """Whether the error is a limit of the account, rather than a hitch on the way."""
    status = output.http_status or _status_in(output.error)
    return status == 429 or bool(_LIMIT.search(output.error))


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
