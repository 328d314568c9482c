"""Running a plan's checks on one commit, in a worktree that is made for that and then removed."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from task_shepherd.engine.due import PLAN_WORKSPACE
from task_shepherd.engine.guards import listed
from task_shepherd.engine.records import Workspace
from task_shepherd.engine.requests import describe_failure
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.model import Check
from task_shepherd.runner import workdirs
from task_shepherd.runner.checks import Checker
from task_shepherd.runner.worktrees.setup import prepare_worktree
from task_shepherd.system.git import refs, worktrees
from task_shepherd.system.git.checkouts import Checkout
from task_shepherd.text import joined
from task_shepherd.travel.audit.evidence import Item
from task_shepherd.travel.contents import File
from task_shepherd.travel.pull import write_file


def rerun(
    checkout: Checkout,
    workdir: Path,
    state: State,
    files: Mapping[str, File],
    commit: str,
    checks: Sequence[Check],
) -> list[Item]:
    """`workdir` is the plan's in this checkout. No result is reused. It changes `state`."""
    if not workdir.is_relative_to(checkout.root):
        raise BadInput(f"The plan's `workdir` is {workdir}, outside this repository.")
    root, branch = worktrees.unused_site(checkout, f"audit-{os.urandom(4).hex()}")
    site = Workspace(str(root), str(root / workdir.relative_to(checkout.root)), branch, commit)
    state.plan = state.plan._replace(workdir=str(workdir))
    state.workspaces = {PLAN_WORKSPACE: site}
    state.passes, state.failures, state.waivers = {}, {}, {}
    with TemporaryDirectory(prefix="shepherd-audit-") as scratch:
        plan = PlanDir(Path(scratch).resolve(), checkout)
        for name, file in files.items():
            write_file(plan.path / name, file)
        try:
            return _run_all(plan, state, site, checks)
        finally:
            worktrees.remove(checkout, site)
            refs.delete_branch(checkout.root, branch, refs.branch_tip(checkout.root, branch))


def _run_all(plan: PlanDir, state: State, site: Workspace, checks: Sequence[Check]) -> list[Item]:
    try:
        prepare_worktree(plan, state, site)
    except ShepherdError as error:
        # Its log goes with the scratch folder.
        why = str(error).partition("\nLog: ")[0]
        return [_item(each, site, False, f"could not run again: {why}") for each in checks]
    return [_run(plan, state, site, each) for each in checks]


def _run(plan: PlanDir, state: State, site: Workspace, check: Check) -> Item:
    checkpoints = workdirs.checkpoints_in(plan, state, Path(site.workdir))
    checked = Checker(plan, state, checkpoints, "audit").run([check._replace(cache=False)])
    record = checked.records[-1]
    committed = checkpoints.digests(checkpoints.of_commit(site.base), checked.changes)
    # Each check must see the tree that is audited.
    if rewritten := {path: digest for path, digest in committed.items() if digest}:
        checkpoints.put(rewritten)
    if not record.passed:
        outcome = joined("\n", "failed when run again", describe_failure(record), record.output)
        return _item(check, site, False, outcome)
    if rewritten:
        return _item(check, site, False, f"rewrote {listed(list(rewritten))} when run again")
    but = ", but for known failures" if record.known_failures else ""
    return _item(check, site, True, f"passed when run again{but}")


def _item(check: Check, site: Workspace, holds: bool, outcome: str) -> Item:
    return Item(kind="check", name=check.run, holds=holds, outcome=outcome, commit=site.base)
