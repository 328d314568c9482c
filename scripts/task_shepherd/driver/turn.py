"""One ticket, from its beginning through its agent to its closing."""

import threading
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from task_shepherd.agents.protocol import Heard, Job, Trouble
from task_shepherd.briefs import brief
from task_shepherd.briefs.context import BriefContext
from task_shepherd.driver import verdict
from task_shepherd.driver.accounts import INTERRUPTED, Account
from task_shepherd.driver.agent_choice import AgentChoice
from task_shepherd.driver.agent_process import Ended, Start, run_agent
from task_shepherd.driver.backoff import SESSION_LOST, Backoff
from task_shepherd.driver.jobs import environment_for, job_for
from task_shepherd.driver.options import STEP_SECONDS
from task_shepherd.driver.progress import Progress
from task_shepherd.driver.transcript import Transcript
from task_shepherd.driver.wording import say
from task_shepherd.engine import budget, questions
from task_shepherd.engine.records import AgentRun, Attempt, Ticket
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.runner.advance import begin
from task_shepherd.runner.finish import AgentReport, finish
from task_shepherd.runner.status import PlanStatus, read_status
from task_shepherd.runner.store import Store


class Shared(NamedTuple):
    """What the turns of one run have in common."""

    progress: Progress
    backoff: Backoff
    lock_fd: int
    # By ticket: reports that could not be recorded yet, as while a plan edit waits for the user.
    held: dict[str, AgentReport]


class Turn:
    def __init__(self, shared: Shared, cast: AgentChoice, status: PlanStatus, segment: str) -> None:
        self._shared, self._cast = shared, cast
        self._situation, self._segment = status, segment
        self._was_open = status.state.progress[segment].ticket is not None
        self._unwanted = False
        self.ticket: Ticket | None = None
        # Held while the agent's process group is alive.
        self.agent_alive = threading.Lock()

    def cancel(self) -> None:
        self._unwanted = True

    def play(self, store: Store) -> None:
        """Returns early where the ticket must be taken up again later."""
        ticket = self.ticket = begin(store, self._situation, self._segment, driven=True)
        if ticket is None:
            return
        try:
            if report := self._shared.held.get(ticket.id) or self._ask_agent(store, ticket):
                self._close(store, ticket, report)
        finally:
            self._shared.progress.left(ticket)

    def _ask_agent(self, store: Store, ticket: Ticket) -> AgentReport | None:
        with TemporaryDirectory(prefix="shepherd-") as scratch:
            job = job_for(store.plan, store.read(), ticket, self._cast, Path(scratch))
            outcome, report = self._run(store, ticket, job)
            if outcome == SESSION_LOST:
                self._shared.progress.say(f"{ticket.id}: cannot resume; briefing a new implementer")
                outcome, report = self._run(store, ticket, job._replace(session=""))
        return report

    def _run(self, store: Store, ticket: Ticket, job: Job) -> tuple[str, AgentReport | None]:
        account = self._open_account(store, ticket, job)
        start = self._start(store, ticket, job, account.transcript)
        self._shared.progress.started(ticket, f"{self._cast}{', resumed' if job.session else ''}")
        with self.agent_alive:
            ended = run_agent(start, lambda heard: self._glance(ticket, account, heard))
        if self._unwanted:
            outcome, report = INTERRUPTED, None
        else:
            outcome, report = verdict.judge(self._cast.host, job, ended, start.seconds)
        progress = account.settle(store, ended.heard, outcome, time.time())
        self._shared.progress.agent_ended(ticket, progress)
        self._deal_with(store, ticket, outcome, ended)
        return outcome, report

    def _open_account(self, store: Store, ticket: Ticket, job: Job) -> Account:
        plan = store.plan
        context = BriefContext(
            plan,
            store.read(),
            ticket,
            driven=True,
            again=self._was_open,
            continued=bool(job.session),
        )
        transcript = Transcript.create(plan, ticket.id, prompt_for(context))
        where = str(transcript.stdout.relative_to(plan.path))
        who = (ticket.id, ticket.segment, ticket.step.role, self._cast.host.name)
        run = AgentRun(*who, round(time.time(), 3), 0, model=job.model, transcript=where)
        account = Account(transcript, run)
        account.open()
        return account

    def _start(self, store: Store, ticket: Ticket, job: Job, transcript: Transcript) -> Start:
        seconds = budget.limits(store.read()).step_time
        return Start(
            self._cast.host,
            self._cast.host.launch(job),
            job.workdir,
            environment_for(store.plan, ticket, job.workdir),
            transcript,
            STEP_SECONDS if seconds is None else seconds,
            self._shared.lock_fd,
        )

    def _glance(self, ticket: Ticket, account: Account, heard: Heard) -> bool:
        account.note_alive()
        self._shared.progress.heard(ticket, heard.error or heard.action)
        return not self._unwanted

    def _deal_with(self, store: Store, ticket: Ticket, outcome: str, ended: Ended) -> None:
        """The troubles that are not the work's fault, and so spend no retry."""
        host, cause = self._cast.host, verdict.cause_of(ended)
        still_open = f"{ticket.id} stays open, and no retry was spent."
        if outcome == Trouble.SIGN_IN.value:
            raise NotNow(
                f"The sign-in of {host.name} failed: {cause}\n"
                f"{host.sign_in_advice}, then repeat this command. {still_open}"
            )
        if outcome == Trouble.CANNOT_START.value:
            raise BadInput(
                f"The agent ({self._cast}) could not start: {cause}\n"
                f"It is started in the step's workdir. Mend that and repeat. {still_open}"
            )
        if outcome == Trouble.OUTAGE.value:
            seconds = self._shared.backoff.pause(store.read(), ticket.id, host.name, cause)
            self._shared.progress.say(
                f"{ticket.id}: rate limit or outage; trying again in {seconds:g} s. {cause}"
            )

    def _close(self, store: Store, ticket: Ticket, report: AgentReport) -> None:
        try:
            self._shared.progress.closed(_finish(store, ticket, report))
        except (BadInput, NotNow):
            # Unless the plan file was edited meanwhile or others have the ticket, this would recur.
            status = read_status(store.plan, store.read())
            still_ours = ticket.id in {each.id for each in status.state.tickets}
            if still_ours and ticket.segment in status.steps and ticket.id in self._shared.held:
                raise
            self._shared.held[ticket.id] = report


def _finish(store: Store, ticket: Ticket, report: AgentReport) -> Attempt:
    try:
        return finish(store, ticket.id, report)
    except BadInput as problem:
        return finish(store, ticket.id, verdict.unusable(str(problem)))


def prompt_for(context: BriefContext) -> str:
    if questions.is_answer(context.step):
        example, status = "example-answer", "status-answer"
    else:
        example, status = "example-with-result" if context.step.result else "example", "status"
    closing = say("driven.close", example=say(f"driven.{example}"), status=say(f"driven.{status}"))
    return f"{brief.render(context)}\n{closing}\n"
