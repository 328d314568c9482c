"""One ticket: begin it, give it to an agent with its folders and session, and close it."""

import threading
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from task_shepherd.agents.output import STATUSES
from task_shepherd.agents.protocol import AgentOutput, Job, Trouble
from task_shepherd.briefs import brief
from task_shepherd.briefs.context import BriefContext
from task_shepherd.driver import corrections, outcomes, sandboxing
from task_shepherd.driver.accounts import INTERRUPTED, CostRecord
from task_shepherd.driver.agent_process import AgentStart, Ended, Transcript, run_agent
from task_shepherd.driver.backoff import TROUBLES, Backoff
from task_shepherd.driver.options import STEP_SECONDS, AgentChoice, is_report_only
from task_shepherd.driver.outcomes import NO_RESULT, SESSION_LOST, SILENT
from task_shepherd.driver.progress import ProgressPrinter
from task_shepherd.driver.wording import say
from task_shepherd.engine import budget, questions
from task_shepherd.engine.due import IMPLEMENTER
from task_shepherd.engine.names import Setting
from task_shepherd.engine.records import AgentRun, Attempt, Ticket
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.kinds.review.model import skills
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.model import is_url
from task_shepherd.runner import workdirs
from task_shepherd.runner.advance import begin
from task_shepherd.runner.finish import AgentReport, finish, vetted
from task_shepherd.runner.status import PlanStatus, read_status
from task_shepherd.runner.store import Store
from task_shepherd.system.git import diffs
from task_shepherd.text import joined

ALLOW_SHELL: Setting[bool] = Setting("allow-shell", False)
_BROKEN_OFF = (NO_RESULT, SILENT, Trouble.OUTAGE.value)
# These tell a program that it runs inside the conversation that started the driver.
_CONVERSATION_MARKS = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")


class Shared(NamedTuple):
    """What the turns of one run have in common."""

    progress: ProgressPrinter
    backoff: Backoff
    lock_fd: int
    # By ticket: reports that could not be recorded yet, as while a plan edit waits for the user.
    held: dict[str, AgentReport]


