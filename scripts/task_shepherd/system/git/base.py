"""The commit that a plan's branch starts from, and whether it has moved since."""

from pathlib import Path
from typing import NamedTuple

from task_shepherd.errors import BadInput
from task_shepherd.system.git import refs, remotes
from task_shepherd.system.git.checkouts import checkout_around
from task_shepherd.system.git.config import require_recent_git
from task_shepherd.system.git.remote_head import RemoteHead, remote_head

_UPSTREAM = "upstream"


class Base(NamedTuple):
    commit: str
    # A branch such as `origin/main` or `main`; empty for a commit or tag, which does not move.
    ref: str = ""
    # Why the commit may be out of date, or not the one meant.
    warning: str = ""


def pin(repository: Path, wanted: str) -> Base:
    """Fetch and resolve a base. With nothing wanted: the remote's default branch, else HEAD."""
    if not wanted:
        return default(repository)[0]
    require_recent_git(repository)
    return _pinned(repository, wanted, remotes.names(repository) if "/" in wanted else [])


def default(repository: Path) -> tuple[Base, str]:
    """The base where none is wanted, and its name if the remote itself gave that."""
    require_recent_git(repository)
    known = remotes.names(repository)
    remote = remotes.usual(known)
    head = remote_head(repository, remote) if remote else RemoteHead()
    told = f"{remote}/{head.branch}" if head.branch else ""
    wanted = told or remotes.default_of(repository, remote, ask=False) or "HEAD"
    found = _pinned(repository, wanted, known, head)
    if _UPSTREAM in known and remote != _UPSTREAM and not found.warning:
        found = found._replace(warning=_newer_upstream(repository, found))
    return found, told if told == found.ref else ""


def _newer_upstream(repository: Path, start: Base) -> str:
    """A fork's default branch is often far behind the project's."""
    head = remote_head(repository, _UPSTREAM)
    ref = f"{_UPSTREAM}/{head.branch}"
    if not head.branch:
        ref = remotes.default_of(repository, _UPSTREAM, ask=False)
    if not ref or refs.is_ancestor(repository, head.commit or ref, start.commit):
        return ""
    return (
        f"{ref} has commits that {start.ref or start.commit[:12]} lacks. "
        f"A plan with `worktree.base: {ref}` (`new --base {ref}`) would start from there."
    )


def _update(repository: Path, remote: str, branch: str, head: RemoteHead | None = None) -> str:
    """A fetch may rightly take long, so a short question first tells whether anybody is there."""
    if (head or remote_head(repository, remote)).timed_out:
        return remotes.not_fetched(f"{remote}/{branch}", f"{remote} did not answer.")
    return remotes.update_tracking(repository, remote, branch)


def _pinned(
    repository: Path, wanted: str, known: list[str], head: RemoteHead | None = None
) -> Base:
    remote = next((each for each in known if wanted.startswith(f"{each}/")), "")
    branch = wanted.removeprefix(f"{remote}/")
    warning = _update(repository, remote, branch, head) if remote else ""
    if commit := refs.commit_named(repository, wanted):
        return Base(commit, refs.branch_named(repository, wanted), warning)
    if not remote and (usual := remotes.usual(known or remotes.names(repository))):
        warning = _update(repository, usual, wanted, head)
        if commit := refs.commit_named(repository, f"{refs.REMOTES}{usual}/{wanted}"):
            return Base(commit, f"{usual}/{wanted}", warning)
    if wanted == "HEAD":
        raise BadInput(f"{repository} has no commit to start a worktree from. Make a first one.")
    raise BadInput(f"The base {wanted!r} is no branch, tag or commit in {repository}. Name one.")


def last_known(repository: Path, wanted: str) -> Base | None:
    """What `pin` would find if the branch had not moved. It fetches nothing."""
    wanted = wanted or remotes.default_branch(repository) or "HEAD"
    commit = refs.commit_named(repository, wanted)
    return Base(commit, refs.branch_named(repository, wanted)) if commit else None


def latest(repository: Path, ref: str, pinned: str) -> Base:
    """Where the base is now. One that is fixed or has been deleted stays where it was pinned."""
    try:
        return pin(repository, ref) if ref else Base(pinned)
    except BadInput:
        return Base(pinned, ref, f"The base {ref} no longer exists, so it was not looked at again.")


def trunk_commit(project: Path) -> str:
    """The default branch as last fetched. Empty if there is none that HEAD descends from."""
    if checkout_around(project) is None:
        return ""
    remote = remotes.usual(remotes.names(project))
    branch = remote and remote_head(project, remote).branch
    told = [f"{refs.REMOTES}{remote}/{branch}"] if branch else []
    for ref in (*told, *remotes.likely_defaults(remote, local=True)):
        if refs.merge_base(project, ref, "HEAD"):
            return refs.resolve(project, ref)
    return ""
