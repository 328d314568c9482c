"""What a brief is made from."""

from pathlib import Path
from typing import NamedTuple

from task_shepherd.engine.due import Step
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.progress import SegmentProgress
from task_shepherd.engine.records import Ticket
from task_shepherd.engine.state import State
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.model import Segment
from task_shepherd.runner.commands import command, short_command
from task_shepherd.runner.workdirs import workdir_of
from task_shepherd.system.files import file_name, replace_file


class BriefContext(NamedTuple):
    plan: PlanDir
    state: State
    ticket: Ticket
    # `shepherd run` closes the ticket, so the agent is shown no command for that.
    driven: bool = False
    # The ticket was open already, so work on it may be under way.
    again: bool = False
    # The agent is known to remember this plan's earlier steps.
    continued: bool = False

    @property
    def step(self) -> Step:
        return self.ticket.step

    @property
    def segment(self) -> Segment:
        return self.state.segment(self.ticket.segment)

    @property
    def progress(self) -> SegmentProgress:
        return self.state.progress[self.ticket.segment]

    @property
    def kind(self) -> Kind:
        return self.state.kind(self.ticket.segment)

    @property
    def workdir(self) -> Path:
        return workdir_of(self.plan, self.state, self.step.workspace)

    def command(self, verb: str, *args: str) -> str:
        """A command on this plan, as the brief's reader can paste it."""
        if self.driven:  # Its shell is not this one.
            return command(verb, self.plan, *args)
        return short_command(verb, self.plan, *args, workdir=self.workdir)

    def file_of(self, ticket: Ticket, suffix: str) -> Path:
        return self.plan.run_dir / "briefs" / f"{file_name(ticket.id)}{suffix}"

    def attach(self, suffix: str, text: str) -> Path:
        """Write a file of this ticket's, for what is too long to stand in the brief."""
        path = self.file_of(self.ticket, suffix)
        replace_file(path, text.encode(errors="replace"))
        return path
