"""The limits of a whole run, and which plans may still start an agent within them."""

import time
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from task_shepherd.engine.records import AgentRun
from task_shepherd.engine.state import State
from task_shepherd.views.usage import dollars

# A review, a decision and a fix.
_STEPS_OF_A_REVIEW = 3


class Need(NamedTuple):
    """What a plan that can go on has yet to do."""

    begun: bool
    steps: int


class Totals(NamedTuple):
    cost: float | None = None
    tokens: int | None = None
    until: float | None = None

    def __str__(self) -> str:
        parts = [
            *([] if self.cost is None else [dollars(self.cost)]),
            *([] if self.tokens is None else [f"{self.tokens:,} tokens"]),
            *([] if self.until is None else [f"until {_clock(self.until)}"]),
        ]
        return ", ".join(parts)

    def reached(self, runs: Sequence[AgentRun]) -> str:
        """Which limit lets no further agent start, if any."""
        cost, tokens = _spent(runs)
        if self.cost is not None and cost >= self.cost:
            return f"The run's `--total-cost` is used up: {dollars(cost)} of {dollars(self.cost)}."
        if self.tokens is not None and tokens >= self.tokens:
            return f"The run's `--total-tokens` is used up: {tokens:,} of {self.tokens:,}."
        if self.until is not None and time.time() >= self.until:
            return f"The run's time, `--until` {_clock(self.until)}, is up."
        return ""

    def affordable(
        self, needs: Sequence[Need], runs: Sequence[AgentRun], earlier: Sequence[AgentRun]
    ) -> list[bool]:
        """For each plan, in the order of preference: whether it may start an agent.

        The first always may. Another may if enough would be left to finish it and those before it,
        where a step is taken to cost what those so far did. So a limit leaves few plans half done.
        """
        (cost, tokens), known = _spent(runs), [*earlier, *runs]
        per_step = (
            _mean([each.cost for each in known]),
            _mean([each.tokens for each in known]),
            _mean([each.seconds for each in known if each.outcome == "done"]),
        )
        answers: list[bool] = []
        promised = 0
        for need in needs:
            steps = promised + need.steps
            # Plans work side by side, so time is no reason to hold one back that has begun.
            end = time.time() + (0 if need.begun else need.steps * per_step[2])
            fits = not answers or (
                _within(round(cost + steps * per_step[0], 6), self.cost)
                and _within(tokens + steps * per_step[1], self.tokens)
                and _within(end, self.until)
            )
            answers.append(fits)
            promised = steps if fits or need.begun else promised
        return answers


def need_of(state: State) -> Need:
    left = [state.traits(each) for each in state.plan.segments if not state.finished(each)]
    steps = sum(
        _STEPS_OF_A_REVIEW if each.reviews and not each.plain else 1
        for each in left
        if not (each.concludes or each.lists)
    )
    return Need(has_begun(state), max(1, steps))


def has_begun(state: State) -> bool:
    """Whether an agent has worked on it."""
    return bool(state.attempts or state.tickets)


def _spent(runs: Sequence[AgentRun]) -> tuple[float, int]:
    return round(sum(run.cost or 0 for run in runs), 6), sum(run.tokens or 0 for run in runs)


def _mean(amounts: Sequence[float | None]) -> float:
    return fmean([each for each in amounts if each] or [0])


def _within(amount: float, limit: float | None) -> bool:
    return limit is None or amount <= limit


def _clock(at: float) -> str:
    return time.strftime("%a %H:%M", time.localtime(at))
