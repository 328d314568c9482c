"""One `shepherd run`: lock the plan, settle the foreseeable questions, and start the loop."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Protocol, TextIO

from task_shepherd.driver import accounts, endings
from task_shepherd.driver.backoff import Backoff
from task_shepherd.driver.item_jobs import share_out_items
from task_shepherd.driver.kill_notice import KillNotice
from task_shepherd.driver.loop import DriverLoop
from task_shepherd.driver.options import AgentChoice, AgentChooser, Options
from task_shepherd.driver.progress import ProgressPrinter
from task_shepherd.driver.turn import ALLOW_SHELL, Shared
from task_shepherd.engine import budget
from task_shepherd.engine.names import Setting, Value
from task_shepherd.engine.state import START, State
from task_shepherd.errors import NotNow
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.model import Budget
from task_shepherd.runner import stops
from task_shepherd.runner.actions import perform
from task_shepherd.runner.activity import driver_lock
from task_shepherd.runner.advance import read_and_notify
from task_shepherd.runner.plan_edits import refuse_invalid
from task_shepherd.runner.request_text import describe_request
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.steering import record_setting
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import the_user
from task_shepherd.system.locks import locked

# Long enough to outlast another command's test of the lock.
_LOCK_SECONDS = 0.3
_LEFTOVER_SECONDS = 15


class Prompter(Protocol):
    """The user at a terminal."""

    def allows_shell(self, question: str) -> bool: ...

    def chooses_limits(self, *, with_cost: bool) -> budget.Limits: ...

    def answers(self, store: Store, status: PlanStatus) -> bool:
        """Ask the open requests. False if the user leaves them for later."""


def drive(
    store: Store, options: Options, user: Prompter | None, stream: TextIO, arguments: list[str]
) -> PlanStatus:
    """Drive the plan until it is complete or needs the user."""
    chooser = AgentChooser(options)
    # A plan that cannot be run is refused before anything is recorded.
    chooser.foreseen(store.read())
    refuse_invalid(read_and_notify(store).requests)
    store.record()
    with KillNotice() as notice, sole_driver(store.plan) as lock_fd:
        own_notify = store.read().plan.notify
        accounts.settle_leftovers(store)
        notice.cover(store.plan)
        stops.record_start(store, arguments)
        try:
            status = _drive(store, options, chooser, user, stream, lock_fd)
        except BaseException as error:
            endings.record(store.plan, endings.through(error), own_notify)
            raise
        endings.record(store.plan, endings.at_rest(status), own_notify)
    return status


def _drive(
    store: Store,
    options: Options,
    chooser: AgentChooser,
    user: Prompter | None,
    stream: TextIO,
    lock_fd: int,
) -> PlanStatus:
    with ExitStack() as stack:
        progress = _progress(stream, store.read())
        stack.callback(progress.close)
        for remark in _prepare(store, options, chooser, user):
            progress.say(remark)
        shared = Shared(progress, Backoff(options.outage_tries), lock_fd, {})
        loop = DriverLoop(store, options, chooser, shared)
        # Through a store of its own: a signal may have stopped the other half-way through a read.
        stack.callback(accounts.settle_leftovers, Store(store.plan))
        stack.callback(loop.stop)
        while (status := loop.go_on()).name != "complete":
            progress.pause()
            if not (user and user.answers(store, status)):
                break
    return status


def _prepare(
    store: Store, options: Options, chooser: AgentChooser, user: Prompter | None
) -> list[str]:
    """Settle the foreseeable questions, or raise. Returns what to say before the first agent."""
    _record_flags(store, options)
    in_turn = share_out_items(store, options.jobs)
    choices = chooser.foreseen(store.read())
    if left := _open_questions(store, [] if options.command else list(choices), user):
        asked = [describe_request(store.plan, each) for each in _opened(store).requests]
        raise NotNow("\n\n".join(["No agent was started.", *left, *asked]))
    return [*_remarks(store.read(), choices), *in_turn] if choices else []


def _opened(store: Store) -> PlanStatus:
    """Advance to the plan's own first questions, so that the user sees all of them at once."""
    while act := (status := read_and_notify(store)).acts.get(START.id):
        if not perform(store, START.id, act):
            break
    return status


def _progress(stream: TextIO, state: State) -> ProgressPrinter:
    if not stream.isatty():
        return ProgressPrinter(stream, state.agent_runs, state.seq)
    from task_shepherd.driver.live import LiveProgress

    return LiveProgress(stream, state.agent_runs, state.seq)


