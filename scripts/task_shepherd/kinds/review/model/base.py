"""What every kind of review shares: its skill, its reviewer's step, and the rounds it keeps."""

from collections.abc import Mapping, Sequence
from typing import TypedDict, cast

from task_shepherd.engine.due import FRESH, Act, Ask, Facts, Step, Verb
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.names import Action
from task_shepherd.engine.records import Attempt, Outcome
from task_shepherd.engine.state import State
from task_shepherd.kinds.review.model import results, rulings, skills
from task_shepherd.kinds.review.model.records import (
    RUNNER,
    Decision,
    Entry,
    Finding,
    Round,
    StopReason,
)
from task_shepherd.kinds.review.model.results import DECIDE, FIND
from task_shepherd.kinds.review.model.rulings import FindRuling, ReviewRules
from task_shepherd.plan.model import REVIEWER, Segment


class PutBackArgs(TypedDict):
    ticket: str


class SavedChanges(TypedDict, total=False):
    # The ref that keeps them. Absent where the tree was left alone.
    saved: str


class ReviewStatus(TypedDict):
    rounds: int
    stop_reason: StopReason | None


PUT_BACK: Action[PutBackArgs, SavedChanges] = Action("put_back")


def base_commit(state: State, segment_id: str) -> str:
    """Where the reviewed change starts, and where its policy and house rules are read."""
    given: str = skills.options_of(state.segment(segment_id)).get("base", "")
    if not given and skills.is_lone(state, segment_id):
        given = skills.setup(state).get("trunk", "")
    return given or (state.worktree.base if state.worktree else state.start_commit)


def is_author(segment: Segment) -> bool:
    return not segment.read_only and (segment.kind == "work" or segment.kind == "implement")


class Reviewing(Kind):
    def start(self) -> None:
        self.skills = skills.SkillChoice(self.state)
        self.rounds: list[Round] = []
        self.stop_reason: StopReason = ""
        # The rounds from before the segment last reopened, which do not count towards the cap.
        self.uncounted = 0
        # The tickets that changed what they were to judge, each with where that was saved.
        self.set_aside: dict[str, str] = {}
        self._to_put_back = ""
        self._looked_up = False
        self._default_cap = 0

    def reopen(self) -> None:
        """Allow more rounds. The ledger stays, and their numbers go on from where they stopped."""
        self.stop_reason, self.uncounted = "", len(self.rounds)

    def arrived(self, remotes: Mapping[str, str]) -> None:
        self._looked_up = False

    @property
    def options(self) -> skills.ReviewOptions:
        return skills.options_of(self.segment)

    @property
    def report_only(self) -> bool:
        return self.options.get("report_only", False)

    @property
    def entries(self) -> list[Entry]:
        return [entry for each in self.rounds for entry in each.entries]

    @property
    def cap(self) -> int:
        """The plan's cap, or else the default that was ruled with the last round."""
        return self.segment.max_rounds or self._default_cap

    @property
    def skill(self) -> str:
        chosen = skills.choice(self.state, self.id)
        return chosen["name"] if chosen else ""

    def earlier(self) -> Sequence[Entry]:
        """The findings that a new one may repeat or reverse."""
        return self.entries

    def writers(self, *, nearest: bool = True) -> list[str]:
        """The segments before this one that may write, the nearer first."""
        found, frontier, seen = [], list(self.segment.needs), set()
        while frontier:
            segment = self.state.segment(frontier.pop(0))
            if segment.id in seen:
                continue
            seen.add(segment.id)
            writes = is_author(segment)
            if writes and self.state.progress[segment.id].state != "skipped":
                found.append(segment.id)
            if not (writes and nearest):
                frontier += segment.needs
        return found

    def find_due(self) -> Step | Ask | Act:
        number = len(self.rounds) + 1
        prepare = None if self._looked_up else self.skills.look_up()
        step_id = f"{self.id}.{number}.{FIND.name}"
        step = Step(step_id, role=REVIEWER, actor=FRESH, writes=False, prepare=prepare)
        return self.skills.due(self.id) or FIND(step, {"round": number})

    def put_back_due(self) -> Act | None:
        if ticket := self._to_put_back:
            return PUT_BACK({"ticket": ticket}, f"setting aside what {ticket} changed")
        return None

    def rule(self, attempt: Attempt) -> Facts:
        return self.rule_by(rulings.TODAY, attempt)

    def rule_by(self, rules: ReviewRules, attempt: Attempt) -> Facts:
        raise NotImplementedError

    def ruling_on(self, attempt: Attempt) -> Facts:
        """The ruling that was journalled, or else the one that the first release made."""
        return attempt.ruling or self.rule_by(rulings.FIRST_RELEASE, attempt)

    def new_findings(self, attempt: Attempt) -> list[Finding]:
        return results.findings_from(FIND.result(attempt), len(self.rounds) + 1)

    def open_round(self, attempt: Attempt) -> Round:
        """Add the round that a reviewer's result begins, as it was ruled."""
        ruling = cast(FindRuling, self.ruling_on(attempt))
        commit = attempt.commit or attempt.ticket.commit
        opened = Round(len(self.rounds) + 1, attempt.ticket.id, commit, attempt.content)
        opened.skill = self.skill
        opened.summary = results.summary_of(FIND.result(attempt), attempt.note)
        opened.thrash, opened.dropped_nits = ruling["thrash"], len(ruling["dropped"])
        earlier = {entry.finding.id: entry for entry in self.earlier()}
        for finding in self.new_findings(attempt):
            entry = Entry(finding, finding.id in ruling["blocking"], self.id)
            entry.earlier = earlier.get(ruling["earlier"].get(finding.id, ""))
            if why := ruling["rejected"].get(finding.id):
                entry.decision = Decision("reject", RUNNER, why)
            if finding.id not in ruling["dropped"]:
                opened.entries.append(entry)
        self.rounds.append(opened)
        self._looked_up, self._default_cap = False, ruling["default_cap"]
        return opened

    def check_result(self, step: Step, result: Facts) -> None:
        if FIND.matches(step):
            results.check_findings(FIND.result(result), [e.finding.id for e in self.earlier()])

    def step_refused(self, attempt: Attempt) -> None:
        # The implementer tidies up its own experiments, and the user's checkout is never touched.
        judges = FIND.matches(attempt.ticket.step) or DECIDE.matches(attempt.ticket.step)
        if judges and attempt.violations and self.state.worktree:
            self._to_put_back = attempt.ticket.id

    def read_answer(self, ask: Ask, verb: Verb, text: str) -> Facts:
        return self.skills.read_answer(ask, text)

    def acted(self, outcome: Outcome) -> None:
        self.skills.acted(outcome)
        if (put_back := PUT_BACK.result(outcome)) is not None:
            self._to_put_back = ""
            if put_back:
                self.set_aside[PUT_BACK.args(outcome)["ticket"]] = put_back["saved"]
        elif skills.LOOK_UP.result(outcome) is not None:
            self._looked_up = True

    def status(self) -> ReviewStatus:
        return {"rounds": len(self.rounds), "stop_reason": self.stop_reason or None}
