"""Keeping files in a commit of their own, and exchanging such commits with a remote."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from task_shepherd.system.git.config import identity
from task_shepherd.system.git.errors import GitFailed, RemoteUnreachable
from task_shepherd.system.git.run import git, git_names, try_git

_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
_FETCH = (
    *_NO_HOOKS, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc",
    "--no-recurse-submodules", "--refmap=",
)  # fmt: skip


def advertised(root: Path, remote: str, *patterns: str) -> dict[str, str]:
    """The remote's commits by ref, as they are now."""
    try:
        lines = git(root, "ls-remote", "--", remote, *patterns).splitlines()
    except GitFailed as failure:
        raise RemoteUnreachable(str(failure)) from None
    return {ref: commit for commit, ref in (line.split("\t") for line in lines)}


def fetch_refs(root: Path, remote: str, refspecs: Sequence[str]) -> None:
    try:
        git(root, *_FETCH, "--prune", "--", remote, *refspecs)
    except GitFailed as failure:
        raise RemoteUnreachable(str(failure)) from None


def local_refs(root: Path, prefix: str) -> dict[str, str]:
    """The commits of the refs under a prefix, by the rest of their names."""
    lines = git(root, "for-each-ref", "--format=%(refname) %(objectname)", prefix).splitlines()
    return {ref.removeprefix(prefix): commit for ref, commit in map(str.split, lines)}


def swap_refs(
    folder: Path, remote: str, moves: Mapping[str, tuple[str, str]], *, hooks: bool
) -> None:
    """Move the remote's refs from one commit to another, all or none. Empty stands for no ref."""
    leases = [f"--force-with-lease={ref}:{old}" for ref, (old, _) in moves.items()]
    how = ["--atomic"] * (len(moves) > 1) + ["--no-verify"] * (not hooks)
    only = ("--quiet", "--no-follow-tags", "--recurse-submodules=no")
    refspecs = [f"{new}:{ref}" for ref, (_, new) in moves.items()]
    git(folder, "push", *only, *how, *leases, "--", remote, *refspecs)


def store_blob(root: Path, data: bytes) -> str:
    return git(root, "hash-object", "-w", "--stdin", stdin=os.fsdecode(data))


def read_blobs(root: Path, names: Sequence[str]) -> list[bytes | None]:
    """The exact bytes of each, named as in `COMMIT:PATH`. None where there is no such file."""
    asked = "".join(f"{name}\n" for name in names)
    data = os.fsencode(git(root, "cat-file", "--batch", stdin=asked)) + b"\n" if names else b""
    found: list[bytes | None] = []
    end = 0
    for _ in names:
        start = data.index(b"\n", end) + 1
        words = data[end:start].split()
        missing = not words[-1].isdigit()
        end = start if missing else start + int(words[-1]) + 1
        found.append(None if missing or words[-2] != b"blob" else data[start : end - 1])
    return found


def commit_files(
    root: Path, files: Mapping[str, tuple[str, str]], parents: Sequence[str], message: str
) -> str:
    """A commit of these files, each a mode and a blob by its path. No ref or index moves."""
    with TemporaryDirectory(prefix="shepherd-") as scratch:
        env = {"GIT_INDEX_FILE": f"{scratch}/index", **identity(root)}
        entries = "".join(f"{mode} {blob}\t{path}\0" for path, (mode, blob) in files.items())
        index = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", *_NO_HOOKS)
        git(root, *index, "update-index", "--add", "-z", "--index-info", stdin=entries, env=env)
        tree = git(root, *index, "write-tree", env=env)
        links = [f"-p{each}" for each in dict.fromkeys(parents)]
        return git(root, "commit-tree", "--no-gpg-sign", *links, tree, stdin=message, env=env)


def files_of(root: Path, commit: str) -> dict[str, tuple[str, str]]:
    """As `commit_files` takes them."""
    entries = (each.partition("\t") for each in git_names(root, "ls-tree", "-r", "-z", commit))
    return {path: (about.split()[0], about.split()[2]) for about, _, path in entries}


def trees_of(root: Path, commits: Collection[str]) -> dict[str, str]:
    """The tree of each of these commits that the repository has."""
    wanted = [each for each in commits if len(each) >= 40 and each.isalnum()]
    asked = "".join(f"{each}^{{tree}}\n" for each in wanted)
    told = git(root, "cat-file", "--batch-check", stdin=asked).splitlines() if wanted else []
    pairs = zip(wanted, map(str.split, told), strict=True)
    return {commit: words[0] for commit, words in pairs if words[1] == "tree"}


def heads_beyond(root: Path, commits: Collection[str], known: Collection[str]) -> list[str]:
    """The fewest commits that hold all those of `commits` which `known` does not."""
    asked = "".join([*(f"{each}\n" for each in commits), *(f"^{each}\n" for each in known)])
    listed = git(root, "rev-list", "--parents", "--ignore-missing", "--stdin", stdin=asked)
    rows = [line.split() for line in listed.splitlines()]
    parents = {parent for row in rows for parent in row[1:]}
    return [row[0] for row in rows if row[0] not in parents]


def added_paths(root: Path, commit: str, known: Collection[str]) -> set[str]:
    """Every path that a commit after `known` adds, even if a later one deletes it."""
    log = ("log", "-z", "--format=", "--name-only", "--no-renames", "--diff-filter=A")
    quiet = ("--no-show-signature", "--ignore-missing")
    return set(git_names(root, *log, *quiet, commit, "--not", *known, "--")) - {""}


def unignored_in(git_dir: Path, folder: Path, rules: Sequence[Path]) -> list[str]:
    """A folder's files, less what its own rules, the user's and those in these files ignore."""
    with TemporaryDirectory(prefix="shepherd-") as scratch:
        env = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_DIR": str(git_dir), "GIT_WORK_TREE": "."}
        more = [f"--exclude-from={each}" for each in rules if each.is_file()]
        listed = git(folder, "ls-files", "-z", "--others", "--exclude-standard", *more, env=env)
    return listed.split("\0")[:-1]


def checked_out(root: Path) -> dict[str, Path]:
    """The folder of each branch that a worktree has checked out."""
    found, folder = {}, root
    for line in git(root, "worktree", "list", "--porcelain").split("\n"):
        word, _, rest = line.partition(" ")
        if word == "worktree":
            folder = Path(rest)
        elif word == "branch":
            found[rest.removeprefix("refs/heads/")] = folder
    return found


def force_checkout(root: Path, branch: str, commit: str) -> None:
    """Put a worktree and its branch at a commit. The caller has saved what that overwrites."""
    try_git(root, *_NO_HOOKS, "rebase", "--quit")
    how = ("--quiet", "--force", "--no-recurse-submodules")
    git(root, *_NO_HOOKS, "checkout", *how, "-B", branch, commit, "--")


def is_branch_name(root: Path, name: str) -> bool:
    valid = try_git(root, "check-ref-format", f"refs/heads/{name}") is not None
    return valid and name != "HEAD" and not name.startswith("-")


def committer(root: Path) -> str:
    """The user's name and address as git has them."""
    ident = git(root, "var", "GIT_COMMITTER_IDENT", env=identity(root))
    return ident.rpartition(">")[0] + ">"


def recent_trees(root: Path, commit: str, most: int) -> list[str]:
    """The trees of a commit and its ancestors, its own first."""
    log = ("log", "--no-show-signature", "--topo-order", "--format=%T", f"--max-count={most}")
    return git(root, *log, commit, "--").split()
