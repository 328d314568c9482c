"""The commit that a plan's branch starts from, and whether it has moved since."""

from pathlib import Path
from typing import NamedTuple

from task_shepherd.errors import BadInput
from task_shepherd.system.checkouts import checkout_around
from task_shepherd.system.git import GitFailed, git, try_git

_HEADS, _REMOTES = "refs/heads/", "refs/remotes/"


class Base(NamedTuple):
    commit: str
    # A branch such as `origin/main` or `main`; empty for a commit or tag, which does not move.
    ref: str = ""
    # Why the commit may be out of date.
    warning: str = ""


def pin(repository: Path, wanted: str) -> Base:
    """With nothing wanted: the remote's default branch, else HEAD."""
    wanted = wanted or _remote_default(repository) or "HEAD"
    remote = _remote_of(repository, wanted)
    warning = _fetch(repository, remote, wanted.removeprefix(f"{remote}/")) if remote else ""
    if commit := _commit(repository, wanted):
        return Base(commit, _branch(repository, wanted), warning)
    if not remote and (usual := _usual_remote(repository)):
        warning = _fetch(repository, usual, wanted)
        if commit := _commit(repository, f"{_REMOTES}{usual}/{wanted}"):
            return Base(commit, f"{usual}/{wanted}", warning)
    if wanted == "HEAD":
        raise BadInput(f"{repository} has no commit to start a worktree from. Make a first one.")
    raise BadInput(f"The base {wanted!r} is no branch, tag or commit in {repository}. Name one.")


def last_known(repository: Path, wanted: str) -> Base | None:
    """What `pin` would find if the remote had not changed. It asks no remote."""
    wanted = wanted or _known_default(repository, _usual_remote(repository)) or "HEAD"
    commit = _commit(repository, wanted)
    return Base(commit, _branch(repository, wanted)) if commit else None


def latest(repository: Path, ref: str, pinned: str) -> Base:
    """Where the base is now. One that is fixed or has been deleted stays where it was pinned."""
    try:
        return pin(repository, ref) if ref else Base(pinned)
    except BadInput:
        return Base(pinned, ref, f"The base {ref} no longer exists, so it was not looked at again.")


def trunk_commit(project: Path) -> str:
    """The default branch as last fetched. Empty if there is none that HEAD descends from."""
    local = (_HEADS + name for name in ("main", "master", "trunk"))
    for ref in (*_usual_defaults("origin"), *local) if checkout_around(project) else ():
        if try_git(project, "merge-base", ref, "HEAD"):
            return git(project, "rev-parse", ref)
    return ""


def is_ancestor(repository: Path, older: str, newer: str) -> bool:
    return try_git(repository, "merge-base", "--is-ancestor", older, newer) is not None


def _commit(repository: Path, name: str) -> str | None:
    # In two steps, since not every way to name a commit takes a suffix.
    found = try_git(repository, "rev-parse", "--quiet", "--verify", "--end-of-options", name)
    return found and try_git(repository, "rev-parse", "--quiet", "--verify", f"{found}^{{commit}}")


def _branch(repository: Path, name: str) -> str:
    ref = try_git(repository, "rev-parse", "--symbolic-full-name", name) or ""
    return next((ref.removeprefix(kind) for kind in (_HEADS, _REMOTES) if ref.startswith(kind)), "")


def _remote_of(repository: Path, name: str) -> str:
    remotes = git(repository, "remote").split() if "/" in name else []
    return next((each for each in remotes if name.startswith(f"{each}/")), "")


def _usual_remote(repository: Path) -> str:
    remotes = git(repository, "remote").split()
    return "origin" if "origin" in remotes else next(iter(remotes), "")


def _remote_default(repository: Path) -> str:
    remote = _usual_remote(repository)
    if not remote:
        return ""
    told = try_git(repository, "ls-remote", "--symref", remote, "HEAD") or ""
    if told.startswith("ref: ") and "\n" in told:
        return f"{remote}/{told.split()[1].removeprefix(_HEADS)}"
    # The remote is out of reach, or its HEAD names a branch that was never pushed.
    return _known_default(repository, remote)


def _usual_defaults(remote: str) -> list[str]:
    return [f"{_REMOTES}{remote}/{name}" for name in ("HEAD", "main", "master")]


def _known_default(repository: Path, remote: str) -> str:
    known = _usual_defaults(remote)
    return next((_branch(repository, ref) for ref in known if _commit(repository, ref)), "")


def _fetch(repository: Path, remote: str, branch: str) -> str:
    """Updates one remote-tracking branch and nothing else. Returns a warning, or nothing."""
    if branch == "HEAD" or try_git(repository, "check-ref-format", _HEADS + branch) is None:
        return ""
    quiet = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
    refspec = f"+{_HEADS}{branch}:{_REMOTES}{remote}/{branch}"
    try:
        git(repository, "fetch", "--quiet", "--refmap=", *quiet, "--", remote, refspec)
    except GitFailed as failure:
        why = failure.output.partition("\n")[0]
        return f"{remote}/{branch} could not be fetched, so its last known commit was used: {why}"
    return ""