class Turn:
    def __init__(
        self, shared: Shared, choice: AgentChoice, status: PlanStatus, segment: str
    ) -> None:
        self._shared, self._wanted = shared, choice
        self._choice = shared.backoff.usable(choice)
        self._status, self._segment = status, segment
        self._was_open = status.state.progress[segment].ticket is not None
        self._unwanted = False
        self.ticket: Ticket | None = None
        # Held while the agent's process group is alive.
        self.agent_alive = threading.Lock()

    def cancel(self) -> None:
        self._unwanted = True

    def take(self, store: Store) -> None:
        """Begin the ticket, run its agent and close it, or leave it open to be taken up later."""
        ticket = self.ticket = begin(store, self._status, self._segment, driven=True)
        if ticket is None:
            return
        try:
            if report := self._shared.held.get(ticket.id) or self._ask_agent(store, ticket):
                self._close(store, ticket, report)
        finally:
            self._shared.progress.left(ticket)

    def _ask_agent(self, store: Store, ticket: Ticket) -> AgentReport | None:
        with TemporaryDirectory(prefix="shepherd-") as scratch:
            job = _job_for(store.plan, store.read(), ticket, self._choice, Path(scratch))
            with sandboxing.bounded(store.plan, store.read(), self._choice.host.name, job) as job:
                outcome, report = self._run_agent(store, ticket, job)
                if outcome == SESSION_LOST:
                    self._shared.progress.say(f"{ticket.id}: cannot resume; briefing a new agent")
                    outcome, report = self._run_agent(store, ticket, job._replace(session=""))
        return report

    def _run_agent(self, store: Store, ticket: Ticket, job: Job) -> tuple[str, AgentReport | None]:
        account = self._open_account(store, ticket, job)
        host, limit = self._choice.host, budget.limits(store.read()).step_time
        seconds = STEP_SECONDS if limit is None else limit
        env, lock_fd = _environment_for(store.plan, ticket, job.workdir), self._shared.lock_fd
        job = job._replace(
            brief=account.transcript.brief.read_bytes().decode(), plan_dir=store.plan.path
        )
        start = AgentStart(
            host, host.launch(job), job.workdir, env, account.transcript, seconds, lock_fd
        )
        stand_in = "" if self._choice == self._wanted else f"in place of {self._wanted}"
        who = joined(", ", str(self._choice), stand_in, job.session and "resumed")
        self._shared.progress.started(ticket, who)
        with self.agent_alive, sandboxing.confined(store.plan, store.read(), job, start) as start:
            ended = run_agent(
                start, partial(self._on_output, ticket, account), partial(self._tell, ticket)
            )
        outcome, report = self._judge(store.read(), ticket, job, ended, seconds)
        run = account.settle(store, ended.output, outcome, time.time(), ended.asleep)
        self._shared.progress.agent_ended(ticket, run)
        if outcome in TROUBLES:
            told = self._shared.backoff.pause(store.read(), run, self._wanted, ended)
            self._shared.progress.say(told)
        elif report and outcome == NO_RESULT and self._goes_back(store.read(), ticket, ended):
            corrections.keep(account.transcript, report.note, ended.output.reply)
            self._tell(ticket, f"asking for a correction. {report.note}")
            return outcome, None
        return outcome, report

    def _judge(
        self, state: State, ticket: Ticket, job: Job, ended: Ended, seconds: float
    ) -> tuple[str, AgentReport | None]:
        if self._unwanted:
            return INTERRUPTED, None
        earlier = _runs_of(state, ticket)
        outcome, report = outcomes.judge(self._choice.host, job, ended, seconds, earlier)
        if report and outcome in STATUSES and _is_open(state, ticket):
            try:
                vetted(state, ticket, report)
            except BadInput as problem:
                return NO_RESULT, outcomes.unusable(str(problem))
        return outcome, report

    def _goes_back(self, state: State, ticket: Ticket, ended: Ended) -> bool:
        """With no session to ask in, there must be an object to mend: else it is a new attempt."""
        output = ended.output
        mendable = bool(output.session and output.action) or '"status"' in output.reply
        return mendable and _is_open(state, ticket) and corrections.may_correct(state, ticket.id)

    def _tell(self, ticket: Ticket, news: str) -> None:
        self._shared.progress.say(f"{ticket.id}: {news}")

    def _open_account(self, store: Store, ticket: Ticket, job: Job) -> CostRecord:
        plan = store.plan
        again, continued = self._was_open, bool(job.session)
        context = BriefContext(
            plan, store.read(), ticket, driven=True, again=again, continued=continued
        )
        transcript = Transcript.create(plan, ticket.id, _prompt_for(context, job.session))
        where = str(transcript.stdout.relative_to(plan.path))
        who = (ticket.id, ticket.segment, ticket.step.role, self._choice.host.name)
        run = AgentRun(*who, round(time.time(), 3), 0, model=job.model, transcript=where)
        account = CostRecord(transcript, run)
        account.open()
        return account

    def _on_output(self, ticket: Ticket, account: CostRecord, output: AgentOutput) -> bool:
        account.note_alive()
        self._shared.progress.show_action(ticket, output.error or output.action)
        return not self._unwanted

    def _close(self, store: Store, ticket: Ticket, report: AgentReport) -> None:
        try:
            self._shared.progress.closed(_finish(store, ticket, report))
        except (BadInput, NotNow):
            # Unless the plan file was edited meanwhile or others have the ticket, this would recur.
            status = read_status(store.plan, store.read())
            still_ours = _is_open(status.state, ticket)
            if still_ours and ticket.segment in status.steps and ticket.id in self._shared.held:
                raise
            self._shared.held[ticket.id] = report


def _finish(store: Store, ticket: Ticket, report: AgentReport) -> Attempt:
    try:
        return finish(store, ticket.id, report)
    except BadInput as problem:
        return finish(store, ticket.id, outcomes.unusable(str(problem)))


def _is_open(state: State, ticket: Ticket) -> bool:
    return any(each.id == ticket.id for each in state.tickets)


