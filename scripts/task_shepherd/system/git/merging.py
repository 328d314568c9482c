"""Merging and rebasing in a worktree of the runner's, in ways that survive being killed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from task_shepherd.system.files import read_if_there
from task_shepherd.system.git import diffs, refs
from task_shepherd.system.git.config import identity
from task_shepherd.system.git.errors import GitFailed, NeedsUser
from task_shepherd.system.git.run import git, try_git
from task_shepherd.system.git.stale_locks import require_unlocked
from task_shepherd.system.git.supervised import supervised

# In a worktree's own folder under `.git`, while the runner merges or rebases.
UNDER_WAY = "shepherd-under-way"
# Whatever the user has configured, these touch one branch and start nothing in the background.
_PLAIN = tuple(
    word
    for setting in ("maintenance.auto", "rerere.enabled", "rebase.updateRefs", "submodule.recurse")
    for word in ("-c", f"{setting}=false")
)
_MERGE = (*_PLAIN, "merge", "--quiet", "--no-autostash", "--no-verify-signatures", "--no-squash")


class Worktree:
    def __init__(self, root: Path, admin: Path, branch: str) -> None:
        self.root, self._admin, self._branch = root, admin, branch

    @property
    def on_branch(self) -> bool:
        return refs.current_branch(self.root) == self._branch

    @property
    def rebasing(self) -> bool:
        return any((self._admin / name).exists() for name in ("rebase-merge", "rebase-apply"))

    def merge(self, commit: str, message: str) -> list[str]:
        """The files in conflict, which are left as they are for somebody to resolve."""
        env = identity(self.root)
        if refs.is_merging(self.root):
            supervised(self.root, *_PLAIN, "commit", "--quiet", "--no-edit", "--no-verify", env=env)
        how = ("--ff", "--commit", "--no-verify", "--no-edit", f"--message={message}")
        return self._conflicts_of(commit, [*_MERGE, *how, commit], env)

    def fast_forward(self, commit: str) -> None:
        with self._bringing_in(commit):
            supervised(self.root, *_MERGE, "--ff-only", commit)

    def rebase(self, upstream: str, onto: str) -> list[str]:
        """As `merge`: on a conflict the rebase stays under way."""
        how = ("--quiet", "--no-autostash", "--no-autosquash", "--no-fork-point", "--no-verify")
        command = [*_PLAIN, "rebase", *how, "--onto", onto, upstream]
        return self._conflicts_of(onto, command, identity(self.root))

    def conflicts(self) -> list[str]:
        return diffs.conflicted(self.root)

    def unresolved(self, paths: Sequence[str]) -> list[str]:
        """Those of the files that were committed with their conflict markers."""
        literal = [f":(literal){path}" for path in paths]
        search = (
            "grep",
            "--no-color",
            "--full-name",
            "-l",
            "-z",
            "-E",
            "^(<{7}|>{7}) ",
            "HEAD",
            "--",
            *literal,
        )
        found = (try_git(self.root, *search) or "") if paths else ""
        return [each.removeprefix("HEAD:") for each in found.split("\0")[:-1]]

    def recover(self) -> None:
        """Undo what a killed merge or rebase had begun, and leave any other edit alone."""
        require_unlocked(self.root, self._branch)
        commit = (read_if_there(self._admin / UNDER_WAY) or b"").decode()
        if not commit:
            return
        if self.rebasing:
            # A rebase starts only on a clean tree, and moves the branch last.
            git(self.root, "symbolic-ref", "HEAD", f"refs/heads/{self._branch}")
            git(self.root, "reset", "--hard", "--quiet")
            # Last, so that a recovery that is killed too starts over.
            git(self.root, "rebase", "--quit")
        git(self.root, "reset", "--quiet")
        for path in diffs.incoming(self.root, "HEAD", commit):
            if (self.root / path).is_symlink() or (self.root / path).is_file():
                (self.root / path).unlink()
        try_git(self.root, "checkout-index", "--all", "--quiet", "--index")
        (self._admin / UNDER_WAY).unlink()

    def _conflicts_of(self, commit: str, command: Sequence[str], env: dict[str, str]) -> list[str]:
        try:
            with self._bringing_in(commit):
                supervised(self.root, *command, env=env)
        except NeedsUser:
            self.recover()
            raise
        except GitFailed:
            if conflicts := self.conflicts():
                return conflicts
            raise
        return []

    @contextmanager
    def _bringing_in(self, commit: str) -> Iterator[None]:
        """The mark outlasts only a git that did not come to an end by itself."""
        mark = self._admin / UNDER_WAY
        mark.write_text(commit)
        try:
            yield
        except GitFailed as failure:
            if failure.status > 0:
                mark.unlink()
            raise
        mark.unlink()
