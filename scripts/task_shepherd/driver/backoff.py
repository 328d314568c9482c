"""How long to leave an agent alone after a rate limit or an outage."""

import time
from itertools import takewhile

from task_shepherd.agents.protocol import Trouble
from task_shepherd.engine.state import State
from task_shepherd.errors import NotNow
from task_shepherd.text import counted

# The outcome of a process that could not resume its session.
SESSION_LOST = "session-lost"
_FIRST_SECONDS = 2
_LONGEST_SECONDS = 15 * 60


class Backoff:
    def __init__(self, tries: int) -> None:
        self._tries = tries
        self._until: dict[str, float] = {}

    def pause(self, state: State, ticket_id: str, host: str, cause: str) -> float:
        """For every step on this host. Raises once the tries are used up."""
        count = _outages(state, ticket_id)
        if count >= self._tries:
            raise NotNow(
                f"A rate limit or outage has stopped {host} {counted(count, 'time')} in a row. "
                f"{cause}\n"
                f"Repeat this command later. {ticket_id} stays open, and no retry was spent."
            )
        seconds: float = min(_LONGEST_SECONDS, _FIRST_SECONDS * 2 ** (count - 1))
        self._until[host] = time.time() + seconds
        return seconds

    def paused_until(self, host: str) -> float | None:
        until = self._until.get(host, 0)
        return until if until > time.time() else None


def _outages(state: State, ticket_id: str) -> int:
    """In a row, on this ticket, under any driver."""
    outcomes = (run.outcome for run in reversed(state.agent_runs) if run.ticket == ticket_id)
    in_a_row = takewhile(lambda outcome: outcome in (Trouble.OUTAGE.value, SESSION_LOST), outcomes)
    return sum(outcome != SESSION_LOST for outcome in in_a_row)
