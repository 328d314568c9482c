"""Judging changed files by `write` and `protect`."""

import posixpath
from collections.abc import Callable, Iterable, Sequence

from task_shepherd.engine.events import Files
from task_shepherd.engine.kind import Scope
from task_shepherd.engine.state import Baseline
from task_shepherd.globs import matcher
from task_shepherd.plan.model import Plan

# Leads the digest of an ignored file, which is looked at only because a `protect` names it.
IGNORED_MARK = "i"
_MOST_LISTED = 20


def changes(before: Files, after: Files) -> dict[str, str]:
    """The new digest of each file that differs."""
    paths = {path for path, _ in before.items() ^ after.items()}
    return {path: after.get(path, "") for path in sorted(paths)}


def unaccepted(changed: Files, baseline: Baseline) -> dict[str, str]:
    return {path: now for path, now in changed.items() if baseline.accepted.get(path) != now}


def protected(paths: Iterable[str], globs: Sequence[str], workdir: str) -> list[str]:
    """`paths` and `workdir` are from the tree's root; globs are from the workdir."""
    return list(filter(_matcher(globs, workdir), paths))


def violations(before: Files, changed: Files, scope: Scope, workdir: str) -> list[str]:
    forbidden = protected(changed, scope.protect, workdir)
    found = [f"Protected, but changed: {listed(forbidden, workdir)}"] if forbidden else []
    if scope.write is not None:
        allowed = _matcher(scope.write, workdir)
        outside = [
            path
            for path in sorted(changed.keys() - forbidden)
            if not allowed(path) and not _only_ignored(before.get(path, ""), changed[path])
        ]
        what = "Outside `write`" if scope.write else "This step may change nothing"
        found += [f"{what}, but changed: {listed(outside, workdir)}"] if outside else []
    return found


def all_protected(plan: Plan) -> list[str]:
    return [*plan.protect, *(glob for each in plan.segments.values() for glob in each.protect)]


def named_literally(plan: Plan) -> list[str]:
    return sorted({glob.strip("/") for glob in all_protected(plan) if not set(glob) & set("*?[!")})


def listed(paths: Sequence[str], workdir: str = ".") -> str:
    shown = [_from(workdir, path) for path in paths[:_MOST_LISTED]]
    more = f" and {len(paths) - len(shown)} more" if len(paths) > len(shown) else ""
    return ", ".join(path if path.isprintable() else repr(path) for path in shown) + more


def _matcher(globs: Sequence[str], workdir: str) -> Callable[[str], bool]:
    within = matcher(globs)
    # Only a glob that itself climbs out of the workdir matches what is outside.
    climbing = matcher(glob for glob in globs if glob.lstrip("!").startswith("../"))

    def matches(path: str) -> bool:
        relative = _from(workdir, path)
        return (climbing if relative.startswith("../") else within)(relative)

    return matches


def _from(workdir: str, path: str) -> str:
    return path if workdir == "." else posixpath.relpath(f"/{path}", f"/{workdir}")


def _only_ignored(*digests: str) -> bool:
    return any(digests) and all(d.startswith(IGNORED_MARK) for d in digests if d)