@contextmanager
def sole_driver(plan: PlanDir) -> Iterator[int]:
    """Lock the plan for this driver. Yields a second lock's descriptor, for agents to inherit."""
    agents = plan.run_dir / "agents.lock"
    driven = f"Another `shepherd run` is driving {plan.name}. Watch it with `shepherd status`."
    leftover = f"An earlier run's agent still holds {agents}. Let it end, then repeat the command."
    with (
        locked(driver_lock(plan), _LOCK_SECONDS, driven),
        locked(agents, _LEFTOVER_SECONDS, leftover) as descriptor,
    ):
        yield descriptor


def _record_flags(store: Store, options: Options) -> None:
    if options.allow_shell is not None:
        _remember(store, "run --allow-shell", ALLOW_SHELL, options.allow_shell)
    if options.limits:
        limits = budget.LIMITS.get(store.read()) | options.limits
        _remember(store, "run --max-...", budget.LIMITS, limits)


def _open_questions(store: Store, choices: list[AgentChoice], user: Prompter | None) -> list[str]:
    """Ask the user, if one is there. Returns what is left, each with what answers it."""
    left = _sign_ins(choices)
    choices = [each for choice in choices for each in choice.in_order]
    asking = sorted({c.host.name for c in choices if c.host.asks_for_shell and not c.read_only})
    if asking and not ALLOW_SHELL.is_set(store.read()):
        question = (
            f"May {' and '.join(asking)} run shell commands, with your rights and without asking? "
            "Otherwise only your own allow rules hold, and it may be unable to test or commit."
        )
        if user is None:
            left.append(f"{question}\nAnswer with `--allow-shell` or `--no-allow-shell`.")
        elif not left:
            _remember(store, "run --allow-shell", ALLOW_SHELL, user.allows_shell(question))
    if user and choices and not left and _never_limited(store.read()):
        limits = user.chooses_limits(with_cost=any(c.host.reports_cost for c in choices))
        _remember(store, "run --max-...", budget.LIMITS, limits)
    return left


def _remarks(state: State, choices: dict[AgentChoice, set[str]]) -> list[str]:
    """Who will work, within what limits, and where the user will be needed."""
    roles: dict[str, set[str]] = {}
    for choice, its_roles in choices.items():
        roles.setdefault(str(choice), set()).update(its_roles)
    limits = budget.limits(state)
    given = [f"{key} {value:g}" for key, value in limits._asdict().items() if value is not None]
    fallbacks = dict.fromkeys(str(each) for choice in choices for each in choice.fallbacks)
    hosts = {each.host for choice in choices for each in choice.in_order}
    costless = sorted(host.name for host in hosts if not host.reports_cost)
    stops = [
        segment.id
        for segment in state.plan.segments.values()
        if (segment.gate or state.traits(segment.id).asks) and not state.finished(segment.id)
    ]
    return [
        *(
            f"Agent: {agent}" + (f", as {', '.join(sorted(its))}" if len(roles) > 1 else "")
            for agent, its in roles.items()
        ),
        *([f"Fallback: {', '.join(fallbacks)}"] if fallbacks else []),
        f"Budget: {', '.join(given) or 'none'}",
        *(
            f"warning: {name} reports no cost, so only the token, time and step limits hold it."
            for name in (costless if limits.cost is not None else ())
        ),
        *([f"Needs your approval at: {', '.join(stops[:10])}"] if stops else []),
    ]


def _sign_ins(choices: list[AgentChoice]) -> list[str]:
    """A host that is signed out holds nothing up while its fallback is signed in."""
    hosts = {each.host: each.arguments for choice in choices for each in choice.in_order}
    out = {host for host, arguments in hosts.items() if host.signed_out(arguments)}
    stuck = [choice for choice in choices if all(each.host in out for each in choice.in_order)]
    return [
        f"{host.name} is not signed in. {host.sign_in_advice}, then repeat this command."
        for host in dict.fromkeys(each.host for choice in stuck for each in choice.in_order)
    ]


def _never_limited(state: State) -> bool:
    return not budget.LIMITS.is_set(state) and state.plan.budget == Budget()


def _remember(store: Store, what: str, setting: Setting[Value], value: Value) -> None:
    state = store.read()
    if not setting.is_set(state) or setting.get(state) != value:
        record_setting(store, setting, value, the_user(what))
