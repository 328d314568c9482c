"""What the user is told of a review: the table to decide on, and how the rounds ended."""

import shlex
from collections.abc import Iterable, Iterator, Sequence

from task_shepherd.engine.names import has_early_wording
from task_shepherd.engine.state import State
from task_shepherd.kinds.review.model.escalation import declared, describe
from task_shepherd.kinds.review.model.phrases import FORMS
from task_shepherd.kinds.review.model.records import Advice, Entry, Flag, Round, StopReason
from task_shepherd.text import counted, joined

CLEAN_BUT_FOR_NITS = "only nits left"
_FOLLOWED = "As recommended"
# How the rounds ended, in words. The keys are what the JSON has.
STOPS: dict[StopReason, str] = {
    "": "not finished",
    "clean": "nothing left to fix",
    "thrash": "stopped for going in circles",
    "cap": "stopped at the limit of rounds",
    "user": "stopped by the user",
    "once": "finished without a follow-up round",
}


def decision_request(state: State, segment_id: str, current: Round, *, with_nits: bool) -> str:
    """`with_nits` is for a review whose nits are decided like any other finding."""
    waiting = _numbers(current.undecided)
    first = current.undecided[0].finding.id
    why, forms = "", f"{FORMS}, or several joined by `;`. `{first.split('.')[1]}` means {first}"
    if has_early_wording(state):
        forms = FORMS
    elif with_nits:
        why = " In this review, nits need a decision too."
        forms = forms.replace(" `promote 6` (a nit),", "")
    parts = [
        f"{segment_id}, round {current.number}: decide {waiting}.{why}",
        table(current.entries),
        *_paragraph("Thrash was seen, so this is the last round:", current.thrash),
        *(full_text(entry) for entry in current.entries),
        *exchanges(current),
        f"Say, for example, {forms}. Nothing is fixed until all are decided.",
    ]
    return "\n\n".join(parts)


def choice_labels(state: State, current: Round) -> dict[str, str]:
    """`all` means the undecided findings, which may be fewer than the table shows."""
    waiting, left = _numbers(current.undecided), _nits_left(current)
    advised = {each.recommendation and each.recommendation.action for each in current.undecided}
    if advised == {"accept"} and not has_early_wording(state):
        # `accept all` would do the same, and so is no choice of its own.
        fixed = joined(" ", f"Has {waiting} fixed, as the implementer recommends.", left)
        return {"accept recommended": fixed, "accept all": ""}
    if len(current.undecided) == len(current.entries):
        return {}
    return {
        "accept recommended": joined(
            " ", f"Decides {waiting} as the implementer recommends.", left
        ),
        "accept all": joined(" ", f"Has {waiting} fixed.", left),
    }


def decided(current: Round, to_fix: Sequence[Entry]) -> str:
    """Where each finding stands after a decision."""
    groups = {
        "To be fixed": to_fix,
        "Rejected": [each for each in current.entries if each.action == "reject"],
        "Deferred": [each for each in current.entries if each.action == "defer"],
        "Still to decide": current.undecided,
    }
    told = (f"{title}: {_numbers(entries)}." for title, entries in groups.items() if entries)
    return joined(" ", *told, _nits_left(current))


def _nits_left(current: Round) -> str:
    nits = [each for each in current.entries if not each.blocking and not each.decision]
    return f"Nits are not fixed unless you promote them: {_numbers(nits)}." if nits else ""


def _numbers(entries: Iterable[Entry]) -> str:
    return ", ".join(each.finding.id for each in entries)


def table(entries: Sequence[Entry]) -> str:
    rows: list[tuple[str, ...]] = [("#", "Finding", "Recommendation", "Decision")]
    rows += map(_row, entries)
    widths = [max(len(row[column]) for row in rows) for column in range(4)]
    rows.insert(1, tuple("-" * width for width in widths))
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def _row(entry: Entry) -> tuple[str, str, str, str]:
    title = entry.finding.title
    title = (title if len(title) <= 60 else title[:57] + "...").replace("|", "\\|")
    advice = entry.recommendation
    recommended = advice.action + (" (unsure)" if advice.unsure else "") if advice else ""
    return entry.finding.id, title, recommended, decision_label(entry)


def decision_label(entry: Entry) -> str:
    if entry.decision:
        return f"{entry.decision.action} ({entry.decision.by})"
    if not entry.blocking:
        return "nit, non-blocking"
    return "escalated" if entry.escalated else "undecided"


def full_text(entry: Entry, *, named: bool = False) -> str:
    """`named` adds its review, for a text that holds the findings of several."""
    finding = entry.finding
    headline = entry.headline if named else finding.headline
    lines = [f"{headline} [{finding.severity}, {finding.lens}]", *quoted(finding.body)]
    if finding.rule:
        lines += _labelled("House rule", finding.rule)
    if entry.earlier and (then := entry.earlier.decision):
        relation = "Reverses" if finding.reverses else "Repeats"
        review = "" if entry.earlier.segment == entry.segment else entry.earlier.segment
        earlier = joined(
            " ", review, entry.earlier.finding.id, f"({then.action}, by the {then.by})"
        )
        lines += _labelled(f"{relation} {earlier}", then.reason)
    if finding.new_argument:
        lines += _labelled("New argument", finding.new_argument)
    lines += _advice("The implementer recommends", entry.recommendation)
    if touched := declared(entry.recommendation, entry.proposal):
        lines += _labelled("The fix means", ", ".join(map(describe, touched)))
    if entry.escalated:
        lines += _advice("The shepherd proposes", entry.proposal)
        lines += _labelled("Escalated for", "; ".join(entry.escalated))
    if entry.decision:
        lines += _labelled(f"Decided: {decision_label(entry)}", _own_reason(entry))
    return "\n".join(lines)


