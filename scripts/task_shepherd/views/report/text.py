"""The report in words, which the page uses too, and their layout for a terminal."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.text import Text

from task_shepherd.briefs import remarks
from task_shepherd.briefs.branch import branch_commands
from task_shepherd.briefs.standing import Size, by_name
from task_shepherd.engine import guards, revisions
from task_shepherd.engine.branch import is_task
from task_shepherd.engine.due import Step
from task_shepherd.engine.follow_ups import FollowUp, follow_ups
from task_shepherd.engine.requests import describe_failure, name_of, why_failed
from task_shepherd.errors import ShepherdError
from task_shepherd.kinds.review.model import ledger, messages
from task_shepherd.runner.checkpoints.listing import list_changes
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.store import Store
from task_shepherd.text import counted, joined, one_line
from task_shepherd.views import board, sentences, usage
from task_shepherd.views.overview import Overview, Row
from task_shepherd.views.report import data
from task_shepherd.views.report.checks import check_lines
from task_shepherd.views.report.data import PlanReport, UserDecision, ledger_counts
from task_shepherd.views.requests import command
from task_shepherd.views.terminal import Screen, paragraphs, toned
from task_shepherd.views.usage import moment

CAUTIONS, PROOF = "Cautions", "What the checks show"
DECIDED = {"accept": "accepted", "modify": "modified", "reject": "rejected", "defer": "deferred"}
_MOST_CHANGES = 50


class Fact(NamedTuple):
    label: str
    text: str
    # To be copied whole, such as a commit.
    literal: bool = False


class DigestItem(NamedTuple):
    title: str
    text: str = ""
    segment: str = ""
    aside: str = ""


class Section(NamedTuple):
    title: str
    items: list[DigestItem]


def outcome_facts(report: PlanReport) -> list[Fact]:
    overview, code = report.overview, data.code(report.state)
    short_range = "..".join(commit[:12] for commit in (code["range"] or "").split(".."))
    places = {"Branch": code["branch"], "Commit": code["commit"], "Range": short_range}
    return [
        *(Fact("Added", remarks.briefly(each)) for each in revisions.all_texts(report.state)),
        *(Fact(label, text, literal=True) for label, text in places.items() if text),
        *_whereabouts(report),
        *_shipping(overview),
        Fact("Tests", _tests(overview)),
        *(
            Fact("Verification", _verification(report, each))
            for each in data.verifications(overview)
        ),
        *_reviews(report),
        *_changes(overview),
    ]


def sections(report: PlanReport) -> list[Section]:
    """The report's sections that have anything in them."""
    state, asked = report.state, data.agent_questions(report.state)
    answered = [_question(each) for each in asked if each["answered_by"] == "shepherd"]
    passed_on = [_question(each) for each in asked if each["answered_by"] != "shepherd"]
    by_title = {
        "Failed, waived, skipped or flaky": [
            item for row in report.overview.rows for item in _shortfalls(report, row)
        ],
        CAUTIONS: [_remark(each) for each in remarks.plan_cautions(state)],
        PROOF: [_remark(each) for each in remarks.plan_proofs(state)],
        "Worth revisiting": [_finding(each) for each in ledger.worth_revisiting(state)],
        "Follow-ups": [_follow_up(each) for each in follow_ups(state)],
        "Decided by the shepherd": [*map(_finding, ledger.decided_by_shepherd(state)), *answered],
        "Escalated to the user": [*map(_escalation, ledger.escalations(state)), *passed_on],
        "The user's decisions": [_said(each) for each in report.user_decisions],
    }
    return [Section(title, items) for title, items in by_title.items() if items]


def _whereabouts(report: PlanReport) -> Iterator[Fact]:
    state, status = report.state, report.overview.status
    if state.worktree is None and state.start_commit and state.attempts:
        yield Fact("Work", "done in place, so it may be uncommitted: see `git status`")
    elif status.name == "complete":
        for line in branch_commands(status.plan, state):
            yield Fact("Still to run", line, literal=True)


def _changes(overview: Overview) -> Iterator[Fact]:
    if any(row.size.files for row in overview.rows):
        yield from _net_size(overview.status)
        yield Fact("Changes", command("diff", overview.status.plan), literal=True)


