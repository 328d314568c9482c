"""The options of `shepherd run`, and the agent and model that they choose for each step."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from task_shepherd.agents.acp.host import PREFIX
from task_shepherd.agents.catalog import NAMED_HOSTS, host_named, program_of
from task_shepherd.agents.protocol import CommandHost, Host
from task_shepherd.engine.budget import Limits
from task_shepherd.engine.due import FRESH, IMPLEMENTER, SHEPHERD, Actor, Step
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput
from task_shepherd.kinds.review.model.skills import options_of
from task_shepherd.plan.model import EXECUTOR, PRIMARY, REVIEWER, Segment

# With the pauses in `backoff.py`, these outlast a five-hour usage limit.
OUTAGE_TRIES = 30
STEP_SECONDS = 2 * 3600
DEFAULT = "default"
NO_FALLBACK = "none"


class Options(NamedTuple):
    # By role, as in a plan; the key "default" serves the roles that are not named.
    agent: Mapping[str, str] = {}
    model: Mapping[str, str] = {}
    command: str = ""
    # By host or role; the key "default" adds to all.
    arguments: Mapping[str, Sequence[str]] = {}
    # None: as answered before.
    allow_shell: bool | None = None
    sandbox: bool | None = None
    limits: Limits = {}
    jobs: int = 1
    watch: bool = False
    outage_tries: int = OUTAGE_TRIES
    # Replaces the plan's.
    fallback: Sequence[str] = ()
    # A plan whose next poll is further off is let go. None: it is waited for.
    patience: float | None = None


_CHOICES = f"{', '.join(NAMED_HOSTS)} or {PREFIX}COMMAND; or name any program with --agent-cmd"


class AgentChoice(NamedTuple):
    host: Host
    model: str
    arguments: tuple[str, ...]
    read_only: bool
    # Those that take the step while this one is limited or signed out.
    fallbacks: tuple["AgentChoice", ...] = ()

    @property
    def in_order(self) -> tuple["AgentChoice", ...]:
        return (self, *self.fallbacks)

    def __str__(self) -> str:
        return f"{self.host.name} {self.model}".strip()


class _Level(NamedTuple):
    agent: str
    model: str


class AgentChooser:
    def __init__(self, options: Options) -> None:
        self._options = options
        # The job that started this run does all the pushing.
        self.is_for_ci_job = options.patience is not None
        self._command = CommandHost(options.command) if options.command else None

    def choose(self, state: State, segment_id: str, step: Step) -> AgentChoice:
        """Choose by the most particular setting. A model stays with the agent it was named for."""
        name, model = self._by_role(state, DEFAULT)
        name = name or self._first_installed
        for level in self._levels(state, segment_id, step):
            if level.agent not in ("", name):
                model = ""
            name, model = level.agent or name, level.model or model
        host = self._command or _installed(name)
        agents = dict.fromkeys([(host, model), *self._fallbacks(state, host)])
        first, *others = (self._choice(*agent, step) for agent in agents)
        return first._replace(fallbacks=tuple(others))

    def _choice(self, host: Host, model: str, step: Step) -> AgentChoice:
        extra = self._options.arguments
        words = [word for key in (DEFAULT, host.name, step.role) for word in extra.get(key, ())]
        return AgentChoice(host, model, tuple(words), _is_read_only(step))

    def _fallbacks(self, state: State, own: Host) -> Iterator[tuple[Host, str]]:
        """Each is written AGENT, AGENT:MODEL, or MODEL for another of the step's own agent."""
        flags = self._options.fallback
        for written in map(str.strip, flags or state.plan.fallback):
            if "," in written and not host_named(written):
                raise BadInput(f"The fallback `{written}` has a comma. Write a list: [{written}]")
            # A command may hold a colon of its own.
            name, _, model = (written, "", "") if host_named(written) else written.partition(":")
            if written == NO_FALLBACK:
                continue
            if not host_named(name):
                _refuse_misspelt_agent(written, name)
                yield own, written
            # A command stands in for every agent that the plan names.
            elif flags or not self._command:
                yield _installed(name), model.strip()

    def foreseen(self, state: State) -> dict[AgentChoice, set[str]]:
        """Every agent choice that the rest of the plan may need, with its roles."""
        found: dict[AgentChoice, set[str]] = {}
        for segment in state.plan.segments.values():
            for step in () if state.finished(segment.id) else _likely_steps(state, segment):
                found.setdefault(self.choose(state, segment.id, step), set()).add(step.role)
        return found

    def _levels(self, state: State, segment_id: str, step: Step) -> Iterator[_Level]:
        """The settings that apply to the step, from the most general to the most particular."""
        yield self._by_role(state, step.role)
        if step.actor == IMPLEMENTER and (home := _implement_segment(state, segment_id)):
            yield _Level(home.agent, home.model)
        segment, traits = state.segment(segment_id), state.traits(segment_id)
        # A review's own agent is its reviewer's, not that of those who decide and fix.
        if step.role == REVIEWER or traits.plain or not traits.reviews:
            yield _Level(segment.agent, segment.model)

    def _by_role(self, state: State, role: str) -> _Level:
        """The role's agent and model: from the flags, or else from the plan."""
        planned = state.plan.agent.get(role, "")
        agent = self._options.agent.get(role, planned)
        model = state.plan.model.get(role, "") if planned in ("", agent) else ""
        return _Level(agent, self._options.model.get(role, model))

    @cached_property
    def _first_installed(self) -> str:
        return next((name for name in NAMED_HOSTS if shutil.which(name)), "")


