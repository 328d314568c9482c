"""Rounds of find, recommend, decide and fix, until they stop for a named reason."""

from collections.abc import Mapping, Sequence
from typing import TypedDict, cast

from task_shepherd.engine import steering
from task_shepherd.engine.due import IMPLEMENTER, Act, Ask, Due, End, Facts, Step, Verb
from task_shepherd.engine.names import Action, Nothing, Question
from task_shepherd.engine.records import Answer, Attempt, Outcome, Reply
from task_shepherd.errors import NotNow
from task_shepherd.kinds.review.model import messages, results, rulings
from task_shepherd.kinds.review.model.base import Reviewing, base_commit
from task_shepherd.kinds.review.model.escalation import preapproved
from task_shepherd.kinds.review.model.records import (
    SHEPHERD,
    USER,
    Decision,
    Entry,
    Exchange,
    Flag,
    FlagAnswer,
    Resolution,
    Round,
    Seen,
    StopReason,
)
from task_shepherd.kinds.review.model.results import DECIDE, FIND, FIX, RECOMMEND, RoundFindings
from task_shepherd.kinds.review.model.rulings import (
    AdviceRuling,
    DecideRuling,
    FindRuling,
    ReviewRules,
)
from task_shepherd.kinds.review.model.skills import WHICH_SKILL
from task_shepherd.plan.model import EXECUTOR, NONE


class UserDecisions(TypedDict):
    # By finding: a `Resolution` and its reason.
    decisions: dict[str, list[str]]
    questions: list[str]


class FixCommit(TypedDict):
    commit: str


class FixRange(TypedDict):
    before: str
    after: str


FINDINGS: Question[RoundFindings, UserDecisions] = Question("findings", ("decide", "stop"))
FIX_DIFF: Question[FixCommit, Nothing] = Question("escalation", ("approve", "decline", "stop"))
# Its result is a `Seen`, and under `UNAPPROVED` the ruling: the part that the user is asked about.
READ_FIX: Action[FixRange, Mapping[str, Sequence[str] | Seen]] = Action("read_fix")
UNAPPROVED = "unapproved"


