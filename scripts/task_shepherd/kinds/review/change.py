"""The change under review and its policy, read so that nothing on the branch can alter how."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from task_shepherd.engine.state import State
from task_shepherd.kinds.review.model.base import base_commit
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import PLANS
from task_shepherd.runner.workdirs import workdir_of
from task_shepherd.system.git import diffs, refs
from task_shepherd.system.git.checkouts import checkout_around
from task_shepherd.system.git.files import as_unicode, file_at, uncommitted

_MOST_NEW_FILES = 100
POLICY_FILES = ("REVIEW.md", ".shepherd/review.md")
_LONGEST_POLICY = 8 * 1024


class ReviewedChange(NamedTuple):
    root: Path
    # The policy and house rules are read at `base`. The diff runs from `start`, where it forked.
    base: str
    start: str
    head: str
    # For a plan without a worktree: the paths that differ from `head`.
    uncommitted: Sequence[str]
    # The plan's own files, which are not the work and would show the segments still to come.
    plan_files: Sequence[str]
    # The untracked files that the plan's steps wrote. The user's own stay out of a brief.
    created: Sequence[str]

    def files(self) -> list[str]:
        committed = diffs.changed_between(self.root, self.start, self.head)
        return sorted({*committed, *self.uncommitted} - set(self.plan_files))

    def patch(self) -> str:
        if not self.uncommitted:
            return self.patch_since(self.start)
        tracked = diffs.text_patch(self.root, self.start, None, self.plan_files)
        added = (diffs.new_file_patch(self.root, path) for path in self.created[:_MOST_NEW_FILES])
        return "\n".join(filter(None, map(as_unicode, [tracked, *added])))

    def patch_since(self, commit: str) -> str:
        return as_unicode(diffs.text_patch(self.root, commit, self.head, self.plan_files))

    def subjects(self) -> str:
        return as_unicode(refs.subjects(self.root, self.start, self.head, most=50))


def change_of(plan: PlanDir, state: State, segment_id: str) -> ReviewedChange | None:
    """The change that a segment reviews, or None where the plan does not work in git."""
    workdir, base = workdir_of(plan, state), base_commit(state, segment_id)
    checkout = checkout_around(workdir)
    if not base or checkout is None:
        return None
    root, head = checkout.root, refs.head(workdir)
    start = refs.merge_base(root, base, head) or base
    home = project_of(plan, state)
    own = [(plan.path / name).resolve() for name in state.files]
    plan_files = [str(path.relative_to(home)) for path in own if path.is_relative_to(home)]
    tracked = {} if state.worktree else uncommitted(root)
    dirty = [path for path in tracked if path not in plan_files]
    written = {path for attempt in state.attempts for path in attempt.changed}
    created = [path for path in dirty if not tracked[path] and path in written]
    return ReviewedChange(root, base, start, head, dirty, plan_files, created)


def project_of(plan: PlanDir, state: State) -> Path:
    """The user's own checkout, which holds the configuration, and never the plan's worktree."""
    workdir = plan.workdir(state.plan.workdir)
    if checkout := checkout_around(workdir):
        return checkout.root
    return plan.path.parents[2] if plan.path.parent.match(str(PLANS)) else workdir


def by_file(patch: str) -> list[str]:
    return re.split(r"(?m)^(?=diff --git )", patch)


class Policy(NamedTuple):
    path: str
    text: str


def policy_at(root: Path, commit: str) -> Policy | None:
    """The repository's review policy, as the commit has it."""
    for path in POLICY_FILES:
        text = file_at(root, commit, path)
        if text is not None:
            return Policy(path, cut(text, _LONGEST_POLICY)) if text.strip() else None
    return None


def cut(text: str, limit: int) -> str:
    """At most `limit` bytes, and then a marker that says so."""
    data = text.encode()
    if len(data) <= limit:
        return text
    marker = f"[Cut at {limit // 1024} KB: truncated, {len(data) - limit:,} more bytes not shown.]"
    return f"{data[:limit].decode(errors='ignore')}\n{marker}"
