"""What the inbox says, for the terminal and the page alike."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from task_shepherd.briefs import remarks
from task_shepherd.engine import stack
from task_shepherd.engine.branch import published
from task_shepherd.errors import ShepherdError
from task_shepherd.runner import workdirs
from task_shepherd.system.git import refs
from task_shepherd.text import counted, joined
from task_shepherd.views.inbox.entries import Entry, Inbox
from task_shepherd.views.listing import spending
from task_shepherd.views.overview import RowLabel, Tone
from task_shepherd.views.requests import run_again

# A plan's proof is told by these. The other labels only say how far it has come.
_EVIDENCE: tuple[RowLabel, ...] = (
    "failed", "waived", "skipped", "proven", "passed", "self-reported", "imported",
)  # fmt: skip


class Halt(NamedTuple):
    """The stopped plans of one `run`, by why they stopped, and the command that goes on."""

    reasons: Mapping[str, Sequence[Entry]]
    command: str


def headline(inbox: Inbox) -> str:
    counts = [
        counted(asked, "question") if (asked := _questions(inbox)) else "",
        *(
            f"{n:,} {why}"
            for why in ("finished", "stopped", "unreadable")
            if (n := len(inbox.of(why)))
        ),
    ]
    return joined(", ", *counts) or "nothing needs you"


def _questions(inbox: Inbox) -> int:
    return sum(len(each.overview.status.requests) for each in inbox.of("question"))


def footing(inbox: Inbox) -> str:
    if not inbox.plans:
        return "This project has no plans. `shepherd new NAME` writes one."
    counts = inbox.other_counts
    others = ", ".join(f"{count:,} {word}" for word, count in counts.items())
    return joined(
        " ",
        others and f"Other plans: {others}.",
        spending(inbox.plans),
        "`shepherd gc` removes the worktrees of merged work." if _is_untidy(inbox) else "",
    )


def _is_untidy(inbox: Inbox) -> bool:
    merged = (each.overview for each, word in inbox.others if word == "merged")
    sites = (each.status.state.worktree for each in merged if each)
    return any(Path(site.root).exists() for site in sites if site)


def need(entry: Entry) -> tuple[str, Tone]:
    """What it waits for, in a word or two."""
    if entry.why == "unreadable":
        return entry.listed.fault, "bad"
    status = entry.overview.status
    if entry.why == "question":
        first = status.requests[0]
        ask, progress = first.ask, status.state.progress.get(first.segment)
        if ask.blocks and progress and progress.hold and progress.hold.is_question:
            return "question", "warn"
        return ask.reason, "bad" if ask.blocks else "warn"
    if entry.why == "stopped":
        return "stopped", "bad"
    return ("finished", "good") if status.outcome == "passed" else ("partial", "warn")


def proof(entry: Entry) -> str:
    counts = entry.overview.counts
    return ", ".join(f"{counts[label]:,} {label}" for label in _EVIDENCE if label in counts)


def cautions(entry: Entry) -> list[remarks.Remark]:
    return remarks.plan_cautions(entry.overview.status.state)


def facts(entry: Entry) -> str:
    flaky = f"{count:,} flaky" if (count := entry.overview.flaky) else ""
    doubts = counted(count, "caution") if (count := len(cautions(entry))) else ""
    cost = entry.listed.price and f"cost {entry.listed.price}"
    return joined("; ", entry.size.text, joined(", ", proof(entry), flaky), doubts, cost)


def proofs(entry: Entry) -> list[str]:
    """Of finished work. The question of shipping has them in its own text."""
    found = remarks.plan_proofs(entry.overview.status.state) if entry.why == "finished" else []
    return remarks.at_most([each.line for each in found], remarks.MOST, "result")


def whereabouts(entry: Entry) -> str:
    """Where finished work is."""
    state = entry.overview.status.state
    if entry.pull_url:
        return f"Its pull request is {entry.pull_url}"
    if entry.take_over and state.worktree:
        stacked = f"It is stacked on {stack.after(state)}, whose work a merge brings along."
        place = f"The work is on the branch {state.worktree.branch}."
        return joined(" ", place, _pushed(entry), stacked if stack.is_stacked(state) else "")
    return "The work was done in place, and may be uncommitted." if entry.size.files else ""


def _pushed(entry: Entry) -> str:
    """A revision may have followed the last push."""
    state = entry.overview.status.state
    if not (state.worktree and (sent := published(state))):
        return ""
    if (head := state.worktree.head) in sent:
        return "It is pushed."
    with suppress(ShepherdError):
        left = refs.unpushed(workdirs.repository(entry.plan, state).root, head, *sent)
        return "Only an earlier commit is pushed." if left else "It is pushed."
    return ""


def halts(entries: Sequence[Entry]) -> list[Halt]:
    runs: dict[tuple[str, ...], dict[str, list[Entry]]] = {}
    for entry in entries:
        if entry.why == "stopped" and (stop := entry.overview.stop):
            runs.setdefault(tuple(stop.arguments), {}).setdefault(stop.why, []).append(entry)
    return [Halt(reasons, run_again(arguments)) for arguments, reasons in runs.items()]