class Review(Reviewing):
    def start(self) -> None:
        super().start()
        # The last fix's diff has yet to be searched for what only the user may allow.
        self._unread = False

    @property
    def current(self) -> Round | None:
        return self.rounds[-1] if self.rounds and not self.rounds[-1].closed else None

    def due(self) -> Due:
        if put_back := self.put_back_due():
            return put_back
        if self.stop_reason and self.report_only and self.rounds:
            return End(note=messages.report(self.rounds[-1]))
        if self.stop_reason:
            return End(note=messages.ending(self.state, self.id, self.rounds, self.stop_reason))
        if self.current and (unfinished := self._rest_of(self.current)):
            return unfinished
        if self.skill == NONE:
            return End(note=f"{self.id} was left out, since its review skill is `none`.")
        return self.find_due()

    def _rest_of(self, current: Round) -> Step | Ask | Act | None:
        return self._recommend(current) or self._decide(current) or self._fix(current)

    def _recommend(self, current: Round) -> Step | None:
        lacking = [entry for entry in current.undecided if entry.recommendation is None]
        if not lacking and not current.unanswered:
            return None
        step_id = f"{self.id}.{current.number}.{RECOMMEND.name}"
        step = Step(step_id, role=EXECUTOR, actor=IMPLEMENTER, writes=False)
        return RECOMMEND(step, _about(current, lacking))

    def _decide(self, current: Round) -> Step | Ask | None:
        if current.for_shepherd and self.state.plan.unsupervised:
            step = Step(f"{self.id}.{current.number}.{DECIDE.name}", writes=False)
            return DECIDE(step, _about(current, current.for_shepherd))
        if not current.undecided:
            return None
        with_nits = isinstance(self, Clarity)
        text = messages.decision_request(self.state, self.id, current, with_nits=with_nits)
        ask = FINDINGS(text, _about(current, current.undecided))
        return ask._replace(labels=messages.choice_labels(self.state, current))

    def _fix(self, current: Round) -> Step | Ask | Act | None:
        if self._unread:
            span: FixRange = {"before": current.commit, "after": current.fix_commit}
            return READ_FIX(span, "reading the fix's diff")
        step_id = f"{self.id}.{current.number}.{FIX.name}"
        if current.flags and not (flag := current.flags[-1]).answer:
            return FIX_DIFF(messages.flag_request(step_id, flag), {"commit": flag.commit})
        to_fix = [entry for entry in self.entries if entry.to_fix]
        if not to_fix and not current.take_out:
            return None
        in_git = bool(base_commit(self.state, self.id))
        step = Step(step_id, role=EXECUTOR, actor=IMPLEMENTER, committed=in_git)
        return FIX(step, _about(current, to_fix))

    def check_result(self, step: Step, result: Facts) -> None:
        super().check_result(step, result)
        asks = results.questions_in(FIX.result(result))
        items: Sequence[results.ReportedAdvice]
        if RECOMMEND.matches(step):
            key, items = "recommendations", RECOMMEND.result(result).get("recommendations", ())
        elif DECIDE.matches(step):
            key, items = "decisions", DECIDE.result(result).get("decisions", ())
            asks = asks or DECIDE.result(result).get("ask_implementer", ())
        else:
            return
        known = [entry.finding.id for entry in self.rounds[-1].entries]
        results.check_advice(key, items, asks, known, DECIDE.facts(step)["findings"])

    def rule_by(self, rules: ReviewRules, attempt: Attempt) -> Facts:
        step = attempt.ticket.step
        if attempt.outcome != "done" or FIX.matches(step):
            return {}
        if FIND.matches(step):
            return self._rule_findings(rules, attempt)
        if RECOMMEND.matches(step):
            return rulings.rule_advice(rules, RECOMMEND.result(attempt).get("recommendations", ()))
        lifted = preapproved(self.state)
        return rulings.rule_decisions(rules, DECIDE.result(attempt), self.rounds[-1], lifted)

    def _rule_findings(self, rules: ReviewRules, attempt: Attempt) -> FindRuling:
        found, since = self.new_findings(attempt), (attempt.content, self.rounds[self.uncounted :])
        return rulings.rule_findings(
            rules, found, self.earlier(), rules.most_rounds, thrash_since=since
        )

    def rule_fix(self, rules: ReviewRules, seen: Seen) -> Seen:
        return rules.unapproved(seen, self.rounds[-1], preapproved(self.state))

    def step_done(self, attempt: Attempt) -> None:
        step = attempt.ticket.step
        if RECOMMEND.matches(step):
            _recommended(self.rounds[-1], attempt, cast(AdviceRuling, self.ruling_on(attempt)))
        elif DECIDE.matches(step):
            _decided(self.rounds[-1], attempt, cast(DecideRuling, self.ruling_on(attempt)))
        elif FIX.matches(step):
            self._fixed(self.rounds[-1], attempt)
        # A reviewer that only asked something has not passed the work: it is due again.
        elif self.new_findings(attempt) or not results.questions_in(FIND.result(attempt)):
            self.open_round(attempt)
        self._close_round()

    def _fixed(self, current: Round, attempt: Attempt) -> None:
        current.fix_commit = attempt.commit
        current.fix_changed |= bool(attempt.changed)
        if results.questions_in(FIX.result(attempt)):
            return
        current.fixes += 1
        current.take_out = False
        for entry in self.entries:
            entry.fixed |= entry.finding.id in FIX.facts(attempt.ticket.step)["findings"]
        self._unread = self.state.plan.unsupervised and bool(current.commit and attempt.commit)

    def acted(self, outcome: Outcome) -> None:
        super().acted(outcome)
        if (read := READ_FIX.result(outcome)) is None:
            return
        self._unread, current = False, self.rounds[-1]
        unapproved = read.get(UNAPPROVED)
        if not isinstance(unapproved, Mapping):
            unapproved = self.rule_fix(rulings.FIRST_RELEASE, cast(Seen, read))
        if unapproved:
            current.flags.append(Flag(unapproved, current.fix_commit))
        self._close_round()

    def _close_round(self) -> None:
        current = self.current
        if current and (self.report_only or not self._rest_of(current)):
            current.closed = True
            self.stop_reason = self._reason_to_stop(current)

    def _reason_to_stop(self, last: Round) -> StopReason:
        if last.thrash:
            return "thrash"
        if not last.fixes and not last.undecided:
            return "clean"
        if self.report_only:
            return "once"
        return "cap" if len(self.rounds) - self.uncounted >= self.cap else ""

    def hears(self, verb: Verb) -> bool:
        if verb == "stop":
            return self.progress.state == "active" and not self.stop_reason
        nits = any(not entry.blocking and not entry.accepted for entry in self.entries)
        return verb == "decide" and nits and not self.report_only

    def read_answer(self, ask: Ask, verb: Verb, text: str) -> Facts:
        if verb != "decide" or WHICH_SKILL.matches(ask):
            return super().read_answer(ask, verb, text)
        from task_shepherd.kinds.review.model.decisions import read_decisions, read_promotions

        if FINDINGS.matches(ask):
            return read_decisions(text, self.rounds)
        if promotions := read_promotions(text, self.rounds):
            return promotions
        raise NotNow(f"No finding of {self.id} waits for you. Only `promote NUMBER` works now.")

    def answered(self, answer: Answer) -> None:
        self.skills.answered(answer)
        if answer.verb == "stop":
            self.stop_reason, self._unread = "user", False
            return
        if FIX_DIFF.matches(answer):
            current = self.rounds[-1]
            current.take_out = answer.verb == "decline"
            said: FlagAnswer = "decline" if current.take_out else "approve"
            current.flags[-1] = current.flags[-1]._replace(answer=said, note=answer.note)
        elif answer.reading and not WHICH_SKILL.matches(answer):
            self._user_decided(answer, FINDINGS.reading(answer))
        self._close_round()

    def after_decision(self) -> str:
        to_fix = [entry for entry in self.entries if entry.to_fix]
        return messages.decided(self.rounds[-1], to_fix) if self.rounds else ""

    def _user_decided(self, answer: Answer, said: UserDecisions) -> None:
        for entry in self.entries:
            if decided := said["decisions"].get(entry.finding.id):
                action, reason = cast(Resolution, decided[0]), decided[1] or answer.comment
                entry.decision = Decision(action, USER, reason, answer.via)
        self.rounds[-1].exchanges += [Exchange(USER, question) for question in said["questions"]]
        if self.stop_reason:
            # A nit was promoted after the end, so the last round gets a further fix.
            uncounted = self.uncounted
            steering.reopen(self.state, Reply(self.id, USER, ""))
            self.uncounted, self.rounds[-1].closed = uncounted, False


