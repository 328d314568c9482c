"""What the end of an agent process means for its ticket."""

import signal
from collections.abc import Sequence

from task_shepherd.agents.output import Unusable
from task_shepherd.agents.protocol import Exit, Host, Job, Trouble
from task_shepherd.driver.agent_process import Ended
from task_shepherd.driver.liveness import Cut
from task_shepherd.engine.records import AgentRun
from task_shepherd.runner.finish import AgentReport
from task_shepherd.runner.results import MEND_IT

# The outcome of a process that could not resume its session.
SESSION_LOST = "session-lost"
SILENT = "silent"
NO_RESULT = "no-result"
# Beyond these on one ticket, the work is the likelier cause than the host.
_FREE_SILENCES = 2


def judge(
    host: Host, job: Job, ended: Ended, seconds: float, earlier: Sequence[AgentRun] = ()
) -> tuple[str, AgentReport | None]:
    """The outcome of the process, and the report that closes its ticket, if any does.

    `earlier` holds the ticket's runs before this one.
    """
    output, exit = ended.output, ended.exit
    if ended.cut == Cut.FINISHED or (exit and exit.code == 0 and not output.error):
        return _as_it_says(host, ended)
    trouble = host.trouble(output, exit or Exit(-signal.SIGTERM))
    if ended.asleep and exit and trouble in (Trouble.CANNOT_START, Trouble.OTHER):
        trouble = Trouble.OUTAGE
    if job.session and not output.action and trouble in (Trouble.CANNOT_START, Trouble.OTHER):
        return SESSION_LOST, None
    if trouble != Trouble.OTHER:
        return trouble.value, None
    if ended.cut == Cut.SILENT:
        if sum(run.outcome == SILENT for run in earlier) < _FREE_SILENCES:
            return SILENT, None
        note = f"The agent hung, and not for the first time. Its last action: {output.action[:500]}"
        return "timed-out", AgentReport("error", note)
    if exit is None:
        note = f"The agent timed out: it was ended at the `step_time` limit of {seconds:g} s."
        return "timed-out", AgentReport("error", note)
    note = f"The agent failed with exit {exit.code}. {cause_of(ended)}"
    return "failed", AgentReport("error", note.strip())


def _as_it_says(host: Host, ended: Ended) -> tuple[str, AgentReport]:
    try:
        status, note, result, facts, message = host.closing(ended.output)
    except Unusable as reason:
        return NO_RESULT, unusable(f"{reason}.")
    return status, AgentReport(status, note, result or {}, "; ".join(facts), message=message)


def unusable(reason: str) -> AgentReport:
    # That advice is for whoever calls `finish`.
    reason = reason.replace(f" {MEND_IT}", "")
    return AgentReport("error", f"The agent gave no usable result: {reason}")


def cause_of(ended: Ended) -> str:
    return ended.output.error[:1500] or (ended.exit.stderr if ended.exit else "")
