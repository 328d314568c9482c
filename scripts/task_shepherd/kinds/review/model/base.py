"""What every kind of review shares: its skill, its reviewer's step, and the rounds it keeps."""

from collections.abc import Sequence
from typing import Any

from task_shepherd.engine.due import FRESH, Act, Ask, Facts, Step, Verb
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.records import Answer, Attempt, Outcome
from task_shepherd.engine.state import State
from task_shepherd.kinds.review.model import results, skills, thrash
from task_shepherd.kinds.review.model.records import IMPORTANT, Entry, Finding, Round
from task_shepherd.plan.model import REVIEWER

FIND = "find"
_PUT_BACK = "put_back"


def base_commit(state: State, segment_id: str) -> str:
    """Where the reviewed change starts, and where its policy and house rules are read."""
    given: str = state.segment(segment_id).options.get("base", "")
    if not given and skills.is_lone(state, segment_id):
        given = skills.setup(state).get("trunk", "")
    return given or (state.worktree.base if state.worktree else state.start_commit)


class Reviewing(Kind):
    default_rounds = 10

    def start(self) -> None:
        self.skills = skills.SkillChoice(self.state)
        self.rounds: list[Round] = []
        # clean, thrash, cap, user or once; empty while the rounds go on.
        self.stop_reason = ""
        # The rounds from before the segment last reopened, which do not count towards the cap.
        self.uncounted = 0
        # The tickets that changed what they were to judge, each with where that was saved.
        self.set_aside: dict[str, str] = {}
        self._meddler: Attempt | None = None
        self._looked_up = False

    def reopen(self) -> None:
        """The ledger stays, and the rounds go on counting from where they stopped."""
        self.stop_reason, self.uncounted = "", len(self.rounds)

    @property
    def entries(self) -> list[Entry]:
        return [entry for each in self.rounds for entry in each.entries]

    @property
    def max_rounds(self) -> int:
        return self.segment.max_rounds or self.default_rounds

    @property
    def at_cap(self) -> bool:
        return len(self.rounds) - self.uncounted >= self.max_rounds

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
            writes = not segment.read_only and segment.kind in ("work", "implement")
            if writes and self.state.progress[segment.id].state != "skipped":
                found.append(segment.id)
            if not (writes and nearest):
                frontier += segment.needs
        return found

    def needs_decision(self, finding: Finding) -> bool:
        return finding.severity == IMPORTANT

    def step_id(self, number: int, name: str) -> str:
        return f"{self.id}.{number}.{name}"

    def find_due(self) -> Step | Ask | Act:
        number = len(self.rounds) + 1
        prepare = None if self._looked_up else self.skills.look_up()
        step = Step(self.step_id(number, FIND), FIND, REVIEWER, FRESH, writes=False, result=FIND)
        return self.skills.due(self.id) or step._replace(facts={"round": number}, prepare=prepare)

    def put_back_due(self) -> Act | None:
        if self._meddler is None:
            return None
        ticket = self._meddler.ticket
        return Act(_PUT_BACK, {"ticket": ticket.id}, f"setting aside what {ticket.id} changed")

    def open_round(self, attempt: Attempt) -> Round:
        commit = attempt.commit or attempt.ticket.commit
        opened = Round(len(self.rounds) + 1, attempt.ticket.id, commit, attempt.content)
        opened.skill = self.skill
        opened.summary = results.summary_of(attempt.result, attempt.note)
        findings = results.findings_from(attempt.result, opened.number)
        opened.entries = [Entry(finding, self.needs_decision(finding)) for finding in findings]
        thrash.link(opened.entries, self.earlier())
        self.rounds.append(opened)
        self._looked_up = False
        return opened

    def check_result(self, step: Step, result: Facts) -> None:
        if step.brief == FIND:
            results.check_findings(result, [entry.finding.id for entry in self.earlier()])

    def step_refused(self, attempt: Attempt) -> None:
        # The implementer tidies up its own experiments, and the user's checkout is never touched.
        judges = attempt.ticket.step.brief in (FIND, "decide")
        if judges and attempt.violations and self.state.worktree:
            self._meddler = attempt

    def read_answer(self, ask: Ask, verb: Verb, text: str) -> Facts:
        return self.skills.read_answer(ask, text)

    def answered(self, answer: Answer) -> None:
        self.skills.answered(answer)

    def acted(self, outcome: Outcome) -> None:
        self.skills.acted(outcome)
        if outcome.name == _PUT_BACK:
            self._meddler = None
            if outcome.data.get("saved"):
                self.set_aside[outcome.args["ticket"]] = outcome.data["saved"]
        elif outcome.name == skills.LOOK_UP.name:
            self._looked_up = True

    def status(self) -> dict[str, Any]:
        return {"rounds": len(self.rounds), "stop_reason": self.stop_reason or None}
