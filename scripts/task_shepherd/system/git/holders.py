"""Which refs and worktrees hold a piece of work, and how much room it takes."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from task_shepherd.system.git.refs import HEADS
from task_shepherd.system.git.run import git, try_git

# Enough to narrow a search, and few enough for any command line.
_MOST_PATHS = 200


def ref_targets(cwd: Path, *prefixes: str) -> dict[str, str]:
    """What each ref under these prefixes points at."""
    listed = git(cwd, "for-each-ref", "--format=%(refname) %(objectname)", *prefixes)
    return {ref: target for ref, _, target in (r.partition(" ") for r in listed.split("\n") if r)}


def local_holders(cwd: Path, commit: str) -> list[str]:
    """The local branches and tags that have this commit."""
    asked = ("for-each-ref", "--format=%(refname)", f"--contains={commit}", HEADS, "refs/tags/")
    return [ref for ref in (try_git(cwd, *asked) or "").split("\n") if ref]


def checked_out(cwd: Path) -> list[tuple[Path, str]]:
    """Each worktree that is on a branch, the first checkout too, with that branch."""
    found, root = [], Path()
    for line in git(cwd, "worktree", "list", "--porcelain").split("\n"):
        if line.startswith("worktree "):
            root = Path(line.removeprefix("worktree "))
        elif line.startswith("branch "):
            found.append((root, line.removeprefix(f"branch {HEADS}")))
    return found


def commits_touching(cwd: Path, start: str, end: str, paths: Sequence[str]) -> list[str]:
    """The commits after `start` that change one of the first few hundred paths, oldest first."""
    asked = ("rev-list", "--reverse", "--full-history", f"{start}..{end}", "--")
    literal = [f":(top,literal){path}" for path in paths[:_MOST_PATHS]]
    return (try_git(cwd, *asked, *literal) or "").split()


def stored_bytes(cwd: Path, objects: Iterable[str], besides: Iterable[str]) -> int:
    """The room that these commits and trees take, less what the commits `besides` have too."""
    others = [f"^{each}{part}" for each in besides if each for part in ("", "^{tree}")]
    asked = "".join(f"{each}\n" for each in (*objects, *others))
    walk = ("rev-list", "--objects", "--no-object-names", "--ignore-missing", "--stdin")
    found = git(cwd, *walk, stdin=asked)
    sizes = git(cwd, "cat-file", "--batch-check=%(objectsize:disk)", stdin=found)
    return sum(int(size) for size in sizes.split("\n") if size.isdigit())


def delete_refs(cwd: Path, targets: dict[str, str]) -> None:
    """Delete all of these refs or, if one no longer points at its target, none."""
    orders = "".join(f"delete {ref} {target}\n" for ref, target in targets.items())
    git(cwd, "update-ref", "--no-deref", "--stdin", stdin=orders)
