"""Sending a plan to a remote: its journal, its files and its branch, all or nothing."""

import time
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from task_shepherd.engine import agenda, guards
from task_shepherd.engine.branch import is_task, published
from task_shepherd.engine.due import PLAN_WORKSPACE, Act, Ask, Step
from task_shepherd.engine.requests import PLAN_EDIT, PLAN_INVALID, WORKTREE_GONE, Request
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.kinds.task.model.start import wants_worktree
from task_shepherd.plan.directory import JOURNAL_FILE, PlanDir
from task_shepherd.runner.commands import command
from task_shepherd.runner.plan_edits import adopt_edit
from task_shepherd.runner.status import PlanStatus, read_status
from task_shepherd.runner.store import Store
from task_shepherd.runner.travelled import Travelled, milestones, remember, travelled
from task_shepherd.runner.worktrees.unsaved_work import made_by_setup
from task_shepherd.system.git import exchange, refs, remotes, worktrees
from task_shepherd.system.git.files import uncommitted
from task_shepherd.text import one_line
from task_shepherd.travel import claims, contents, journals
from task_shepherd.travel.contents import File
from task_shepherd.travel.manifest import (
    FORMAT,
    Branch,
    Claim,
    Manifest,
    Standing,
    is_plain_name,
    live_claim,
)
from task_shepherd.travel.remote import BRANCH_REFS, FILES, Pushed, Remote

# Their cause stays on this machine, so they do not hold up the next one.
_LOCAL_REQUESTS = (PLAN_EDIT.reason, PLAN_INVALID.reason, WORKTREE_GONE.reason)
_LONGEST_REQUEST = 2000


class Sent(NamedTuple):
    remote: str
    pushed: Pushed
    # False where the remote had all of it already.
    changed: bool
    events: int
    files: list[str]
    remarks: list[str]


class _Parcel(NamedTuple):
    """The plan at one moment."""

    state: State
    journal: bytes
    files: dict[str, File]
    branches: dict[str, Branch]
    standing: Standing
    remarks: list[str]

    @property
    def content(self) -> str:
        digest = sha256(self.journal)
        commits = sorted((key, each["commit"]) for key, each in self.branches.items())
        digest.update(repr((sorted(self.files.items()), commits)).encode())
        return digest.hexdigest()


def push_plan(
    plan: PlanDir, remote: str = "", *, claim: float = 0, force: bool = False, unasked: bool = False
) -> Sent:
    """Send the plan as it stands, also while it runs. `claim` is how long to hold it from now.

    Raises `claims.Claimed` or `claims.WentOn`, unless `force` replaces what is there.
    `unasked` is the runner's own push, which neither hands the plan over nor ships any work.
    """
    record = travelled(plan)
    to, name = Remote.around(plan.path, remote or record.remote), record.name or plan.name
    with to.turn(name):
        parcel = _pack(plan, to)

        def attempt() -> Sent:
            before = to.read(name)
            if unasked:
                _refuse_unasked(parcel, to, before)
            held = _claim_to_keep(parcel, to, before) if unasked else claims.new_claim(to, claim)
            return _send(plan, parcel, to, name, before, held, force)

        return claims.until_not_overtaken(attempt)


def _claim_to_keep(parcel: _Parcel, remote: Remote, before: Pushed | None) -> Claim | None:
    """This clone's claim as it is, unless the plan is over."""
    keeps = before and claims.holds(remote, before) and agenda.agenda(parcel.state)
    return before.manifest["claim"] if before and keeps else None


def _refuse_unasked(parcel: _Parcel, remote: Remote, before: Pushed | None) -> None:
    if before is None:
        raise NotNow(f"The plan has been removed from {remote.name}.")
    state = parcel.state
    if not any(state.traits(each).delivers for each in state.plan.segments):
        return
    # The record takes its commits along, and the user may have declined to push them.
    allowed = [before.commit, *published(state), *(each.base for each in state.workspaces.values())]
    tips = [each["commit"] for each in parcel.branches.values()]
    if exchange.heads_beyond(remote.root, tips, allowed):
        raise NotNow("Commits that were not shipped would go with it.")


