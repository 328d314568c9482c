"""A reviewer in a plan's graph: it passes the work that it needs, or sends that back."""

from typing import Literal

from task_shepherd.engine import order, requests, steering
from task_shepherd.engine.due import Due, End, Facts, Step
from task_shepherd.engine.kind import Place
from task_shepherd.engine.names import Nothing, Question
from task_shepherd.engine.records import Answer, Attempt, Reply
from task_shepherd.kinds.review.model import messages, results, rulings
from task_shepherd.kinds.review.model.base import Reviewing, ReviewStatus
from task_shepherd.kinds.review.model.records import (
    RUNNER,
    USER,
    Decider,
    Decision,
    Entry,
    Finding,
    ReviewVerdict,
    Round,
)
from task_shepherd.kinds.review.model.results import FIND
from task_shepherd.plan.model import REVIEWER, Check
from task_shepherd.text import joined

NEEDS_HUMAN: Question[Nothing, Nothing] = Question("needs-human")
FAILED: Question[Nothing, Nothing] = Question("review-failed", ("resume", "skip"))


class ReviewerStatus(ReviewStatus):
    verdict: ReviewVerdict | Literal[""] | None


class Reviewer(Reviewing):
    def start(self) -> None:
        super().start()
        self._has_questions = False
        # The work as it stood for the last verdict, which holds for no other.
        self._judged: list[int] = []

    def due(self) -> Due:
        if put_back := self.put_back_due():
            return put_back
        sent_back = not self.stop_reason and (not self.rounds or self.rounds[-1].closed)
        if sent_back or self._judged != self._candidate():
            return self.find_due()
        last = self.rounds[-1]
        evidence = f"{last.verdict}. {messages.report(last)}"
        if last.verdict == "PASS":
            return End(note=evidence)
        if last.verdict == "NEEDS_HUMAN":
            advice = "Approve to pass the work. Decline to send it back, and say why in the note."
            return NEEDS_HUMAN(f"{self.id}: {evidence}\n\n{advice}", {})
        if self.segment.on_error.then == "continue":
            return End("failed", evidence)
        advice = "The work is not sent back again by itself. Resuming allows more rounds."
        return FAILED(f"{self.id}, round {last.number}: {evidence}\n\n{advice}", {})

    def _candidate(self) -> list[int]:
        return [len(self.state.progress[each].attempts) for each in self.writers(nearest=False)]

    def place(self) -> Place:
        return "reading" if self.segment.read_only else "alone"

    def checks(self, step: Step) -> list[Check]:
        return list(self.segment.checks)

    def rule_by(self, rules: rulings.ReviewRules, attempt: Attempt) -> Facts:
        found = self.new_findings(attempt)
        return rulings.rule_findings(rules, found, self.earlier(), rules.most_fails)

    def step_done(self, attempt: Attempt) -> None:
        result = FIND.result(attempt)
        failed = results.has_important(result)
        # After the answer the same step is due again.
        self._has_questions = bool(results.questions_in(result)) and not failed
        if self._has_questions:
            return
        said: ReviewVerdict | None = result.get("verdict")
        verdict: ReviewVerdict = "FAIL" if failed else "PASS"
        self._conclude(self._opened(attempt), said if said == "NEEDS_HUMAN" else verdict, RUNNER)

    def step_refused(self, attempt: Attempt) -> None:
        """Fail the work for a failed check: no vote replaces it, and only its author can fix it."""
        super().step_refused(attempt)
        if attempt.violations or self.progress.hold or not self.writers():
            return
        found = self._opened(attempt)
        for check in (check for check in attempt.checks if not check.passed):
            _add_finding(found, requests.describe_failure(check), check.output)
        self._conclude(found, "FAIL", RUNNER)

    def _opened(self, attempt: Attempt) -> Round:
        self.reopen()
        self._judged = self._candidate()
        found = self.open_round(attempt)
        if not found.summary and not found.entries:
            found.summary = "The reviewer gave no evidence."
        passed = [f"Check passed: {check.run}" for check in attempt.checks if check.passed]
        found.summary = joined("\n", found.summary, *passed)
        for entry in self.entries:
            entry.fixed = entry.accepted
        return found

    def _conclude(self, last: Round, verdict: ReviewVerdict, by: Decider) -> None:
        last.verdict = verdict
        fails = sum(each.verdict == "FAIL" for each in self.rounds[self.uncounted :])
        if verdict == "PASS":
            last.closed, self.stop_reason = True, "clean"
        elif verdict == "FAIL" and (fails >= self.cap or not self.writers()):
            self.stop_reason = "cap"
        elif verdict == "FAIL":
            self._send_back(last, Decision("accept", by, "Sent back to its author."))

    def answered(self, answer: Answer) -> None:
        self.skills.answered(answer)
        if FAILED.matches(answer):
            self.reopen()
            self.uncounted = len(self.rounds)
            self._send_back(self.rounds[-1], Decision("accept", USER, answer.note, answer.via))
        elif NEEDS_HUMAN.matches(answer) and answer.verb == "approve":
            last = self.rounds[-1]
            for entry in last.undecided:
                entry.decision = Decision("reject", USER, answer.note, answer.via)
            last.summary += f"\nThe reviewer left it to the user, who passed it. {answer.note}"
            self._conclude(last, "PASS", USER)
        elif NEEDS_HUMAN.matches(answer):
            _add_finding(self.rounds[-1], "The user did not pass the work", answer.note)
            self._conclude(self.rounds[-1], "FAIL", USER)

    def reopen(self) -> None:
        """Close its rounds. Their fails still count, or two reviewers could alternate for ever."""
        self.stop_reason = ""
        for each in self.rounds:
            each.closed = True

    def _send_back(self, last: Round, decision: Decision) -> None:
        shares: dict[str, list[str]] = {}
        for entry in last.undecided:
            entry.decision = decision
            for author in self._authors(entry.finding):
                shares.setdefault(author, []).append(messages.full_text(entry))
        last.closed = True
        for author, texts in shares.items():
            heading = f"{self.id} failed this work in round {last.number}. Mend these:"
            text = "\n\n".join([heading, *texts])
            steering.reopen(self.state, Reply(author, REVIEWER, text), later="recheck")
        # A verdict, like a summary, holds only for the candidate that it was given on.
        after = order.descendants(self.state.plan, shares)
        readers = {each for each in after if self.state.segment(each).read_only}
        steering.mark_stale(self.state, readers, "redo")

    def _authors(self, finding: Finding) -> list[str]:
        """The segments that changed the finding's file, or else all the nearest work."""
        writers, path = self.writers(), finding.identity[0]
        changed = [
            each
            for each in self.writers(nearest=False)
            if any(path in attempt.changed for attempt in self.state.progress[each].attempts)
        ]
        return [each for each in changed if each in writers] or changed[:1] or writers

    def status(self) -> ReviewerStatus:
        verdict = self.rounds[-1].verdict if self.rounds else None
        return {**super().status(), "verdict": "NEEDS_HUMAN" if self._has_questions else verdict}


def _add_finding(found: Round, title: str, body: str) -> None:
    finding_id = f"{found.number}.{len(found.entries) + found.dropped_nits + 1}"
    finding = Finding(finding_id, " ".join(title.split()), "important", "compliance", body)
    found.entries.append(Entry(finding, blocking=True))
