"""What the runner saw of the work as a whole: proof, counts of tests, and the cautions that stand.

All of it is empty for a journal that recorded none of these.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple, get_args

from task_shepherd.engine import revisions
from task_shepherd.engine.counts import describe
from task_shepherd.engine.events import Caution, CautionKind, Counts, Proof
from task_shepherd.engine.names import has_early_wording
from task_shepherd.engine.records import Attempt, CheckRecord
from task_shepherd.engine.state import State
from task_shepherd.text import first_of, one_line

_MOST_LINES = 12
_WORDS = {"proven": "proven", "unproven": "passed, not proven", "unknown": "passed, proof unknown"}
# These say what a step did to a file, and start with its path.
_OF_A_FILE: tuple[CautionKind, ...] = (
    "fewer-tests", "tests-changed", "setup-changed", "skip-added", "early-exit", "suppression",
    "placeholder", "not-stored",
)  # fmt: skip


class Observed(NamedTuple):
    """Lines of plain text. They may quote files and agents."""

    proofs: list[str]
    counts: list[str]
    # The most serious first.
    cautions: list[str]

    def lines(self) -> list[str]:
        return [*self.proofs, *self.counts, *(f"Caution: {each}" for each in self.cautions)]


def observed(state: State, segments: Collection[str] | None = None) -> Observed:
    """Of these segments, or of all, as the plan's later work has left them."""
    every = (at for each in state.progress.values() for at in each.accepted_attempts)
    attempts = sorted(every, key=lambda each: each.closed_at)
    chosen = [each for each in state.progress.values() if segments is None or each.id in segments]
    meant = {each.id for each in chosen}
    proofs = [(each.id, each.proof) for each in chosen if each.proof]
    if len(proofs) > _MOST_LINES or has_early_wording(state):
        # What is not proven comes first, since a long list is cut.
        proofs.sort(key=lambda each: each[1]["label"] == "proven")
    labels = [_proof_line(state, *each) for each in proofs]
    checks = _checks([each for each in attempts if each.ticket.segment in meant])
    counts = [f"{run}: {describe(*each)}" for run, each in checks.items()]
    cautions = [
        standing
        for index, attempt in enumerate(attempts)
        if attempt.ticket.segment in meant
        for caution in attempt.cautions
        if (standing := _as_it_stands(state, caution, attempts, index))
    ]
    cautions += [{"kind": "leftovers", "text": each.leftovers} for each in chosen if each.leftovers]
    cautions.sort(key=lambda each: get_args(CautionKind).index(each["kind"]))
    texts = [each["text"] for each in cautions]
    return Observed(*(_listed(each) for each in (labels, counts, texts)))


def _proof_line(state: State, segment: str, proof: Proof) -> str:
    label, reason = proof["label"], proof["reason"]
    if has_early_wording(state):
        return f"{segment}: {'proven' if label == 'proven' else 'passed'}. {reason}"
    revised = state.traits(segment).task and revisions.texts(state, segment)
    name = f"{segment} and what was added" if revised else state.work_of(segment)
    return f"{name}: {_WORDS[label]} ({reason})"


def _listed(lines: Sequence[str]) -> list[str]:
    return first_of(list(dict.fromkeys(map(one_line, lines))), _MOST_LINES)


def _checks(attempts: Sequence[Attempt]) -> dict[str, tuple[Counts | None, Counts]]:
    """By command, its counts before the first step and after the last."""
    first: dict[str, Counts | None] = {}
    last: dict[str, Counts | None] = {}
    for check in (check for attempt in attempts for check in attempt.checks):
        first.setdefault(check.run, check.counts_before)
        last[check.run] = check.counts
    return {run: (first[run], counts) for run, counts in last.items() if counts}


def _as_it_stands(
    state: State, caution: Caution, attempts: Sequence[Attempt], index: int
) -> Caution | None:
    """None if later work has undone it."""
    kind, text = caution["kind"], caution["text"]
    attempt, later = attempts[index], attempts[index + 1 :]
    segment = attempt.ticket.segment
    if kind == "nothing-changed":
        # Another author's change does not do this one's task. A fix after a review may.
        doers = (each.ticket.segment for each in attempts if each.changed)
        if any(each == segment or not state.traits(each).authors for each in doers):
            return None
        return {"kind": kind, "text": f"{attempt.ticket.step.id}: {text}"}
    if not attempt.ticket.step.writes and any(each.changed for each in later):
        return {"kind": kind, "text": f"{text} (The work has changed since.)"}
    paths = (path for path in attempt.changed if text.startswith(f"{path}:"))
    if kind in _OF_A_FILE and (path := next(paths, "")):
        touching = [each for each in attempts if path in each.changed]
        final = touching[-1].changed[path]
        if final in (touching[0].before.get(path, ""), attempt.before.get(path, "")):
            return None
        if final != attempt.changed[path]:
            return {"kind": kind, "text": f"{text} The file has changed since."}
    elif kind == "known-failures" or (kind == "fewer-tests" and text.startswith("`")):
        latest = {check.run: check for each in (attempt, *later) for check in each.checks}
        if not any(_still_holds(kind, each, latest[each.run]) for each in attempt.checks):
            return None
    return caution


def _still_holds(kind: CautionKind, then: CheckRecord, now: CheckRecord) -> bool:
    if kind == "known-failures":
        return now.known_failures
    before, after = then.counts_before, now.counts
    return before is not None and (after is None or _ran(after) < _ran(before))


def _ran(counts: Counts) -> int:
    return counts["passed"] + counts["failed"]
