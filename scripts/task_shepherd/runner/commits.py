"""Committed work: requiring it of an agent, and the few commits that the runner makes itself."""

import re
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from pathlib import PurePath

from task_shepherd.engine import guards
from task_shepherd.plan.model import REVIEWER
from task_shepherd.runner.checkpoints.model import Change, Checkpoint
from task_shepherd.runner.committing import messages
from task_shepherd.runner.committing.attempt import (
    MOST_TRIES,
    never_settles,
    try_commit,
    unstage_unchecked,
)
from task_shepherd.runner.committing.rewrites import Rewrites
from task_shepherd.runner.judge import Judge, Verdict
from task_shepherd.runner.worktrees.unsaved_work import made_by_setup
from task_shepherd.system.files import file_name
from task_shepherd.system.git import commit_setup, refs
from task_shepherd.system.git.errors import GitFailed, NeedsUser
from task_shepherd.system.git.rollback import Rollback, take_back_unjudged
from task_shepherd.system.git.stale_locks import require_unlocked
from task_shepherd.system.ignores import OUTSIDE
from task_shepherd.text import fence

NOT_COMMITTED = "Not committed:"
_UNNEST = (
    "Move that `.git` out of the worktree, `git rm --cached` the folder if git lists it, and add "
    "its files."
)


def before_checks(judge: Judge) -> None:
    """Clear up after a runner that was killed, and prepare for this one to be."""
    if judge.workspace and judge.step.writes:
        require_unlocked(judge.checkpoints.root, judge.workspace.branch)
        take_back_unjudged(judge.checkpoints.root)
    _expect_rewrites(judge)


def _expect_rewrites(judge: Judge) -> None:
    if judge.step.committed and judge.checkpoints.trees:
        Rewrites(judge.checkpoints, judge.ticket.id).expect()


def git_violations(judge: Judge, start: Checkpoint, verdict: Verdict) -> list[str]:
    """What is wrong with the branch and its commits, as opposed to the files."""
    checkpoints, workspace, end = judge.checkpoints, judge.workspace, verdict.checked.after
    if not judge.step.writes:
        pinned = judge.step.role == REVIEWER or not judge.state.traits(judge.ticket.segment).plain
        moved = pinned and end.head != start.head
        return [f"This step may change nothing, but HEAD moved from {start.head}."] if moved else []
    if workspace and workspace.branch and refs.current_branch(checkpoints.root) != workspace.branch:
        return [f"The worktree must be on the branch {workspace.branch}, with no rebase under way."]
    if (workspace or judge.step.committed) and (nested := _bare_pointers(judge, start, verdict)):
        return [
            f"git holds only a pointer to {guards.listed(nested)}, and none of the files, because "
            f"of a `.git` in there. {_UNNEST} For a submodule, use `git submodule add`."
        ]
    if judge.step.committed and (
        paths := _left_by_agent(judge, verdict) + _excluded(judge, start, end)
    ):
        folders = {folder for path in paths for folder in PurePath(path).parents[:-1]}
        inner = sorted(str(each) for each in folders if (checkpoints.root / each / ".git").is_dir())
        hint = f" {guards.listed(inner)} has a `.git` of its own. {_UNNEST}" if inner else ""
        if "pre-commit" in commit_setup.active_hooks(checkpoints.root):
            hint += " Should the pre-commit hook then refuse, mend its cause or report blocked."
        return [f"{NOT_COMMITTED} {guards.listed(paths)}. Commit or remove these.{hint}"]
    if workspace and judge.kind.needs_a_change(judge.step):
        base, head = checkpoints.of_commit(workspace.base), checkpoints.of_commit(end.head)
        if not checkpoints.changes(base, head):
            return [
                "The branch commits no change. If the task needs none, report blocked and say why."
            ]
    return []


