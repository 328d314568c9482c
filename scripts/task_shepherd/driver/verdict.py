"""What the end of an agent process means for its ticket."""

import signal

from task_shepherd.agents.closing import Unusable
from task_shepherd.agents.protocol import Exit, Host, Job, Trouble
from task_shepherd.driver.agent_process import Ended
from task_shepherd.driver.backoff import SESSION_LOST
from task_shepherd.runner.finish import AgentReport
from task_shepherd.runner.results import MEND_IT


def judge(host: Host, job: Job, ended: Ended, seconds: float) -> tuple[str, AgentReport | None]:
    """The outcome of the process, and the report that closes its ticket, if any does."""
    heard, exit = ended
    if exit and exit.code == 0 and not heard.error:
        return _as_it_says(host, ended)
    trouble = host.trouble(heard, exit or Exit(-signal.SIGTERM))
    if job.session and not heard.action and trouble in (Trouble.CANNOT_START, Trouble.OTHER):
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
        status, note, result, facts = host.closing(ended.heard)
    except Unusable as reason:
        return "no-result", unusable(f"{reason}.")
    return status, AgentReport(status, note, result or {}, "; ".join(facts))


def unusable(reason: str) -> AgentReport:
    # Whoever calls `finish` can mend a result at no cost. An agent that has exited cannot.
    reason = reason.replace(f" {MEND_IT}", "")
    return AgentReport("error", f"The agent gave no usable result: {reason}")


def cause_of(ended: Ended) -> str:
    return ended.heard.error[:1500] or (ended.exit.stderr if ended.exit else "")
