"""What the end of an agent process means for its ticket, and the pause after an outage."""

import signal
import time
from itertools import takewhile

from task_shepherd.agents.output import Unusable
from task_shepherd.agents.protocol import Exit, Host, Job, Trouble
from task_shepherd.driver.agent_process import Ended
from task_shepherd.driver.pauses import HostPauses, Pause
from task_shepherd.engine.state import State
from task_shepherd.errors import NotNow
from task_shepherd.runner.finish import AgentReport
from task_shepherd.runner.results import MEND_IT
from task_shepherd.text import counted

# The outcome of a process that could not resume its session.
SESSION_LOST = "session-lost"
_FIRST_SECONDS = 2
_LONGEST_SECONDS = 15 * 60


class Backoff:
    def __init__(self, tries: int, pauses: HostPauses | None = None) -> None:
        """Plans that are given the same `pauses` wait out a host's limit together."""
        self._tries = tries
        self._pauses = pauses or HostPauses()

    def pause(self, state: State, ticket_id: str, host: str, cause: str) -> float:
        """Pause every step on this host, and return the seconds. Raises after the last try."""
        count = _outages(state, ticket_id)
        if count >= self._tries:
            raise NotNow(
                f"A rate limit or outage has stopped {host} {counted(count, 'time')} in a row. "
                f"{cause}\n"
                f"Repeat this command later. {ticket_id} stays open, and no retry was spent."
            )
        seconds: float = min(_LONGEST_SECONDS, _FIRST_SECONDS * 2 ** (count - 1))
        self._pauses.add(Pause(host, "", time.time() + seconds))
        return seconds

    def paused_until(self, host: str) -> float | None:
        pause = self._pauses.longest(host)
        return pause.until if pause else None


def _outages(state: State, ticket_id: str) -> int:
    """Count the latest outages in a row on this ticket, under any driver."""
    outcomes = (run.outcome for run in reversed(state.agent_runs) if run.ticket == ticket_id)
    in_a_row = takewhile(lambda outcome: outcome in (Trouble.OUTAGE.value, SESSION_LOST), outcomes)
    return sum(outcome != SESSION_LOST for outcome in in_a_row)


def judge(host: Host, job: Job, ended: Ended, seconds: float) -> tuple[str, AgentReport | None]:
    """The outcome of the process, and the report that closes its ticket, if any does."""
    output, exit = ended
    if exit and exit.code == 0 and not output.error:
        return _as_it_says(host, ended)
    trouble = host.trouble(output, exit or Exit(-signal.SIGTERM))
    if job.session and not output.action and trouble in (Trouble.CANNOT_START, Trouble.OTHER):
        return SESSION_LOST, None
    if trouble != Trouble.OTHER:
        return trouble.value, None
    if exit is None:
        note = f"The agent timed out: it was ended at the `step_time` limit of {seconds:g} s."
        return "timed-out", AgentReport("error", note)
    note = f"The agent failed with exit {exit.code}. {cause_of(ended)}"
    return "failed", AgentReport("error", note.strip())


def _as_it_says(host: Host, ended: Ended) -> tuple[str, AgentReport]:
    try:
        status, note, result, facts, message = host.closing(ended.output)
    except Unusable as reason:
        return "no-result", unusable(f"{reason}.")
    return status, AgentReport(status, note, result or {}, "; ".join(facts), message=message)


def unusable(reason: str) -> AgentReport:
    # Whoever calls `finish` can mend a result at no cost. An agent that has exited cannot.
    reason = reason.replace(f" {MEND_IT}", "")
    return AgentReport("error", f"The agent gave no usable result: {reason}")


def cause_of(ended: Ended) -> str:
    return ended.output.error[:1500] or (ended.exit.stderr if ended.exit else "")
