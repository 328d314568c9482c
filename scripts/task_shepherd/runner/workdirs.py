"""Where a workspace is on disk, and what works in it."""

from pathlib import Path
from typing import TYPE_CHECKING

from task_shepherd.engine.due import PLAN_WORKSPACE
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.system.git.checkouts import Checkout, checkout_around

if TYPE_CHECKING:
    from task_shepherd.runner.checkpoints.store import Checkpoints


def workdir_of(plan: PlanDir, state: State, workspace: str = PLAN_WORKSPACE) -> Path:
    made = state.workspaces.get(workspace)
    return Path(made.workdir) if made else plan.workdir(state.plan.workdir)


def usable_workdir(plan: PlanDir, state: State, workspace: str = PLAN_WORKSPACE) -> Path:
    if made := state.workspaces.get(workspace):
        from task_shepherd.system.git.worktrees import reach

        reach(repository(plan, state), made)
    workdir = workdir_of(plan, state, workspace)
    if not workdir.is_dir():
        raise ShepherdError(
            f"{workdir}: the workdir is gone. Put it back, then repeat the command."
        )
    return workdir


def repository(plan: PlanDir, state: State) -> Checkout:
    """The user's checkout, from which the plan's worktrees are made."""
    workdir = plan.workdir(state.plan.workdir)
    if checkout := checkout_around(workdir) if state.plan.workdir else plan.checkout:
        return checkout
    raise BadInput(
        f"The plan works in a git worktree, and {workdir} is in no git repository. "
        "Run `git init` there and make a first commit."
    )


def environment_in(plan: PlanDir, workdir: Path) -> dict[str, str]:
    """For a check or an agent. In a worktree, nothing in it leads to the checkout's code."""
    from task_shepherd.runner.worktrees import ports
    from task_shepherd.system.environment import activated, agent_environment

    here, home = checkout_around(workdir), plan.checkout
    port = {ports.VARIABLE: str(ports.first_port(here.root if here else workdir))}
    if here and home and here.common_dir == home.common_dir and here != home:
        env = agent_environment(plan.path, workdir, [home.root], here.root) | port
        return activated(env, [here.root / each for each in own_environments(here.root)])
    return agent_environment(plan.path, workdir) | port


def own_environments(root: Path) -> list[str]:
    """Those that a worktree has from `setup`. One that a branch merely holds is never used."""
    from task_shepherd.runner.worktrees.setup_record import read_record

    return read_record(root)["environments"]


def checkpoints_in(
    plan: PlanDir, state: State, workdir: Path, *, rules: bool = True
) -> "Checkpoints":
    """Imports the code for checkpoints only now, so that commands which take none start sooner."""
    from task_shepherd.runner.checkpoints.store import Checkpoints

    return Checkpoints(plan, state, workdir, rules=rules)
