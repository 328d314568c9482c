"""What `run` asks and says before the user leaves."""

import time
from typing import Protocol

from task_shepherd.driver import sandboxing
from task_shepherd.driver.host_checks import host_warnings
from task_shepherd.driver.item_jobs import share_out_items
from task_shepherd.driver.options import AgentChoice, Options
from task_shepherd.driver.queue.entry import Common, Entry
from task_shepherd.driver.queue.scheduler import Scheduler
from task_shepherd.driver.queue.totals import Totals
from task_shepherd.driver.turn import ALLOW_SHELL
from task_shepherd.engine import budget
from task_shepherd.engine.names import Setting, Value
from task_shepherd.engine.state import START, State
from task_shepherd.errors import NotNow
from task_shepherd.kinds.pulls import authority
from task_shepherd.kinds.review.model.skills import LOOK_UP
from task_shepherd.plan.model import Budget
from task_shepherd.runner import sandbox
from task_shepherd.runner.actions import perform
from task_shepherd.runner.advance import read_and_notify
from task_shepherd.runner.request_text import describe_request
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.steering import record_setting
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import the_user
from task_shepherd.text import counted

_NAMES_SHOWN = 5


class Prompter(Protocol):
    """The user at a terminal."""

    def allows_shell(self, question: str) -> bool: ...

    def chooses_limits(self, *, with_cost: bool) -> budget.Limits: ...

    def answers(self, store: Store, status: PlanStatus) -> bool:
        """Ask the open requests. False if the user leaves them for later."""


class Questions:
    """Asks each question once for all plans."""

    def __init__(self, scheduler: Scheduler, common: Common) -> None:
        self._scheduler, self._common, self._options = scheduler, common, common.options
        self._sign_ins: dict[tuple[AgentChoice, ...], list[str]] = {}
        # By whether it was asked about the sandbox. Also holds for the plans that join later.
        self._allows_shell: dict[bool, bool] = {}
        self._sandbox = sandboxing.Offer(common.options.sandbox)

    def prepare(self, entries: list[Entry], user: Prompter | None) -> None:
        """Settle what can be, and say who will work. What is left stops a plan at its next step."""
        choices: dict[Entry, dict[AgentChoice, set[str]]] = {}
        said: dict[Entry, list[str]] = {}
        for entry in entries:
            with self._scheduler.guarding(entry):
                _record_flags(entry.store, self._options)
                said[entry] = share_out_items(entry.store, self._options.jobs)
                choices[entry] = entry.foreseen()
                self._settle(entry, [] if self._options.command else list(choices[entry]), user)
        for entry in choices:
            with self._scheduler.guarding(entry):
                self._sandbox.extend_to(entry.store)
        able = [each for each in choices if choices[each] and not (each.obstacle or each.fault)]
        hosts = {one.host for each in able for choice in choices[each] for one in choice.in_order}
        if user and not self._options.command:
            self._ask_limits(able, user, with_cost=any(host.reports_cost for host in hosts))
        for entry in choices:
            if entry in able:
                said[entry] = [*_remarks(entry.store, choices[entry]), *said[entry]]
                said[entry] += host_warnings(choices[entry], entry.store)
            else:
                said[entry] = [f"No agent can start. {entry.obstacle}"] if entry.obstacle else []
        self._say_together(said)
        if able and (totals := self._scheduler.totals) != Totals():
            self._common.display.say(f"For the whole run: {totals}")
            for name in sorted({host.name for host in hosts if not host.reports_cost}):
                if totals.cost is not None:
                    warning = f"warning: {name} reports no cost, so `--total-cost` cannot hold it."
                    self._common.display.say(warning)

    def ask(self, entry: Entry, user: Prompter | None) -> bool:
        """Whether the user has answered one of the plan's requests."""
        if user is None:
            return False
        self._common.display.pause()
        return user.answers(entry.store, entry.status)

    def ask_requests(self, user: Prompter) -> None:
        """Bring every plan to its first step, and ask what stands in the way, while the user is
        there. An answer may lead to the next question."""
        display, scheduler, later = self._common.display, self._scheduler, set[Entry]()
        display.say("Getting the plans ready. Stay until that is done: it may raise questions.")
        while True:
            scheduler.open_all()
            asking = [
                each
                for each in scheduler.entries
                if any(request.ask.verbs for request in each.status.requests)
                and not (each in later or each.fault)
            ]
            if not asking:
                break
            for entry in asking:
                with scheduler.guarding(entry):
                    # An earlier answer may have settled it, as a choice of review skills does.
                    entry.look()
                    if entry.status.requests:
                        entry.progress.say("It needs you.")
                        if not self.ask(entry, user):
                            later.add(entry)
                        _keep_skills(entry.store)
                    entry.loop.look_again()
        display.say("Nothing more can be asked now. You can leave.")

    def _settle(self, entry: Entry, choices: list[AgentChoice], user: Prompter | None) -> None:
        store, key = entry.store, tuple(choices)
        if key not in self._sign_ins:
            self._sign_ins[key] = _sign_ins(choices)
        left = list(self._sign_ins[key])
        if _shell_question(choices) and not ALLOW_SHELL.is_set(store.read()):
            if user and not left:
                self._common.display.pause()
            hint = self._sandbox.make(store, user.allows_shell if user and not left else None)
            in_sandbox = sandbox.is_on(store.read())
            question = _shell_question(choices, in_sandbox=in_sandbox)
            # Leave that was given for the sandbox does not hold outside it.
            allows = self._allows_shell.get(in_sandbox, self._allows_shell.get(False))
            if allows is None and user and not left:
                allows = self._allows_shell[in_sandbox] = user.allows_shell(question)
            if allows is not None:
                _remember(store, "run --allow-shell", ALLOW_SHELL, allows)
            elif user is None:
                left.append(f"{question}\nAnswer with `--allow-shell` or `--no-allow-shell`.{hint}")
        if left and self._common.alone and not entry.needs_no_agent_now:
            asked = [describe_request(store.plan, each) for each in _opened(store).requests]
            raise NotNow("\n\n".join(["No agent was started.", *left, *asked]))
        if left:
            entry.obstacle = NotNow("\n\n".join(left))

    def _ask_limits(self, entries: list[Entry], user: Prompter, *, with_cost: bool) -> None:
        free = [each for each in entries if _never_limited(each.store.read())]
        if not free or self._scheduler.totals != Totals():
            return
        if self._common.alone:
            limits = user.chooses_limits(with_cost=with_cost)
            _remember(free[0].store, "run --max-...", budget.LIMITS, limits)
            return
        self._common.display.say(f"Limits for this run, for its {counted(len(entries), 'plan')}:")
        self._common.display.pause()
        limits = user.chooses_limits(with_cost=with_cost)
        cost, seconds = limits.get("cost"), limits.get("time")
        until = None if seconds is None else time.time() + seconds
        self._scheduler.totals = Totals(cost, None, until)

    def _say_together(self, said: dict[Entry, list[str]]) -> None:
        """Each line once, with the plans that it is about unless that is all of them."""
        about: dict[str, list[str]] = {}
        for entry, lines in said.items():
            for line in lines:
                about.setdefault(line, []).append(entry.plan.name)
        for line, names in about.items():
            if len(names) == len(self._scheduler.entries):
                self._common.display.say(line)
            else:
                more = f" and {rest} more" if (rest := len(names[_NAMES_SHOWN:])) else ""
                self._common.display.say(f"{', '.join(names[:_NAMES_SHOWN])}{more}: {line}")


