"""Reading and moving a branch on a remote. Commits are named by hash, never by a local branch."""

from pathlib import Path

from task_shepherd.forges.model import ForgeError
from task_shepherd.system.files import file_name
from task_shepherd.system.git import GitFailed, git

_ONLY_THAT = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")


def tip(folder: Path, remote: str, branch: str) -> str:
    """Empty where the remote has no such branch."""
    ref = f"refs/heads/{branch}"
    listed = (
        line.split("\t") for line in _reach(folder, "ls-remote", "--", remote, ref).splitlines()
    )
    return next((commit for commit, name in listed if name == ref), "")


def fetch(folder: Path, remote: str, ref: str) -> str:
    """Into a ref of our own, which keeps the commit and leaves the user's refs as they are."""
    own = f"refs/task-shepherd/fetched/{file_name(f'{remote}/{ref}')}"
    _reach(folder, "fetch", *_ONLY_THAT, "--refmap=", "--", remote, f"+{ref}:{own}")
    return git(folder, "rev-parse", "--verify", own)


def fetch_branch(folder: Path, remote: str, branch: str) -> str:
    return tip(folder, remote, branch) and fetch(folder, remote, f"refs/heads/{branch}")


def push(folder: Path, remote: str, branch: str, commit: str, replacing: str = "") -> None:
    """With `replacing`, only if the remote holds exactly that; else only as a fast-forward.

    An empty commit deletes the branch.
    """
    ref = f"refs/heads/{branch}"
    lease = [f"--force-with-lease={ref}:{replacing}"] if replacing else []
    git(folder, "push", "--quiet", "--no-follow-tags", *lease, "--", remote, f"{commit}:{ref}")


def pushing_folder(checkout: Path, workdir: Path, remote: str) -> Path:
    """Where the work is, for the sake of pre-push hooks, unless the remote is a relative path."""
    url = git(checkout, "remote", "get-url", "--push", "--", remote)
    relative = not Path(url).is_absolute() and (checkout / url).exists()
    return checkout if relative or not workdir.is_dir() else workdir


def _reach(folder: Path, *arguments: str) -> str:
    try:
        return git(folder, *arguments)
    except GitFailed as failure:
        raise ForgeError(str(failure)) from None
