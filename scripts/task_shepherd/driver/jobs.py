"""What an agent is given for a ticket: its folders, its session and its environment."""

from pathlib import Path

from task_shepherd.agents.protocol import Job
from task_shepherd.driver.agent_choice import AgentChoice
from task_shepherd.engine.due import IMPLEMENTER
from task_shepherd.engine.names import Setting
from task_shepherd.engine.records import Ticket
from task_shepherd.engine.state import State
from task_shepherd.errors import NotNow
from task_shepherd.kinds.review.model import skills
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import workdirs
from task_shepherd.system.git import diffs
from task_shepherd.system.git.checkouts import checkout_around
from task_shepherd.system.git.config import git_dir

# The key in `State.settings` of the user's answer.
SHELL_SETTING: Setting[bool | None] = Setting("allow-shell", None)
# These tell a program that it runs inside the conversation that started the driver.
_CONVERSATION_MARKS = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")


def job_for(plan: PlanDir, state: State, ticket: Ticket, cast: AgentChoice, scratch: Path) -> Job:
    workdir = workdirs.usable_workdir(plan, state, ticket.step.workspace)
    _refuse_foreign_settings(state, ticket, cast, workdir)
    outside = [path for path in _named_folders(plan, state, ticket) if path.is_dir()]
    return Job(
        workdir,
        scratch,
        writes=not cast.read_only,
        may_use_shell=bool(SHELL_SETTING.get(state)),
        readable=[path for path in dict.fromkeys(outside) if not path.is_relative_to(workdir)],
        # Trying the checks writes to the plan directory.
        writable=[plan.path, *_git_dirs(workdir)],
        model=cast.model,
        session=_session_to_resume(state, ticket, cast),
        arguments=cast.arguments,
    )


def environment_for(plan: PlanDir, ticket: Ticket, workdir: Path) -> dict[str, str]:
    env = workdirs.environment_in(plan, workdir)
    kept = {name: value for name, value in env.items() if name not in _CONVERSATION_MARKS}
    return {**kept, "SHEPHERD_TICKET": ticket.id, "SHEPHERD_ROLE": ticket.step.role}


def _session_to_resume(state: State, ticket: Ticket, cast: AgentChoice) -> str:
    """Only on the host that made it and where it last worked: elsewhere, some hosts hang."""
    runs = (run for run in reversed(state.agent_runs) if run.session == state.implementer)
    last = next(runs, None) if state.implementer and ticket.step.actor == IMPLEMENTER else None
    if last is None or last.host != cast.host.name:
        return ""
    before = state.progress[last.segment].all_tickets().get(last.ticket)
    return last.session if before and before.step.workspace == ticket.step.workspace else ""


def _named_folders(plan: PlanDir, state: State, ticket: Ticket) -> list[Path]:
    """Where the files that a brief points to are."""
    references = [(plan.path / name).resolve() for name in state.segment(ticket.segment).references]
    skill = skills.setup(state).get("skills", {}).get(ticket.segment, {}).get("path")
    files = [*references, *([Path(skill)] if skill else [])]
    return [plan.path, *(file.parent for file in files if not file.is_relative_to(plan.path))]


def _git_dirs(workdir: Path) -> list[Path]:
    """A linked worktree has a folder of its own, which a sandbox must be told of separately."""
    checkout = checkout_around(workdir)
    if checkout is None:
        return []
    if (checkout.root / ".git").is_dir():
        return [checkout.common_dir]
    return [checkout.common_dir, git_dir(workdir)]


def _refuse_foreign_settings(
    state: State, ticket: Ticket, cast: AgentChoice, workdir: Path
) -> None:
    """A review of someone else's branch runs none of its code."""
    files = cast.host.project_settings
    if not (files and state.segment(ticket.segment).options.get("report_only")):
        return
    if changed := diffs.changed_since(workdir, state.start_commit, files):
        raise NotNow(
            f"The branch under review changes {', '.join(changed[:5])}, through which "
            f"{cast.host.name} could run its code. Repeat with `--agent reviewer=claude`."
        )
