"""Remotes: their addresses and default branch, and reading and moving their branches."""

from collections.abc import Sequence
from pathlib import Path

from task_shepherd.system.files import file_name
from task_shepherd.system.git import refs
from task_shepherd.system.git.errors import GitFailed, RemoteUnreachable
from task_shepherd.system.git.refs import HEADS, REMOTES
from task_shepherd.system.git.remote_head import remote_head
from task_shepherd.system.git.run import git, try_git

_ONLY_THAT = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
_LOCAL_DEFAULTS = ("main", "master", "trunk")


def names(folder: Path) -> list[str]:
    """The repository's remotes."""
    return git(folder, "remote").split()


def usual(known: Sequence[str]) -> str:
    """The remote that is meant where none is named: origin, or else the first. Empty if none."""
    return "origin" if "origin" in known else next(iter(known), "")


def fetch_urls(folder: Path, remote: str) -> list[str]:
    """A remote's address as it is written, and as `insteadOf` rewrites it."""
    written = git(folder, "config", "--get-all", f"remote.{remote}.url").partition("\n")[0]
    return [written, git(folder, "remote", "get-url", "--", remote)]


def push_urls(folder: Path, remote: str) -> list[str]:
    """The addresses that a push goes to, as they are written."""
    own = try_git(folder, "config", "--get-all", f"remote.{remote}.pushurl")
    return (own or git(folder, "config", "--get-all", f"remote.{remote}.url")).split("\n")


def likely_defaults(remote: str, local: bool = False) -> list[str]:
    """The refs that may be the default branch, likeliest first: the remote's, then local ones."""
    tracking = [f"{REMOTES}{remote}/{name}" for name in ("HEAD", "main", "master") if remote]
    return tracking + [HEADS + name for name in _LOCAL_DEFAULTS if local]


def default_branch(folder: Path, *, ask: bool = True, or_local: bool = False) -> str:
    """The usual remote's default branch, such as `origin/main`. Empty if it is not known.

    Without `ask` it is as last fetched. With `or_local`, a repository without remotes has one too.
    """
    return default_of(folder, usual(names(folder)), ask=ask, or_local=or_local)


def default_of(folder: Path, remote: str, *, ask: bool = True, or_local: bool = False) -> str:
    """As `default_branch`, for a caller that knows the remote already."""
    if remote and ask and (branch := remote_head(folder, remote).branch):
        return f"{remote}/{branch}"
    # The remote may be out of reach, or its HEAD may name a branch that was never pushed.
    likely = likely_defaults(remote, local=or_local and not remote)
    return next((refs.branch_named(folder, r) for r in likely if refs.commit_named(folder, r)), "")


def update_tracking(folder: Path, remote: str, branch: str) -> str:
    """Update one remote-tracking branch and nothing else. Returns a warning, or nothing."""
    if branch == "HEAD" or try_git(folder, "check-ref-format", HEADS + branch) is None:
        return ""
    refspec = f"+{HEADS}{branch}:{REMOTES}{remote}/{branch}"
    try:
        git(folder, "fetch", *_ONLY_THAT, "--refmap=", "--no-auto-gc", "--", remote, refspec)
    except GitFailed as failure:
        return not_fetched(f"{remote}/{branch}", failure.output.partition("\n")[0])
    return ""


def not_fetched(ref: str, why: str) -> str:
    return f"{ref} could not be fetched, so its last known commit was used: {why}"


def tip(folder: Path, remote: str, branch: str) -> str:
    """The commit of a remote's branch. Empty where the remote has no such branch."""
    ref = HEADS + branch
    listed = (
        line.split("\t") for line in _reach(folder, "ls-remote", "--", remote, ref).splitlines()
    )
    return next((commit for commit, name in listed if name == ref), "")


def fetch(folder: Path, remote: str, ref: str) -> str:
    """Fetch into a ref of our own, which keeps the commit and leaves the user's refs alone."""
    own = f"refs/task-shepherd/fetched/{file_name(f'{remote}/{ref}')}"
    _reach(folder, "fetch", *_ONLY_THAT, "--refmap=", "--", remote, f"+{ref}:{own}")
    return refs.resolve(folder, own)


def fetch_branch(folder: Path, remote: str, branch: str) -> str:
    """Fetch a branch and return its commit. Empty where the remote has no such branch."""
    return tip(folder, remote, branch) and fetch(folder, remote, HEADS + branch)


def push(folder: Path, remote: str, branch: str, commit: str, replacing: str = "") -> None:
    """Push a commit: as a fast-forward, or with `replacing` if the remote holds exactly that.

    An empty commit deletes the branch.
    """
    ref = HEADS + branch
    lease = [f"--force-with-lease={ref}:{replacing}"] if replacing else []
    git(folder, "push", "--quiet", "--no-follow-tags", *lease, "--", remote, f"{commit}:{ref}")


def pushing_folder(checkout: Path, workdir: Path, remote: str) -> Path:
    """Where to push from: the workdir, for pre-push hooks, unless the remote is relative."""
    url = git(checkout, "remote", "get-url", "--push", "--", remote)
    relative = not Path(url).is_absolute() and (checkout / url).exists()
    return checkout if relative or not workdir.is_dir() else workdir


def _reach(folder: Path, *arguments: str) -> str:
    try:
        return git(folder, *arguments)
    except GitFailed as failure:
        raise RemoteUnreachable(str(failure)) from None