def _pack(plan: PlanDir, remote: Remote) -> _Parcel:
    store = Store(plan)
    _refuse_unfit(plan, store.read(), remote)
    store.record()
    edit = adopt_edit(store)
    # Under the lock, so that the journal and the branches are of one moment.
    with store.lock():
        state, journal = store.read(), journals.history(plan)
        standing = _standing(plan, state)
        complete = not agenda.agenda(state)
        branches = contents.branches(remote.root, state, complete=complete)
    files, staying = contents.other_files(plan, state)
    remarks = ["An edit of the plan is not approved yet, and stays here."] if edit else []
    if staying:
        remarks.append(f"Copied, linked or very large, so not sent: {guards.listed(staying)}.")
    for each in state.workspaces.values():
        root = Path(each.root)
        loose = set() if worktrees.is_gone(each) else set(uncommitted(root)) - state.byproducts
        if loose := loose - made_by_setup(root, loose):
            remarks.append(f"Not committed, so it stays in {root}: {guards.listed(sorted(loose))}.")
    if not (state.worktree or complete) and wants_worktree(state):
        remarks.append("It has no branch yet. The machine that runs it first chooses its base.")
    return _Parcel(state, journal, files, branches, standing, remarks)


def _refuse_unfit(plan: PlanDir, state: State, remote: Remote) -> None:
    if not is_plain_name(plan.name):
        raise BadInput(f"A plan named {plan.name!r} cannot travel. Use a plain name.")
    follows = all(state.traits(each).follows for each in state.plan.segments)
    if not (state.worktree or wants_worktree(state) or follows):
        steps = (
            "Commit what it has done so far, add `worktree: {base: HEAD}` to its shepherd.yaml, "
            "and approve that edit."
            if state.started_at
            else "Add `worktree: {}` to its shepherd.yaml."
        )
        raise BadInput(
            f"{plan.name} works in place, among your uncommitted files, so it cannot travel. "
            f"Give it a worktree and a branch of its own. {steps}"
        )
    if state.plan.workdir and not contents.has_own_folder(plan, remote.checkout):
        raise BadInput(
            f"{plan.name} finds its `workdir` from {plan.path}, and would lie elsewhere in "
            "another clone. Only a plan in shepherds/ or .shepherd/plans/ can travel with that key."
        )
    if not plan.workdir(state.plan.workdir).is_relative_to(remote.root):
        raise BadInput(f"{plan.name} has its `workdir` outside {remote.root}, so it cannot travel.")
    if not state.worktree and wants_worktree(state) and (base := _local_base(state, remote)):
        raise BadInput(
            f"{plan.name} has no branch yet, and its base, {base}, means something else in another "
            f"clone. Let `{command('next', plan)}` make its branch here, then push it."
        )


def _local_base(state: State, remote: Remote) -> str:
    """The plan's base, if another clone that read that name would miss commits of this one."""
    setup, root = state.plan.worktree, remote.root
    base = setup.base if setup else "" if is_task(state) else "HEAD"
    commit = refs.commit_named(root, base) if base else ""
    if not commit or refs.commit_named(root, refs.REMOTES + base):
        return ""
    default = remotes.default_of(root, remote.name, ask=False)
    return "" if default and refs.is_ancestor(root, commit, refs.REMOTES + default) else base


def _standing(plan: PlanDir, state: State) -> Standing:
    """Where the plan will stand on the next machine."""
    status = read_status(plan, state)
    if status.activities or any(each.ask.reason in _LOCAL_REQUESTS for each in status.requests):
        status = _by_journal_alone(plan, state)
    return Standing(
        state=status.outcome if status.name == "complete" else status.name,
        work="agent" if status.steps else "runner" if status.acts else None,
        wake_at=status.wake_at,
        requests=[
            {"id": each.id, "reason": each.ask.reason, "text": each.ask.text[:_LONGEST_REQUEST]}
            for each in status.requests
        ],
        finished=sum(map(state.finished, state.plan.segments)),
        segments=len(state.plan.segments),
    )


def _by_journal_alone(plan: PlanDir, state: State) -> PlanStatus:
    found = PlanStatus(plan, state, state.seq, {}, {}, {}, {}, [], [])
    for segment, due, _ in agenda.agenda(state):
        if isinstance(due, Ask):
            found.requests.append(Request(segment, due))
        elif isinstance(due, Step):
            found.steps[segment] = due
        elif isinstance(due, Act):
            (found.later if due.not_before > time.time() else found.acts)[segment] = due
    return found


