"""One CI job: pull a plan, hear its answers, run it, and push after each step."""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Final, NamedTuple

from task_shepherd.driver import sandboxing
from task_shepherd.driver.turn import ALLOW_SHELL
from task_shepherd.engine.branch import is_task
from task_shepherd.errors import BadInput, NotNow, ShepherdError
from task_shepherd.fleet import hearing, record, texts
from task_shepherd.fleet.posts import Poster
from task_shepherd.fleet.record import THE_JOB
from task_shepherd.forges.model import Forge, ForgeError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import find_plan
from task_shepherd.runner.commands import installed_program
from task_shepherd.runner.sandbox import SANDBOX, bubblewrap
from task_shepherd.runner.status import PlanStatus, read_status
from task_shepherd.runner.steering import record_setting
from task_shepherd.runner.store import Store
from task_shepherd.system.processes import ProcessGroup
from task_shepherd.text import joined
from task_shepherd.travel import claims
from task_shepherd.travel.pull import pull_plan
from task_shepherd.travel.push import push_plan

# The share of a job's time in which agents start. The rest is for the last step to end.
_STARTING: Final = 2 / 3
# Longer than the claim of `run`, which then needs no push of its own to begin.
_CLAIM_SECONDS: Final = claims.CLAIM_SECONDS + 60
# A job waits no longer for a poll. A later one makes it.
_PATIENCE_SECONDS: Final = 20
_LOOK_SECONDS: Final = 0.5
_RETRY_SECONDS: Final = (2, 10, 30)
_LEFT_BEHIND: Final = "Not committed"


class Orders(NamedTuple):
    name: str
    # All the time that the job may take.
    seconds: float
    # More arguments for `run`.
    flags: Sequence[str]


class Done(NamedTuple):
    plan: PlanDir | None
    exit_code: int
    said: str


def work(orders: Orders, forge: Forge, say: Callable[[str], None]) -> Done:
    """Whoever could push the plan has accepted its commands, so nobody is asked."""
    if why := bubblewrap.why_unavailable():
        raise BadInput(
            f"Only the sandbox keeps the job's token from agents and checks, and {why}\n"
            "Nothing was run."
        )
    try:
        taken = pull_plan(orders.name, claim=0, accepts=lambda _id: True)
        job = _Job(orders, taken.plan, forge, say)
        job.begin()
    except (claims.Claimed, claims.WentOn):
        return Done(None, 0, f"Another machine has {orders.name}, so this job leaves it.")
    try:
        job.go_on([each["id"] for each in taken.pushed.manifest["standing"]["requests"]])
    finally:
        job.hand_back()
    return job.done()