def _net_size(status: PlanStatus) -> Iterator[Fact]:
    """A task's steps often change the same lines, so their sizes do not add up to its own."""
    if not is_task(status.state):
        return
    try:
        files = list_changes(Store(status.plan), None, stat=True).files
    except ShepherdError:
        # The report is still of use when the repository has gone.
        return
    if files and all(each["stored"] for each in files):
        lines = sum(e["added"] or 0 for e in files), sum(e["removed"] or 0 for e in files)
        yield Fact("In all", Size([each["path"] for each in files], lines).text)


def _changed_files(overview: Overview) -> list[Section]:
    """For the terminal. The page has the diffs themselves."""
    items = [
        DigestItem(f"{row.id}: {size.text}", guards.listed(size.files))
        for row in overview.rows
        if (size := row.size).files
    ]
    if (more := len(items) - _MOST_CHANGES) > 1:
        items[_MOST_CHANGES:] = [DigestItem(f"And {more:,} more segments, which `--json` lists.")]
    return [Section("Changed files, with each step's lines added up", items)] if items else []


def _remark(remark: remarks.Remark) -> DigestItem:
    return DigestItem(remark.about, joined("\n", remark.text, remark.counts), remark.segments[0])


def _shipping(overview: Overview) -> Iterator[Fact]:
    statuses = [overview.kind_status(row) for row in overview.rows]
    if pushed := [commit for status in statuses if (commit := status.get("pushed"))]:
        yield Fact("Pushed", pushed[-1], literal=True)
    pulls = {pull["url"]: pull for status in statuses if (pull := status.get("pull_request"))}
    for url, pull in pulls.items():
        state = f" ({pull['state']}, CI {pull['ci']})" if "ci" in pull else ""
        yield Fact("Pull request", url + state, literal=True)
    writes = ([*status.get("applied", ()), *status.get("actions", ())] for status in statuses)
    if actions := [action for each in writes for action in each]:
        yield Fact("On the forge", "\n".join(actions))


def _tests(overview: Overview) -> str:
    verdict = data.tests(overview)
    if verdict == "self-reported":
        return "self-reported: the plan has no checks"
    return "\n".join(check_lines(overview.status)) or verdict


def _verification(report: PlanReport, verified: data.Verification) -> str:
    if verified["state"] != "done" or not verified["commit"]:
        return f"{verified['segment']} is {verified['state']}"
    which = "the final commit" if verified["of_final_commit"] else "not the final commit"
    progress = report.state.progress[verified["segment"]]
    how = "done"
    if progress.was_idle or not progress.attempts:
        checked = report.state.kind(progress.id).checks(Step(progress.id))
        how = "the checks alone were run" if checked else "nothing was run"
    return f"{how} on {verified['commit'][:12]}, {which}\n{verified['note']}".strip()


def _reviews(report: PlanReport) -> Iterator[Fact]:
    state = report.state
    rounds, lines = ledger.rounds(state), []
    for review in ledger.summaries(state):
        progress = state.progress[review.segment]
        own = [each for each in rounds if each.segment == review.segment]
        if progress.finished and not review.stop_reason:
            why = one_line(progress.note) or progress.state
        elif review.stop_reason == "clean" and ledger.has_nits(state, review.segment):
            why = messages.CLEAN_BUT_FOR_NITS
        else:
            why = messages.STOPS[review.stop_reason]
        ran = "not run" if progress.finished and not own else counted(review.rounds, "round")
        lines += [f"{review.segment}: {ran}, {why}"]
        lines += own[-1].thrash if own else ()
    final = data.code(state)["commit"] if report.overview.status.name == "complete" else None
    if final and rounds and rounds[-1].commit != final:
        lines.append(f"The last review was of {rounds[-1].commit[:12]}, not the final commit.")
    if lines:
        yield Fact("Reviews", "\n".join(lines))
    counts = ledger_counts(state)
    if total := counts.pop("findings"):
        words = {**DECIDED, "undecided": "undecided", "nit": "non-blocking"}
        told = ", ".join(f"{count} {words[key]}" for key, count in counts.items() if count)
        yield Fact("Ledger", f"{counted(total, 'finding')}: {told}.")
        yield Fact("Findings", command("ledger", report.overview.status.plan), literal=True)