def as_recommended(advice: Advice, added: str = "") -> str:
    """The reason of a decision that follows a recommendation, with each part as its author's."""
    return joined(
        "\n",
        f"{_FOLLOWED} by the implementer, who said: {advice.reason}",
        added and f"The user adds: {added}",
    )


def _own_reason(entry: Entry) -> str:
    """Without the implementer's words, which stand above it."""
    reason, advice = entry.decision.reason if entry.decision else "", entry.recommendation
    if advice and reason.startswith(as_recommended(advice)):
        return f"{_FOLLOWED}.{reason.removeprefix(as_recommended(advice))}"
    return reason


def exchanges(current: Round) -> Iterator[str]:
    for by, question, answer in current.exchanges:
        answered = _labelled("The implementer answered", answer) if answer else []
        yield "\n".join([*_labelled(f"The {by} asked", question), *answered])


def flag_request(step_id: str, flag: Flag) -> str:
    return "\n".join(
        [
            f"The diff of {step_id} (commit {flag.commit[:12]}) holds what only you may allow:",
            *flag_lines(flag),
            "Approve to keep it. Decline, and the implementer takes it out again.",
        ]
    )


def flag_lines(flag: Flag) -> list[str]:
    return [f"  {describe(name)} ({name}): {', '.join(seen)}" for name, seen in flag.seen.items()]


def ending(state: State, segment_id: str, rounds: Sequence[Round], stop_reason: StopReason) -> str:
    entries = [entry for each in rounds for entry in each.entries]
    promote = f'"promote NUMBER" --request {segment_id}'
    decide = shlex.join(["shepherd", "decide", state.name])
    nits, stop = f"Nits, non-blocking. To have one fixed: {decide} {promote}", STOPS[stop_reason]
    if has_early_wording(state):
        nits = f"Nits, non-blocking (`decide {promote}` has one fixed):"
        stop = "runs only once" if stop_reason == "once" else stop
    elif stop_reason == "clean" and nit_list(entries, nits):
        stop = CLEAN_BUT_FOR_NITS
    parts = [
        f"{counted(len(rounds), 'round')}, {stop}.",
        *_paragraph("What was seen:", rounds[-1].thrash if rounds else ()),
        *_paragraph("Still open:", _open_points(rounds, stop_reason)),
        *nit_list(entries, nits),
    ]
    return "\n".join(parts)


def report(current: Round) -> str:
    """The findings in full, for a review that fixes nothing."""
    important = [entry for entry in current.entries if entry.blocking]
    nits = [full_text(entry) for entry in current.entries if not entry.blocking]
    parts = [
        "\n".join([f"Important findings: {len(important) or 'none'}.", *quoted(current.summary)]),
        *map(full_text, important),
        *(["Nits, non-blocking:", *nits] if nits else []),
    ]
    return "\n\n".join(parts)


def nit_list(entries: Iterable[Entry], heading: str) -> list[str]:
    nits = {e.finding.identity: e for e in entries if not e.blocking and not e.decision}
    return _paragraph(heading, [entry.finding.headline for entry in nits.values()])


def _open_points(rounds: Sequence[Round], stop_reason: StopReason) -> Iterator[str]:
    for each in rounds:
        for entry in each.entries:
            if entry.undecided or entry.to_fix:
                yield f"{entry.headline}: {'not fixed' if entry.to_fix else 'undecided'}"
            elif entry.action == "defer":
                yield f"{entry.headline}: deferred"
            elif entry.fixed and each is rounds[-1] and not each.fix_changed:
                yield f"{entry.headline}: accepted, but the fix changed nothing"
            elif entry.fixed and each is rounds[-1] and stop_reason != "once":
                yield f"{entry.headline}: fixed, but no reviewer has seen the fix"
        if each.flags and not each.flags[-1].answer:
            yield from (f"not approved: {line.strip()}" for line in flag_lines(each.flags[-1]))


def _advice(label: str, advice: Advice | None) -> list[str]:
    if advice is None:
        return []
    doubts = ["(unsure)" if advice.unsure else "", "" if advice.verified else "(unverified)"]
    return _labelled(joined(" ", label, advice.action, *doubts), advice.reason)


def _labelled(label: str, text: str) -> list[str]:
    if len(text.splitlines()) > 1:
        return [f"  {label}:", *quoted(text)]
    return [f"  {label}: {text}" if text else f"  {label}."]


def quoted(text: str) -> list[str]:
    """Mark each line as a quotation, so that an agent's words cannot pass for ours."""
    return [f"  > {line}".rstrip() for line in text.splitlines()]


def _paragraph(heading: str, items: Iterable[str]) -> list[str]:
    lines = [f"  {item}" for item in items]
    return ["\n".join([heading, *lines])] if lines else []
