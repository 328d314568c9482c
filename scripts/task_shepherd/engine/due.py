"""What a segment can need next: an agent's step, the user's answer, a runner's action, its end."""

from collections.abc import Mapping, Sequence
from typing import Final, Literal, NamedTuple

from task_shepherd.plan.model import EXECUTOR, PRIMARY, Role

# Small JSON data that goes into the journal. Its types are declared with its name: see `names.py`.
Facts = Mapping[str, object]
# The commands that answer a request.
Verb = Literal["approve", "decline", "resume", "skip", "decide", "waive", "stop"]
Ending = Literal["done", "failed", "skipped"]
# Who takes a step.
Actor = Literal["shepherd", "implementer", "fresh"]
SHEPHERD: Final = "shepherd"
IMPLEMENTER: Final = "implementer"
FRESH: Final = "fresh"
# The plan's worktree if it has one, or else its workdir in place.
PLAN_WORKSPACE = "plan"


class Act(NamedTuple):
    """Work for the runner. The feature's `ACTIONS` table has the function for its name."""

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
    # False: it makes or removes the worktree, so a missing one does not stop it.
    needs_worktree: bool = True


class Step(NamedTuple):
    """Work for an agent. A step that is due again under the same id is a further attempt."""

    id: str
    # Its name in the feature's `BRIEFS` table.
    brief: str = "work"
    role: Role = PRIMARY
    actor: Actor = SHEPHERD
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
    verbs: Sequence[Verb] = ("approve", "decline")
    facts: Facts = {}
    # What `decide` takes, as shown in the command that answers.
    example: str = "..."
    # Goes on being performed while the user has not answered.
    meanwhile: Act | None = None
    # By verb, or by the words for `decide`: what a choice does here, where the usual label would
    # be untrue. An empty one leaves the choice out.
    labels: Mapping[str, str] = {}

    @property
    def blocks(self) -> bool:
        return "resume" in self.verbs


class End(NamedTuple):
    state: Ending = "done"
    # Replaces the last step's note, for the segments that follow and for the user.
    note: str = ""


Due = Step | Ask | Act | End


def workspace_of(segment_id: str) -> str:
    return f"segment:{segment_id}"


def implementer_step(step_id: str, brief: str, facts: Facts | None = None) -> Step:
    """A step that may change the code, and ends with committed work and green checks."""
    return Step(step_id, brief, EXECUTOR, IMPLEMENTER, committed=True, facts=facts or {})
