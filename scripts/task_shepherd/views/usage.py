"""What work has taken in time, money and tokens, and how those amounts are written."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from task_shepherd.engine.records import AgentRun, Ticket
from task_shepherd.engine.state import State


def duration(seconds: float) -> str:
    whole = max(0, round(seconds))
    if whole < 60:
        return f"{whole}s" if whole else "<1s"
    minutes, hours = whole // 60, whole // 3600
    if not hours:
        return f"{minutes}m {whole % 60:02}s"
    return f"{hours}h {minutes % 60:02}m" if hours < 48 else f"{hours // 24}d {hours % 24}h"


def moment(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(at))


def dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


class Usage(NamedTuple):
    """Only hosts that `shepherd run` starts report cost and tokens, and not all of them."""

    steps: int
    # The sums of what was reported; None where nothing was.
    cost: float | None
    tokens: int | None
    # Some of the work reported no cost, so the true sum may be higher.
    partial: bool

    @property
    def price(self) -> str:
        if self.cost is None:
            return "unknown" if self.steps else ""
        return dollars(self.cost) + ("+" if self.partial else "")

    def json(self) -> dict[str, object]:
        return {"cost": self.cost, "cost_is_partial": self.partial, "tokens": self.tokens}


def usage(tickets: Iterable[Ticket], runs: Sequence[AgentRun]) -> Usage:
    ids = {ticket.id for ticket in tickets}
    costs = [run.cost for run in runs if run.cost is not None]
    tokens = [run.tokens for run in runs if run.tokens is not None]
    unreported = len(costs) < len(runs) or bool(ids - {run.ticket for run in runs})
    cost = round(sum(costs), 6) if costs else None
    return Usage(len(ids), cost, sum(tokens) if tokens else None, bool(costs) and unreported)


def total(state: State) -> Usage:
    return usage(_tickets(state), state.agent_runs)


def by_role(state: State) -> dict[str, Usage]:
    tickets = _tickets(state)
    return {
        role: usage(
            (ticket for ticket in tickets if ticket.step.role == role),
            [run for run in state.agent_runs if run.role == role],
        )
        for role in dict.fromkeys(ticket.step.role for ticket in tickets)
    }


def _tickets(state: State) -> list[Ticket]:
    return [*(attempt.ticket for attempt in state.attempts), *state.tickets]
