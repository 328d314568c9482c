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

from task_shepherd.system.git.checkouts import Checkout, checkout_around
from task_shepherd.system.git.errors import GitFailed
from task_shepherd.system.git.run import git, try_git

_MARKS = {"100644": "", "100755": "x", "120000": "l", "160000": "s"}
_MODES = {mark: mode for mode, mark in _MARKS.items()}
_DIGEST = re.compile(r"([0-9a-f]{40}|[0-9a-f]{64})([xls]?)")
_PATHS_IN_ONE_CALL = 400
# No setting may hide a change, refuse a file, run a hook or write beside the user's index.
_SETTINGS = (
    "core.trustctime=true", "core.checkStat=default", "core.ignoreStat=false",
    "core.fsmonitor=false", "core.splitIndex=false", "core.safecrlf=false", "core.quotePath=false",
    f"core.hooksPath={os.devnull}",
    # With reftable all refs share one lock, which another step may hold for a moment.
    "reftable.lockTimeout=2000",
)  # fmt: skip
_GIT = [word for setting in _SETTINGS for word in ("-c", setting)]
_FULL_INDEX = ("-c", "index.sparse=false", "-c", "core.sparseCheckout=false")
# Any entry of `ls-files -v --stage` but an ordinary file or link, of which there may be very many.
_REMARKABLE = re.compile(r"\0(?!H 1[02])(.) ([^\0]*)")
_IGNORE_FILE = re.compile(r"\.gitignore(?=\0)")
# A partial clone lacks files that it need not fetch for this.
_WRITE_TREE = ("write-tree", "--missing-ok")
_DIFF = ("diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")


class Listing(NamedTuple):
    """The paths at which a checkout may differ from its index."""

    modified: list[str]
    conflicts: set[str]
    untracked: list[str]
    # Marked assume-unchanged, and skip-worktree: git did not look at these.
    assumed: list[str]
    skipped: list[str]
    # These are given whether or not they differ.
    submodules: list[str]
    ignore_files: list[str]


def list_differences(root: Path, ignoring: Sequence[str], *, large: bool = False) -> Listing:
    """Compare a checkout with its index. `ignoring` are the options that choose what is ignored.

    A folder with a repository of its own that is no submodule counts by its files, like any other.
    """
    command, tracked = (*_GIT, "ls-files", "-z", "-v"), ("--stage", "--modified")
    if large:
        from concurrent.futures import ThreadPoolExecutor

        # Side by side, since `ls-files` works on one core.
        with ThreadPoolExecutor(1) as pool:
            others = pool.submit(git, root, *command, "--others", *ignoring)
            entries = "\0" + git(root, *command, *tracked) + others.result()
    else:
        entries = "\0" + git(root, *command, *tracked, "--others", *ignoring)
    listing = Listing([], set(), [], [], [], [], [])
    by_tag = {"?": listing.untracked, "h": listing.assumed}
    by_tag |= dict.fromkeys("CcMm", listing.modified) | dict.fromkeys("Ss", listing.skipped)
    for tag, rest in _REMARKABLE.findall(entries):
        path = rest if tag == "?" else rest.partition("\t")[2]
        by_tag.get(tag, []).append(path)
        if tag in "Mm":
            listing.conflicts.add(path)
        if tag in "HhSsMm" and rest.startswith("160000"):
            listing.submodules.append(path)
    for found in _IGNORE_FILE.finditer(entries):
        entry = entries[entries.rfind("\0", 0, found.end()) + 1 : found.end()]
        listing.ignore_files.append(entry[2:] if entry[0] == "?" else entry.partition("\t")[2])
    closed = [path for path in listing.untracked if path.endswith("/")]
    # git passes over a repository that has taken a tracked file's place.
    replaced = set(listing.modified) - set(listing.submodules)
    closed += [f"{path}/" for path in replaced if os.path.lexists(f"{root}/{path}/.git")]
    inside = files_inside(root, closed, ignoring)
    named = (*listing.ignore_files, *inside)
    return listing._replace(
        untracked=[path for path in listing.untracked if not path.endswith("/")] + inside,
        ignore_files=[path for path in named if f"/{path}".endswith("/.gitignore")],
    )


def files_inside(root: Path, folders: Sequence[str], ignoring: Sequence[str]) -> list[str]:
    """The files under these folders that `root` does not ignore, whatever repository is there.

    git enters any folder in which its index has a file, so a private index is given one in each.
    """
    if not folders:
        return []
    from tempfile import TemporaryDirectory

    blob = git(root, "hash-object", "--stdin")
    with TemporaryDirectory(prefix="shepherd-") as scratch:
        env = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_LITERAL_PATHSPECS": "1"}
        entries = "".join(f"100644 {blob}\t{each}{Path(scratch).name}\0" for each in folders)
        git(root, *_GIT, *_FULL_INDEX, "update-index", "-z", "--index-info", stdin=entries, env=env)
        others = ("ls-files", "-z", "--others", *ignoring, "--", *folders)
        found = git(root, *_GIT, *_FULL_INDEX, *others, env=env).split("\0")[:-1]
    # One whose name no index can hold stays closed.
    deeper = [path for path in found if path.endswith("/") and path not in folders]
    return [path for path in found if path[-1] != "/"] + files_inside(root, deeper, ignoring)