def foreseen(judge: Judge, verdict: Verdict) -> Verdict:
    """For `check`: the verdict, with what could still stop the commit that `finish` would make."""
    commits = judge.step.committed or (judge.workspace and judge.step.writes)
    if not (verdict.passed and commits and _uncommitted(judge, verdict)):
        return verdict
    root = judge.checkpoints.root
    active = commit_setup.active_hooks(root)
    gates = [f"the {hook} hook" for hook in commit_setup.COMMIT_HOOKS if hook in active]
    gates += ["the signer"] * commit_setup.signs_commits(root)
    text = f"Not tried, and able to stop the commit that `finish` makes: {', '.join(gates)}."
    return verdict._replace(advice=[*verdict.advice, text]) if gates else verdict


def commit_accepted(judge: Judge, verdict: Verdict, message: str) -> Verdict:
    """Put accepted work into git, where the plan builds on commits. `message` is the agent's.

    If the verdict that comes back has passed, it is for the very files that are committed.
    If not, the branch is where it was.
    """
    step, checkpoints = judge.step, judge.checkpoints
    if judge.workspace:
        require_unlocked(checkpoints.root, judge.workspace.branch)
        unstage_unchecked(checkpoints, verdict.checked.after)
    if _uncommitted(judge, verdict) or refs.is_merging(checkpoints.root):
        try:
            with Rollback(checkpoints.root) as rollback:
                verdict = _committed(judge, verdict, message, rollback)
                if verdict.passed:
                    rollback.keep()
        except NeedsUser as trouble:
            verdict = verdict._replace(obstacle=str(trouble))
        except GitFailed as failure:
            said = fence("git's output", failure.output)
            text = f"git could not commit the work, which is kept in {checkpoints.root}.\n{said}"
            verdict = verdict._replace(obstacle=f"{text}\nMend that, and then `shepherd resume`.")
        if not verdict.passed:
            return verdict._replace(checked=verdict.checked._replace(after=checkpoints.take()))
    checked = verdict.checked
    if step.committed and checked.after.head:
        # A ref of its own outlasts an amend and `git gc`. Where .git is read-only there is none.
        ref = f"refs/task-shepherd/{file_name(judge.plan.name)}/{checked.after.head}"
        with suppress(GitFailed):
            refs.update_ref(checkpoints.root, ref, checked.after.head)
    return verdict


def _committed(judge: Judge, verdict: Verdict, message: str, rollback: Rollback) -> Verdict:
    """Commit until the hooks leave the files alone, judging again whatever they change."""
    checkpoints = judge.checkpoints
    wordings = _messages(judge, verdict.checked.after.head, message)
    only = not (judge.workspace or refs.is_merging(checkpoints.root))
    paths = _uncommitted(judge, verdict)
    for _ in range(MOST_TRIES):
        rollback.apply()
        _expect_rewrites(judge)
        tried = try_commit(checkpoints, verdict.checked.after, paths, wordings, only=only)
        if judge.step.committed:
            left = checkpoints.digests(tried.after, {*paths, *tried.mended})
            Rewrites(checkpoints, judge.ticket.id).add(left)
        made = {path: Change("", each.new) for path, each in tried.byproducts.items()}
        changes = {**verdict.checked.changes, **made}
        verdict = verdict._replace(
            checked=verdict.checked._replace(after=tried.after, changes=changes)
        )
        if tried.mended:
            verdict = _judged_again(judge, verdict)
            if not verdict.passed:
                mended = guards.listed(list(tried.mended), judge.workdir)
                told = f"This passed until a git hook changed {mended}. Nothing was committed."
                return verdict.refusing(told, *filter(None, [tried.refusal]))
        elif tried.refusal:
            return verdict.refusing(tried.refusal)._replace(only_message=tried.reworded)
        unsettled = _uncommitted(judge, verdict)
        if not (tried.refusal or unsettled):
            return _telling_subject(judge, verdict) if tried.reworded and message else verdict
        paths = sorted({*paths, *unsettled, *tried.mended})
    return verdict.refusing(tried.refusal or never_settles(unsettled))


