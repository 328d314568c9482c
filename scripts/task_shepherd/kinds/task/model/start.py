"""What precedes the first segment: the user's choices, the worktree and the checks on its base."""

import re
from collections.abc import Mapping
from typing import NotRequired, TypedDict

from task_shepherd.engine.branch import is_task
from task_shepherd.engine.chores import Recipe, SetUp, note_setup
from task_shepherd.engine.counts import KNOWN_FAILURES, WITHHELD
from task_shepherd.engine.due import PLAN_WORKSPACE, Act, Ask, Due, End, Facts, Verb
from task_shepherd.engine.events import StoredWorkspace
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.names import Action, Nothing, Question
from task_shepherd.engine.records import Answer, Outcome, Workspace
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput
from task_shepherd.kinds.review.model.skills import SkillChoice
from task_shepherd.kinds.task.model.verify import REBASE, note_rebase
from task_shepherd.plan.model import Check, WorktreeSetup
from task_shepherd.text import joined


class PinArgs(TypedDict):
    base: str


class Pinned(TypedDict):
    remarks: list[str]
    site: StoredWorkspace


class WorktreeArgs(Recipe):
    site: StoredWorkspace


class BaseCommands(TypedDict):
    commands: list[str]


class BaseChecked(TypedDict):
    failed: list[str]
    # The failed commands whose output names the failing tests.
    named: NotRequired[list[str]]


class Preapproved(TypedDict):
    categories: list[str]


PIN_BASE: Action[PinArgs, Pinned] = Action("pin_base")
MAKE_WORKTREE: Action[WorktreeArgs, SetUp] = Action("make_worktree", needs_worktree=False)
CHECK_BASE: Action[BaseCommands, BaseChecked] = Action("check_base")
PREAPPROVE: Question[Preapproved, Nothing] = Question("preapprove")
RED_BASE: Question[Nothing, Nothing] = Question("red-base")
NAMED_RED_BASE: Question[BaseCommands, Nothing] = Question(
    RED_BASE.reason, ("approve", "decline", "decide"), "known failures"
)
RED_BASE_DECLINED: Question[Nothing, Nothing] = Question("red-base-declined", ("resume",))
_BARE = (
    "They ran in a fresh worktree, which has ignored files and installed dependencies only by "
    "`worktree.copy` and `worktree.setup` in the plan."
)


def wants_worktree(state: State) -> bool:
    if all(state.traits(each).follows for each in state.plan.segments):
        return False
    return state.plan.worktree is not None or bool(state.side_by_side) or is_task(state)


def base_checks(state: State) -> list[Check]:
    """The checks of the plan and of its first task. A plan with no task has none."""
    tasks = [each for each in state.plan.segments.values() if state.traits(each.id).task]
    return list(dict.fromkeys([*state.plan.checks, *tasks[0].checks])) if tasks else []


