"""Which skill each review uses. That is the user's choice: the runner looks it up, or asks."""

import re
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Final, NamedTuple, NotRequired, TypedDict, cast

from task_shepherd.engine.due import Act, Ask, Facts
from task_shepherd.engine.names import Action, Question, Setting
from task_shepherd.engine.records import Answer, Outcome
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput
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
    # The user's answers that are to be saved in the configuration, by key.
    keep: NotRequired[Mapping[str, str]]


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
    # All skills are asked for at once. Plans that the first release began ask for each in turn.
    one_question: bool


class MissingSkill(TypedDict):
    key: str
    segment: str
    missing: str


class NamedSkill(TypedDict):
    skill: str


class MissingSkills(TypedDict):
    # By key: the skill that is not installed, or nothing where none was chosen.
    missing: dict[str, str]


class NamedSkills(TypedDict):
    skills: dict[str, str]
    keep: bool


LOOK_UP: Action[SetupArgs, ReviewSetup] = Action("review_setup")
WHICH_SKILL: Question[MissingSkill, NamedSkill] = Question("review-skill", ("decide",), BUILTIN)
WHICH_SKILLS: Question[MissingSkills, NamedSkills] = Question(
    WHICH_SKILL.reason, ("decide",), BUILTIN
)
SETUP: Setting[ReviewSetup] = Setting("review-setup", {})
# The user's answers, by segment.
_ANSWERS: Setting[Mapping[str, str]] = Setting("review-skills", {})
_TO_KEEP: Setting[Mapping[str, str]] = Setting("review-skills-to-keep", {})
_FOR_GOOD = re.compile(r"^\s*always\b|\b(always|for good)[\s.!]*$", re.IGNORECASE)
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
                together: bool = setup(self.state).get("one_question", False)
                ask = self._ask_all() if together else self._ask(segment_id, chosen["name"])
                # So that `shepherd config`, an edit of the file or installing the skill answers it.
                return ask._replace(meanwhile=self.look_up()._replace(probe=True))
        return None

    def look_up(self) -> Act:
        wanted = {each: self._wanted(each) for each in self._reviews()}
        lone = any(is_lone(self.state, each) for each in wanted)
        args = SetupArgs(wanted=wanted, lone=lone)
        if keep := _TO_KEEP.get(self.state):
            args["keep"] = keep
        return LOOK_UP(args, "reading the review configuration")

    def acted(self, outcome: Outcome) -> None:
        if found := LOOK_UP.result(outcome):
            SETUP.put(self.state, found)
        if found is not None:
            _TO_KEEP.put(self.state, {})

    def read_answer(self, ask: Ask, text: str) -> Facts:
        if not WHICH_SKILL.matches(ask):
            return {}
        if setup(self.state).get("one_question"):
            return _read_skills(list(WHICH_SKILLS.facts(ask)["missing"]), text)
        return NamedSkill(skill=skill_name(text))

    def answered(self, answer: Answer) -> None:
        """Take the user's answer for every review that lacks the same skill."""
        if not WHICH_SKILL.matches(answer):
            return
        if setup(self.state).get("one_question"):
            missing, said = WHICH_SKILLS.facts(answer)["missing"], WHICH_SKILLS.reading(answer)
        else:
            asked, skill = WHICH_SKILL.facts(answer), WHICH_SKILL.reading(answer)["skill"]
            missing = {asked["key"]: asked["missing"]}
            said = NamedSkills(skills={asked["key"]: skill}, keep=False)
        answers = {
            each: said["skills"][key]
            for each, name in self._lacking().items()
            if missing.get(key := self._key(each)) == name and key in said["skills"]
        }
        _ANSWERS.put(self.state, {**_ANSWERS.get(self.state), **answers})
        _TO_KEEP.put(self.state, said["skills"] if said["keep"] else {})

    def _lacking(self) -> dict[str, str]:
        """The reviews with no skill to use, each with the name that was chosen, if any."""
        chosen = {each: choice(self.state, each) for each in self._reviews()}
        return {each: it["name"] for each, it in chosen.items() if it and not it["installed"]}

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
        return WHICH_SKILL(
            "\n".join(lines), {"key": key, "segment": segment_id, "missing": missing}
        )

    def _ask_all(self) -> Ask:
        missing: dict[str, str] = {}
        for segment_id, name in self._lacking().items():
            if not self.state.finished(segment_id):
                missing.setdefault(self._key(segment_id), name)
        missing = {key: missing[key] for key in dict.fromkeys(_KEYS.values()) if key in missing}
        reviews = " and the ".join(key.replace("-", " ") for key in missing)
        absent = filter(None, dict.fromkeys(missing.values()))
        lines = [
            *(f"The skill `{name}` is not installed." for name in absent),
            f"Which skill shall do the {reviews}?",
            *(f"  {name}" for name in setup(self.state).get("candidates", ())),
            f"  {BUILTIN}: Task Shepherd's own review",
            f"  {NONE}: skip the review",
        ]
        if len(missing) > 1:
            lines.append(f'Name one for both, or one for each in that order: "{BUILTIN}, {NONE}".')
        lines.append(f'To keep the answer for later plans too, add a word: "{BUILTIN} always".')
        return WHICH_SKILLS("\n".join(lines), {"missing": missing})


def _read_skills(keys: list[str], text: str) -> NamedSkills:
    """From `NAME`, `NAME, NAME` or `KEY=NAME`, each perhaps with `always`."""
    rest, keep = _FOR_GOOD.subn("", text.strip())
    words = re.sub(r"\s*=\s*|:\s+", "=", rest).replace(",", " ").split()
    names = [word for word in words if word.lower() != "and"]
    by_key = dict(name.split("=", 1) for name in names if "=" in name)
    if not by_key and len(names) in (1, len(keys)):
        by_key = dict(zip(keys, cycle(names)))
    elif not names or len(by_key) != len(names) or not by_key.keys() <= set(keys):
        each = " ".join(f"{key}=NAME" for key in keys)
        raise BadInput(f"Give one skill's name, `{BUILTIN}` or `{NONE}`, or else: {each}")
    return {"skills": {key: skill_name(name) for key, name in by_key.items()}, "keep": bool(keep)}
