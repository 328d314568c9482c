"""The change under review, read with git's plumbing so that no setting of the branch alters it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from task_shepherd.engine.review.reviewing import base_commit
from task_shepherd.engine.state import State
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import PLANS
from task_shepherd.runner.places import workdir_of
from task_shepherd.system import git
from task_shepherd.system.checkouts import checkout_around

# As text, since the branch's `.gitattributes` could call any file binary and so hide it.
_PATCH = ("--patch", "--text", "--find-renames", "--no-ext-diff", "--no-textconv")
_MOST_NEW_FILES = 100


class Change(NamedTuple):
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
        names = ("diff-tree", "-r", "-z", "--name-only", self.start, self.head)
        return sorted({*git.git_names(self.root, *names), *self.uncommitted} - set(self.plan_files))

    def patch(self) -> str:
        if not self.uncommitted:
            return self.patch_since(self.start)
        added = (self._addition(path) for path in self.created[:_MOST_NEW_FILES])
        return "\n".join(filter(None, [self._diff("diff-index", self.start), *added]))

    def _addition(self, path: str) -> str:
        compare = ("diff", "--no-index", "--no-color", *_PATCH, "--", "/dev/null", path)
        return _readable(git.git(self.root, *compare, fine=(0, 1)))

    def patch_since(self, commit: str) -> str:
        return self._diff("diff-tree", "-r", commit, self.head)

    def _diff(self, command: str, *what: str) -> str:
        left_out = [f":(exclude,literal){path}" for path in self.plan_files]
        return _readable(git.git(self.root, command, *_PATCH, *what, "--", *left_out))

    def subjects(self) -> str:
        listing = ("rev-list", "--max-count=50", "--oneline", f"{self.start}..{self.head}")
        return _unicode(git.git(self.root, *listing))


def change_of(plan: PlanDir, state: State, segment_id: str) -> Change | None:
    """None where the plan does not work in git."""
    workdir, base = workdir_of(plan, state), base_commit(state, segment_id)
    checkout = checkout_around(workdir)
    if not base or checkout is None:
        return None
    root, head = checkout.root, git.head(workdir)
    start = git.try_git(root, "merge-base", base, head) or base
    home = project_of(plan, state)
    own = [(plan.path / name).resolve() for name in state.files]
    plan_files = [str(path.relative_to(home)) for path in own if path.is_relative_to(home)]
    tracked = {} if state.worktree else git.uncommitted(root)
    dirty = [path for path in tracked if path not in plan_files]
    written = {path for attempt in state.attempts for path in attempt.changed}
    created = [path for path in dirty if not tracked[path] and path in written]
    return Change(root, base, start, head, dirty, plan_files, created)


def project_of(plan: PlanDir, state: State) -> Path:
    """The user's own checkout, which holds the configuration, and never the plan's worktree."""
    workdir = plan.workdir(state.plan.workdir)
    if checkout := checkout_around(workdir):
        return checkout.root
    return plan.path.parents[2] if plan.path.parent.match(str(PLANS)) else workdir


def file_at(root: Path, commit: str, path: str) -> str | None:
    """A file's text in a commit, through any link that stays inside that commit."""
    batch = ("cat-file", "--batch", "--follow-symlinks")
    header, _, content = git.git(root, *batch, stdin=f"{commit}:{path}\n").partition("\n")
    if not re.fullmatch(r"[0-9a-f]+ blob [0-9]+", header):
        return None
    return _unicode(content).removeprefix("\ufeff").replace("\r\n", "\n")


def by_file(patch: str) -> list[str]:
    return re.split(r"(?m)^(?=diff --git )", patch)


def _readable(patch: str) -> str:
    files = by_file(patch)
    kept = (each.partition("\n")[0] + "\n(binary)\n" if "\0" in each else each for each in files)
    return _unicode("".join(kept))


def _unicode(output: str) -> str:
    return output.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
