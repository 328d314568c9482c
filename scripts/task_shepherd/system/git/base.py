"""The commit that a plan's branch starts from, and whether it has moved since."""

from pathlib import Path
from typing import NamedTuple

from task_shepherd.errors import BadInput
from task_shepherd.system.git import refs, remotes
from task_shepherd.system.git.checkouts import checkout_around


class Base(NamedTuple):
    commit: str
    # A branch such as `origin/main` or `main`; empty for a commit or tag, which does not move.
    ref: str = ""
    # Why the commit may be out of date.
    warning: str = ""


def pin(repository: Path, wanted: str) -> Base:
    """Fetch and resolve a base. With nothing wanted: the remote's default branch, else HEAD."""
    known = remotes.names(repository) if not wanted or "/" in wanted else []
    wanted = wanted or remotes.default_of(repository, remotes.usual(known)) or "HEAD"
    remote = next((each for each in known if wanted.startswith(f"{each}/")), "")
    branch = wanted.removeprefix(f"{remote}/")
    warning = remotes.update_tracking(repository, remote, branch) if remote else ""
    if commit := refs.commit_named(repository, wanted):
        return Base(commit, refs.branch_named(repository, wanted), warning)
    if not remote and (usual := remotes.usual(known or remotes.names(repository))):
        warning = remotes.update_tracking(repository, usual, wanted)
        if commit := refs.commit_named(repository, f"{refs.REMOTES}{usual}/{wanted}"):
            return Base(commit, f"{usual}/{wanted}", warning)
    if wanted == "HEAD":
        raise BadInput(f"{repository} has no commit to start a worktree from. Make a first one.")
    raise BadInput(f"The base {wanted!r} is no branch, tag or commit in {repository}. Name one.")


def last_known(repository: Path, wanted: str) -> Base | None:
    """What `pin` would find if the remote had not changed. It asks no remote."""
    wanted = wanted or remotes.default_branch(repository, ask=False) or "HEAD"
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
    for ref in remotes.likely_defaults(remotes.usual(remotes.names(project)), local=True):
        if refs.merge_base(project, ref, "HEAD"):
            return refs.resolve(project, ref)
    return ""
