"""The work in a few lines, so that the ship question can be answered from its own text."""

from typing import TypedDict

from task_shepherd.engine import revisions
from task_shepherd.engine.branch import status_block
from task_shepherd.engine.follow_ups import follow_ups
from task_shepherd.engine.names import has_early_wording
from task_shepherd.engine.state import State
from task_shepherd.kinds.review.model import ledger
from task_shepherd.kinds.review.model.messages import CLEAN_BUT_FOR_NITS
from task_shepherd.kinds.review.model.observed import observed
from task_shepherd.kinds.review.model.records import StopReason
from task_shepherd.text import clipped, counted, first_of, joined, one_line

_ADDED = "It includes the work for what you added:"
_MOST_LISTED = 10
_LONGEST_QUOTE = 200
_ENDED: dict[StopReason, str] = {
    "": "not finished",
    "clean": "nothing left to fix",
    "thrash": "stopped for going in circles",
    "cap": "stopped at the limit of rounds, so its last fix is not reviewed",
    "user": "stopped by you",
    "once": "finished without a follow-up round",
}
_DECIDED = {"accept": "accepted", "modify": "modified", "reject": "rejected", "defer": "deferred"}


class Change(TypedDict):
    """The branch against its base, as the runner found it."""

    files: int
    added: int
    removed: int
    # The first few files, each with its lines.
    listed: list[str]
    # Whether the base has moved, in a sentence. Empty for a base that cannot.
    base: str


def summary(state: State, change: Change, *, with_evidence: bool) -> list[str]:
    """Without `with_evidence`, it leaves out what a pull request's own text says."""
    size = f"{counted(change['files'], 'file')}, +{change['added']:,} -{change['removed']:,}"
    added = [clipped(each, _LONGEST_QUOTE) for each in revisions.all_texts(state)]
    later = [f"{each['id']} {each['title']}" for each in follow_ups(state)]
    return [
        f"Changed: {size}",
        *(f"  {each}" for each in change["listed"]),
        change["base"],
        *([] if has_early_wording(state) else _listed(_ADDED, added)),
        *(_evidence(state) if with_evidence else []),
        *_listed("Follow-ups:", later),
    ]


def _evidence(state: State) -> list[str]:
    proofs, counts, cautions = observed(state)
    nits = (
        "Open nits:" if has_early_wording(state) else "Open nits (to have one fixed, use revise):"
    )
    return [
        _tests(state),
        *(f"  {each}" for each in (*counts, *proofs)),
        *(_listed("Reviews:", _reviews(state)) or ["Reviews: none"]),
        *([] if has_early_wording(state) else _manual_check(state)),
        *_listed(nits, [_finding(each) for each in ledger.nits(state)]),
        *_listed("Deferred:", [_finding(each) for each in ledger.deferred(state)]),
        *(f"Caution: {each}" for each in cautions),
        *(_reviewers_word(state) if cautions and not has_early_wording(state) else []),
    ]


def _reviewers_word(state: State) -> list[str]:
    """A code reviewer is asked to say in its summary whether the task calls for each caution."""
    rounds = [e for e in ledger.rounds(state) if not state.traits(e.segment).keeps_behaviour]
    said = clipped(rounds[-1].summary, 3 * _LONGEST_QUOTE) if rounds else ""
    return [f"The last code reviewer said: {said}"] if said else []


def _manual_check(state: State) -> list[str]:
    verifying = [each for each in state.plan.segments if state.traits(each).verifies]
    last = [at for each in verifying for at in state.progress[each].accepted_attempts[-1:]]
    given = (each.result.get("evidence") or [] for each in last)
    seen = [str(item) for each in given for item in (each if isinstance(each, list) else [each])]
    told = f"the implementer reports: {'; '.join(seen)}" if seen else "none was reported"
    told = told if last else "none"
    return [clipped(f"Manual check: {told}", _LONGEST_QUOTE)] if verifying else []


def _tests(state: State) -> str:
    if (block := status_block(state)) and block.checks:
        return f"Tests: {block.tests} ({', '.join(map(one_line, block.checks))})"
    checks = {check.run: check for each in state.progress.values() for check in each.checks}
    told = (f"{'waived' if c.waived else c.outcome} ({one_line(c.run)})" for c in checks.values())
    return f"Tests: {', '.join(told) or 'no check was run'}"


def _reviews(state: State) -> list[str]:
    lines = {each: f"{each}: not run" for each in state.reviewers}
    for each in ledger.summaries(state):
        if each.rounds:
            decided = (
                f"{each.counts[k]} {word}" for k, word in _DECIDED.items() if k in each.counts
            )
            told = joined(", ", counted(each.rounds, "round"), *decided, _ended(state, each))
            lines[each.segment] = f"{each.segment}: {told}"
    return list(lines.values())


def _ended(state: State, review: ledger.Summary) -> str:
    if state.progress[review.segment].state == "skipped":
        return "skipped by you"
    if has_early_wording(state):
        return "runs only once" if review.stop_reason == "once" else _ENDED[review.stop_reason]
    if review.stop_reason == "clean" and ledger.has_nits(state, review.segment):
        return CLEAN_BUT_FOR_NITS
    return _ENDED[review.stop_reason]


def _finding(line: ledger.Line) -> str:
    place = f"{line.file}:{line.line}" if line.line else line.file
    return one_line(f"{line.segment} {line.id} {line.title}{f' ({place})' if place else ''}")


def _listed(heading: str, lines: list[str]) -> list[str]:
    return [heading, *(f"  {each}" for each in first_of(lines, _MOST_LISTED))] if lines else []
