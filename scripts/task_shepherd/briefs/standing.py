"""What stands behind a segment: its word for people, its proof and the size of its change."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypedDict

from task_shepherd.briefs.remarks import ranked
from task_shepherd.engine.branch import is_task
from task_shepherd.engine.due import IMPLEMENTER, SHEPHERD, Step
from task_shepherd.engine.events import Caution, Proof
from task_shepherd.engine.progress import SegmentProgress, SegmentState
from task_shepherd.engine.records import Attempt
from task_shepherd.engine.state import State
from task_shepherd.plan.model import REVIEWER
from task_shepherd.text import counted, first_of, joined

_LACKS = {"failed": "failed", "skipped": "was skipped", "done": "has a waiver"}
_MOST_NAMED = 3
_MOST_ACCOUNTED = 10

# What people read in place of `Label`, whose values the JSON keeps.
Word = (
    SegmentState
    | Literal["proven", "passed", "reviewed", "not run"]
    | Literal["self-reported", "waived", "imported", "stale"]
)


class ProofJson(TypedDict):
    proof: str
    proof_reason: str
    cautions: list[Caution]


class Size(NamedTuple):
    """The files that accepted steps changed, by their paths from the root."""

    files: Sequence[str]
    # Added and removed. None where a step's content was not stored.
    lines: tuple[int, int] | None

    @property
    def plus_minus(self) -> str:
        return "+{:,} -{:,}".format(*self.lines) if self.lines and self.files else ""

    @property
    def text(self) -> str:
        return joined(", ", counted(len(self.files), "file"), self.plus_minus) if self.files else ""

    def json(self) -> dict[str, object]:
        lines = self.lines and {"added": self.lines[0], "removed": self.lines[1]}
        return {"files": list(self.files), "lines": lines}


def word_for(state: State, progress: SegmentProgress) -> Word:
    """The segment's state, in a word that claims no more than the runner saw."""
    label = progress.label
    if label == "verified":
        return passed_word(progress.proof)
    if label != "done" and label != "self-reported":
        return label
    traits = state.traits(progress.id)
    if label == "done":
        return "not run" if progress.was_idle or traits.reviews else "done"
    if any(each.changed for each in progress.accepted_attempts):
        return label
    if traits.reviews:
        return "reviewed"
    return label if traits.authors or traits.verifies else "done"


def passed_word(proof: Proof | None) -> Literal["proven", "passed"]:
    return "proven" if proof and proof["label"] == "proven" else "passed"


def attempt_word(attempt: Attempt) -> str:
    """What stands behind an accepted attempt. Empty for one that only read and had no check."""
    if any(check.waived for check in attempt.checks):
        return "waived"
    if attempt.ruling and attempt.ruling.get("idle"):
        return "no manual check was made"
    if attempt.checks:
        return passed_word(attempt.proof)
    return "self-reported" if attempt.ticket.step.writes else ""


def tally(state: State) -> str:
    counts = Counter(word_for(state, state.progress[each]) for each in state.plan.segments)
    return ", ".join(f"{count} {word}" for word, count in counts.items())


def account(state: State) -> str:
    """How a complete plan ended. A task's segments are named, and any other plan's counted."""
    outcome = outcome_words(state)
    if not (named := by_name(state)):
        return f"{outcome}. {tally(state)}"
    # Beside "proven", the outcome would read as the weaker word for a segment.
    outcome = "passed, with no failure or waiver" if outcome == "passed" else outcome
    return f"{outcome}. {named}"


def by_name(state: State) -> str:
    """A complete task's segments, as in "Proven: a, b. Not run: c". Empty for any other plan."""
    if not is_task(state) or len(state.plan.segments) > _MOST_ACCOUNTED:
        return ""
    by_word: dict[Word, list[str]] = {}
    for each in state.plan.segments:
        word = word_for(state, state.progress[each])
        name = state.work_of(each) if word in ("proven", "passed", "self-reported") else each
        by_word.setdefault(word, []).append(name)
        if name != each:
            by_word.setdefault("reviewed", []).append(each)
    return ". ".join(f"{word.capitalize()}: {', '.join(names)}" for word, names in by_word.items())


def outcome_words(state: State) -> str:
    """How a complete plan ended, with what makes it partial."""
    progress = [state.progress[each] for each in state.plan.segments]
    lacking = [
        f"{each.id} {_LACKS.get(each.state, 'did not finish')}"
        for each in progress
        if each.state != "done" or each.waived
    ]
    return f"partial, as {', '.join(first_of(lacking, _MOST_NAMED))}" if lacking else "passed"


def role_words(step: Step) -> str:
    """Who takes a step. The names of roles are for plan files."""
    if step.actor == IMPLEMENTER:
        return "implementer"
    if step.actor == SHEPHERD:
        return "main agent"
    return "reviewer" if step.role == REVIEWER else "subagent"


def proof_json(proof: Proof | None, cautions: Sequence[Caution]) -> ProofJson:
    label, reason = (proof["label"], proof["reason"]) if proof else ("unknown", "")
    return {
        "proof": label,
        "proof_reason": reason or "It was not tried.",
        "cautions": ranked(cautions),
    }


def size_of(attempts: Sequence[Attempt]) -> Size:
    """What these attempts changed, by the journal alone. Each step's lines are added up."""
    from task_shepherd.runner.checkpoints.diff import changes_in, net

    files = list(net(map(changes_in, attempts)))
    rows = [each.lines for each in attempts if each.changed and files]
    if not all(rows):
        return Size(files, None)
    return Size(files, (sum(row[0] for row in rows), sum(row[1] for row in rows)))
