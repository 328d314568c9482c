"""The driver's loop: look at each plan, share out the agents, and sleep until a change.

One thread decides for all plans, so that no slot is given twice. The work itself is in threads.
"""

import os
import resource
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import click

from task_shepherd.driver import endings
from task_shepherd.driver.endings import Ending
from task_shepherd.driver.queue.backlog import Backlog
from task_shepherd.driver.queue.entry import Common, Entry
from task_shepherd.driver.queue.totals import Totals, has_begun, need_of
from task_shepherd.driver.queue.turns import at_work_below, below, held_back
from task_shepherd.engine import stack
from task_shepherd.errors import BadInput, ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import stops
from task_shepherd.runner.activity import driver_lock
from task_shepherd.runner.archive import archive_if_over
from task_shepherd.runner.status import PlanStatus
from task_shepherd.system.locks import is_locked
from task_shepherd.system.processes import end_all

# Several plans are polled for answers, since a file watch for each would use up the user's watches.
_POLL_SECONDS, _POLL_SECONDS_PER_PLAN = 0.5, 0.01
_SCAN_SECONDS = 2
_NEAR_A_LIMIT = "It waits: what is left of the run's limits goes to other plans first."


class Result(NamedTuple):
    """How the driver left a plan."""

    # Where it is now, if it has archived itself.
    plan: PlanDir
    ending: Ending
    # None for a plan that could not be taken.
    status: PlanStatus | None = None
    fault: Exception | None = None