def staged_paths(root: Path) -> list[str]:
    """The paths at which a checkout's index differs from its HEAD."""
    compare = ("diff-index", "--cached", "--name-only", "-z", "--ignore-submodules=none", "HEAD")
    return (try_git(root, *_GIT, *compare, "--") or "").split("\0")[:-1]


class Trees:
    """One checkout's stored trees. Where `.git` cannot be written, new objects go to `spare`."""

    def __init__(self, checkout: Checkout, spare: Path) -> None:
        self.checkout, self._spare = checkout, spare
        self._sizes: dict[str, int] = {}

    def store(
        self, paths: Collection[str], unexamined: Collection[str], left_out: Collection[str] = ()
    ) -> str:
        """The tree of the user's index, with `paths` as they are on disk and without `left_out`."""
        with self._index(seed=True) as index:
            for flag in ("--no-assume-unchanged", "--no-skip-worktree") if unexamined else ():
                self._git("update-index", flag, "-z", "--stdin", names=unexamined, index=index)
            if left_out:
                remove = ("update-index", "--force-remove", "-z", "--stdin")
                self._git(*remove, names=left_out, index=index)
            if paths:
                update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
                self._write(*update, names=paths, index=index)
            return self._write(*_WRITE_TREE, index=index)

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
            return self._write(*_WRITE_TREE, index=index)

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
        """The digests of the files in a tree that have these paths, or lie under them.

        A file in a submodule that is checked out has the digest that its pointer gives it.
        """
        found = self._own_digests(tree, paths)
        inside: dict[str, list[str]] = {}
        for path in paths:
            if path not in found and (folder := self._repository_around(path)):
                inside.setdefault(folder, []).append(path.removeprefix(f"{folder}/"))
        for folder, rest in inside.items():
            pointer = self._own_digests(tree, [folder]).get(folder, "")
            if pointer.endswith("s") and (inner := checkout_around(self.checkout.root / folder)):
                # The submodule may not have fetched that commit.
                with suppress(GitFailed):
                    theirs = Trees(inner, Path(os.devnull)).digests(pointer[:-1], rest)
                    found |= {f"{folder}/{path}": digest for path, digest in theirs.items()}
        return found

    def _repository_around(self, path: str) -> str:
        folders = (path[: slash.start()] for slash in re.finditer("/", path))
        return next((f for f in folders if os.path.lexists(f"{self.checkout.root}/{f}/.git")), "")

    def _own_digests(self, tree: str, paths: Sequence[str]) -> dict[str, str]:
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
        blobs = [each for each in known if each[2] != "s" and each[0] not in self._sizes]
        asked = "".join(f"{each[1]}\n" for each in blobs)
        told = self._git("cat-file", "--batch-check", stdin=asked).splitlines() if blobs else []
        pairs = zip(blobs, (line.split()[-1] for line in told), strict=True)
        self._sizes |= {each[0]: int(size) for each, size in pairs if size.isdigit()}
        self._sizes |= {each[0]: 0 for each in known if each[2] == "s"}
        return {each[0]: self._sizes[each[0]] for each in known if each[0] in self._sizes}

    def contents(self, digests: Iterable[str]) -> dict[str, str]:
        """As `content` for several stored files, with one git process."""
        wanted = list(dict.fromkeys(digests))
        asked = "".join(f"{each.rstrip('xl')}\n" for each in wanted)
        data = os.fsencode(self._git("cat-file", "--batch", stdin=asked)) if wanted else b""
        found, end = {}, 0
        for digest in wanted:
            start = data.index(b"\n", end) + 1
            end = start + int(data[end:start].split()[2]) + 1
            found[digest] = os.fsdecode(data[start : end - 1]).removesuffix("\n")
        return found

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
            # Quoted, since a colon would otherwise end the path.
            escaped = re.sub(r'["\\]', r"\\\g<0>", str(self.checkout.common_dir / "objects"))
            env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = f'"{escaped}"'
        stdin += "".join(f"{name}\0" for name in names)
        return git(self.checkout.root, *_GIT, *args, stdin=stdin, env=env)


def _digest(mode: str, blob: str) -> str:
    return blob + _MARKS[mode] if mode in _MARKS else ""
