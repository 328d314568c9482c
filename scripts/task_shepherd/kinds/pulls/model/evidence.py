"""What the runner itself says in a pull request or a review, in Markdown, from its records."""

import re
from collections.abc import Sequence

from task_shepherd.engine.branch import status_block
from task_shepherd.engine.state import State
from task_shepherd.forges import posted
from task_shepherd.kinds.review.model import ledger
from task_shepherd.kinds.review.model.observed import observed

_PAST = {"accept": "accepted", "modify": "modified", "reject": "rejected", "defer": "deferred"}
# Each finding is cut to the first of these at which the whole review can be posted.
_FINDING_LENGTHS = (3000, 1500, 500, 0)


def evidence(state: State) -> list[str]:
    nits = [f"- {_headline(line)}" for line in ledger.nits(state)]
    proofs, counts, cautions = observed(state)
    return [
        *_section("Test evidence", [*_tests(state), *_quoted([*proofs, *counts])]),
        *_section("Cautions", _quoted(cautions)),
        *_section(
            "Review summary", [_summary(each) for each in ledger.summaries(state) if each.rounds]
        ),
        *_section("Deferred", [f"- {_headline(line)}" for line in ledger.deferred(state)]),
        *_section("Nits (non-blocking)", nits),
    ]


def review_text(state: State, head: str) -> str:
    for longest in _FINDING_LENGTHS:
        if len(text := _review(state, head, longest)) <= posted.LONGEST:
            break
    return posted.fitted(text)


def _review(state: State, head: str, longest: int) -> str:
    found = ledger.lines(state)
    important = [_in_full(line, longest) for line in found if line.severity == "important"]
    nits = [_in_full(line, longest) for line in found if line.severity != "important"]
    summaries = [posted.inert(each.summary) for each in ledger.rounds(state) if each.summary]
    verdict = f"{len(important)} important finding(s)" if important else "nothing important"
    opening = f"An automated review of {head} found {verdict}."
    sections = [*_section("Important", important), *_section("Nits (non-blocking)", nits)]
    return "\n\n".join([opening, *summaries, *sections])


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return ["\n".join([f"## {title}", "", *lines])] if lines else []


def _quoted(lines: Sequence[str]) -> list[str]:
    """As code, where no markup, link, mention or "closes #1" has any effect."""
    return [f"- {_code(line)}" for line in lines]


def _tests(state: State) -> list[str]:
    block = status_block(state)
    if block is None:
        checks = {
            check.run: check for progress in state.progress.values() for check in progress.checks
        }
        lines = [f"- {_code(check.run)}: {check.outcome}" for check in checks.values()]
    else:
        lines = [f"- {_code(run)}: {block.tests} at {block.commit[:12]}" for run in block.checks]
    return lines or ["No check was run: the work is self-reported."]


def _summary(summary: ledger.Summary) -> str:
    counts = [
        f"{summary.counts[key]} {word}" for key, word in _PAST.items() if key in summary.counts
    ]
    rounds = f"{summary.rounds} round(s), ended as {summary.stop_reason or 'unfinished'}"
    return f"- {summary.segment}: {rounds}; {', '.join(counts) or 'nothing to decide'}"


def _headline(line: ledger.Line) -> str:
    place = f"{line.file}:{line.line}" if line.line else line.file
    title = posted.inert(re.sub(r"([<\\])", r"\\\1", " ".join(line.title.split())))
    return f"{title} ({_code(place)})" if line.file else title


def _in_full(line: ledger.Line, longest: int) -> str:
    body = [f"  {each}".rstrip() for each in posted.inert(line.body[:longest]).splitlines()]
    return "\n".join([f"- {_headline(line)}", *([""] if body else []), *body])


def _code(text: str) -> str:
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{ticks}{padding}{' '.join(text.split())}{padding}{ticks}"