def _telling_subject(judge: Judge, verdict: Verdict) -> Verdict:
    (subject,) = commit_setup.recent_subjects(judge.checkpoints.root, 1)
    told = f"The commit-msg hook refused your message, so it was committed as: {subject}"
    return verdict._replace(advice=[*verdict.advice, told])


def _judged_again(judge: Judge, earlier: Verdict) -> Verdict:
    """The checks and guards on the files as they are now."""
    checked = earlier.checked
    # What the first run made is not in the journal yet, and must not pass for the agent's.
    again = copy(judge)
    again.state = copy(judge.state)
    again.state.byproducts = {*judge.state.byproducts, *checked.byproducts}
    checks = judge.kind.checks(judge.step) if checked.records else []
    verdict = again.verdict(checks, [each for each in checked.records if each.waived])
    made = {path: checked.changes[path] for path in checked.byproducts}
    changes = {**verdict.checked.changes, **made}
    return verdict._replace(checked=verdict.checked._replace(changes=changes))


def _uncommitted(judge: Judge, verdict: Verdict) -> list[str]:
    """In the user's checkout only what the step changed; in the runner's, any tracked file too."""
    byproducts = {*judge.state.byproducts, *verdict.checked.byproducts}
    loose = judge.checkpoints.uncommitted(verdict.checked.after)
    if judge.workspace:
        new = [path for path, change in loose.items() if not change.old and path in verdict.changes]
        byproducts |= made_by_setup(judge.checkpoints.root, new)
    return [
        path
        for path, (tracked, _) in loose.items()
        if (tracked and judge.workspace)
        or (path in verdict.changes and (tracked or path not in byproducts))
    ]


def _left_by_agent(judge: Judge, verdict: Verdict) -> list[str]:
    """What the agent did not commit. What checks and hooks rewrote is the runner's to commit."""
    checkpoints, checked = judge.checkpoints, verdict.checked
    rewrites = Rewrites(checkpoints, judge.ticket.id)
    own = set(rewrites.agents_own(checkpoints.uncommitted(checked.before)))
    changes = checkpoints.changes(checked.before, checked.after)
    rewrites.add({path: each.new for path, each in changes.items() if each.old and path not in own})
    return [path for path in _uncommitted(judge, verdict) if path in own]


def _bare_pointers(judge: Judge, start: Checkpoint, verdict: Verdict) -> list[str]:
    """Folders that git has newly taken for submodules, though nothing says where to get them."""
    named = [path for path, change in verdict.changes.items() if _is_pointer(change.new)]
    if not named:
        return []
    checkpoints = judge.checkpoints
    then, now = (checkpoints.digests(each, named) for each in (start, verdict.checked.after))
    new = {path for path in named if _is_pointer(now[path]) and not _is_pointer(then[path])}
    return sorted(new - commit_setup.submodule_paths(checkpoints.root))


def _is_pointer(digest: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{40,64}s", digest))


def _excluded(judge: Judge, start: Checkpoint, now: Checkpoint) -> list[str]:
    """New files that the checks saw, hidden by a new rule that no commit carries."""
    rule = start.rules.get(OUTSIDE, "")
    if rule == now.rules.get(OUTSIDE, ""):
        return []
    visible = judge.checkpoints.take({**now.rules, OUTSIDE: rule})
    hidden = [
        path for path, each in judge.checkpoints.changes(now, visible).items() if not each.old
    ]
    return [path for path, digest in judge.checkpoints.digests(start, hidden).items() if not digest]


def _messages(judge: Judge, head: str, given: str) -> Sequence[str | None]:
    """None to amend the commit that the step made, where only the checks changed it since."""
    root, ticket = judge.checkpoints.root, judge.ticket
    if not judge.step.committed:
        return messages.for_segment(root, judge.state.segment(ticket.segment), given, ticket.id)
    merging = refs.is_merging(root)
    if head != ticket.commit and not (merging or refs.is_published(root)):
        return [None]
    subject = "Merge the work of both branches" if merging else messages.REWRITES
    return messages.with_mended(given) if given.strip() else messages.in_style(root, subject)
