"""A plan edit as its difference from the accepted plan, so that the journal grows only by that."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate
from zlib import crc32

from task_shepherd.engine.events import Piece, PlanChanged, PlanEdited, add
from task_shepherd.engine.state import State

# A plan this short is recorded whole, which every release can read.
_LONGEST_WHOLE = 8 * 1024
_SHORTEST_COPY = 24
_WORD = re.compile(r"\w+\W*|\W+")


def shortened(state: State, event: PlanChanged) -> PlanChanged | PlanEdited:
    """The event as it is written to the journal, given the state before it."""
    new = json.dumps([event["document"], event["files"], event.get("side_by_side", [])])
    if len(new) <= _LONGEST_WHOLE:
        return event
    return {
        "type": "plan_edited",
        "cause": event["cause"],
        "edited": event.get("edited", ()),
        "pieces": difference(_accepted(state), new),
        "checksum": crc32(new.encode()),
    }


def whole(state: State, event: PlanEdited) -> PlanChanged:
    """The event with the whole plan in it, given the state before it."""
    new = rebuilt(_accepted(state), event["pieces"])
    if crc32(new.encode()) != event["checksum"]:
        raise ValueError("the edit does not fit the plan before it")
    document, files, side_by_side = json.loads(new)
    changed: PlanChanged = {
        "type": "plan_changed",
        "cause": event["cause"],
        "document": document,
        "files": files,
    }
    add(changed, {k: v for k, v in event.items() if k not in ("type", "pieces", "checksum")})
    if side_by_side:
        changed["side_by_side"] = side_by_side
    return changed


def _accepted(state: State) -> str:
    """The text that pieces point into. Journals rely on its exact form."""
    apart = [each for each in state.plan.segments if each in state.side_by_side]
    return json.dumps([state.document, state.files, apart])


def rebuilt(old: str, pieces: Sequence[Piece]) -> str:
    return "".join(each if isinstance(each, str) else old[each[0] : each[1]] for each in pieces)


def difference(old: str, new: str) -> list[Piece]:
    """The pieces that make `new`. Unlike difflib's, its time stays linear on repetitive text."""
    pieces: list[Piece] = []
    fresh: list[str] = []
    for run in _runs(old, new):
        if isinstance(run, str):
            fresh.append(run)
        elif run[1] - run[0] < _SHORTEST_COPY:
            fresh.append(old[run[0] : run[1]])
        else:
            pieces += ["".join(fresh), run]
            fresh = []
    return [each for each in (*pieces, "".join(fresh)) if each]


def _runs(old: str, new: str) -> Iterator[Piece]:
    """Follow `old` while its words agree, and then jump to the nearest place where they do."""
    words = _WORD.findall(old)
    offsets = [0, *accumulate(map(len, words))]
    places: dict[str, list[int]] = {}
    for place, word in enumerate(words):
        places.setdefault(word, []).append(place)
    start = end = 0
    for word in _WORD.findall(new):
        if end < len(words) and words[end] == word:
            end += 1
            continue
        yield [offsets[start], offsets[end]]
        if found := places.get(word):
            after = bisect_left(found, end)
            start = min((abs(at - end), at) for at in found[max(0, after - 1) : after + 1])[1]
            end = start + 1
        else:
            start = end
            yield word
    yield [offsets[start], offsets[end]]
