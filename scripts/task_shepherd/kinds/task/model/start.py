"""What precedes the first segment: the user's choices, the worktree and the checks on its base."""

from task_shepherd.engine.branch import is_task
from task_shepherd.engine.due import PLAN_WORKSPACE, Act, Ask, Due, End, Facts, Verb
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.records import Answer, Outcome, Workspace
from task_shepherd.engine.state import State
from task_shepherd.kinds.review.model.escalation import WITHHELD
from task_shepherd.kinds.review.model.skills import SkillChoice
from task_shepherd.plan.model import Check, WorktreeSetup

_BARE = (
    "They ran in a fresh worktree, which has ignored files and installed dependencies only by "
    "`worktree.copy` and `worktree.setup` in the plan."
)


def wants_worktree(state: State) -> bool:
    # Following pull requests takes a worktree for each, and none for the plan.
    if all(segment.kind == "follow" for segment in state.plan.segments.values()):
        return False
    return state.plan.worktree is not None or bool(state.side_by_side) or is_task(state)


def base_checks(state: State) -> list[Check]:
    """Those of the task. A plan with no `implement` segment has none."""
    tasks = [each for each in state.plan.segments.values() if each.kind == "implement"]
    own = tasks[0].checks if tasks else ()
    return list(dict.fromkeys([*state.plan.checks, *own])) if tasks else []


class Start(Kind):
    def start(self) -> None:
        self.skills = SkillChoice(self.state)
        self.confirmed = False
        # The plan's `worktree` as far as it is carried out. The user may still be mending it.
        self.pinned: str | None = None
        self.furnished: Facts = {}
        # Journalled before it is made, so that a crash pins no second base.
        self.site: Facts = {}
        self.remarks: list[str] = []
        self.checked: Facts = {}
        self.red: list[str] = []
        self.declined = False

    def reopen(self) -> None:
        """An edit has called for a worktree. What is settled stays settled."""

    def due(self) -> Due:
        asked = self._confirmation() or self.skills.due()
        return asked or self._worktree() or self._base() or End(note="\n".join(self.remarks))

    def _confirmation(self) -> Ask | None:
        categories = list(self.state.plan.preapprove)
        if self.confirmed or not categories:
            return None
        text = (
            f"The plan preapproves these kinds of change: {', '.join(categories)}.\n"
            "Approve to let the shepherd decide them without asking you. "
            "Decline to be asked each time."
        )
        return Ask("preapprove", text, facts={"categories": categories})

    def _worktree(self) -> Act | None:
        state = self.state
        if not wants_worktree(state):
            return None
        # With no word on worktrees, a plan works on what the user has checked out.
        setup = state.plan.worktree or WorktreeSetup(base="" if is_task(state) else "HEAD")
        if self.pinned != setup.base:
            action = "rebase" if state.worktree else "pin_base"
            return Act(action, {"base": setup.base}, "finding the base commit")
        args = {"site": self.site, "copy": list(setup.copy), "setup": list(setup.setup)}
        return (
            None
            if args == self.furnished
            else Act("make_worktree", args, "making the worktree", needs_worktree=False)
        )

    def _base(self) -> Act | Ask | None:
        worktree, commands = self.state.worktree, [each.run for each in base_checks(self.state)]
        if worktree is None or not commands:
            return None
        if self.checked.get("commands") != commands:
            return Act("check_base", {"commands": commands}, "running the checks on the base")
        return self._red_base(worktree) if self.red else None

    def _red_base(self, worktree: Workspace) -> Ask:
        base = f"{worktree.base_ref} at {worktree.base[:12]}".removeprefix(" at ")
        found = "\n".join([f"The checks already fail on the base ({base}).", *self.red, _BARE])
        if self.declined:
            advice = "Mend the base or the plan. Resuming fetches the base and runs them again."
            return Ask("red-base-declined", f"{found}\n{advice}", ("resume",))
        advice = "Approve to start regardless: the task must then make them pass. Decline to wait."
        return Ask("red-base", f"{found}\n{advice}")

    def read_answer(self, ask: Ask, verb: Verb, text: str) -> Facts:
        return self.skills.read_answer(ask, text)

    def answered(self, answer: Answer) -> None:
        self.skills.answered(answer)
        if answer.reason == "preapprove":
            self.confirmed = True
            if answer.verb == "decline":
                WITHHELD.put(self.state, answer.facts["categories"])
        elif answer.reason == "red-base" and answer.verb == "approve":
            self.remarks += ["The user chose to start although the checks fail on the base."]
            self.remarks += [answer.note] * bool(answer.note)
            self.red = []
        elif answer.reason == "red-base":
            self.declined = True
        elif answer.reason == "red-base-declined":
            self.pinned = None

    def acted(self, outcome: Outcome) -> None:
        self.skills.acted(outcome)
        args, data = outcome.args, outcome.data
        self.remarks += data.get("remarks", ())
        if outcome.name == "pin_base":
            self.pinned, self.site = args["base"], data["site"]
        elif outcome.name == "make_worktree":
            self.state.workspaces.setdefault(PLAN_WORKSPACE, Workspace(**self.site))
            self.furnished, self.checked = args, {}
        elif outcome.name == "rebase":
            self.state.move_branch(
                PLAN_WORKSPACE, data.get("head", ""), data.get("base", ""), data["base_ref"]
            )
            self.pinned, self.checked = args["base"], {}
        elif outcome.name == "check_base":
            self.checked, self.red, self.declined = args, list(data["failed"]), False
