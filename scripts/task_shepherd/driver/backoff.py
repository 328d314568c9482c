"""After a host's trouble: wait for it, move to a fallback, or stop. No retry is ever spent."""

import time
from collections.abc import Iterable
from itertools import takewhile

from task_shepherd.agents.model_host import is_limit
from task_shepherd.agents.protocol import Trouble
from task_shepherd.agents.reset_times import reset_time
from task_shepherd.driver.agent_process import Ended
from task_shepherd.driver.options import AgentChoice
from task_shepherd.driver.outcomes import SESSION_LOST, SILENT, cause_of
from task_shepherd.driver.pauses import HostPauses, Pause
from task_shepherd.engine.records import AgentRun
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.text import counted, joined
from task_shepherd.views.usage import moment

_OUTAGES = (Trouble.OUTAGE.value, SILENT)
TROUBLES = (*_OUTAGES, Trouble.SIGN_IN.value, Trouble.BILLING.value, Trouble.CANNOT_START.value)
_FIRST_SECONDS = 2
_LONGEST_SECONDS = 15 * 60
# A limit that outlasts a night is the user's to know of.
_LONGEST_WAIT = 12 * 3600
# Clocks differ.
_AFTER_RESET_SECONDS = 2
# How long a fallback stands in for a host that needs the user, who may have seen to it by then.
_SET_ASIDE_SECONDS = 30 * 60
# Outages in a row that are waited out before a fallback is used. A limit is not.
_HITCHES = 2


class Backoff:
    def __init__(self, tries: int, pauses: HostPauses | None = None) -> None:
        """Plans that are given the same `pauses` wait out a host's limit together."""
        self._tries = tries
        self._pauses = pauses or HostPauses()

    def paused_until(self, choice: AgentChoice) -> float | None:
        """When the step may start, if neither its agent nor a fallback can take it now."""
        return self._next(choice)[1]

    def usable(self, choice: AgentChoice) -> AgentChoice:
        """The step's own agent, or while that is paused the first fallback that is not."""
        return self._next(choice)[0]

    def _next(self, choice: AgentChoice) -> tuple[AgentChoice, float | None]:
        waits: list[tuple[AgentChoice, float]] = []
        for each, pause in zip(choice.in_order, self._pauses.of(choice.in_order), strict=True):
            if pause is None:
                return each, None
            if not pause.stop:
                waits.append((each, pause.until))
                if not pause.moves_on:
                    break
        # With nothing to wait for it is tried again, so that each plan stops for itself.
        return min(waits, key=lambda wait: wait[1]) if waits else (choice, None)

    def pause(self, state: State, run: AgentRun, choice: AgentChoice, ended: Ended) -> str:
        """Pause the host of a run that met trouble, and say what follows. Raises if nothing can."""
        if run.outcome in _OUTAGES:
            pause = self._for_outage(state, run, bool(choice.fallbacks), ended)
        else:
            stop = _needs_the_user(run, choice, cause_of(ended))
            pause = Pause(run.host, run.model, time.time() + _SET_ASIDE_SECONDS, False, stop=stop)
        self._pauses.add(pause)
        stops = [each.stop if each else "" for each in self._pauses.of(choice.in_order)]
        if pause.stop and all(stops):
            error = BadInput if run.outcome == Trouble.CANNOT_START.value else NotNow
            why = "\n".join(dict.fromkeys(stops))
            raise error(f"{why} {run.ticket} stays open, and no retry was spent.")
        following, until = self._next(choice)
        then = f"moving to {following}" if until is None else f"trying again {_when(until)}"
        if pause.stop:
            return f"{pause.stop.splitlines()[0]}\n{run.ticket}: {then}."
        if run.outcome == SILENT:
            return f"{run.ticket}: {run.host} was ended as it gave no sign of work; {then}."
        if until is None:
            then += f"; {run.host} is tried again {_when(pause.until)}"
        return joined(" ", f"{run.ticket}: rate limit or outage; {then}.", cause_of(ended))

    def _for_outage(self, state: State, run: AgentRun, has_fallback: bool, ended: Ended) -> Pause:
        now, cause = time.time(), cause_of(ended)
        its = [
            each for each in state.agent_runs if (each.host, each.model) == (run.host, run.model)
        ]
        tries = _outages(each for each in its if each.ticket == run.ticket)
        # With a fallback each step meets the limit only once, and the pause must still grow.
        count = max(1, _outages(its) if has_fallback else tries)
        until = now + min(_LONGEST_SECONDS, _FIRST_SECONDS * 2 ** min(count - 1, 20))
        reset = ended.output.resets_at or reset_time(cause, now) or 0
        stop = ""
        if reset > now + _LONGEST_WAIT:
            stop = f"{run.host} is limited until {moment(reset)}. {cause}\n"
            stop += "Repeat this command then, or now with `--fallback` or another `--agent`."
        elif tries >= self._tries:
            stop = f"A rate limit or outage has stopped {run.host} {counted(tries, 'time')} in a "
            stop += f"row. {cause}\nRepeat this command later."
            until = now + _SET_ASIDE_SECONDS
        limited = reset > now or is_limit(ended.output) or not ended.output.error
        return Pause(
            run.host,
            run.model,
            max(until, reset + _AFTER_RESET_SECONDS),
            whole_host=not stop and reset < now + _LONGEST_SECONDS,
            moves_on=limited or count > _HITCHES,
            stop=stop,
        )


def _outages(runs: Iterable[AgentRun]) -> int:
    """Count the latest outages in a row, under any driver."""
    outcomes = [run.outcome for run in runs if run.outcome != SESSION_LOST]
    return sum(1 for _ in takewhile(_OUTAGES.__contains__, reversed(outcomes)))


def _needs_the_user(run: AgentRun, choice: AgentChoice, cause: str) -> str:
    used = next(c for c in choice.in_order if (c.host.name, c.model) == (run.host, run.model))
    if run.outcome == Trouble.SIGN_IN.value:
        advice = used.host.sign_in_advice
        return f"The sign-in of {run.host} failed: {cause}\n{advice}, then repeat this command."
    if run.outcome == Trouble.BILLING.value:
        return (
            f"The account of {run.host} cannot pay: {cause}\n"
            "Add credit or raise its cap, or choose another `--agent`, then repeat this command."
        )
    return (
        f"The agent ({used}) could not start: {cause}\n"
        "It is started in the step's workdir. Mend that and repeat."
    )


def _when(until: float) -> str:
    seconds = until - time.time()
    return f"in {max(1, round(seconds))} s" if seconds < 100 else f"at {moment(until)}"
