"""Rounds of find, recommend, decide and fix, until they stop for a named reason."""

from task_shepherd.engine import steering
from task_shepherd.engine.due import IMPLEMENTER, Act, Ask, Due, End, Facts, Step
from task_shepherd.engine.records import Answer, Attempt, Outcome, Reply
from task_shepherd.errors import NotNow
from task_shepherd.kinds.review.model import escalation, messages, results, skills, thrash
from task_shepherd.kinds.review.model.base import FIND, Reviewing, base_commit
from task_shepherd.kinds.review.model.escalation import preapproved
from task_shepherd.kinds.review.model.records import USER, Decision, Entry, Exchange, Flag, Round
from task_shepherd.plan import model
from task_shepherd.plan.model import EXECUTOR

# Reasons for asking the user.
FINDINGS = "findings"
FIX_DIFF = "escalation"
_READ_FIX = "read_fix"


class Review(Reviewing):
    def start(self) -> None:
        super().start()
        # The last fix's diff has yet to be searched for what only the user may allow.
        self._unread = False

    @property
    def current(self) -> Round | None:
        return self.rounds[-1] if self.rounds and not self.rounds[-1].closed else None

    @property
    def report_only(self) -> bool:
        return bool(self.segment.options.get("report_only"))

    def due(self) -> Due:
        if put_back := self.put_back_due():
            return put_back
        if self.stop_reason and self.report_only and self.rounds:
            return End(note=messages.report(self.rounds[-1]))
        if self.stop_reason:
            return End(note=messages.ending(self.id, self.rounds, self.stop_reason))
        if self.current and (unfinished := self._rest_of(self.current)):
            return unfinished
        if self.skill == model.NONE:
            return End(note=f"{self.id} was left out, since its review skill is `none`.")
        return self.find_due()

    def _rest_of(self, current: Round) -> Step | Ask | Act | None:
        return self._recommend(current) or self._decide(current) or self._fix(current)

    def _step(self, current: Round, name: str, entries: list[Entry]) -> Step:
        facts = {"round": current.number, "findings": [entry.finding.id for entry in entries]}
        step_id = self.step_id(current.number, name)
        return Step(step_id, name, writes=False, result=name, facts=facts)

    def _recommend(self, current: Round) -> Step | None:
        lacking = [entry for entry in current.undecided if entry.recommendation is None]
        if not lacking and not current.unanswered:
            return None
        return self._step(current, "recommend", lacking)._replace(role=EXECUTOR, actor=IMPLEMENTER)

    def _decide(self, current: Round) -> Step | Ask | None:
        for_shepherd = [entry for entry in current.undecided if not entry.escalated]
        if for_shepherd and self.state.plan.unsupervised:
            return self._step(current, "decide", for_shepherd)
        if not current.undecided:
            return None
        facts = {"round": current.number, "findings": [e.finding.id for e in current.undecided]}
        text = messages.decision_request(self.id, current)
        return Ask(FINDINGS, text, ("decide", "stop"), facts)

    def _fix(self, current: Round) -> Step | Ask | Act | None:
        if self._unread:
            args = {"before": current.commit, "after": current.fix_commit}
            return Act(_READ_FIX, args, "reading the fix's diff")
        flag = current.flags[-1] if current.flags else None
        step = self._step(current, "fix", [entry for entry in self.entries if entry.to_fix])
        if flag and not flag.answer:
            text = messages.flag_request(step.id, flag)
            return Ask(FIX_DIFF, text, ("approve", "decline", "stop"), {"commit": flag.commit})
        if not step.facts["findings"] and not current.take_out:
            return None
        in_git = bool(base_commit(self.state, self.id))
        return step._replace(
            role=EXECUTOR, actor=IMPLEMENTER, writes=True, committed=in_git, result=""
        )

    def check_result(self, step: Step, result: Facts) -> None:
        super().check_result(step, result)
        if key := {"recommend": "recommendations", "decide": "decisions"}.get(step.brief):
            known = [entry.finding.id for entry in self.rounds[-1].entries]
            results.check_advice(result, key, known, step.facts["findings"])

    def step_done(self, attempt: Attempt) -> None:
        name = attempt.ticket.step.brief
        if name == FIND:
            self._found(attempt)
        elif name == "recommend":
            _recommended(self.rounds[-1], attempt)
        elif name == "decide":
            escalation.apply(self.rounds[-1], attempt.result, preapproved(self.state))
        else:
            self._fixed(self.rounds[-1], attempt)
        self._close_round()

    def _found(self, attempt: Attempt) -> None:
        # A reviewer that only asked something has not passed the work: it is due again.
        if attempt.result.get("findings") or not attempt.result.get("questions"):
            before = self.rounds[self.uncounted :]
            self.judge(self.open_round(attempt), before)

    def judge(self, found: Round, before: list[Round]) -> None:
        thrash.judge(found, before)
        results.cap_nits(found)

    def _fixed(self, current: Round, attempt: Attempt) -> None:
        current.fix_commit = attempt.commit
        current.fix_changed |= bool(attempt.changed)
        if attempt.result.get("questions"):
            return
        current.fixes += 1
        current.take_out = False
        for entry in self.entries:
            entry.fixed |= entry.finding.id in attempt.ticket.step.facts["findings"]
        self._unread = self.state.plan.unsupervised and bool(current.commit and attempt.commit)

    def acted(self, outcome: Outcome) -> None:
        super().acted(outcome)
        if outcome.name == _READ_FIX:
            self._unread, current = False, self.rounds[-1]
            seen = escalation.unapproved(outcome.data, current, preapproved(self.state))
            current.flags += [Flag(seen, current.fix_commit)] if seen else []
            self._close_round()

    def _close_round(self) -> None:
        current = self.current
        if current and (self.report_only or not self._rest_of(current)):
            current.closed = True
            self.stop_reason = self.reason_to_stop(current)

    def reason_to_stop(self, last: Round) -> str:
        if last.thrash:
            return "thrash"
        if not last.fixes and not last.undecided:
            return "clean"
        return "once" if self.report_only else "cap" if self.at_cap else ""

    def hears(self, verb: str) -> bool:
        if verb == "stop":
            return self.progress.state == "active" and not self.stop_reason
        nits = any(not entry.blocking and not entry.accepted for entry in self.entries)
        return verb == "decide" and nits and not self.report_only

    def read_answer(self, ask: Ask, verb: str, text: str) -> Facts:
        if verb != "decide" or skills.WHICH_SKILL.matches(ask):
            return super().read_answer(ask, verb, text)
        from task_shepherd.kinds.review.model.decisions import read_decisions, read_promotions

        if ask.reason == FINDINGS:
            return read_decisions(text, self.rounds)
        if promotions := read_promotions(text, self.rounds):
            return promotions
        raise NotNow(f"No finding of {self.id} waits for you. Only `promote NUMBER` works now.")

    def answered(self, answer: Answer) -> None:
        super().answered(answer)
        if answer.verb == "stop":
            self.stop_reason, self._unread = "user", False
            return
        if answer.reason == FIX_DIFF:
            current = self.rounds[-1]
            current.flags[-1] = current.flags[-1]._replace(answer=answer.verb, note=answer.note)
            current.take_out = answer.verb == "decline"
        elif "decisions" in answer.reading:
            self._user_decided(answer)
        self._close_round()

    def _user_decided(self, answer: Answer) -> None:
        for entry in self.entries:
            if decided := answer.reading["decisions"].get(entry.finding.id):
                entry.decision = Decision(
                    decided[0], USER, decided[1] or answer.comment, answer.via
                )
        questions = answer.reading.get("questions", ())
        self.rounds[-1].exchanges += [Exchange(USER, question) for question in questions]
        if self.stop_reason:
            # A nit was promoted after the end, so the last round gets a further fix.
            uncounted = self.uncounted
            steering.reopen(self.state, Reply(self.id, USER, ""))
            self.uncounted, self.rounds[-1].closed = uncounted, False


def _recommended(current: Round, attempt: Attempt) -> None:
    advice = results.advice_from(attempt.result.get("recommendations", ()))
    for entry in current.entries:
        if new := advice.get(entry.finding.id):
            # What was declared stays, so that asking again cannot talk an escalation away.
            declared = entry.recommendation.touches if entry.recommendation else ()
            entry.recommendation = new._replace(touches=(*declared, *new.touches))
    said = attempt.note or attempt.result.get("summary") or "(See the recommendations.)"
    current.exchanges = [each._replace(answer=each.answer or said) for each in current.exchanges]
