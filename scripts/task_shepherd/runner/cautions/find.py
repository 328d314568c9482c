"""Finding the cautions of a step that passed. No check runs for them."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import get_args

from task_shepherd.engine.due import Facts
from task_shepherd.engine.events import Caution, CautionKind
from task_shepherd.engine.records import CheckRecord
from task_shepherd.runner.judge import Judge, Verdict
from task_shepherd.text import clipped, counted, first_of

_MOST_LISTED = 3
_LONGEST_TEXT = 200
_NOTHING = r"(?i)\W*(?:none|nothing|n/?a|no|no (?:known )?(?:risk|blocker)s?)?(?: known| found)?\W*"


def cautioned(judge: Judge, verdict: Verdict, result: Facts) -> Verdict:
    found = [*_in_files(judge, verdict), *in_checks(verdict.checked.records), *in_result(result)]
    found.sort(key=lambda each: get_args(CautionKind).index(each["kind"]))
    return verdict.cautioning(*found)


def _in_files(judge: Judge, verdict: Verdict) -> list[Caution]:
    if verdict.changes:
        from task_shepherd.runner.cautions.diff import cautions_in

        return cautions_in(verdict.changes, judge.checkpoints.trees, judge.checkpoints.root)
    # A step that verifies or delivers may write, and need not.
    traits = judge.state.traits(judge.ticket.segment)
    if judge.start and (traits.authors or traits.reviews):
        return [{"kind": "nothing-changed", "text": "No file was changed."}]
    return []


def in_checks(records: Sequence[CheckRecord]) -> Iterator[Caution]:
    for record in records:
        before, after, run = record.counts_before, record.counts, _short(record.run)
        if before and after:
            ran, runs = (each["passed"] + each["failed"] for each in (before, after))
            if runs < ran:
                text = f"`{run}` ran {counted(ran, 'test')} before, and {runs} now."
                yield {"kind": "fewer-tests", "text": text}
        if record.known_failures:
            names = ", ".join(first_of(after["failing"], _MOST_LISTED)) if after else ""
            text = f"`{run}` still fails, as it did at the start"
            yield {"kind": "known-failures", "text": f"{text}: {_short(names)}" if names else text}


def in_result(result: Facts, who: str = "The agent") -> Iterator[Caution]:
    kinds: tuple[CautionKind, ...] = ("blocker", "risk")
    for kind in kinds:
        given = result.get(f"{kind}s") or []
        texts = (
            _short(each if isinstance(each, str) else json.dumps(each, ensure_ascii=False))
            for each in (given if isinstance(given, list) else [given])
            if each
        )
        meant = [text for text in texts if not re.fullmatch(_NOTHING, text)]
        for text in meant[:_MOST_LISTED]:
            yield {"kind": kind, "text": f"{who} reports a {kind}: {text}"}
        if more := len(meant[_MOST_LISTED:]):
            yield {"kind": kind, "text": f"{who} reports {counted(more, f'more {kind}')}."}


def _short(text: str) -> str:
    return clipped(text, _LONGEST_TEXT)
