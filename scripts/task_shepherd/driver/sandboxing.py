"""The sandbox as `run` meets it: choosing it, and what an agent may write with or without it."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path

from task_shepherd.agents.catalog import program_of
from task_shepherd.agents.protocol import Job
from task_shepherd.agents.side_commands import confining
from task_shepherd.driver.agent_process import AgentStart
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput
from task_shepherd.plan.directory import CONFINED_MARK, CONFINED_RUN_DIR, JOURNAL_FILE, PlanDir
from task_shepherd.runner.sandbox import SANDBOX, bubblewrap, is_on
from task_shepherd.runner.steering import record_setting
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import the_user
from task_shepherd.system.git.checkouts import Checkout, checkout_around
from task_shepherd.system.git.confinement import Command

_OFFER = (
    "Run agents and checks in a sandbox? They can then write only their workdir, branch and "
    "caches, and get no forge credentials."
)
_HINT = "Add `--sandbox` to let it write only its workdir, branch and caches."


def choose(
    store: Store,
    wanted: bool | None,
    sole_use: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> None:
    """Remember the flag. Raises, with nothing recorded, if a sandbox is due and cannot be had.

    A caller that does not have the plan yet gives `sole_use`, which raises if another has it.
    """
    state = store.read()
    if wanted is False and state.plan.sandbox:
        raise BadInput("The plan says `sandbox: true`. Take that out to run without one.")
    if is_on(state):
        from task_shepherd.runner.sandbox.box import Box

        # Now, since a run without the sandbox would not look for what a killed one left.
        Box.around(store.plan, state, store.plan.workdir(state.plan.workdir)).recover()
    if wanted or (wanted is None and is_on(state)):
        from task_shepherd.runner.sandbox.readiness import require_ready

        require_ready(store.plan, state)
    if wanted is not None and not (SANDBOX.is_set(state) and SANDBOX.get(state) == wanted):
        user = the_user("run --sandbox")
        with sole_use():
            record_setting(store, SANDBOX, wanted, user)


class Offer:
    """The question whether to use the sandbox. One answer holds for all the plans of a run."""

    def __init__(self, flag: bool | None) -> None:
        self.answer = flag

    def make(self, store: Store, confirm: Callable[[str], bool] | None) -> str:
        """Ask, if it is still open. With nobody to ask, returns a line that names the flag."""
        state = store.read()
        if state.plan.sandbox or SANDBOX.is_set(state) or bubblewrap.why_unavailable():
            return ""
        if self.answer is None and confirm:
            self.answer = confirm(_OFFER)
        if self.answer is None:
            return f"\n{_HINT}"
        choose(store, self.answer)
        return ""

    def extend_to(self, store: Store) -> None:
        """A yes also holds for a plan that gave no occasion to ask."""
        if self.answer:
            self.make(store, None)


@contextmanager
def bounded(plan: PlanDir, state: State, host: str, job: Job) -> Iterator[Job]:
    """The job with its bounds. Within the block, the host's helper commands keep to them too."""
    job = _with_bounds(job._replace(sandboxed=is_on(state)), plan)
    inside = partial(_inside, plan, state, host, job._replace(writes=False), detached=True)
    before = confining.set(inside if job.sandboxed else nullcontext)
    try:
        yield job
    finally:
        confining.reset(before)


def _with_bounds(job: Job, plan: PlanDir) -> Job:
    """Add what a host's own sandbox must open for a commit and for `check`, and keep closed."""
    (trial := plan.path / CONFINED_RUN_DIR).mkdir(parents=True, exist_ok=True)
    opened, closed = [trial], [plan.path]
    if plan.path == job.workdir:
        closed = [plan.run_dir, *plan.path.glob(f"{JOURNAL_FILE}*")]
    if checkout := checkout_around(job.workdir):
        own = _for_commits(checkout)
        # The folder itself is open, since git makes its lock files there.
        opened += [checkout.common_dir, *own]
        closed += (each for each in _shared_entries(checkout) if each not in own)
    return job._replace(writable=list(dict.fromkeys(opened)), protected=closed)


def _for_commits(checkout: Checkout) -> list[Path]:
    common = checkout.common_dir
    stores = filter(Path.is_dir, (common / name for name in ("objects", "lfs", "reftable")))
    own = [checkout.git_dir, *stores]
    if checkout.branch and common / "reftable" not in own:
        for top in (common, common / "logs"):
            own.append(Path(top, "refs/heads", checkout.branch).parent)
            # Git removes it when it packs the refs.
            own[-1].mkdir(parents=True, exist_ok=True)
    return own


def _shared_entries(checkout: Checkout) -> Iterator[Path]:
    """In a first checkout, its own index and state lie among them."""
    common = checkout.common_dir
    if checkout.git_dir == common:
        names = ("config", "hooks", "info", "task-shepherd", "worktrees", "refs/task-shepherd")
        return filter(Path.exists, (common / name for name in names))
    return (each for each in sorted(common.iterdir()) if each.suffix != ".lock")


@contextmanager
def confined(plan: PlanDir, state: State, job: Job, start: AgentStart) -> Iterator[AgentStart]:
    """The start as it must be made. In the sandbox, a reviewer's workdir is read-only too."""
    if not is_on(state):
        mark = {CONFINED_MARK: str(plan.path)} if start.host.has_own_sandbox else {}
        yield start._replace(env={**start.env, **mark})
        return
    command = Command(start.launch.argv, {**start.env, **start.launch.env})
    with _inside(plan, state, Path(program_of(start.host)).name, job, command) as (argv, env):
        yield start._replace(launch=start.launch._replace(argv=argv, env={}), env=env)


def _inside(
    plan: PlanDir, state: State, host: str, job: Job, command: Command, *, detached: bool = False
) -> AbstractContextManager[Command]:
    from task_shepherd.runner.sandbox import machine
    from task_shepherd.runner.sandbox.box import Box

    # The user's own folders, also where a launch points the host to a copy of them.
    extra = [*machine.host_state(host, os.environ), bubblewrap.writable(job.scratch.resolve())]
    extra += () if job.writes else machine.for_reading(host, job.workdir)
    box = Box.around(plan, state, job.workdir)
    return box.running(command, extra, job.readable, writes=job.writes, detached=detached)
