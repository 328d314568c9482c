"""The report in words, which the text and the page lay out in their own ways."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from task_shepherd.briefs.branch import branch_commands
from task_shepherd.engine.requests import describe_failure, why_failed
from task_shepherd.kinds.review.model import ledger
from task_shepherd.text import counted, one_line
from task_shepherd.views.log import check_outcome
from task_shepherd.views.progress import Progress, Row
from task_shepherd.views.report import facts
from task_shepherd.views.report.data import Report, ledger_counts
from task_shepherd.views.report.decisions import UserDecision
from task_shepherd.views.units import moment

DECIDED = {"accept": "accepted", "modify": "modified", "reject": "rejected", "defer": "deferred"}
_STOPS = {
    "": "still going",
    "clean": "stopped clean: nothing more was accepted",
    "thrash": "stopped on thrash: it went over ground already decided",
    "cap": "stopped at the cap on rounds",
    "user": "stopped by the user",
    "once": "runs only once",
}
_CHECKS_NAMED = 6


class Fact(NamedTuple):
    label: str
    text: str
    # To be copied whole, such as a commit.
    literal: bool = False


class Item(NamedTuple):
    title: str
    text: str = ""
    segment: str = ""
    aside: str = ""


class Section(NamedTuple):
    title: str
    items: list[Item]


def outcome_facts(report: Report) -> list[Fact]:
    found, code = report.progress, facts.code(report.state)
    short_range = "..".join(commit[:12] for commit in (code.range or "").split(".."))
    places = {"Branch": code.branch, "Commit": code.commit, "Range": short_range}
    return [
        *(Fact(label, text, literal=True) for label, text in places.items() if text),
        *_whereabouts(report),
        *_shipping(found),
        Fact("Tests", _tests(found)),
        *(Fact("Verification", _verification(each)) for each in facts.verifications(found)),
        *_reviews(report),
    ]


def sections(report: Report) -> list[Section]:
    """Those that have anything in them."""
    state, asked = report.state, facts.asked(report.state)
    answered = [_question(each) for each in asked if each.answered_by == "shepherd"]
    passed_on = [_question(each) for each in asked if each.answered_by != "shepherd"]
    found = {
        "Failed, waived, skipped or flaky": [
            item for row in report.progress.rows for item in _blemishes(report, row)
        ],
        "Worth revisiting": [_finding(each) for each in ledger.worth_revisiting(state)],
        "Decided by the shepherd": [*map(_finding, ledger.decided_by_shepherd(state)), *answered],
        "Escalated to the user": [*map(_escalation, ledger.escalations(state)), *passed_on],
        "The user's decisions": [_said(each) for each in report.user_decisions],
    }
    return [Section(title, items) for title, items in found.items() if items]


def _whereabouts(report: Report) -> Iterator[Fact]:
    state, status = report.state, report.progress.situation
    if state.worktree is None and state.start_commit and state.attempts:
        yield Fact("Work", "done in place, so it may be uncommitted: see `git status`")
    elif status.name == "complete":
        for command in branch_commands(status.plan, state):
            yield Fact("Still to run", command, literal=True)


def _shipping(found: Progress) -> Iterator[Fact]:
    statuses = [found.situation.state.kind(row.id).status() for row in found.rows]
    if pushed := [status["pushed"] for status in statuses if status.get("pushed")]:
        yield Fact("Pushed", pushed[-1], literal=True)
    pulls = [status["pull_request"] for status in statuses if status.get("pull_request")]
    for pull in {pull["url"]: pull for pull in pulls}.values():
        standing = f" ({pull['state']}, CI {pull['ci']})" if "ci" in pull else ""
        yield Fact("Pull request", pull["url"] + standing, literal=True)
    writes = (status.get(key, ()) for status in statuses for key in ("applied", "actions"))
    if actions := [action for each in writes for action in each]:
        yield Fact("On the forge", "\n".join(actions))


def _tests(found: Progress) -> str:
    verdict = facts.tests(found)
    if verdict == "self-reported":
        return "self-reported: the plan has no checks"
    latest = facts.latest_checks(found)
    checks = [check._replace(reused=False) for _, check in latest]
    ran = dict.fromkeys(
        f"{check_outcome(check)}: `{one_line(check.run)}`{f' in {segment}' * (not check.passed)}"
        for (segment, _), check in zip(latest, checks, strict=True)
    )
    if len(ran) <= _CHECKS_NAMED:
        return "\n".join(ran) or verdict
    outcomes = Counter(map(check_outcome, checks))
    return "\n".join(f"{name}: {counted(count, 'check')}" for name, count in outcomes.items())


def _verification(verified: facts.Verification) -> str:
    if verified.state != "done" or not verified.commit:
        return f"{verified.segment} is {verified.state}"
    which = "the final commit" if verified.of_final_commit else "not the final commit"
    return f"done on {verified.commit[:12]}, {which}\n{verified.note}".strip()


def _reviews(report: Report) -> Iterator[Fact]:
    state = report.state
    rounds, lines = ledger.rounds(state), []
    for review in ledger.summaries(state):
        progress, own = (
            state.progress[review.segment],
            [e for e in rounds if e.segment == review.segment],
        )
        if progress.finished and not review.stop_reason:
            why = one_line(progress.note) or progress.state
        else:
            why = _STOPS.get(review.stop_reason, review.stop_reason)
        lines += [f"{review.segment}: {counted(review.rounds, 'round')}, {why}"]
        lines += own[-1].thrash if own else ()
    final = facts.code(state).commit if report.progress.situation.name == "complete" else None
    if final and rounds and rounds[-1].commit != final:
        lines.append(f"The last review was of {rounds[-1].commit[:12]}, not the final commit.")
    if lines:
        yield Fact("Reviews", "\n".join(lines))
    counts = ledger_counts(state)
    if total := counts.pop("findings"):
        words = {**DECIDED, "undecided": "undecided", "nit": "non-blocking"}
        told = ", ".join(f"{count} {words[key]}" for key, count in counts.items() if count)
        yield Fact("Ledger", f"{counted(total, 'finding')}: {told}. `shepherd ledger` lists them.")


def _blemishes(report: Report, row: Row) -> Iterator[Item]:
    progress = row.run
    if row.state in ("failed", "skipped"):
        why = progress.note or (why_failed(progress.attempts[-1]) if progress.attempts else "")
        yield Item(f"{row.id}: {row.state}", why, row.id)
    if waived := dict.fromkeys(describe_failure(check) for check in row.checks if check.waived):
        said = [e.note for e in report.user_decisions if (e.verb, e.segment) == ("waive", row.id)]
        why = "\n".join([*waived, *(f"The user: {note}" for note in said if note)])
        yield Item(f"{row.id}: waived", why, row.id)
    if flaky := dict.fromkeys(check.run for check in row.checks if check.flaky):
        why = "\n".join(f"Passed only on a rerun: {each}" for each in flaky)
        yield Item(f"{row.id}: flaky", why, row.id)


def _finding(line: ledger.Line) -> Item:
    place = f"{line.file}:{line.line}" if line.file and line.line else line.file
    title = f"{line.segment} {line.id}: {line.title}"
    decided = f"{DECIDED[line.decision].capitalize()} by the {line.decided_by}"
    return Item(title, f"{decided}: {line.reason}" if line.reason else f"{decided}.", aside=place)


def _escalation(escalation: ledger.Escalation) -> Item:
    answer = f"The user: {escalation.answer}" if escalation.answer else "Not answered."
    return Item(f"{escalation.segment} {escalation.subject}", "\n".join([*escalation.why, answer]))


def _question(asked: facts.Question) -> Item:
    answer = f"The {asked.answered_by}: {asked.answer or '(no words)'}"
    told = "Not answered yet." if asked.answer is None else answer
    return Item(f"{asked.ticket} asked: {asked.question}", told)


def _said(said: UserDecision) -> Item:
    about = "" if said.about in (said.verb, "waiver") else said.about
    marks = ", ".join(filter(None, [about, "relayed" * (said.via == "relayed"), moment(said.at)]))
    return Item(f"{said.verb} {said.segment}".strip(), said.note, aside=marks)