def _runs_of(state: State, ticket: Ticket) -> list[AgentRun]:
    return [run for run in state.agent_runs if run.ticket == ticket.id]


def _prompt_for(context: BriefContext, session: str) -> str:
    if questions.is_answer(context.step):
        example, status = "example-answer", "status-answer"
    else:
        example, status = "example-with-result" if context.step.result else "example", "status"
    status = say(f"driven.{status}", blocked=brief.what_blocked_does(context))
    closing = say("driven.close", example=say(f"driven.{example}"), status=status)
    ticket = context.ticket
    correction = corrections.due(context.plan, context.state, ticket.id)
    if correction and session and session == correction.run.session:
        return f"# {ticket.id}\n{correction.to_its_session()}\n\n{closing}\n"
    hung = any(run.outcome == SILENT for run in _runs_of(context.state, ticket))
    news = [correction.to_a_new_agent()] if correction else []
    news += [say("driven.after-silence")] if hung else []
    return f"{brief.render(context)}\n" + "\n\n".join([*news, closing]) + "\n"


def _job_for(
    plan: PlanDir, state: State, ticket: Ticket, choice: AgentChoice, scratch: Path
) -> Job:
    workdir = workdirs.usable_workdir(plan, state, ticket.step.workspace)
    _refuse_foreign_settings(state, ticket, choice, workdir)
    outside = [path for path in _named_folders(plan, state, ticket) if path.is_dir()]
    return Job(
        workdir,
        scratch,
        writes=not choice.read_only,
        may_use_shell=ALLOW_SHELL.get(state),
        readable=[path for path in dict.fromkeys(outside) if not path.is_relative_to(workdir)],
        model=choice.model,
        session=_session_to_resume(state, ticket, choice),
        arguments=choice.arguments,
    )


def _environment_for(plan: PlanDir, ticket: Ticket, workdir: Path) -> dict[str, str]:
    env = workdirs.environment_in(plan, workdir)
    kept = {name: value for name, value in env.items() if name not in _CONVERSATION_MARKS}
    return {**kept, "SHEPHERD_TICKET": ticket.id, "SHEPHERD_ROLE": ticket.step.role}


def _session_to_resume(state: State, ticket: Ticket, choice: AgentChoice) -> str:
    """The session that broke off this ticket, or else the implementer's.

    Only on its own host and in its workspace: some hosts hang.
    """
    claimed = next((each.agent for each in state.tickets if each.id == ticket.id), "")
    its = [run for run in _runs_of(state, ticket) if claimed and run.session == claimed]
    if its and its[-1].host == choice.host.name and its[-1].outcome in _BROKEN_OFF:
        return claimed
    runs = (run for run in reversed(state.agent_runs) if run.session == state.implementer)
    last = next(runs, None) if state.implementer and ticket.step.actor == IMPLEMENTER else None
    if last is None or last.host != choice.host.name:
        return ""
    before = state.progress[last.segment].all_tickets().get(last.ticket)
    return last.session if before and before.step.workspace == ticket.step.workspace else ""


def _named_folders(plan: PlanDir, state: State, ticket: Ticket) -> list[Path]:
    """Where the files that a brief points to are."""
    names = state.segment(ticket.segment).references
    references = [(plan.path / name).resolve() for name in names if not is_url(name)]
    skill = skills.setup(state).get("skills", {}).get(ticket.segment)
    files = [*references, Path(skill["path"])] if skill and skill["path"] else references
    return [plan.path, *(file.parent for file in files if not file.is_relative_to(plan.path))]


def _refuse_foreign_settings(
    state: State, ticket: Ticket, choice: AgentChoice, workdir: Path
) -> None:
    """Refuse to review someone else's branch if its settings could make the host run its code."""
    files = choice.host.project_settings
    if not (files and is_report_only(state.segment(ticket.segment))):
        return
    if changed := diffs.changed_since(workdir, state.start_commit, files):
        raise NotNow(
            f"The branch under review changes {', '.join(changed[:5])}, through which "
            f"{choice.host.name} could run its code. Repeat with `--agent reviewer=claude`."
        )
