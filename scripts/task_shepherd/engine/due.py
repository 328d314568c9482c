"""What a segment can need next: an agent's step, the user's answer, a runner's action, its end."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from task_shepherd.plan.model import PRIMARY

# Everything in `facts`, `args` and outcomes goes into the journal, so it is small JSON data.
Facts = Mapping[str, Any]

# Who takes a step.
SHEPHERD = "shepherd"
IMPLEMENTER = "implementer"
FRESH = "fresh"

# The plan's worktree if it has one, or else its workdir in place.
PLAN_WORKSPACE = "plan"


class Act(NamedTuple):
    """Work for the runner: `perform` in `actions/<name>.py`."""

    name: str
    args: Facts = {}
    # For the user, as in "waiting: polling pull request 12".
    doing: str = ""
    # Seconds since the epoch.
    not_before: float = 0
    # Actions that share a lock run one at a time, across segments and processes.
    lock: str = ""
    # Only looks. It has no intent event, and an outcome only when it returns something.
    probe: bool = False


class Step(NamedTuple):
    """Work for an agent. A step that is due again under the same id is a further attempt."""

    id: str
    # `sections` in `briefs/steps/<brief>.py` words it.
    brief: str = "work"
    role: str = PRIMARY
    actor: str = SHEPHERD
    # False: the tree must stay as it is.
    writes: bool = True
    # The work must be committed.
    committed: bool = False
    # Required, and checked against `schemas/<result>.schema.json`.
    result: str = ""
    workspace: str = PLAN_WORKSPACE
    facts: Facts = {}
    # Performed only when an agent is about to take the step. `due` is then asked again.
    prepare: Act | None = None


class Ask(NamedTuple):
    """A question for the user. Its id is bound to the reason, the text and the facts."""

    reason: str
    text: str
    # The commands that answer it: approve, decline, resume, skip, decide, waive, stop.
    verbs: Sequence[str] = ("approve", "decline")
    facts: Facts = {}
    # What `decide` takes, as shown in the command that answers.
    example: str = "..."
    # Goes on being performed while the user has not answered.
    meanwhile: Act | None = None

    @property
    def blocks(self) -> bool:
        return "resume" in self.verbs


class End(NamedTuple):
    state: str = "done"
    # Replaces the last step's note, for the segments that follow and for the user.
    note: str = ""


Due = Step | Ask | Act | End