class Start(Kind):
    def start(self) -> None:
        self.skills = SkillChoice(self.state)
        self.confirmed = self.declined = False
        # The plan's `worktree` as far as it is carried out. The user may still be mending it.
        self.pinned: str | None = None
        self.made: WorktreeArgs | None = None
        # Journalled before it is made, so that a crash pins no second base.
        self.site: StoredWorkspace | None = None
        self.remarks: list[str] = []
        # The commands that were run on the base, and their failures.
        self.checked: list[str] = []
        self.red: list[str] = []
        self.named: list[str] = []

    def reopen(self) -> None:
        """An edit has called for a worktree. What is settled stays settled."""

    def arrived(self, remotes: Mapping[str, str]) -> None:
        if (here := self.state.worktree) and self.site and self.made:
            self.site = {**self.site, "root": here.root, "workdir": here.workdir}
            self.made = {**self.made, "site": self.site}
        else:
            self.site = None

    def due(self) -> Due:
        asked = self._confirmation() or self.skills.due()
        return asked or self._worktree() or self._base() or End(note=joined("\n", *self.remarks))

    def _confirmation(self) -> Ask | None:
        categories = list(self.state.plan.preapprove)
        if self.confirmed or not categories:
            return None
        text = (
            f"The plan preapproves these kinds of change: {', '.join(categories)}.\n"
            "Approve to let the shepherd decide them without asking you. "
            "Decline to be asked each time."
        )
        return PREAPPROVE(text, {"categories": categories})

    def _worktree(self) -> Act | None:
        state = self.state
        if not wants_worktree(state):
            return None
        # With no word on worktrees, a plan works on what the user has checked out.
        setup = state.plan.worktree or WorktreeSetup(base="" if is_task(state) else "HEAD")
        if self.pinned != setup.base or self.site is None:
            find = REBASE if state.worktree else PIN_BASE
            return find({"base": setup.base}, "finding the base commit")
        args = WorktreeArgs(site=self.site, copy=list(setup.copy), setup=list(setup.setup))
        doing = "making the worktree and running `setup`" if setup.setup else "making the worktree"
        return None if args == self.made else MAKE_WORKTREE(args, doing)

    def _base(self) -> Act | Ask | None:
        worktree, commands = self.state.worktree, [each.run for each in base_checks(self.state)]
        if worktree is None or not commands:
            return None
        if self.checked != commands:
            return CHECK_BASE({"commands": commands}, "running the checks on the base")
        return self._red_base(worktree) if self.red else None

    def _red_base(self, worktree: Workspace) -> Ask:
        base = joined(" at ", worktree.base_ref, worktree.base[:12])
        found = "\n".join([f"The checks already fail on the base ({base}).", *self.red, _BARE])
        if self.declined:
            advice = "Mend the base or the plan. Resuming fetches the base and runs them again."
            return RED_BASE_DECLINED(f"{found}\n{advice}", {})
        advice = "Approve to start regardless: the task must then make them pass. Decline to wait."
        if self.named:
            other = (
                "Or decide `known failures`: the tests named above may then go on failing, "
                "but no others."
            )
            return NAMED_RED_BASE(f"{found}\n{advice}\n{other}", {"commands": self.named})
        return RED_BASE(f"{found}\n{advice}", {})

    def read_answer(self, ask: Ask, verb: Verb, text: str) -> Facts:
        if RED_BASE.matches(ask) and verb == "decide":
            if re.fullmatch(r"\W*known[ _-]+failures?\W*", text, re.I):
                return {}
            raise BadInput("Say `known failures`, or else approve or decline.")
        return self.skills.read_answer(ask, text)

    def answered(self, answer: Answer) -> None:
        self.skills.answered(answer)
        if PREAPPROVE.matches(answer):
            self.confirmed = True
            if answer.verb == "decline":
                WITHHELD.put(self.state, PREAPPROVE.facts(answer)["categories"])
        elif RED_BASE.matches(answer) and answer.verb == "approve":
            chose = "The user chose to start although the checks fail on the base."
            self.remarks, self.red = [*self.remarks, chose, answer.note], []
        elif NAMED_RED_BASE.matches(answer) and answer.verb == "decide":
            commands = NAMED_RED_BASE.facts(answer)["commands"]
            KNOWN_FAILURES.put(self.state, [*KNOWN_FAILURES.get(self.state), *commands])
            chose = "The user chose that the tests which fail on the base may go on failing."
            self.remarks, self.red = [*self.remarks, chose, answer.comment], []
        elif RED_BASE.matches(answer):
            self.declined = True
        elif RED_BASE_DECLINED.matches(answer):
            self.pinned = None

    def acted(self, outcome: Outcome) -> None:
        self.skills.acted(outcome)
        if (pinned := PIN_BASE.result(outcome)) is not None:
            self.pinned, self.site = PIN_BASE.args(outcome)["base"], pinned["site"]
            self.remarks += pinned["remarks"]
        elif (made := MAKE_WORKTREE.result(outcome)) is not None:
            self.made, self.checked = MAKE_WORKTREE.args(outcome), []
            self.remarks += [each for each in made["remarks"] if each not in self.remarks]
            note_setup(self.state, {"copy": self.made["copy"], "setup": self.made["setup"]}, made)
            if not self.state.worktree:
                self.state.add_worktree(PLAN_WORKSPACE, Workspace(**self.made["site"]))
        elif (rebased := REBASE.result(outcome)) is not None:
            note_rebase(self.state, rebased)
            self.pinned, self.checked = REBASE.args(outcome)["base"], []
            self.remarks += rebased["remarks"]
        elif (checked := CHECK_BASE.result(outcome)) is not None:
            self.checked, self.red = CHECK_BASE.args(outcome)["commands"], checked["failed"]
            self.named, self.declined = checked.get("named", []), False
