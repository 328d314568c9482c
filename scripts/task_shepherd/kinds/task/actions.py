"""What the runner does for a task: make its worktree, rebase it, and remove it at the end."""

from hashlib import sha256
from pathlib import Path

from task_shepherd.engine.branch import published
from task_shepherd.engine.chores import SetUp
from task_shepherd.engine.due import Step
from task_shepherd.engine.events import StoredWorkspace, sparse
from task_shepherd.engine.names import PLAN_EDITION, Nothing
from task_shepherd.engine.records import CheckRecord, Workspace
from task_shepherd.errors import ShepherdError
from task_shepherd.kinds.review.actions import review_setup
from task_shepherd.kinds.review.model.skills import LOOK_UP
from task_shepherd.kinds.task import manual_checks
from task_shepherd.kinds.task.model import cleanup, start, verify
from task_shepherd.plan.model import Check
from task_shepherd.runner.actions import ActionContext, performs
from task_shepherd.runner.proof.before import explained, run_and_put_back
from task_shepherd.runner.proof.counts import reading
from task_shepherd.runner.proof.imports import keep_imports_inside
from task_shepherd.runner.proof.known_failures import why_not_known
from task_shepherd.runner.stack.follow import base_for
from task_shepherd.runner.workdirs import repository
from task_shepherd.runner.worktrees import unsaved_work
from task_shepherd.runner.worktrees.left_out import left_out
from task_shepherd.runner.worktrees.setup import failure_of, open_worktree, timed_setup
from task_shepherd.system.git import base, refs, worktrees
from task_shepherd.system.git.checkouts import checkout_around
from task_shepherd.system.git.files import uncommitted
from task_shepherd.system.git.merging import Worktree
from task_shepherd.text import first_of

_SKILLS = (".*/skills/verify-*/SKILL.md", ".*/skills/verify/SKILL.md", "skills/verify-*/SKILL.md")
_MOST_LISTED = 40


def pin_base(context: ActionContext, args: start.PinArgs) -> start.Pinned:
    """Choose the base commit, the branch and the folder of the plan's worktree."""
    plan, state = context.plan, context.state
    checkout = repository(plan, state)
    stacked = base_for(context.store)
    pinned = stacked or base.pin(checkout.root, args["base"])
    wanted = state.plan.worktree.branch if state.plan.worktree else ""
    root, branch = worktrees.unused_site(checkout, plan.name, wanted)
    workdir = root / plan.workdir(state.plan.workdir).relative_to(checkout.root)
    site = Workspace(str(root), str(workdir), branch, pinned.commit, pinned.ref)
    remarks = [pinned.warning, *left_out(checkout.root, pinned)]
    return {"site": sparse(site, StoredWorkspace), "remarks": list(filter(None, remarks))}


def make_worktree(context: ActionContext, args: start.WorktreeArgs) -> SetUp:
    workspace = Workspace(**args["site"])
    result = timed_setup(context.plan, context.state, [workspace])
    result["remarks"] += keep_imports_inside(context, workspace)
    return result


def check_base(context: ActionContext, args: start.BaseCommands) -> start.BaseChecked:
    """Run a task's checks before any agent has touched it."""
    checks, workdir = start.base_checks(context.state), context.workdir()
    # Failures are not reused: the user may have mended the ignored files since.
    checked = run_and_put_back(
        context, workdir, checks, "base", reuse_failures=False, every=context.state.any_proves
    )
    context.store.record(*checked.event(context.segment.id))
    red = [each for each in checked.records if not each.passed]
    return {
        "failed": [explained(context.plan, each, workdir) for each in red],
        "named": [each.run for each in red if _names_its_failures(context, each)],
    }


def _names_its_failures(context: ActionContext, record: CheckRecord) -> bool:
    """Whether `known_failures` would let this very result pass."""
    if record.outcome != "failed" or not record.counts:
        return False
    tally = reading.of_run(context.plan.path / record.log, None, context.workdir())
    if tally is None:
        return bool(record.counts["failing"])
    return not why_not_known(record.run, record.output, tally, tally.failing)


def _failures(context: ActionContext, checks: list[Check]) -> list[str]:
    records = context.run_checks(checks, context.workdir()).records
    return [failure_of(context.plan, each) for each in records if not each.passed]


def rebase(context: ActionContext, args: verify.RebaseArgs) -> verify.Rebased:
    """Bring the plan's branch onto its base, and say what is left for the implementer to mend."""
    state, segment, workspace = context.state, context.segment.id, context.state.worktree
    assert workspace
    worktree = open_worktree(context.plan, state, workspace)
    under_way: str = args.get("onto", "")
    recheck: bool = args.get("recheck", False)
    root = repository(context.plan, state).root
    if under_way:
        new = base.Base(under_way, workspace.base_ref)
    elif stacked := base_for(context.store):
        new = stacked
    elif (named := args.get("base")) is not None:
        new = base.pin(root, named)
    else:
        new = base.latest(root, workspace.base_ref, workspace.base)
    result: verify.Rebased = {"base_ref": new.ref, "remarks": [new.warning] if new.warning else []}
    if new.commit == workspace.base and not under_way:
        return result
    conflicts = _rebase_onto(worktree, workspace, new.commit)
    if worktree.rebasing:
        return {**result, "trouble": {"onto": new.commit, "conflicts": conflicts}}
    result["base"], result["head"] = new.commit, refs.head(worktree.root)
    if marked := worktree.unresolved(args.get("conflicts", [])):
        result["trouble"] = {"onto": new.commit, "conflicts": marked, "committed": True}
    elif recheck and (failed := _failures(context, state.kind(segment).checks(Step(segment)))):
        result["trouble"] = {"onto": new.commit, "failed": failed}
    return result