class _Job:
    def __init__(
        self, orders: Orders, plan: PlanDir, forge: Forge, say: Callable[[str], None]
    ) -> None:
        self._orders, self._forge, self._say = orders, forge, say
        self._store, self._began = Store(plan), time.time()
        self._last_start = self._began + orders.seconds * _STARTING
        # Why `run` stopped with work left, and what a push could not take.
        self._trouble = self._left_behind = ""
        self._pushed_progress = -1
        self._tries_before = record.tries(self._store.read())

    @property
    def store(self) -> Store:
        """A complete plan may have archived itself."""
        if not self._store.plan.journal.exists():
            self._store = Store(find_plan(self._orders.name, reading=True))
        return self._store

    def status(self) -> PlanStatus:
        return read_status(self.store.plan, self.store.read())

    def begin(self) -> None:
        """Claim the plan, and count this job before it can be lost."""
        store = self.store
        # Before any answer, since one may start `setup` or a check.
        for setting in (SANDBOX, ALLOW_SHELL):
            if not setting.get(store.read()):
                record_setting(store, setting, True, THE_JOB)
        if not self._tries_before.used_up:
            record.set_tries(store, self._tries_before.jobs + 1)
        self._push(_CLAIM_SECONDS)

    def go_on(self, asked_before: Sequence[str]) -> None:
        used_up = self._tries_before.used_up
        if used_up:
            self._trouble = "The jobs before this one got nowhere."
        poster = self._poster()
        hearing.approve_again(poster, asked_before)
        answered = hearing.hear(poster, patient=not used_up)
        if used_up and not answered:
            self._give_up(poster, "")
            return
        while True:
            self._run()
            self._push_progress()
            poster = self._poster()
            if time.time() >= self._last_start or not hearing.hear(poster):
                break
        self._conclude(poster)

    def hand_back(self) -> None:
        """The last push, which gives the claim up. What it does not send is gone with the job."""
        for pause in _RETRY_SECONDS:
            try:
                return self._push(0)
            except (claims.Claimed, claims.WentOn, BadInput):
                raise
            except ShepherdError as error:
                self._say(f"warning: the push is tried again in {pause} s. {error}")
                time.sleep(pause)
        return self._push(0)

    def done(self) -> Done:
        status, name = self.status(), self._orders.name
        if self._trouble:
            code, said = NotNow.exit_code, f"{name} has stopped. {self._trouble}"
        elif status.name == "complete":
            code, said = int(status.outcome != "passed"), f"{name} is complete: {status.outcome}."
        elif status.requests:
            code, said = 0, f"{name} waits for an answer to what was posted."
        else:
            code, said = 0, f"{name} goes on in a later job."
        return Done(status.plan, code, joined("\n", said, self._left_behind))

    def _poster(self) -> Poster:
        return Poster(self._forge, self.store, self._orders.name)

    def _run(self) -> None:
        """In a process of its own, which can be ended at the job's limit."""
        until = f"{max(1, self._last_start - time.time()):.0f}s"
        ours = ["--sandbox", "--until", until, "--patience", str(_PATIENCE_SECONDS)]
        argv = [*installed_program(), "run", str(self.store.plan.path), *self._orders.flags, *ours]
        began, code, self._trouble = time.time(), None, ""
        with ProcessGroup(argv, Path.cwd(), os.environ, stdout=None) as run:
            while code is None and time.time() < self._began + self._orders.seconds:
                if (code := run.wait(_LOOK_SECONDS)) is None:
                    self._keep_up()
        driver = self.store.read().driver
        if code is None:
            # Brings back what the agent had committed in its sandbox.
            sandboxing.choose(self.store, None)
            self._say("The job's time is up. The open step begins again in the next job.")
        elif not (driver and driver.reason and driver.at >= began):
            self._trouble = f"`shepherd run` exited {code}. The job's log says why." * (code > 1)
        elif driver.reason == "error" or (
            driver.reason == "limit" and self.status().steps and time.time() < self._last_start - 1
        ):
            self._trouble = driver.note

    def _keep_up(self) -> None:
        """Push a step that has ended, and post what one part asks while others go on."""
        try:
            if self._push_progress() and (requests := self.status().requests):
                self._poster().ask(requests, self._remark)
        except (claims.Claimed, claims.WentOn):
            raise
        except (ShepherdError, OSError) as error:
            self._say(f"warning: {error}")

    def _push_progress(self) -> bool:
        """A push that fails stops no work. The next one takes its steps along."""
        if (now := record.progress(self.store.read())) == self._pushed_progress:
            return False
        try:
            self._push(_CLAIM_SECONDS)
        except (claims.Claimed, claims.WentOn):
            raise
        except ShepherdError as error:
            self._pushed_progress = now
            self._say(f"warning: the last step is not pushed yet. {error}")
            return False
        return True

    def _push(self, claim: float) -> None:
        progress = record.progress(self.store.read())
        sent = push_plan(self.store.plan, claim=claim)
        self._pushed_progress = progress
        loose = (each.partition(": ")[2] for each in sent.remarks if each.startswith(_LEFT_BEHIND))
        files = " ".join(loose)
        self._left_behind = files and f"Not committed, and so gone with this job: {files}"

    @property
    def _remark(self) -> str:
        return self._left_behind and texts.quoted(self._left_behind)

    def _conclude(self, poster: Poster) -> None:
        status = self.status()
        poster.ask(status.requests, self._remark)
        if status.name == "complete" and poster.talk.said:
            text = texts.complete(poster.name, status.outcome, is_task(status.state))
            poster.post(poster.key("complete", record.progress(status.state)), text)
        elif status.name != "complete":
            poster.greet()
        if not (self._trouble or status.steps or status.acts):
            record.set_tries(self.store, 0)
        elif record.tries(self.store.read()).used_up:
            self._trouble = self._trouble or "A step needs more time than a job has."
            self._give_up(poster, self._trouble)

    def _give_up(self, poster: Poster, why: str) -> None:
        """Say so once. No job follows until someone answers, or the plan goes on elsewhere."""
        state = self.store.read()
        key = poster.key("given up", record.progress(state), len(record.HEARD.get(state)))
        try:
            if not record.tries(state).told:
                poster.post(key, texts.given_up(poster.name, record.MOST_TRIES, why))
        except ForgeError as error:
            if not error.refused:
                raise
            self._say(f"warning: that could not be posted. {error}")
        record.set_tries(self.store, record.MOST_TRIES + 1)
