"""What a project's journals hold that a house rule could have prevented."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from task_shepherd.engine.answers import is_about_setup
from task_shepherd.engine.guards import listed
from task_shepherd.engine.records import Attempt
from task_shepherd.engine.state import State
from task_shepherd.kinds.review.model import ledger
from task_shepherd.runner.store import Store
from task_shepherd.text import joined, one_line

_MOST_OF_A_SORT = 40
_LONGEST = 400


def evidence(stores: Iterable[Store]) -> list[str]:
    """Accepted findings, the user's corrections and repeated refusals, the newest of each."""
    newest = sorted(stores, key=lambda store: -store.read().updated_at)
    sorts = (
        (line for store in newest for line in _findings(store)),
        (line for store in newest for line in _corrections(store)),
        _repeated_refusals([store.read() for store in newest]),
    )
    lines = (one_line(line) for sort in sorts for line in islice(sort, _MOST_OF_A_SORT))
    return [f"{line[:_LONGEST]}..." if len(line) > _LONGEST else line for line in lines]


def _findings(store: Store) -> Iterator[str]:
    for line in ledger.lines(store.read()):
        if line.decision == "accept" or line.decision == "modify":
            about = joined(", ", store.plan.name, line.file, line.rule and f"breach of {line.rule}")
            how = line.reason if line.decision == "modify" else ""
            yield f"Accepted finding ({about}): {joined(' | ', line.title, how, line.body)}"


def _corrections(store: Store) -> Iterator[str]:
    """The user's words on changing a plan's course. Those that only let it go on are left out."""
    for event in store.events():
        match event["type"]:
            case "segment_reopened" | "work_undone" | "note_added":
                words = event.get("note", "")
            case "user_answered" if event["verb"] == "decline" or event["verb"] == "resume":
                setup = is_about_setup(event.get("segment", ""), event.get("reason", ""))
                words = "" if setup else event.get("note", "")
            case _:
                continue
        if words.strip():
            yield f"The user's correction ({store.plan.name}): {words}"


def _repeated_refusals(states: Sequence[State]) -> Iterator[str]:
    refused: dict[str, list[tuple[Attempt, str]]] = defaultdict(list)
    for state in states:
        for attempt in (each for each in state.attempts if each.outcome == "refused"):
            for cause, output in _causes(state, attempt):
                refused[cause].append((attempt, output))
    for cause, times in sorted(refused.items(), key=lambda each: -len(each[1])):
        if len(times) > 1:
            files = listed(sorted({path for attempt, _ in times for path in attempt.changed})[:3])
            output = times[0][1].strip()[-200:]
            told = joined(" | ", cause, files and f"changed: {files}", output)
            yield f"Refused {len(times)} times: {told}"


def _causes(state: State, attempt: Attempt) -> Iterator[tuple[str, str]]:
    """Each cause of a refusal, the same for all the items of a list, with the check's output."""
    segment = state.plan.segments.get(attempt.ticket.segment)
    for check in (each for each in attempt.checks if not each.passed):
        command = check.run
        for item in segment.items if segment else ():
            command = re.sub(rf"(?<![\w-]){re.escape(item)}(?!\w)", "{item}", command)
        yield f"the check `{command}`", check.output
    yield from ((each, "") for each in attempt.violations)
