"""Judging changed files by `write` and `protect`."""

import posixpath
from collections.abc import Callable, Iterable, Sequence
from itertools import filterfalse

from task_shepherd.engine.due import Step
from task_shepherd.engine.events import Files
from task_shepherd.engine.kind import Scope
from task_shepherd.engine.state import State
from task_shepherd.globs import matcher
from task_shepherd.plan.model import PRIMARY

# Leads the digest of an ignored file, which is looked at only because a `protect` names it.
IGNORED_MARK = "i"
_MOST_LISTED = 20


def changes(before: Files, after: Files) -> dict[str, str]:
    """The new digest of each file that differs."""
    paths = {path for path, _ in before.items() ^ after.items()}
    return {path: after.get(path, "") for path in sorted(paths)}


def is_ignored(digest: str) -> bool:
    return digest.startswith(IGNORED_MARK)


def applies_to(state: State, segment: str, step: Step) -> bool:
    """Whether a step's changes may be refused, or are built on, and not merely kept."""
    return bool(
        state.kind(segment).scope(step).write is not None
        or step.role != PRIMARY
        or step.committed
        or state.workspaces
        or state.protected_globs
    )


def protected(paths: Iterable[str], globs: Sequence[str], workdir: str) -> list[str]:
    """`paths` and `workdir` are from the tree's root; globs are from the workdir."""
    return list(filter(_matcher(globs, workdir), paths))


def outside(paths: Iterable[str], write: Sequence[str] | None, workdir: str) -> list[str]:
    """The paths that `write` does not allow."""
    return [] if write is None else list(filterfalse(_matcher(write, workdir), paths))


def forbidden(before: Files, scope: Scope, workdir: str) -> list[str]:
    """Which changed paths `protect` forbids, given their digests before the change."""
    new = [path for path, digest in before.items() if not digest]
    allowed = set(protected(new, scope.allow_new, workdir))
    return [path for path in protected(before, scope.protect, workdir) if path not in allowed]


def strays(before: Files, changed: Files, scope: Scope, workdir: str) -> list[str]:
    """The changed paths that either guard forbids."""
    old = {path: before.get(path, "") for path in changed}
    beyond = outside(changed, scope.write, workdir)
    visible = (path for path in beyond if not _only_ignored(old[path], changed[path]))
    return sorted({*forbidden(old, scope, workdir), *visible})


def violations(before: Files, changed: Files, scope: Scope, workdir: str) -> list[str]:
    guarded = forbidden({path: before.get(path, "") for path in changed}, scope, workdir)
    beyond = [path for path in strays(before, changed, scope, workdir) if path not in guarded]
    what = "Outside `write`" if scope.write else "This step may change nothing"
    found = (("Protected", sorted(guarded)), (what, beyond))
    return [f"{why}, but changed: {listed(paths, workdir)}" for why, paths in found if paths]


def named_literally(state: State) -> list[str]:
    return sorted(
        {glob.strip("/") for glob in state.protected_globs if not set(glob) & set("*?[!")}
    )


def listed(paths: Sequence[str], workdir: str = ".") -> str:
    shown = [from_workdir(workdir, path) for path in paths[:_MOST_LISTED]]
    more = f" and {len(paths) - len(shown)} more" if len(paths) > len(shown) else ""
    return ", ".join(path if path.isprintable() else repr(path) for path in shown) + more


def _matcher(globs: Sequence[str], workdir: str) -> Callable[[str], bool]:
    if not globs:
        return lambda _path: False
    within = matcher(globs)
    # Only a glob that itself climbs out of the workdir matches what is outside.
    climbing = matcher(glob for glob in globs if glob.lstrip("!").startswith("../"))

    def matches(path: str) -> bool:
        relative = from_workdir(workdir, path)
        return (climbing if relative.startswith("../") else within)(relative)

    return matches


def from_workdir(workdir: str, path: str) -> str:
    return path if workdir == "." else posixpath.relpath(f"/{path}", f"/{workdir}")


def _only_ignored(*digests: str) -> bool:
    return any(digests) and all(d.startswith(IGNORED_MARK) for d in digests if d)