def _rebase_onto(worktree: Worktree, workspace: Workspace, onto: str) -> list[str]:
    """Start the rebase unless it is done or under way. Returns the files in conflict."""
    if worktree.rebasing:
        return worktree.conflicts()
    if not worktree.on_branch:
        raise ShepherdError(f"Put {worktree.root} back on the branch {workspace.branch}.")
    root, old = worktree.root, workspace.base
    # Where the base's history was rewritten, its old commits must not be replayed as ours.
    holds_dropped = not refs.is_ancestor(root, old, onto) and refs.is_ancestor(root, old, "HEAD")
    if holds_dropped or not refs.is_ancestor(root, onto, "HEAD"):
        return worktree.rebase(old if holds_dropped else onto, onto)
    return []


def find_verify_skills(context: ActionContext, args: Nothing) -> verify.VerifySurvey:
    """Look for a manual check in the worktree, and among the checkout's untracked files too."""
    found: dict[str, str] = {}
    documented = False
    for workdir in (context.workdir(), context.plan.workdir(context.state.plan.workdir)):
        checkout = checkout_around(workdir)
        for folder in dict.fromkeys((workdir, checkout.root if checkout else workdir)):
            documented = documented or manual_checks.describes_one(folder)
            for path in sorted(path for glob in _SKILLS for path in folder.glob(glob)):
                found.setdefault(path.parent.name, str(path))
    kind = context.state.kind(context.segment.id)
    assert isinstance(kind, verify.Verify)
    if found or documented or kind.has_directions or PLAN_EDITION.get(context.state) == 1:
        return {"skills": found}
    return {"skills": found, "passed": _passing_commit(context, kind.checks(Step(kind.id)))}


def _passing_commit(context: ActionContext, checks: list[Check]) -> str:
    """HEAD, if the checks pass and all is committed. Anything else is for the implementer."""
    workdir = context.workdir()
    checkout = checkout_around(workdir)
    if checkout is None or not _on_its_branch(context.state.worktree):
        return ""
    records = context.run_checks(checks, workdir).records if checks else []
    loose = set(uncommitted(checkout.root)) - context.store.read().byproducts
    loose -= unsaved_work.made_by_setup(checkout.root, loose)
    passed = all(each.passed or each.waived for each in records)
    return refs.head(checkout.root) if passed and not loose else ""


def _on_its_branch(worktree: Workspace | None) -> bool:
    return worktree is None or refs.current_branch(Path(worktree.root)) == worktree.branch


def clean_up(context: ActionContext, args: cleanup.CleanUpArgs) -> cleanup.CleanedUp:
    """Remove the plan's worktrees, or say what would be lost with them."""
    state = context.state
    checkout, workspaces = repository(context.plan, state), list(state.workspaces.values())
    known = published(state)
    found = {
        each.root: unsaved_work.unsaved_work(checkout, state, each) | _unpushed(each, known)
        for each in workspaces
    }
    found = {root: things for root, things in found.items() if things}
    digest = sha256(repr(found).encode()).hexdigest()[:16]
    if found and digest != args["given_up"]:
        text = "\n".join(_listing(root, list(things)) for root, things in found.items())
        return {"at_stake": {"text": text, "digest": digest}}
    for workspace in workspaces:
        worktrees.remove(checkout, workspace)
    return {"note": "\n".join(_removal_note(checkout.root, each, known) for each in workspaces)}


def _unpushed(workspace: Workspace, known: list[str]) -> unsaved_work.Unsaved:
    """The branch would keep these, but the user may not be finished with them."""
    if worktrees.is_gone(workspace):
        return {}
    return unsaved_work.unpushed(Path(workspace.root), "HEAD", workspace.base, *known)


def _listing(root: str, things: list[str]) -> str:
    lines = [each if each.isprintable() else repr(each) for each in first_of(things, _MOST_LISTED)]
    return "\n  ".join([f"The worktree {root} holds work that is not pushed:", *lines])


def _removal_note(root: Path, workspace: Workspace, known: list[str]) -> str:
    tip = refs.branch_tip(root, workspace.branch)
    if not tip:
        return f"Removed the worktree {workspace.root}."
    count = len(unsaved_work.unpushed(root, tip, workspace.base, *known))
    local = f", with {count} commit(s) that are not pushed" if count else ""
    return f"Removed the worktree {workspace.root}, and kept the branch {workspace.branch}{local}."


ACTIONS = dict(
    [
        performs(start.PIN_BASE, pin_base),
        performs(start.MAKE_WORKTREE, make_worktree),
        performs(start.CHECK_BASE, check_base),
        performs(verify.REBASE, rebase),
        performs(verify.FIND_SKILLS, find_verify_skills),
        performs(cleanup.CLEAN_UP, clean_up),
        # The start settles which skills the reviews use.
        performs(LOOK_UP, review_setup),
    ]
)
