"""The sandbox around whatever runs an agent's code. A plan without it loads only this file."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from task_shepherd.engine.names import Setting
from task_shepherd.engine.state import State
from task_shepherd.plan.directory import PlanDir
from task_shepherd.system.git import confinement
from task_shepherd.system.git.confinement import Command

SANDBOX: Setting[bool] = Setting("sandbox", False)


def is_on(state: State) -> bool:
    return state.plan.sandbox or SANDBOX.get(state)


def confined(
    plan: PlanDir,
    state: State,
    workdir: Path,
    argv: Sequence[str],
    env: Mapping[str, str],
    copy: Path | None = None,
) -> AbstractContextManager[Command]:
    """The command as it must be run in this workdir. Let it end within the `with` block.

    `copy` is the top of a temporary copy of the project, if the workdir is in one.
    """
    if not is_on(state) or plan.confined:
        return nullcontext(Command(argv, env))
    from task_shepherd.runner.sandbox.box import Box

    box = Box.of_copy(plan, state, workdir, copy) if copy else Box.around(plan, state, workdir)
    return box.running(Command(argv, env))


def watch_over_git(plan: PlanDir, state: State) -> None:
    """From now on, keep this process's git commands from running the agent's code outside."""
    if state.started_at and is_on(state) and not plan.confined:
        from task_shepherd.runner.sandbox.own_git import OwnGit

        confinement.guards[plan.path] = OwnGit(plan, state)
    else:
        confinement.guards.pop(plan.path, None)
