"""Commits, branches and other refs: finding, relating, listing and moving them."""

from pathlib import Path

from task_shepherd.system.git.checkouts import checkout_around
from task_shepherd.system.git.errors import GitFailed
from task_shepherd.system.git.run import git, try_git

HEADS, REMOTES = "refs/heads/", "refs/remotes/"
_LOG = ("log", "--no-show-signature")


def head(cwd: Path) -> str:
    """HEAD's commit. Empty outside git and before the first commit."""
    checkout = checkout_around(cwd)
    if checkout is None:
        return ""
    try:
        return checkout.loose_head() or git(cwd, "rev-parse", "--quiet", "--verify", "HEAD")
    except GitFailed as failure:
        if failure.status != 1:
            raise
        return ""


def current_branch(cwd: Path) -> str:
    """The branch that is checked out. Empty where HEAD is detached, as it is during a rebase."""
    return (try_git(cwd, "symbolic-ref", "--quiet", "HEAD") or "").removeprefix(HEADS)


def resolve(cwd: Path, ref: str) -> str:
    """The hash of a ref that must exist."""
    return git(cwd, "rev-parse", "--verify", ref)


def branch_tip(cwd: Path, branch: str) -> str:
    """A local branch's commit. Empty if there is no such branch."""
    return try_git(cwd, "rev-parse", "--verify", HEADS + branch) or ""


def commit_named(cwd: Path, name: str) -> str:
    """The commit that any text names, or empty."""
    verify = ("rev-parse", "--quiet", "--verify", "--end-of-options")
    # After a colon, as in `:/words`, a suffix would be read as part of the text.
    found = try_git(cwd, *verify, name) if ":" in name else name
    return (found and try_git(cwd, *verify, f"{found}^{{commit}}")) or ""


def has_object(cwd: Path, name: str) -> bool:
    """Whether the repository holds the object with this hash."""
    return try_git(cwd, "cat-file", "-e", "--end-of-options", name) is not None


def branch_named(cwd: Path, name: str) -> str:
    """The branch that a name stands for, such as `main` or `origin/main`. Empty if none."""
    ref = try_git(cwd, "rev-parse", "--symbolic-full-name", name) or ""
    return next((ref.removeprefix(kind) for kind in (HEADS, REMOTES) if ref.startswith(kind)), "")


def is_merging(cwd: Path) -> bool:
    """Whether a merge waits for its commit."""
    # It is a file however the repository keeps its refs.
    checkout = checkout_around(cwd)
    return checkout is not None and (checkout.git_dir / "MERGE_HEAD").exists()


def is_ancestor(cwd: Path, older: str, newer: str) -> bool:
    """Whether `newer` is `older` or descends from it."""
    return try_git(cwd, "merge-base", "--is-ancestor", older, newer) is not None


def merge_base(cwd: Path, one: str, other: str) -> str:
    """The commit at which two histories fork. Empty if they are unrelated."""
    return try_git(cwd, "merge-base", one, other) or ""


def is_unmerged(cwd: Path, branch: str) -> bool:
    """Whether a local branch has a commit that HEAD lacks."""
    return bool(try_git(cwd, "rev-list", "-1", f"HEAD..{HEADS}{branch}"))


def is_published(cwd: Path) -> bool:
    """Whether a remote's branch holds HEAD."""
    return bool(git(cwd, "for-each-ref", "--contains=HEAD", "--count=1", "refs/remotes"))


def subjects(cwd: Path, start: str, end: str, most: int) -> str:
    """The newest commits after `start`, one a line. No setting of git's alters the form."""
    return git(cwd, "rev-list", f"--max-count={most}", "--oneline", f"{start}..{end}")


def commits_since(cwd: Path, start: str) -> list[str]:
    """HEAD's commits after `start`, each as `hash (subject)`. Empty if git cannot tell."""
    return (try_git(cwd, *_LOG, "--format=%h (%s)", f"{start}..HEAD", "--") or "").splitlines()


def unpushed(cwd: Path, tip: str, *known: str, remote: str = "") -> list[str]:
    """The commits, as `hash subject`, that neither `known` nor this or else any remote holds."""
    pushed = f"--remotes={remote}" if remote else "--remotes"
    # A known commit may be one that only the forge has.
    log = git(cwd, *_LOG, "--format=%h %s", tip, "--not", pushed, "--ignore-missing", *known, "--")
    return [line for line in log.split("\n") if line]


def unpushed_in_submodules(root: Path) -> list[str]:
    """The commits of all submodules that none of their remotes holds."""
    log = "git log --format='%h %s' HEAD --branches --not --remotes"
    lines = git(root, "submodule", "--quiet", "foreach", "--recursive", log).split("\n")
    return [line for line in lines if line]


def update_ref(cwd: Path, ref: str, commit: str) -> None:
    """Point a ref at a commit."""
    git(cwd, "update-ref", ref, commit)


def delete_branch(cwd: Path, branch: str, at: str) -> None:
    """Delete a local branch, unless it has moved on from the commit `at`."""
    try_git(cwd, "update-ref", "-d", HEADS + branch, at)