def _installed(name: str) -> Host:
    if not name:
        raise BadInput(f"No agent is installed. Install one of {_CHOICES}.")
    if not (host := host_named(name)):
        raise BadInput(f"`{name}` is no agent that `run` knows. Choose one of {_CHOICES}.")
    program = program_of(host)
    if "/" in program and not program.startswith("/"):
        raise BadInput(
            f"An agent starts in the step's workdir, so give the full path of `{program}`."
        )
    if not shutil.which(program):
        raise BadInput(f"`{program}` is not on PATH. Install it, or choose another with --agent.")
    return host


def _refuse_misspelt_agent(written: str, name: str) -> None:
    """Otherwise it would pass for a model, and fail only in the hour when it is needed."""
    if not name or "=" in name:
        raise BadInput(f"The fallback `{written}` is not AGENT, AGENT:MODEL or MODEL.")
    for close in get_close_matches(name.lower(), NAMED_HOSTS, n=1, cutoff=0.8):
        if name.isalpha():
            raise BadInput(f"The fallback `{written}` names no agent. Did you mean `{close}`?")


def _is_read_only(step: Step) -> bool:
    """Whether the agent only judges. Others that may not write can still run tests, under guard."""
    judges_only = not step.writes and step.actor == SHEPHERD and step.brief != "work"
    return step.role == REVIEWER or judges_only


def _implement_segment(state: State, segment_id: str) -> Segment | None:
    """The last task before this segment, whose implementer goes on with the work."""
    earlier = takewhile(lambda each: each.id != segment_id, state.plan.segments.values())
    tasks = [each for each in earlier if state.traits(each.id).task]
    return tasks[-1] if tasks and not state.traits(segment_id).task else None


def is_report_only(segment: Segment) -> bool:
    """Whether it is a review that fixes nothing, as that of someone else's branch is."""
    return options_of(segment).get("report_only", False)


def _likely_steps(state: State, segment: Segment) -> list[Step]:
    """A stand-in step for each actor that the segment may need."""
    traits = state.traits(segment.id)
    if traits.plain or traits.lists:
        return [Step(segment.id, role=segment.role)]
    steps: dict[Actor, Step] = {
        FRESH: Step(segment.id, role=REVIEWER, actor=FRESH, writes=False),
        IMPLEMENTER: Step(segment.id, role=EXECUTOR, actor=IMPLEMENTER),
        SHEPHERD: Step(segment.id, segment.kind, PRIMARY, writes=False),
    }
    if traits.reviews and is_report_only(segment):
        return [steps[FRESH]]
    return [steps[actor] for actor in traits.actors]
