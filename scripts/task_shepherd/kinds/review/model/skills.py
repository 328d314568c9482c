"""Which skill each review uses. That is the user's choice: the runner looks it up, or asks."""

from typing import NamedTuple

from task_shepherd.engine.due import Act, Ask, Facts
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.records import Answer, Outcome
from task_shepherd.engine.state import State
from task_shepherd.plan.model import BUILTIN, NONE, skill_name

REASON = "review-skill"
ACTION = "review_setup"
# Keys in `State.settings`: what the action last found, and the user's answers by segment.
_FOUND = "review-setup"
_ANSWERS = "review-skills"
_KEYS = {"review": "code-review", "clarity": "clarity-review", "reviewer": "code-review"}


class Choice(NamedTuple):
    # Empty: not chosen.
    name: str
    installed: bool


def setup(state: State) -> Facts:
    """The configuration as the runner last read it: see `actions/review_setup.py`."""
    found: Facts = state.settings.get(_FOUND, {})
    return found


def choice(state: State, segment_id: str) -> Choice | None:
    """None until it has been looked up."""
    found = setup(state).get("skills", {}).get(segment_id)
    if found is None or found["asked"] != _asked_for(state, segment_id):
        return None
    return Choice(found["name"], found["installed"])


def look_up(state: State) -> Act:
    wanted = {
        each: {
            "key": _KEYS[state.kind_name(each)],
            "asked": _asked_for(state, each),
            "fallback": _fallback(state, each),
        }
        for each in _reviews(state)
    }
    args = {"wanted": wanted, "lone": any(is_lone(state, each) for each in wanted)}
    return Act(ACTION, args, "reading the review configuration")


def is_lone(state: State, segment_id: str) -> bool:
    """A review that only other reviews precede is of the branch as the user left it."""
    seen, frontier = set(), [segment_id]
    while frontier:
        each = frontier.pop()
        if state.kind_name(each) not in _KEYS:
            return False
        seen.add(each)
        frontier += [need for need in state.segment(each).needs if need not in seen]
    return True


def _reviews(state: State) -> list[str]:
    return [each for each in state.plan.segments if state.kind_name(each) in _KEYS]


def _asked_for(state: State, segment_id: str) -> str:
    """What was chosen for this plan alone, which comes before the configuration."""
    answered: str = state.settings.get(_ANSWERS, {}).get(segment_id, "")
    return answered or str(state.segment(segment_id).options.get("skill", ""))


def _fallback(state: State, segment_id: str) -> list[str]:
    """Values that stand for `builtin`, since some reviews were asked for and cannot be left out."""
    if state.kind_name(segment_id) == "reviewer":
        return ["", NONE]
    return [NONE] if state.segment(segment_id).options.get("report_only") else []


class SkillChoice(Kind):
    """A base for the kinds that settle the choice: the opening, and each review itself."""

    def skills_due(self, *segment_ids: str) -> Ask | Act | None:
        """For these segments, or else for every review that is still to come."""
        state = self.state
        for segment_id in segment_ids or [e for e in _reviews(state) if not state.finished(e)]:
            chosen = choice(state, segment_id)
            if chosen is None:
                return look_up(state)
            if not chosen.installed:
                return self._ask_for_skill(segment_id, chosen.name)
        return None

    def _ask_for_skill(self, segment_id: str, missing: str) -> Ask:
        key = _KEYS[self.state.kind_name(segment_id)]
        lines = [f"The skill `{missing}` is not installed."] if missing else []
        lines += [
            f"Which skill shall do the {key.replace('-', ' ')} (`{key}`)?",
            *(f"  {name}" for name in setup(self.state).get("candidates", ())),
            f"  {BUILTIN}: Task Shepherd's own lenses",
            f"  {NONE}: skip this review",
            "`decide` answers for this plan.",
        ]
        if not _asked_for(self.state, segment_id):
            lines[-1] += f" `shepherd config {key} NAME` answers for good."
        facts = {"key": key, "segment": segment_id, "missing": missing}
        # So that `shepherd config`, an edit of the file or installing the skill answers it too.
        look_again = look_up(self.state)._replace(probe=True)
        return Ask(REASON, "\n".join(lines), ("decide",), facts, BUILTIN, look_again)

    def acted(self, outcome: Outcome) -> None:
        if outcome.name == ACTION and outcome.data:
            self.state.settings[_FOUND] = outcome.data

    def read_answer(self, ask: Ask, verb: str, text: str) -> Facts:
        return {"skill": skill_name(text)} if ask.reason == REASON else {}

    def answered(self, answer: Answer) -> None:
        if answer.reason != REASON:
            return
        state, facts = self.state, answer.facts
        alike = [
            each
            for each in _reviews(state)
            if _KEYS[state.kind_name(each)] == facts["key"]
            and choice(state, each) == Choice(facts["missing"], False)
        ]
        answers = state.settings.setdefault(_ANSWERS, {})
        answers.update(dict.fromkeys(alike, answer.reading["skill"]))
