"""Storing a checkout's files as git trees, and reading them back, through a private index.

The user's index, stash and HEAD are only ever read. A file is named by a digest: its hash in git,
and a mark for its mode. An empty digest stands for a file that is not there.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from task_shepherd.system.git.checkouts import Checkout
from task_shepherd.system.git.errors import GitFailed
from task_shepherd.system.git.run import git

_MARKS = {"100644": "", "100755": "x", "120000": "l", "160000": "s"}
_MODES = {mark: mode for mode, mark in _MARKS.items()}
_DIGEST = re.compile(r"([0-9a-f]{40}|[0-9a-f]{64})([xls]?)")
_PATHS_IN_ONE_CALL = 400
# No setting may hide a change, refuse a file, run a hook or write beside the user's index.
_SETTINGS = (
    "core.trustctime=true", "core.checkStat=default", "core.ignoreStat=false",
    "core.fsmonitor=false", "core.splitIndex=false", "core.safecrlf=false", "core.quotePath=false",
    f"core.hooksPath={os.devnull}",
)  # fmt: skip
_GIT = [word for setting in _SETTINGS for word in ("-c", setting)]
_DIFF = ("diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")


class Listing(NamedTuple):
    """The paths at which a checkout may differ from its index."""

    modified: list[str]
    # A folder with a repository of its own is one entry, which ends with a slash.
    untracked: list[str]
    # Marked assume-unchanged, and skip-worktree: git did not look at these.
    assumed: list[str]
    skipped: list[str]
    # These are given whether or not they differ.
    submodules: list[str]
    ignore_files: list[str]


def list_differences(root: Path, ignoring: Sequence[str], *, every: bool = False) -> Listing:
    """Compare a checkout with its index. `ignoring` are the options that choose what is ignored.

    With `every`, all tracked files count as modified.
    """
    which = ("-z", "-v", "--cached", "--modified", "--others")
    entries = "\0" + git(root, *_GIT, "ls-files", *which, *ignoring)

    def tagged(tags: str) -> list[str]:
        return list(dict.fromkeys(re.findall(rf"\0[{tags}] ([^\0]*)", entries)))

    ends = [found.end() for found in re.finditer(r"\.gitignore(?=\0)", entries)]
    named = (entries[entries.rfind("\0", 0, end) + 3 : end] for end in ends)
    ignore_files = [path for path in named if f"/{path}".endswith("/.gitignore")]
    submodules = []
    if " .gitmodules\0" in entries:
        staged = git(root, *_GIT, "ls-files", "-z", "--stage")
        submodules = re.findall(r"\x00160000 [^\t]*\t([^\0]*)", "\0" + staged)
    return Listing(
        tagged("CMmHhSs" if every else "CMm"),
        tagged("?"),
        tagged("h"),
        tagged("Ss"),
        submodules,
        ignore_files,
    )


class Trees:
    """One checkout's stored trees. Where `.git` cannot be written, new objects go to `spare`."""

    def __init__(self, checkout: Checkout, spare: Path) -> None:
        self.checkout, self._spare = checkout, spare

    def store(self, paths: Collection[str], unexamined: Collection[str]) -> str:
        """The tree of the user's index, with these paths as they are on disk."""
        with self._index(seed=True) as index:
            for flag in ("--no-assume-unchanged", "--no-skip-worktree") if unexamined else ():
                self._git("update-index", flag, "-z", "--stdin", names=unexamined, index=index)
            if paths:
                update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
                self._write(*update, names=paths, index=index)
            return self._write("write-tree", index=index)

    def with_files(self, tree: str, files: Mapping[str, str]) -> str:
        """A tree like `tree`, which may be empty, but for these digests. They must be stored."""
        with self._index() as index:
            if tree:
                self._git("read-tree", "--no-sparse-checkout", tree, index=index)
            if gone := [path for path, digest in files.items() if tree and not digest]:
                self._git(
                    "update-index", "--force-remove", "-z", "--stdin", names=gone, index=index
                )
            self._stage(index, {path: digest for path, digest in files.items() if digest})
            return self._write("write-tree", index=index)

    def check_out(self, files: Mapping[str, str], into: Path | None = None) -> None:
        """Write stored files to the checkout or another folder, converted as git would."""
        with self._index() as index:
            self._stage(index, files)
            prefix = [f"--prefix={into}/"] if into else []
            self._git("checkout-index", "--all", "--force", *prefix, index=index)

    def keep(self, ref: str, tree: str) -> None:
        """Point a ref at a tree, so that it outlasts `git gc`. Spare objects need none."""
        if not self._spare.is_dir():
            with suppress(GitFailed):
                self._git("update-ref", ref, tree)

    def differences(self, old: str, new: str) -> dict[str, tuple[str, str]]:
        """Both digests of each file that differs between two trees or commits."""
        if old == new:
            return {}
        fields = self._git(*_DIFF, "-z", old or self._empty(), new or self._empty()).split("\0")
        about = (each[1:].split() for each in fields[::2])
        return {
            path: (_digest(words[0], words[2]), _digest(words[1], words[3]))
            for words, path in zip(about, fields[1::2], strict=False)
        }

    def digests(self, tree: str, paths: Sequence[str]) -> dict[str, str]:
        """The digests of the files in a tree that have these paths, or lie under them."""
        found = {}
        for start in range(0, len(paths), _PATHS_IN_ONE_CALL):
            some = paths[start : start + _PATHS_IN_ONE_CALL]
            for entry in self._git("ls-tree", "-r", "-z", tree, "--", *some).split("\0")[:-1]:
                about, _, path = entry.partition("\t")
                mode, _, blob = about.split()
                found[path] = _digest(mode, blob)
        return found

    def sizes(self, digests: Iterable[str]) -> dict[str, int]:
        """The size of each digest whose content is stored. A submodule's pointer is its content."""
        known = [found for each in set(digests) if (found := _DIGEST.fullmatch(each))]
        blobs = [each for each in known if each[2] != "s"]
        asked = "".join(f"{each[1]}\n" for each in blobs)
        told = self._git("cat-file", "--batch-check", stdin=asked).splitlines() if blobs else []
        pairs = zip(blobs, (line.split()[-1] for line in told), strict=True)
        sizes = {each[0]: int(size) for each, size in pairs if size.isdigit()}
        return sizes | {each[0]: 0 for each in known if each[2] == "s"}

    def content(self, digest: str) -> str:
        """A stored file's content, less its last line end."""
        return self._git("cat-file", "blob", digest.rstrip("xl"))

    def patch(self, old: str, new: str, *options: str) -> str:
        """What `git diff-tree` prints for two trees, given options such as `--patch`."""
        return self._git(*_DIFF, "--no-color", *options, old or self._empty(), new or self._empty())

    def _empty(self) -> str:
        return self._git("hash-object", "-t", "tree", "--stdin")

    def _stage(self, index: Path, files: Mapping[str, str]) -> None:
        entries = [
            f"{_MODES[found[2]]} {found[1]}\t{path}"
            for path, digest in files.items()
            if (found := _DIGEST.fullmatch(digest))
        ]
        self._git("update-index", "--add", "-z", "--index-info", names=entries, index=index)

    @contextmanager
    def _index(self, *, seed: bool = False) -> Iterator[Path]:
        from tempfile import TemporaryDirectory

        with TemporaryDirectory(prefix="shepherd-") as scratch:
            index, users = Path(scratch, "index"), self.checkout.git_dir / "index"
            if seed and users.exists():
                from shutil import copy2

                # With its time, by which git knows the entries that it must not trust.
                copy2(users, index)
            yield index

    def _write(self, *args: str, names: Iterable[str] = (), index: Path) -> str:
        """Run a command that makes objects, in the spare folder if `.git` refuses them."""
        try:
            return self._git(*args, names=names, index=index)
        except GitFailed:
            if self._spare.is_dir() or self._can_write():
                raise
        self._spare.mkdir(parents=True, exist_ok=True)
        return self._git(*args, names=names, index=index)

    def _can_write(self) -> bool:
        from tempfile import TemporaryFile

        try:
            TemporaryFile(dir=self.checkout.common_dir / "objects").close()
        except OSError:
            return False
        return True

    def _git(
        self, *args: str, names: Iterable[str] = (), stdin: str = "", index: Path | None = None
    ) -> str:
        env = {"GIT_LITERAL_PATHSPECS": "1"}
        if index:
            env["GIT_INDEX_FILE"] = str(index)
        if self._spare.is_dir():
            env["GIT_OBJECT_DIRECTORY"] = str(self._spare)
            env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = str(self.checkout.common_dir / "objects")
        stdin += "".join(f"{name}\0" for name in names)
        return git(self.checkout.root, *_GIT, *args, stdin=stdin, env=env)


def _digest(mode: str, blob: str) -> str:
    return blob + _MARKS[mode] if mode in _MARKS else ""
