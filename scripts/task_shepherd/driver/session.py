"""One `shepherd run`: take the plans, settle the foreseeable questions, and start the loop."""

from collections.abc import Sequence
from contextlib import closing, nullcontext
from functools import partial
from typing import NamedTuple, TextIO

from task_shepherd.driver import endings
from task_shepherd.driver.kill_notice import KillNotice
from task_shepherd.driver.options import Options
from task_shepherd.driver.progress import Display, describe_cost
from task_shepherd.driver.questions import Prompter, Questions
from task_shepherd.driver.queue import carry_over
from task_shepherd.driver.queue.backlog import Backlog
from task_shepherd.driver.queue.entry import Common
from task_shepherd.driver.queue.scheduler import Result, Scheduler
from task_shepherd.driver.queue.totals import Totals
from task_shepherd.driver.remarks import remarks_by_plan
from task_shepherd.engine.records import AgentRun
from task_shepherd.plan.directory import PlanDir


class Orders(NamedTuple):
    """What a run is to take, and within which limits."""

    # None: every plan that is not complete.
    plans: Sequence[PlanDir] | None
    totals: Totals
    # Those of `run` that give the same run again.
    arguments: Sequence[str]

    @property
    def is_one_plan(self) -> bool:
        return self.plans is not None and len(self.plans) == 1


class Night(NamedTuple):
    """What a run has done."""

    results: list[Result]
    runs: Sequence[AgentRun]
    # The limit that ended it, if one did.
    limit: str
    # By `--all`, each with why.
    left_out: dict[PlanDir, str]


def drive(orders: Orders, options: Options, user: Prompter | None, stream: TextIO) -> Night:
    """Drive the plans until each is complete, needs the user or has stopped."""
    backlog = Backlog() if orders.plans is None else None
    plans = backlog.take(set(), at_once=True) if backlog else list(orders.plans or ())
    remarks = nullcontext() if orders.is_one_plan else remarks_by_plan()
    with KillNotice() as notice, closing(_display(stream)) as display, remarks:
        common = Common(options, orders.arguments, display, notice, alone=orders.is_one_plan)
        scheduler = Scheduler(common, orders.totals, backlog)
        evening = Questions(scheduler, common)
        try:
            for plan, why in backlog.left_out.items() if backlog else ():
                display.say(f"{plan.name}: left out. {why}")
            counts = orders.totals._replace(until=None) != Totals()
            since = carry_over.interrupted_since(plans, orders.arguments) if counts else None
            common.since = since or common.since
            entries = scheduler.take(plans, first=True)
            if since and (spent := carry_over.spent_since(since, plans)):
                display.runs += spent
                display.say(
                    f"Going on with a run that was cut short: {describe_cost(spent)} so far."
                )
            evening.prepare(entries, user)
            if common.alone:
                entries[0].loop.watch()
            elif user and entries:
                evening.ask_requests(user)
            asks = partial(evening.ask, user=user if common.alone else None)
            scheduler.run(partial(evening.prepare, user=None), asks)
        except BaseException as error:
            scheduler.stop(endings.through(error))
            raise
    order = {plan: at for at, plan in enumerate(plans)}
    results = sorted(scheduler.results.items(), key=lambda each: order.get(each[0], len(order)))
    left_out = backlog.left_out if backlog else {}
    return Night([result for _, result in results], display.runs, scheduler.limit, left_out)


def _display(stream: TextIO) -> Display:
    if not stream.isatty():
        return Display(stream)
    from task_shepherd.driver.live import LiveDisplay

    return LiveDisplay(stream)
