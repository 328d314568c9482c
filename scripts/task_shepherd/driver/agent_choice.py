"""Which agent and model take a step."""

import shutil
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from task_shepherd.agents import HOSTS
from task_shepherd.agents.command import Command
from task_shepherd.agents.protocol import Host
from task_shepherd.driver.options import Options
from task_shepherd.engine.due import FRESH, IMPLEMENTER, SHEPHERD, Step
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput
from task_shepherd.plan.model import EXECUTOR, PRIMARY, REVIEWER, Segment

DEFAULT = "default"
_REVIEW_KINDS = ("review", "clarity")
_CHOICES = f"{', '.join(HOSTS)}; or name any program with --agent-cmd"


class AgentChoice(NamedTuple):
    host: Host
    model: str
    arguments: tuple[str, ...]
    read_only: bool

    def __str__(self) -> str:
        return f"{self.host.name} {self.model}".strip()


class _Level(NamedTuple):
    agent: str
    model: str


class AgentChooser:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._command = Command(options.command) if options.command else None

    def cast(self, state: State, segment_id: str, step: Step) -> AgentChoice:
        """A model goes with the agent that it was named for, and not to another vendor's."""
        name, model = self._by_role(state, DEFAULT)
        name = name or self._first_installed
        for level in self._levels(state, segment_id, step):
            if level.agent not in ("", name):
                model = ""
            name, model = level.agent or name, level.model or model
        host = self._command or _installed(name)
        extra = self._options.arguments
        words = [word for key in (DEFAULT, host.name, step.role) for word in extra.get(key, ())]
        return AgentChoice(host, model, tuple(words), _is_read_only(step))

    def foreseen(self, state: State) -> dict[AgentChoice, set[str]]:
        """Every cast that the rest of the plan may need, with its roles."""
        found: dict[AgentChoice, set[str]] = {}
        for segment in state.plan.segments.values():
            for step in () if state.finished(segment.id) else _likely_steps(segment):
                found.setdefault(self.cast(state, segment.id, step), set()).add(step.role)
        return found

    def _levels(self, state: State, segment_id: str, step: Step) -> Iterator[_Level]:
        """From the most general to the most particular."""
        yield self._by_role(state, step.role)
        if step.actor == IMPLEMENTER and (home := _implement_segment(state, segment_id)):
            yield _Level(home.agent, home.model)
        segment = state.segment(segment_id)
        if step.role == REVIEWER or segment.kind not in _REVIEW_KINDS:
            yield _Level(segment.agent, segment.model)

    def _by_role(self, state: State, role: str) -> _Level:
        """Flags come before the plan."""
        planned = state.plan.agent.get(role, "")
        agent = self._options.agent.get(role, planned)
        model = state.plan.model.get(role, "") if planned in ("", agent) else ""
        return _Level(agent, self._options.model.get(role, model))

    @cached_property
    def _first_installed(self) -> str:
        return next((name for name in HOSTS if shutil.which(name)), "")


def _installed(name: str) -> Host:
    if not name:
        raise BadInput(f"No agent is installed. Install one of {_CHOICES}.")
    if name not in HOSTS:
        raise BadInput(f"`{name}` is no agent that `run` knows. Choose one of {_CHOICES}.")
    if not shutil.which(name):
        raise BadInput(f"`{name}` is not on PATH. Install it, or choose another with --agent.")
    return HOSTS[name]


def _is_read_only(step: Step) -> bool:
    """Others who must leave the tree as it was may still run tests. The guards hold them to it."""
    judges_only = not step.writes and step.actor == SHEPHERD and step.brief != "work"
    return step.role == REVIEWER or judges_only


def _implement_segment(state: State, segment_id: str) -> Segment | None:
    """The last one before this segment, whose implementer goes on with the work."""
    found = None
    for segment in state.plan.segments.values():
        if segment.id == segment_id:
            break
        if segment.kind == "implement":
            found = segment
    return None if state.segment(segment_id).kind == "implement" else found


def _likely_steps(segment: Segment) -> list[Step]:
    implementer = Step(segment.id, role=EXECUTOR, actor=IMPLEMENTER)
    reviewer = Step(segment.id, role=REVIEWER, actor=FRESH, writes=False)
    shepherd = Step(segment.id, segment.kind, PRIMARY, writes=False)
    match segment.kind:
        case "work":
            return [Step(segment.id, role=segment.role)]
        case "review" | "clarity" if segment.options.get("report_only"):
            return [reviewer]
        case "review" | "clarity":
            return [reviewer, implementer, shepherd]
        case "cleanup" | "publish":
            return []
        case "split" | "tracker":
            return [shepherd]
    return [implementer, shepherd]
