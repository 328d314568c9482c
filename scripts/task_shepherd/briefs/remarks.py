"""Test counts, proof and cautions in a few lines, the most serious first."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

from task_shepherd.engine.counts import describe
from task_shepherd.engine.events import Caution, CautionKind, Proof
from task_shepherd.engine.progress import SegmentProgress
from task_shepherd.engine.records import Attempt, CheckRecord
from task_shepherd.engine.state import State
from task_shepherd.text import clipped, counted, first_of, joined, one_line

MOST = 5
_LONGEST = 300
_SEGMENTS_NAMED = 4
# In the order in which they are shown.
_PROOF_WORDS = {"unproven": "Not proven", "proven": "Proven", "unknown": "Proof unknown"}


class Remark(NamedTuple):
    """A caution or a proof, said once for all the segments of which it holds."""

    segments: Sequence[str]
    # The caution's kind, or the proof's label.
    kind: str
    text: str
    counts: str = ""
    # What to call the segments, where their ids would mislead.
    names: Sequence[str] = ()

    @property
    def about(self) -> str:
        return ", ".join(first_of(self.names or self.segments, _SEGMENTS_NAMED))

    @property
    def line(self) -> str:
        said = joined("\n", briefly(self.text), briefly(self.counts))
        return f"{one_line(self.about)}: {said}"


def briefly(text: str) -> str:
    return clipped(text[: 4 * _LONGEST], _LONGEST)


def counts_of(check: CheckRecord) -> str:
    known = "only tests that failed at the start still fail" if check.known_failures else ""
    return joined("; ", describe(check.counts_before, check.counts), known)


def counts_in(attempt: Attempt) -> str:
    return "; ".join(dict.fromkeys(filter(None, map(counts_of, attempt.checks))))


def proof_line(proof: Proof | None) -> str:
    return joined(": ", _PROOF_WORDS[proof["label"]], proof["reason"]) if proof else ""


def ranked(cautions: Sequence[Caution]) -> list[Caution]:
    return sorted(cautions, key=lambda each: get_args(CautionKind).index(each["kind"]))


def caution_lines(cautions: Sequence[Caution]) -> list[str]:
    lines = [f"Caution: {briefly(each['text'])}" for each in ranked(cautions)]
    return at_most(lines, MOST, "caution")


def at_most(lines: Sequence[str], most: int, noun: str) -> list[str]:
    more = len(lines) - most
    rest = f"And {counted(more, f'more {noun}')}, which `shepherd report` lists."
    return [*lines[:most], rest] if more > 1 else [*lines]


def plan_cautions(state: State) -> list[Remark]:
    found = [
        Remark([segment], each["kind"], each["text"])
        for segment in state.plan.segments
        for each in state.progress[segment].cautions
    ]
    return _grouped(found, get_args(CautionKind))


def plan_proofs(state: State) -> list[Remark]:
    """What the checks showed of each finished segment, as far as the runner could tell."""
    checked = (state.progress[each] for each in state.plan.segments)
    found = [_shown_by_checks(each) for each in checked if each.label in ("verified", "waived")]
    grouped = _grouped([each for each in found if each], list(_PROOF_WORDS))
    return [each._replace(names=[*map(state.work_of, each.segments)]) for each in grouped]


def to_pass_on(state: State) -> list[str]:
    """What the user must hear at the end of a plan, besides its outcome."""
    unproven = [each.line for each in plan_proofs(state) if each.kind == "unproven"]
    cautions = [each.line for each in plan_cautions(state)]
    return [*at_most(cautions, MOST, "caution"), *at_most(unproven, 2, "reason")]


def _shown_by_checks(progress: SegmentProgress) -> Remark | None:
    checked = [each for each in progress.accepted_attempts if each.checks]
    if not checked:
        return None
    proof = progress.proof
    alike = (at for at in checked if at.proof and proof and at.proof["label"] == proof["label"])
    told = list(dict.fromkeys(filter(None, map(counts_in, [*alike] or checked[-1:]))))
    counts = ", and later ".join([*told[:1], *told[1:][-1:]])
    label = proof["label"] if proof else "unknown"
    return Remark([progress.id], label, proof_line(proof), counts) if proof or counts else None


def _grouped(found: Sequence[Remark], order: Sequence[str]) -> list[Remark]:
    segments: dict[Remark, list[str]] = {}
    for each in found:
        segments.setdefault(each._replace(segments=()), []).extend(each.segments)
    remarks = (each._replace(segments=names) for each, names in segments.items())
    return sorted(remarks, key=lambda each: order.index(each.kind))