def _send(
    plan: PlanDir,
    parcel: _Parcel,
    remote: Remote,
    name: str,
    before: Pushed | None,
    claim: Claim | None,
    force: bool,
) -> Sent:
    remarks, content = list(parcel.remarks), parcel.content
    changed = not (before and before.manifest["content"] == content)
    if before and changed:
        remarks += _may_replace(plan, parcel, remote, before, force)
    if before and (claim or changed) and not force:
        claims.refuse_if_claimed(remote, before)
    if before and not changed:
        pushed, tip = before, before.manifest["tip"]
        stale = parcel.standing != before.manifest["standing"]
        if claim or force or claims.holds(remote, before) or (stale and not _is_claimed(before)):
            pushed = before._replace(manifest={**before.manifest, "standing": parcel.standing})
            pushed = claims.set_claim(remote, pushed, claim)
    else:
        move, tip = _branch_move(plan, parcel, remote, before, remarks)
        manifest = Manifest(
            format=FORMAT,
            name=name,
            hand_written=contents.is_hand_written(plan, remote.checkout),
            content=content,
            machine=remote.machine,
            by=remote.user,
            at=round(time.time(), 3),
            branches=parcel.branches,
            tip=tip,
            standing=parcel.standing,
            claim=claim,
        )
        pushed = _write(plan, parcel, remote, before, manifest, move)
    tips = [tip] if tip else []
    remember(plan, Travelled(remote.name, name, content, tips, milestones(parcel.state)))
    if not before and pushed.ref.startswith(BRANCH_REFS):
        remarks.append(f"{remote.name} refused a ref of the plan's own, so a branch holds it.")
    names = sorted({*parcel.state.files, *parcel.files})
    return Sent(remote.name, pushed, changed, parcel.journal.count(b"\n"), names, remarks)


def _is_claimed(pushed: Pushed) -> bool:
    return bool(live_claim(pushed.manifest))


def _may_replace(
    plan: PlanDir, parcel: _Parcel, remote: Remote, before: Pushed, force: bool
) -> list[str]:
    if not force:
        claims.refuse_if_ahead(remote, before, plan, parcel.journal)
    elif not claims.is_known(remote, before, plan, parcel.journal):
        by = one_line(before.manifest["by"])
        return [f"Replaced what {by} had pushed. That stays on the remote, as {before.commit}."]
    return []


def _branch_move(
    plan: PlanDir, parcel: _Parcel, remote: Remote, before: Pushed | None, remarks: list[str]
) -> tuple[dict[str, tuple[str, str]], str]:
    """How the remote's branch is to move, if at all, and the commit that a push last put there."""
    branch, last = parcel.branches.get(PLAN_WORKSPACE), before.manifest["tip"] if before else ""
    if branch is None:
        return {}, last
    name, commit = branch["name"], branch["commit"]
    there = remotes.tip(remote.root, remote.name, name)
    if there == commit:
        return {}, commit
    if published(parcel.state):
        # A pull request may show it, and only `ship` and `follow` have leave to change that.
        if there:
            remarks.append(f"{name} was shipped and stays as it is. Its commits go with the plan.")
        return {}, last
    ours = [last, *travelled(plan).tips]
    replaces = there and not refs.is_ancestor(remote.root, there, commit)
    if replaces and there not in ours:
        remarks.append(
            f"{name} on {remote.name} has commits that are not the plan's, and stays as it is. "
            "The plan's commits go with the plan."
        )
        return {}, last
    if replaces:
        remarks.append(f"{name} was amended or rebased, so this replaced its {there[:12]} there.")
    # Before the push, so that `ship` knows the commit even if this command is killed.
    remember(plan, travelled(plan)._replace(tips=list(filter(None, [there, commit]))))
    return {refs.HEADS + name: (there, commit)}, commit


def _write(
    plan: PlanDir,
    parcel: _Parcel,
    remote: Remote,
    before: Pushed | None,
    manifest: Manifest,
    move: dict[str, tuple[str, str]],
) -> Pushed:
    root, state = remote.root, parcel.state
    files = {JOURNAL_FILE: File(parcel.journal)} | {FILES + n: f for n, f in parcel.files.items()}
    entries = {
        path: ("100755" if file.executable else "100644", exchange.store_blob(root, file.data))
        for path, file in files.items()
    }
    tips, known = [each["commit"] for each in parcel.branches.values()], []
    if before:
        known.append(before.commit)
    commits = exchange.heads_beyond(root, contents.commits(plan, state, root, tips, known), known)
    # The user's pre-push hook sees new code, and is spared a journal that goes alone.
    workdir = Path(state.worktree.root) if state.worktree else root
    hooks_in = remotes.pushing_folder(root, workdir, remote.name) if commits else None
    return remote.write(before, manifest, entries, commits, move, hooks_in)