class Clarity(Review):
    """One round on how the code reads, in which every finding is decided, however small."""

    def earlier(self) -> Sequence[Entry]:
        """Its own findings, or at first those of the code review, whose decisions still hold."""
        return self.entries or self.of_code_review()

    def of_code_review(self) -> Sequence[Entry]:
        """The findings of the last code review that has ended."""
        code = [each for each in self.state.kinds(Review) if not isinstance(each, Clarity)]
        ended = [each for each in code if each.progress.finished and each.progress.begun]
        return ended[-1].entries if ended else []

    def _rule_findings(self, rules: ReviewRules, attempt: Attempt) -> FindRuling:
        rules = rules._replace(needs_decision=lambda _: True)
        return rulings.rule_findings(rules, self.new_findings(attempt), self.earlier(), 1)

    def _reason_to_stop(self, last: Round) -> StopReason:
        return "once" if last.fixes or last.undecided else "clean"


def _about(current: Round, entries: Sequence[Entry]) -> RoundFindings:
    return {"round": current.number, "findings": [entry.finding.id for entry in entries]}


def _recommended(current: Round, attempt: Attempt, ruling: AdviceRuling) -> None:
    result = RECOMMEND.result(attempt)
    advice = results.advice_from(result.get("recommendations", ()), ruling["touches"])
    for entry in current.entries:
        if new := advice.get(entry.finding.id):
            # What was declared stays, so that asking again cannot talk an escalation away.
            declared = entry.recommendation.touches if entry.recommendation else ()
            entry.recommendation = new._replace(touches=(*declared, *new.touches))
    said: str = attempt.note or result.get("summary") or "(See the recommendations.)"
    current.exchanges = [each._replace(answer=each.answer or said) for each in current.exchanges]


def _decided(current: Round, attempt: Attempt, ruling: DecideRuling) -> None:
    """Take the shepherd's result: each proposal stands as the decision, or goes to the user."""
    result = DECIDE.result(attempt)
    proposals = results.advice_from(result.get("decisions", ()), ruling["touches"])
    if ruling["asks"]:
        current.evidence_requests += 1
        current.exchanges += [Exchange(SHEPHERD, each) for each in result["ask_implementer"]]
    for entry in current.for_shepherd:
        entry.proposal = proposal = proposals.get(entry.finding.id)
        entry.escalated = ruling["escalated"].get(entry.finding.id, [])
        if proposal and proposal.action != "escalate" and not entry.escalated:
            entry.decision = Decision(proposal.action, SHEPHERD, proposal.reason)