class Scheduler:
    def __init__(self, common: Common, totals: Totals, backlog: Backlog | None) -> None:
        self.totals, self._common, self._backlog = totals, common, backlog
        self.entries: list[Entry] = []
        self.results: dict[PlanDir, Result] = {}
        # The limit that the run has reached.
        self.limit = ""
        self._scan_at = time.time() + _SCAN_SECONDS

    def take(self, plans: list[PlanDir], *, first: bool = False) -> list[Entry]:
        _allow_open_files(len(self.entries) + len(plans))
        before, refused = len(self.entries), dict[PlanDir, Exception]()
        for plan in plans:
            try:
                self.entries.append(Entry(plan, self._common))
            except Exception as error:
                refused[plan] = error
        for plan, fault in refused.items():
            # As with an agent that is not installed, the fault is then the command's.
            of_all = len(refused) == len(plans) and len(set(map(str, refused.values()))) == 1
            general = of_all and isinstance(fault, BadInput) and str(plan.path) not in str(fault)
            if self._common.alone or (first and general):
                raise fault
            self._refuse(plan, fault)
        return self.entries[before:]

    @contextmanager
    def guarding(self, entry: Entry) -> Iterator[None]:
        """A fault in the block ends this plan, and no other."""
        try:
            yield
        except Exception as error:
            if self._common.alone or isinstance(error, click.Abort):
                raise
            entry.fault = entry.fault or error

    def open_all(self) -> None:
        """Get every plan ready for its first agent, which may raise questions."""
        while True:
            self._look()
            held = held_back(self.entries)
            opening = [e for e in self.entries if e.is_opening and e.can_go_on and e not in held]
            if not opening:
                return
            self._dispatch(opening, set())
            self._sleep()

    def run(self, prepare: Callable[[list[Entry]], None], asks: Callable[[Entry], bool]) -> None:
        """Work until every plan is let go. `asks` may get a plan's requests answered."""
        while True:
            if self._backlog and self._is_watching and time.time() >= self._scan_at:
                self._join(self._backlog, prepare)
            self._look()
            self._share_out()
            for entry in list(self.entries):
                with self.guarding(entry):
                    self._let_go_if_over(entry, asks)
            self._common.display.footer = self._standing()
            if not (self.entries or self._may_be_joined(prepare)):
                return
            self._sleep()

    def stop(self, ending: Ending) -> None:
        """End the agents and checks of the plans that are left, and record why."""
        for entry in self.entries:
            entry.loop.cancel()
        end_all()
        for entry in self.entries:
            entry.loop.wait_for_agents()
        while self.entries:
            self.entries.pop(0).close(ending)

    @property
    def _is_watching(self) -> bool:
        return self._common.options.watch and not self.limit

    def _join(self, backlog: Backlog, prepare: Callable[[list[Entry]], None]) -> None:
        self._scan_at = time.time() + _SCAN_SECONDS
        # As when a folder goes while it is listed. The next scan serves.
        with suppress(OSError):
            if joined := self.take(backlog.take({each.plan for each in self.entries})):
                for entry in joined:
                    entry.progress.say("It joins the queue.")
                prepare(joined)
                self._common.wake.set()

    def _may_be_joined(self, prepare: Callable[[list[Entry]], None]) -> bool:
        """Before the run ends, look for a plan that was made a moment ago."""
        if not (self._backlog and self._is_watching):
            return False
        if self._backlog.is_settled:
            self._join(self._backlog, prepare)
        return bool(self.entries) or not self._backlog.is_settled

    def _look(self) -> None:
        for entry in self.entries:
            with self.guarding(entry):
                if entry.fault:
                    entry.loop.collect()
                elif entry.loop.wants_a_look(polling=not self._common.alone):
                    entry.look()
        stacked = [each for each in self.entries if stack.is_stacked(each.state)]
        for entry in sorted(stacked, key=lambda each: len(below(each, self.entries))):
            if not (entry.fault or entry.loop.busy or at_work_below(entry, self.entries)):
                with self.guarding(entry):
                    entry.follow_stack()
        self.limit = self.totals.reached(self._common.display.runs)

    def _share_out(self) -> None:
        """Plans that have begun come first and, under a limit, those nearest to their end."""
        going = [each for each in self.entries if each.can_go_on and not each.fault]
        going.sort(key=lambda each: not has_begun(each.state))
        held = held_back(list(dict.fromkeys([*going, *self.entries])))
        going = [each for each in going if each not in held]
        allowed = set(going)
        if self.limit:
            going, allowed, held = [each for each in going if not each.is_opening], set(), {}
        elif self.totals != Totals():
            needs = {each: need_of(each.state) for each in going}
            going.sort(key=lambda each: (0, needs[each].steps) if needs[each].begun else (1, 0))
            earlier = [run for each in going for run in each.earlier_runs]
            runs = self._common.display.runs
            fits = self.totals.affordable([needs[each] for each in going], runs, earlier)
            allowed = {each for each, may in zip(going, fits, strict=True) if may}
            held |= {e: _NEAR_A_LIMIT for e in going if e not in allowed and not e.loop.busy}
        for entry, why in held.items():
            entry.progress.say_once(why)
        self._dispatch(going, allowed)

    def _dispatch(self, entries: Iterable[Entry], with_agents: set[Entry]) -> None:
        jobs = self._common.options.jobs
        free = jobs - sum(each.loop.agents for each in self.entries)
        # Installations and test suites gain nothing from outnumbering the cores, and few at a
        # time let the first agents start sooner.
        most_openings = min(jobs, os.cpu_count() or 1)
        openings = sum(each.is_opening and bool(each.loop.busy) for each in self.entries)
        for entry in entries:
            if entry.fault or (entry.is_opening and (entry.loop.busy or openings >= most_openings)):
                continue
            openings += entry.is_opening
            before = entry.loop.agents
            with self.guarding(entry):
                if entry.obstacle and entry.status.steps:
                    raise entry.obstacle
                entry.loop.dispatch(entry.status, free if entry in with_agents else 0)
            free -= entry.loop.agents - before

    def _let_go_if_over(self, entry: Entry, asks: Callable[[Entry], bool]) -> None:
        status, due = entry.status, entry.can_go_on
        if entry.fault:
            if not entry.loop.busy:
                self._let_go(entry, endings.through(entry.fault))
        elif self.limit and not entry.loop.busy and (due or not status.requests):
            over = status.name == "complete"
            self._let_go(entry, Ending("complete") if over else Ending("limit", self.limit))
        elif due or (status.activities and not self.limit):
            # An action that waits for its turn is told of when it starts.
            entry.progress.tell_waits(status if entry.loop.busy else status._replace(acts={}))
        elif not self.limit and at_work_below(entry, self.entries):
            # What comes of that may give it work, or withdraw its request.
            pass
        elif status.name == "complete":
            self._let_go(entry, Ending("complete"))
        elif not status.requests and self._outlasts_patience(status):
            self._let_go(entry, Ending("limit", "It waits for something outside."))
        elif self._is_watching or not status.requests:
            entry.progress.tell_waits(status)
        elif asks(entry):
            entry.loop.look_again()
        else:
            if not self._common.alone:
                entry.progress.tell_waits(status)
            self._let_go(entry, endings.at_rest(status))

    def _outlasts_patience(self, status: PlanStatus) -> bool:
        patience = self._common.options.patience
        return patience is not None and (status.wake_at or 0) > time.time() + patience

    def _let_go(self, entry: Entry, ending: Ending) -> None:
        self.entries.remove(entry)
        self.results[entry.plan] = result = Result(entry.plan, ending, entry.status, entry.fault)
        entry.close(ending)
        if ending.reason == "complete" and entry.plan.path.parent.name != "archives":
            try:
                status = archive_if_over(entry.store, entry.status)
                self.results[entry.plan] = result._replace(plan=status.plan, status=status)
            except (ShepherdError, OSError) as error:
                entry.progress.say(f"warning: it could not be archived. {error}")
        if self._backlog:
            self._backlog.let_go(entry.plan)
        if not self._common.alone and ending.reason != "needs-user":
            done = ending.reason == "complete"
            said = f"complete: {entry.status.outcome}." if done else f"stopped. {ending.note}"
            entry.progress.say(said)
        # Another plan may have waited for this one.
        self._common.wake.set()

    def _refuse(self, plan: PlanDir, error: Exception) -> None:
        ending = endings.through(error)
        self.results[plan] = Result(plan, ending, fault=error)
        if self._backlog:
            self._backlog.let_go(plan)
        self._common.display.say(f"{plan.name}: not started. {ending.note}")
        with suppress(ShepherdError, OSError):
            if not is_locked(driver_lock(plan)):
                stops.notify_unrecorded(plan, "", ending.note)

    def _sleep(self) -> None:
        now = time.time()
        moments = [each.loop.wake_at for each in self.entries if not each.fault]
        if not self._common.alone:
            moments.append(now + _POLL_SECONDS + _POLL_SECONDS_PER_PLAN * len(self.entries))
        if not self.limit:
            moments.append(self.totals.until)
        soonest = min(filter(None, moments), default=None)
        self._common.wake.wait(soonest and max(0, soonest - now))
        self._common.wake.clear()

    def _standing(self) -> str:
        if self._common.alone:
            return ""
        idle = [each for each in self.entries if not each.can_go_on]
        busy = sum(bool(each.loop.busy) for each in self.entries)
        asking = sum(bool(each.status.requests) for each in idle)
        present = {each.plan for each in self.entries}
        ended = [each.ending.reason for plan, each in self.results.items() if plan not in present]
        counts = {
            "working": busy,
            "queued": len(self.entries) - len(idle) - busy,
            "waiting": len(idle) - asking,
            "for you": asking + ended.count("needs-user"),
            "complete": ended.count("complete"),
            "stopped": sum(each not in ("complete", "needs-user") for each in ended),
        }
        return ", ".join(f"{count} {word}" for word, count in counts.items() if count)


def _allow_open_files(plans: int) -> None:
    """Each plan keeps two locks open, and macOS begins with a limit of 256 files."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < (wanted := 256 + 2 * plans):
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard)
        )
