"""The git that taking work out needs: merging one file, making commits, moving HEAD, staging."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from task_shepherd.system.git.config import identity
from task_shepherd.system.git.errors import GitFailed
from task_shepherd.system.git.run import git, try_git
from task_shepherd.system.git.trees import Trees

_REGULAR = re.compile(r"([0-9a-f]{40}|[0-9a-f]{64})(x?)")
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")


class Reverter(Trees):
    """Unlike `Trees`, some of its methods write the checkout's own index and HEAD."""

    def __init__(self, trees: Trees) -> None:
        super().__init__(trees.checkout, trees._spare)
        self._root = trees.checkout.root

    def merged(self, base: str, ours: str, theirs: str) -> str | None:
        """The digest of a three-way merge of one file, or None for a conflict."""
        if ours in (base, theirs):
            return theirs
        if base == theirs:
            return ours
        sides = [found for each in (ours, base, theirs) if (found := _REGULAR.fullmatch(each))]
        if len(sides) < 3 or len(self.sizes([ours, base, theirs])) < 3:
            return None
        our_mode, base_mode, their_mode = (side[2] for side in sides)
        with TemporaryDirectory(prefix="shepherd-") as scratch:
            files = [Path(scratch, name) for name in ("ours", "base", "theirs")]
            for file, side in zip(files, sides, strict=True):
                told = self._git("cat-file", "--batch", stdin=side[1])
                file.write_bytes(os.fsencode(told.partition("\n")[2]))
            try:
                self._git("merge-file", "--quiet", *map(str, files))
            except GitFailed:
                return None
            store = ("hash-object", "-w", "--no-filters", str(files[0]))
            blob = self._write(*store, index=Path(scratch, "index"))
        return blob + (their_mode if our_mode == base_mode else our_mode)

    def record(self, tree: str, parent: str, message: str) -> str:
        """An unsigned commit for no branch, which needs no identity of the user's."""
        who = ("-c", "user.name=Task Shepherd", "-c", "user.email=task-shepherd@localhost")
        parents = ["-p", parent] if parent else []
        with self._index() as index:
            commit = ("commit-tree", "--no-gpg-sign", *parents, "-m", message, tree)
            return self._write(*who, *commit, index=index)

    def commit(self, tree: str, parent: str, message: str) -> str:
        """A commit in the user's name, signed if theirs are. No ref is moved."""
        signs = try_git(self._root, "config", "--bool", "commit.gpgSign") == "true"
        how = ["-S"] if signs else []
        env = identity(self._root)
        return git(self._root, "commit-tree", *how, "-p", parent, "-m", message, tree, env=env)

    def applying(self, ref: str, commit: str) -> str:
        """A line of shell that makes a recorded commit's changes to the files again."""
        here = shlex.join(["git", "-C", str(self._root)])
        kept = try_git(self._root, "rev-parse", "--quiet", "--verify", ref)
        spare = shlex.quote(f'"{self._spare}"')
        env = f"GIT_ALTERNATE_OBJECT_DIRECTORIES={spare} " if self._spare.is_dir() else ""
        name = shlex.quote(ref) if kept else commit
        return f"{env}{here} diff-tree -p --binary {name} | {here} apply --whitespace=nowarn"

    def staged(self, paths: Sequence[str]) -> dict[str, str]:
        """The digests that the checkout's index has for these paths."""
        marks = {"100644": "", "100755": "x", "120000": "l", "160000": "s"}
        found = dict.fromkeys(paths, "")
        for entry in self._git("ls-files", "-z", "--stage").split("\0")[:-1] if paths else ():
            about, _, path = entry.partition("\t")
            if path in found:
                mode, blob, _ = about.split()
                found[path] = blob + marks[mode]
        return found

    def stage(self, files: Mapping[str, str]) -> None:
        """Give the checkout's index these digests."""
        if gone := [path for path, digest in files.items() if not digest]:
            self._git("update-index", "--force-remove", "-z", "--stdin", names=gone)
        if there := {path: digest for path, digest in files.items() if digest}:
            self._stage(self.checkout.git_dir / "index", there)

    def move_head(self, old: str, new: str) -> None:
        """Move HEAD's branch, and neither the index nor the files. Fails if it is not at `old`."""
        self._git("update-ref", "-m", "shepherd: take work out", "HEAD", new, old)


def move_submodule(folder: Path, commit: str, keeping: str) -> None:
    """Check out a commit in a submodule, whose present one stays under the ref `keeping`."""
    git(folder, "update-ref", keeping, "HEAD")
    git(folder, *_NO_HOOKS, "checkout", "--quiet", "--detach", commit)


def unfinished_operation(git_dir: Path, root: Path) -> str:
    """`merge` or `rebase` if one waits for its conflicts to be resolved, or else empty."""
    if any((git_dir / name).exists() for name in ("rebase-merge", "rebase-apply")):
        return "rebase"
    return "merge" if try_git(root, "rev-parse", "-q", "--verify", "MERGE_HEAD") else ""


def abandon(root: Path, operation: str) -> None:
    """Give up a merge or rebase, and with it every edit to a tracked file."""
    git(
        root, *_NO_HOOKS, *(("rebase", "--abort") if operation == "rebase" else ("reset", "--hard"))
    )


def commit_marks(root: Path, tip: str, *known: str, unpushed: bool = False) -> set[str]:
    """The commits that `known` lack, merges aside, each by what a rebase leaves as it was."""
    others = ["--not", *(["--remotes"] if unpushed else []), *filter(None, known)]
    listing = ("rev-list", "--no-merges", "--format=%at %ae %s", "--ignore-missing")
    return set(git(root, *listing, tip, *others, "--").split("\n")[1::2])


def commits_between(root: Path, start: str, end: str) -> list[str]:
    """Oldest first."""
    return git(root, "rev-list", "--reverse", "--ignore-missing", end, f"^{start}", "--").split()


def ancestors_with(root: Path, tree: str, floor: str) -> list[str]:
    """HEAD's ancestors with this tree, oldest first, that only unpushed commits lead away from."""
    others = ["--not", "--remotes", *filter(None, [floor])]
    lines = git(root, "rev-list", "--first-parent", "--parents", "HEAD", *others, "--").split("\n")
    parents = [words[1] for line in reversed(lines) if len(words := line.split()) > 1]
    asked = "".join(f"{each}^{{tree}}\n" for each in parents)
    trees = git(root, "cat-file", "--batch-check=%(objectname)", stdin=asked).split()
    return [commit for commit, its in zip(parents, trees, strict=True) if its == tree]


def merged_into(root: Path, start: str, merged: str) -> str:
    """What a branch from `start` last took in by a merge. That is `start` if it took nothing."""
    newest = ("rev-list", "-1", "--first-parent", "--merges", "--parents")
    words = git(root, *newest, f"{start}..{merged}", "--").split()
    return words[2] if words else start