def _shortfalls(report: PlanReport, row: Row) -> Iterator[DigestItem]:
    progress = row.progress
    if row.state == "failed" or row.state == "skipped":
        why = progress.note or (why_failed(progress.attempts[-1]) if progress.attempts else "")
        yield DigestItem(f"{row.id}: {row.state}", why, row.id)
    if waived := dict.fromkeys(describe_failure(check) for check in row.checks if check.waived):
        waivers = (each for each in report.user_decisions if each["verb"] == "waive")
        notes = [each["note"] for each in waivers if each["segment"] == row.id]
        why = "\n".join([*waived, *(f"The user: {note}" for note in notes if note)])
        yield DigestItem(f"{row.id}: waived", why, row.id)
    if flaky := dict.fromkeys(check.run for check in row.checks if check.flaky):
        why = "\n".join(f"Passed only on a rerun: {each}" for each in flaky)
        yield DigestItem(f"{row.id}: flaky", why, row.id)


def _finding(line: ledger.Line) -> DigestItem:
    place = f"{line.file}:{line.line}" if line.file and line.line else line.file
    title = f"{line.segment} {line.id}: {line.title}"
    decided = f"{DECIDED[line.decision].capitalize()} by the {line.decided_by}"
    return DigestItem(
        title, f"{decided}: {line.reason}" if line.reason else f"{decided}.", aside=place
    )


def _follow_up(item: FollowUp) -> DigestItem:
    aside = joined(", ", item["place"], f"from {item['ticket']}")
    return DigestItem(f"{item['id']} {item['title']}", item["body"], item["segment"], aside)


def _escalation(escalation: ledger.Escalation) -> DigestItem:
    answer = f"The user: {escalation.answer}" if escalation.answer else "Not answered."
    return DigestItem(
        f"{escalation.segment} {escalation.subject}", "\n".join([*escalation.why, answer])
    )


def _question(asked: data.AgentQuestion) -> DigestItem:
    answer = f"The {asked['answered_by']}: {asked['answer'] or '(no words)'}"
    told = "Not answered yet." if asked["answer"] is None else answer
    return DigestItem(f"{asked['ticket']} asked: {asked['question']}", told)


def _said(said: UserDecision) -> DigestItem:
    about = "" if said["about"] in (said["verb"], said["segment"], "waiver") else said["about"]
    via = "through an agent" if said["via"] == "relayed" else ""
    via = f"by {said['by']}, in a comment" if "by" in said else via
    subject = name_of(said["segment"])
    if said["verb"] == "decide" and about:
        # What is decided is the question, and not the segment that asked it.
        subject, about = f"{about} of {subject}", ""
    title = joined(" ", said["verb"], subject)
    return DigestItem(title, said["note"], aside=joined(", ", about, via, moment(said["at"])))


_LABEL = len("Verification  ")


def report_text(screen: Screen, report: PlanReport) -> list[Text]:
    overview = report.overview
    named = overview.status.name == "complete" and not overview.flaky and by_name(report.state)
    totals = [Fact("Segments", named or overview.tally)]
    if overview.begun:
        spent = sentences.spending(overview, usage.total(report.state))
        totals.append(Fact("Spent", joined(" ", spent, sentences.retries(report.state))))
    return paragraphs(
        board.heading(screen, overview),
        board.requests(screen, overview),
        list(_facts(screen, [*outcome_facts(report), *totals])),
        *(
            list(_section(screen, section))
            for section in [*sections(report), *_changed_files(overview)]
        ),
    )


def _facts(screen: Screen, facts: Sequence[Fact]) -> Iterator[Text]:
    for fact in facts:
        whole = [toned(" " * _LABEL + fact.text)]
        first, *rest = whole if fact.literal else screen.wrap(fact.text, indent=_LABEL)
        yield Text.assemble(toned(fact.label.ljust(_LABEL), "idle"), first[_LABEL:])
        yield from rest


def _section(screen: Screen, section: Section) -> Iterator[Text]:
    yield toned(section.title, "strong")
    for item in section.items:
        title = f"{item.title} ({item.aside})" if item.aside else item.title
        yield from screen.wrap(title, indent=2)
        yield from screen.wrap(item.text, indent=6)