def _keep_skills(store: Store) -> None:
    """Save a choice of skills that is meant for all plans, before the next one asks for it."""
    act = read_and_notify(store).acts.get(START.id)
    if act and act.name == LOOK_UP.name:
        perform(store, START.id, act)


def _opened(store: Store) -> PlanStatus:
    """Advance to the plan's own first questions, so that the user sees all of them at once."""
    while act := (status := read_and_notify(store)).acts.get(START.id):
        if not perform(store, START.id, act):
            break
    return status


def _record_flags(store: Store, options: Options) -> None:
    if options.allow_shell is not None:
        _remember(store, "run --allow-shell", ALLOW_SHELL, options.allow_shell)
    if options.limits:
        limits = budget.LIMITS.get(store.read()) | options.limits
        _remember(store, "run --max-...", budget.LIMITS, limits)


def _shell_question(choices: list[AgentChoice], *, in_sandbox: bool = False) -> str:
    choices = [each for choice in choices for each in choice.in_order]
    asking = sorted({c.host.name for c in choices if c.host.asks_for_shell and not c.read_only})
    if not asking:
        return ""
    how = "in the sandbox" if in_sandbox else "with your rights"
    return (
        f"May {' and '.join(asking)} run shell commands, {how} and without asking? "
        "Otherwise only your own allow rules hold, and it may be unable to test or commit."
    )


def _remarks(store: Store, choices: dict[AgentChoice, set[str]]) -> list[str]:
    """Who will work, within what limits, and where the user will be needed."""
    state = store.read()
    may_push = bool(state.plan.worktree) and authority.may_push(store.plan.checkout, state)
    roles: dict[str, set[str]] = {}
    for choice, its_roles in choices.items():
        roles.setdefault(str(choice), set()).update(its_roles)
    limits = budget.limits(state)
    given = [f"{key} {value:g}" for key, value in limits._asdict().items() if value is not None]
    fallbacks = dict.fromkeys(str(each) for choice in choices for each in choice.fallbacks)
    hosts = {each.host for choice in choices for each in choice.in_order}
    costless = sorted(host.name for host in hosts if not host.reports_cost)
    stops = [
        f"{segment.id} (only for work with cautions or waivers)"
        if may_push and segment.kind == "ship" and not segment.gate
        else segment.id
        for segment in state.plan.segments.values()
        if (segment.gate or state.traits(segment.id).asks) and not state.finished(segment.id)
    ]
    return [
        *(
            f"Agent: {agent}" + (f", as {', '.join(sorted(its))}" if len(roles) > 1 else "")
            for agent, its in roles.items()
        ),
        *([f"Fallback: {', '.join(fallbacks)}"] if fallbacks else []),
        *(["Sandbox: on"] if sandbox.is_on(state) else []),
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
