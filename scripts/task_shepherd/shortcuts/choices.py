"""Completing a new plan: from the flags, then the defaults, then what the project suggests."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from task_shepherd.config.defaults import read_defaults, with_defaults
from task_shepherd.errors import BadInput
from task_shepherd.plan.create import check_entries
from task_shepherd.plan.find import project_root
from task_shepherd.plan.model import Document, WorktreeSetup, skill_name
from task_shepherd.runner.user import the_user
from task_shepherd.runner.worktrees.left_out import left_out
from task_shepherd.shortcuts.conventions import Conventions, usual
from task_shepherd.system.git import base
from task_shepherd.system.git.checkouts import checkout_around

# Where a plan works: in place; on a branch from the remote's default one, or from what the user
# has checked out; or on that last only if a worktree would need anything.
Site = Literal["in place", "trunk", "head", "head if needed"]
CheckEntries = list[str | Document]


class Choices(NamedTuple):
    checks: Sequence[str] = ()
    worktree: WorktreeSetup = WorktreeSetup()
    unsupervised: bool = False
    code_review: str = ""
    clarity_review: str = ""
    prove: bool = False
    known_failures: bool = False


class Draft:
    """A plan that is being completed, and what the user is to be told about it."""

    def __init__(self, name: str, choices: Choices) -> None:
        self.choices, self.root = choices, project_root()
        self.defaults = read_defaults(self.root, name)
        # What was proposed or taken from elsewhere, and what of the checkout a worktree will lack.
        self.remarks: list[str] = []
        self.lacking: list[str] = []

    @cached_property
    def usual(self) -> Conventions:
        return usual(self.root)

    def checks(self, *, propose: bool = True) -> CheckEntries:
        """Those of `--check`, else the default ones, else the project's usual test command."""
        entries: CheckEntries = list(self.choices.checks)
        if not entries and "checks" in self.defaults:
            entries = self.defaults["checks"]
            self.remarks += [f"A check from `defaults`: {command_of(each)}" for each in entries]
        elif not entries and propose and (test := self.usual.test):
            entries = [test]
            self.remarks.append(f"No --check was given. Proposed the usual test command: {test}")
        if not (entries and self.choices.known_failures):
            return entries or check_entries([], self.choices.known_failures)
        whole = [each if isinstance(each, dict) else {"run": each} for each in entries]
        return [{**each, "known_failures": True} for each in whole]

    def completed(self, plan: Document, site: Site, checks: CheckEntries) -> Document:
        """`checks` are added to the plan's own."""
        flags = self.choices.worktree
        given = given_keys(base=flags.base, after=flags.after, copy=flags.copy, setup=flags.setup)
        plan = plan | given_keys(mode="unsupervised" if self.choices.unsupervised else "")
        if site == "head if needed":
            needed = self.defaults.get("worktree") or self.usual.setup or self.usual.copy
            site = "head" if needed and checkout_around(self.root) else "in place"
        if given or site != "in place":
            plan["worktree"] = {**plan.get("worktree", {}), **given}
        plan |= given_keys(checks=[*plan.get("checks", []), *checks])
        if self.choices.prove:
            plan.setdefault("prove", True)
        plan, remarks = with_defaults(plan, self.defaults, without=["checks"])
        self.remarks += remarks
        if "worktree" in plan:
            plan["worktree"] = self._worktree(plan["worktree"], site)
        return plan | {"segments": [self._with_skill(each) for each in plan["segments"]]}

    def _worktree(self, written: Document, site: Site) -> Document:
        if checkout_around(self.root) is None:
            raise BadInput(
                f"The task needs a git worktree, and {self.root} is in no git repository. "
                "Run `git init` and make a first commit, or use `shepherd do`."
            )
        if "after" in written:
            worktree = {key: value for key, value in written.items() if key != "base"}
        else:
            worktree = given_keys(base=self._base(written, site)) | written
        if "copy" not in written and (copy := self.usual.copy):
            worktree["copy"] = copy
            self.remarks.append(f"Proposed to copy into the worktree: {', '.join(copy)}")
        if "setup" not in written and (setup := self.usual.setup):
            worktree["setup"] = setup
            self.remarks.append(f"Proposed to set the worktree up with: {'; '.join(setup)}")
            self.remarks.append("That runs unless you change `worktree.setup` in the plan.")
            self.lacking += self.usual.setup_warnings()
        return worktree

    def _base(self, written: Document, site: Site) -> str:
        if wanted := written.get("base", "HEAD" if site == "head" else ""):
            start = base.last_known(self.root, wanted) or base.pin(self.root, wanted)
        else:
            start, wanted = base.default(self.root)
        self.lacking += filter(None, [start.warning, *left_out(self.root, start)])
        return str(wanted)

    def _with_skill(self, segment: Document) -> Document:
        skills = {"review": self.choices.code_review, "clarity": self.choices.clarity_review}
        skill = skills.get(segment.get("kind", ""))
        return with_options(segment, skill=skill_name(skill)) if skill else segment


def require_user_for_skills(choices: Choices) -> None:
    if choices.code_review or choices.clarity_review:
        the_user("new --code-review" if choices.code_review else "new --clarity-review")


def with_options(segment: Document, **options: object) -> Document:
    return segment | given_keys(options={**segment.get("options", {}), **given_keys(**options)})


def given_keys(**keys: object) -> Document:
    return {key: value for key, value in keys.items() if value}


def command_of(check: str | Document) -> str:
    return check if isinstance(check, str) else str(check["run"])
