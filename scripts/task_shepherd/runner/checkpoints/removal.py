"""Working out what one workdir's files, index and HEAD would be without some steps' work."""

from collections.abc import Iterable, Sequence

from task_shepherd.engine.due import PLAN_WORKSPACE
from task_shepherd.engine.events import Files
from task_shepherd.engine.state import State
from task_shepherd.runner.checkpoints import replacing
from task_shepherd.runner.checkpoints.model import Change, Changes, new_files
from task_shepherd.runner.checkpoints.replacing import Replacement
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_shepherd.runner.checkpoints.work import Span, StepWork, committed
from task_shepherd.system.git import refs, reverting
from task_shepherd.system.git.reverting import Reverter


def reverted(git: Reverter, files: Files, series: Sequence[Changes]) -> tuple[Changes, set[str]]:
    """How these files change when a series of changes is taken out, and which of them conflict."""
    wanted, conflicts = dict(files), set[str]()
    for changes in reversed(series):
        for path in changes.keys() & files.keys() - conflicts:
            merged = git.merged(changes[path].new, wanted[path], changes[path].old)
            if merged is None:
                conflicts.add(path)
            else:
                wanted[path] = merged
    differing = (p for p in sorted(files) if wanted[p] != files[p] and p not in conflicts)
    return {path: Change(files[path], wanted[path]) for path in differing}, conflicts


class Removal:
    """Changes nothing until `replacement` is given to `replacing.replace`."""

    def __init__(self, checkpoints: Checkpoints, workspace: str, work: Sequence[StepWork]) -> None:
        self.checkpoints, self._key, self._work = checkpoints, workspace, work
        self._site = checkpoints.state.workspaces.get(workspace)
        self._git = replacing.reverter(checkpoints)
        self.now = checkpoints.take()
        # Files that stay as they are, since their content is in no checkpoint.
        self.unstored = sorted(
            {p for w in work for p in replacing.unstored(checkpoints, w.changes)}
        )
        paths = {path for each in work for path in each.changes}.difference(self.unstored)
        there = checkpoints.digests(self.now, paths)
        self.files, self.conflicts = reverted(self._git, there, [each.changes for each in work])
        self.conflicts.update(replacing.obstructed(checkpoints, self.files))
        self.conflicts.update(replacing.unstored(checkpoints, self.files))
        in_head = checkpoints.digests(checkpoints.of_commit(self.now.head), paths)
        self.in_head, conflicts = reverted(self._git, in_head, list(self._commits()))
        self.conflicts |= conflicts
        self._index = self._staged(in_head, there)

    def replacement(self, message: str) -> Replacement:
        """`message` is for the commit that reverts the work, if its own cannot be dropped."""
        if not self.in_head:
            return Replacement(self.files, self._index)
        tree = self.checkpoints.tree_of(new_files(self.in_head), self.now.head)
        head = self._earlier_commit(tree) or self._git.commit(tree, self.now.head, message)
        return Replacement(self.files, self._index, Change(self.now.head, head))

    def _commits(self) -> Iterable[Changes]:
        """What of the work is in HEAD. In the user's checkout, only what steps committed counts."""
        for work in self._work:
            if self._site and work.accepted:
                yield work.changes
                continue
            for span in work.spans:
                changes = committed(self.checkpoints, span)
                yield changes if self._site else self._own_part(work, span, changes)

    def _own_part(self, work: StepWork, span: Span, changes: Changes) -> Changes:
        """Less the commits that only brought a file to where the step's own change begins."""
        own = {path: changes[path] for path in changes.keys() & work.changes.keys()}
        earlier = {path for path in own if own[path].old != work.changes[path].old}
        for commit in reverting.commits_between(self.checkpoints.root, *span) if earlier else ():
            there = self.checkpoints.digests(self.checkpoints.of_commit(commit), earlier)
            for path in (each for each in earlier if there[each] == work.changes[each].old):
                own[path] = Change(there[path], own[path].new)
        return own

    def _staged(self, in_head: Files, there: Files) -> Changes:
        """The index follows HEAD. In a worktree it also loses the work that was only staged."""
        staged = self._git.staged(list({**self.in_head, **(self.files if self._site else {})}))
        wanted = {}
        for path, digest in staged.items():
            old, new = self.in_head.get(path, (in_head[path], in_head[path]))
            merged = new if digest == there[path] else self._git.merged(old, digest, new)
            if merged is None:
                self.conflicts.add(path)
            elif merged != digest:
                wanted[path] = Change(digest, merged)
        return wanted

    def _earlier_commit(self, tree: str) -> str:
        """A commit with this tree that the branch can go back to, dropping only the work's own."""
        root = self.checkpoints.root
        if self._key == PLAN_WORKSPACE and is_built_on(self.checkpoints.state):
            return ""
        own = own_commits(self.checkpoints, self._work)
        for commit in reverting.ancestors_with(root, tree, self._site.base if self._site else ""):
            dropped = reverting.commit_marks(root, "HEAD", commit)
            if dropped <= own and dropped == reverting.commit_marks(
                root, "HEAD", commit, unpushed=True
            ):
                return commit
        return ""


def own_commits(checkpoints: Checkpoints, work: Iterable[StepWork]) -> set[str]:
    """The marks of the commits that these steps made."""
    spans = (span for each in work for span in each.spans)
    root = checkpoints.root
    return {mark for start, end in spans for mark in reverting.commit_marks(root, end, start)}


def is_built_on(state: State) -> bool:
    """Whether other worktrees, or a push that left no remote ref, may hold the branch's commits."""
    delivered = (
        state.traits(each).delivers and state.progress[each].begun for each in state.plan.segments
    )
    return len(state.workspaces) > 1 or any(delivered)


def is_off_branch(checkpoints: Checkpoints, workspace: str) -> bool:
    site = checkpoints.state.workspaces.get(workspace)
    return bool(site and site.branch and refs.current_branch(checkpoints.root) != site.branch)
