"""Where a branch's new commits came from."""

from collections.abc import Iterator
from pathlib import Path

from task_shepherd.system.git.refs import merge_base
from task_shepherd.system.git.run import git, git_names, try_git

_MOST_REFLOG_ENTRIES = 1000


def pulled_since(root: Path, start: str) -> Iterator[tuple[str, str, set[str]]]:
    """What HEAD has taken from remotes since `start`, as ranges from a fork to a tip.

    With each come the paths of its commits that were made here and pushed, which are not pulled.
    """
    new = [
        line.split() for line in git(root, "rev-list", "--parents", f"{start}..HEAD").splitlines()
    ]
    local = set(git(root, "rev-list", f"{start}..HEAD", "--not", "--remotes").split())
    shared = {commit: parents for commit, *parents in new if commit not in local}
    if not shared:
        return
    log = ("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs")
    entries = (try_git(root, *log, f"-{_MOST_REFLOG_ENTRIES}", "HEAD") or "").splitlines()
    fetched_only = ("pull", "merge", "checkout", "reset", "clone")
    made = [
        commit
        for commit, _, how in (entry.partition(" ") for entry in entries)
        if commit in shared
        if "(pick)" in how
        or not (how.startswith(fetched_only) or "(start)" in how or "(finish)" in how)
    ]
    listing = ("diff-tree", "--stdin", "-r", "-z", "--name-only", "--no-commit-id", "--root")
    own = set(git_names(root, *listing, stdin="".join(f"{commit}\n" for commit in made)))
    for tip in shared.keys() - {parent for parents in shared.values() for parent in parents}:
        if fork := merge_base(root, start, tip):
            yield fork, tip, own
