"""Which skill each review uses. That is the user's choice: the runner looks it up, or asks."""

from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple, TypedDict, cast

from task_shepherd.engine.due import Act, Ask, Facts
from task_shepherd.engine.names import Action, Question, Setting
from task_shepherd.engine.records import Answer, Outcome
from task_shepherd.engine.state import State
from task_shepherd.plan.model import BUILTIN, NONE, Segment, skill_name


class ClarityOptions(TypedDict, total=False):
    """`schemas/options/clarity.schema.json`"""

    skill: str


class ReviewOptions(ClarityOptions, total=False):
    """`schemas/options/review.schema.json`"""

    base: str
    about: str
    report_only: bool


class WantedSkill(TypedDict):
    # Its key in the configuration, and what was chosen for this plan alone.
    key: str
    asked: str
    # Values that stand for `builtin`, since some reviews were asked for and cannot be left out.
    fallback: list[str]


class SetupArgs(TypedDict):
    wanted: dict[str, WantedSkill]
    lone: bool


class FoundSkill(TypedDict):
    asked: str
    # Empty: not chosen.
    name: str
    installed: bool
    path: str


class ReviewSetup(TypedDict, total=False):
    """The configuration as the runner read it. An action that found no change leaves it empty."""

    skills: dict[str, FoundSkill]
    house_rules: bool
    escalate: Mapping[str, Sequence[str]]
    trunk: str
    candidates: list[str]


class MissingSkill(TypedDict):
    key: str
    segment: str
    missing: str


class NamedSkill(TypedDict):
    skill: str


LOOK_UP: Action[SetupArgs, ReviewSetup] = Action("review_setup")
WHICH_SKILL: Question[MissingSkill, NamedSkill] = Question("review-skill", ("decide",), BUILTIN)
SETUP: Setting[ReviewSetup] = Setting("review-setup", {})
# The user's answers, by segment.
_ANSWERS: Setting[Mapping[str, str]] = Setting("review-skills", {})
_KEYS: Final = {"review": "code-review", "clarity": "clarity-review", "reviewer": "code-review"}


def options_of(segment: Segment) -> ReviewOptions:
    return cast(ReviewOptions, segment.options)


def setup(state: State) -> ReviewSetup:
    return SETUP.get(state)


def choice(state: State, segment_id: str) -> FoundSkill | None:
    """The segment's skill, or None until what is now asked for has been looked up."""
    found = setup(state).get("skills", {}).get(segment_id)
    return found if found and found["asked"] == _asked_for(state, segment_id) else None


def is_lone(state: State, segment_id: str) -> bool:
    """Whether only other reviews precede it. It is then of the branch as the user left it."""
    seen, frontier = set(), [segment_id]
    while frontier:
        each = frontier.pop()
        if not state.traits(each).reviews:
            return False
        seen.add(each)
        frontier += [need for need in state.segment(each).needs if need not in seen]
    return True


def _asked_for(state: State, segment_id: str) -> str:
    """What was chosen for this plan alone, which comes before the configuration."""
    answered = _ANSWERS.get(state).get(segment_id)
    return answered or options_of(state.segment(segment_id)).get("skill", "")


class SkillChoice(NamedTuple):
    """Settles the choice. The plan's start and each review hold one, and pass it what they hear."""

    state: State

    def due(self, *segment_ids: str) -> Ask | Act | None:
        """What is needed to settle it for these segments, or else for every review to come."""
        to_come = (each for each in self._reviews() if not self.state.finished(each))
        for segment_id in segment_ids or to_come:
            chosen = choice(self.state, segment_id)
            if chosen is None:
                return self.look_up()
            if not chosen["installed"]:
                return self._ask(segment_id, chosen["name"])
        return None

    def look_up(self) -> Act:
        wanted = {each: self._wanted(each) for each in self._reviews()}
        lone = any(is_lone(self.state, each) for each in wanted)
        return LOOK_UP({"wanted": wanted, "lone": lone}, "reading the review configuration")

    def acted(self, outcome: Outcome) -> None:
        if found := LOOK_UP.result(outcome):
            SETUP.put(self.state, found)

    def read_answer(self, ask: Ask, text: str) -> Facts:
        return NamedSkill(skill=skill_name(text)) if WHICH_SKILL.matches(ask) else {}

    def answered(self, answer: Answer) -> None:
        """Take the user's answer for every review that lacks the same skill."""
        if not WHICH_SKILL.matches(answer):
            return
        asked, answers = WHICH_SKILL.facts(answer), dict(_ANSWERS.get(self.state))
        for each in self._reviews():
            chosen = choice(self.state, each)
            lacks_it = chosen and not chosen["installed"] and chosen["name"] == asked["missing"]
            if lacks_it and self._key(each) == asked["key"]:
                answers[each] = WHICH_SKILL.reading(answer)["skill"]
        _ANSWERS.put(self.state, answers)

    def _reviews(self) -> list[str]:
        return [each for each in self.state.plan.segments if self.state.traits(each).reviews]

    def _key(self, segment_id: str) -> str:
        return _KEYS[self.state.kind_name(segment_id)]

    def _wanted(self, segment_id: str) -> WantedSkill:
        report_only: bool = options_of(self.state.segment(segment_id)).get("report_only", False)
        fallback = [NONE] if report_only else []
        if self.state.traits(segment_id).plain:
            fallback = ["", NONE]
        asked = _asked_for(self.state, segment_id)
        return {"key": self._key(segment_id), "asked": asked, "fallback": fallback}

    def _ask(self, segment_id: str, missing: str) -> Ask:
        key = self._key(segment_id)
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
        ask = WHICH_SKILL("\n".join(lines), {"key": key, "segment": segment_id, "missing": missing})
        # So that `shepherd config`, an edit of the file or installing the skill answers it too.
        return ask._replace(meanwhile=self.look_up()._replace(probe=True))
