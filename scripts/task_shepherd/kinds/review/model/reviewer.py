"""A reviewer in a plan's graph: it passes the work that it needs, or sends that back."""

from typing import Any

from task_shepherd.engine import order, requests, steering
from task_shepherd.engine.due import Ask, Due, End, Step
from task_shepherd.engine.kind import Place
from task_shepherd.engine.records import Answer, Attempt, Reply
from task_shepherd.kinds.review.model import messages, results
from task_shepherd.kinds.review.model.base import Reviewing
from task_shepherd.kinds.review.model.records import RUNNER, USER, Decision, Entry, Finding, Round
from task_shepherd.plan.model import REVIEWER, Check

PASS, FAIL, NEEDS_HUMAN = "PASS", "FAIL", "NEEDS_HUMAN"


class Reviewer(Reviewing):
    default_rounds = 3

    def start(self) -> None:
        super().start()
        self._has_questions = False
        # The work as it stood for the last verdict, which holds for no other.
        self._judged: list[int] = []

    @property
    def at_cap(self) -> bool:
        fails = sum(each.verdict == FAIL for each in self.rounds[self.uncounted :])
        return fails >= self.max_rounds

    def due(self) -> Due:
        if put_back := self.put_back_due():
            return put_back
        sent_back = not self.stop_reason and (not self.rounds or self.rounds[-1].closed)
        if sent_back or self._judged != self._candidate():
            return self.find_due()
        last = self.rounds[-1]
        evidence = f"{last.verdict}. {messages.report(last)}"
        if last.verdict == PASS:
            return End(note=evidence)
        if last.verdict == NEEDS_HUMAN:
            advice = "Approve to pass the work. Decline to send it back, and say why in the note."
            return Ask("needs-human", f"{self.id}: {evidence}\n\n{advice}")
        if self.segment.on_error.then == "continue":
            return End("failed", evidence)
        advice = "The work is not sent back again by itself. Resuming allows more rounds."
        text = f"{self.id}, round {last.number}: {evidence}\n\n{advice}"
        return Ask("review-failed", text, ("resume", "skip"))

    def _candidate(self) -> list[int]:
        return [len(self.state.progress[each].attempts) for each in self.writers(nearest=False)]

    def place(self) -> Place:
        return "reading" if self.segment.read_only else "alone"

    def checks(self, step: Step) -> list[Check]:
        return list(self.segment.checks)

    def step_done(self, attempt: Attempt) -> None:
        result = attempt.result
        failed = results.has_important(result)
        # After the answer the same step is due again.
        self._has_questions = bool(result.get("questions")) and not failed
        if not self._has_questions:
            unsure = result.get("verdict") == NEEDS_HUMAN
            verdict = NEEDS_HUMAN if unsure else FAIL if failed else PASS
            self._conclude(self._opened(attempt), verdict, RUNNER)

    def step_refused(self, attempt: Attempt) -> None:
        """No vote replaces a check, and only the work's author can make it pass."""
        super().step_refused(attempt)
        if attempt.violations or self.progress.hold or not self.writers():
            return
        found = self._opened(attempt)
        for check in (check for check in attempt.checks if not check.passed):
            _add_finding(found, requests.describe_failure(check), check.output)
        self._conclude(found, FAIL, RUNNER)

    def _opened(self, attempt: Attempt) -> Round:
        self.reopen()
        self._judged = self._candidate()
        found = self.open_round(attempt)
        results.cap_nits(found)
        passed = [f"Check passed: {check.run}" for check in attempt.checks if check.passed]
        silent = ["The reviewer gave no evidence."] * (not found.summary and not found.entries)
        found.summary = "\n".join(filter(None, [found.summary, *silent, *passed]))
        for entry in self.entries:
            entry.fixed = entry.accepted
        return found

    def _conclude(self, last: Round, verdict: str, by: str) -> None:
        last.verdict = verdict
        if verdict == PASS:
            last.closed, self.stop_reason = True, "clean"
        elif verdict == FAIL and (self.at_cap or not self.writers()):
            self.stop_reason = "cap"
        elif verdict == FAIL:
            self._send_back(last, Decision("accept", by, "Sent back to its author."))

    def answered(self, answer: Answer) -> None:
        super().answered(answer)
        if answer.reason == "review-failed":
            self.reopen()
            self.uncounted = len(self.rounds)
            self._send_back(self.rounds[-1], Decision("accept", USER, answer.note, answer.via))
        elif answer.reason == "needs-human" and answer.verb == "approve":
            last = self.rounds[-1]
            for entry in last.undecided:
                entry.decision = Decision("reject", USER, answer.note, answer.via)
            last.summary += f"\nThe reviewer left it to the user, who passed it. {answer.note}"
            self._conclude(last, PASS, USER)
        elif answer.reason == "needs-human":
            _add_finding(self.rounds[-1], "The user did not pass the work", answer.note)
            self._conclude(self.rounds[-1], FAIL, USER)

    def reopen(self) -> None:
        """Its count of fails stays, or two reviewers could reopen each other without end."""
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

    def status(self) -> dict[str, Any]:
        verdict = self.rounds[-1].verdict if self.rounds else None
        return {**super().status(), "verdict": NEEDS_HUMAN if self._has_questions else verdict}


def _add_finding(found: Round, title: str, body: str) -> None:
    finding_id = f"{found.number}.{len(found.entries) + found.dropped_nits + 1}"
    finding = Finding(finding_id, " ".join(title.split()), "important", "compliance", body)
    found.entries.append(Entry(finding, blocking=True))
