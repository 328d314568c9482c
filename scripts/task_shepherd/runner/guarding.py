"""Applying `write` and `protect` to a step's own changes, and saying how to mend a refusal."""

from collections.abc import Iterator, Sequence

from task_shepherd.engine import guards
from task_shepherd.engine.events import Caution
from task_shepherd.runner.checkpoints import authorship
from task_shepherd.runner.checkpoints.authorship import Foreign
from task_shepherd.runner.checkpoints.model import Change, Changes, Checkpoint, new_files, old_files
from task_shepherd.runner.commands import command
from task_shepherd.runner.judge import Judge, Verdict
from task_shepherd.system.ignores import is_editors
from task_shepherd.text import fence, plain

_MOST_DIFF_LINES, _LONGEST_DIFF_LINE = 40, 200
_LARGEST_SHOWN = 2**20
_MOST_PATHS_IN_COMMAND = 20
_BETWEEN = "someone while no ticket was open"
_MAY_BE_ANOTHERS = (
    "Leave out any path that you did not change: it may be someone else's work and must not be "
    "undone. Close the step with `--status blocked` and name it. The user can accept it with "
    "`waive`."
)


def guarded(judge: Judge, start: Checkpoint, verdict: Verdict) -> Verdict:
    """The verdict without other people's changes, and refused for any that the guards forbid."""
    changes, scope, workdir = dict(verdict.changes), judge.scope, judge.workdir
    forbidden = set(guards.forbidden(old_files(changes), scope, workdir))
    others_protected: list[Foreign] = []
    foreign = list(_foreign(judge, start, verdict))
    if judge.workspace is None:
        since = _began_at(judge)
        plans = authorship.OtherPlans(judge.checkpoints, since)
        foreign += [authorship.of_the_runner(judge.checkpoints, since, changes)]
        foreign += plans.files(changes, scope)
        # An edit accepted since is already where the step's change counts from.
        settled = forbidden.union(judge.baseline.accepted if judge.baseline else ())
        changes |= plans.built_on({p: each for p, each in changes.items() if p not in settled})
    for who, paths in foreign:
        if protected := sorted(forbidden.intersection(paths)):
            others_protected.append(Foreign(who, protected))
        if excused := [path for path in sorted(paths) if path in changes and path not in forbidden]:
            changes = {path: each for path, each in changes.items() if path not in excused}
            verdict = verdict.cautioning(_not_the_steps(Foreign(who, excused), workdir))
    if between := judge.between_tickets:
        verdict = verdict.cautioning(_not_the_steps(Foreign(_BETWEEN, sorted(between)), workdir))
    large = [path for path in verdict.checked.after.large_files if path in changes]
    if large:
        text = f"Too large to keep in a checkpoint: {guards.listed(large, workdir)}"
        verdict = verdict.cautioning({"kind": "not-stored", "text": text})
    judged = _borrowed(judge, start, verdict) | changes
    before, after = old_files(judged), new_files(judged)
    strays = guards.strays(before, after, scope, workdir)
    verdict = verdict._replace(changes=changes, strays=strays)
    if not strays:
        return verdict
    own = set(strays).difference(*(each.paths for each in others_protected))
    if not own:
        lines = [
            f"Protected, but changed by {who}: {guards.listed(list(paths), workdir)}."
            for who, paths in others_protected
        ]
        return verdict._replace(obstacle="\n".join(lines))
    violations = guards.violations(before, {path: after[path] for path in own}, scope, workdir)
    advice = list(_advice(judge, verdict, {path: judged[path] for path in sorted(own)}))
    return verdict.refusing(*violations)._replace(advice=advice)


def _foreign(judge: Judge, start: Checkpoint, verdict: Verdict) -> Iterator[Foreign]:
    checkpoints, changes, checked = judge.checkpoints, verdict.changes, verdict.checked
    outside = guards.outside(changes, judge.scope.write, judge.workdir)
    yield Foreign("an editor", [path for path in outside if is_editors(path)])
    earlier = judge.state.byproducts
    untracked = checkpoints.uncommitted(checked.after) if checkpoints.trees and outside else changes
    made = [
        path
        for path in outside
        if path in earlier or (path in checked.touched and not changes[path].old)
        if not checkpoints.trees or (path in untracked and not untracked[path].old)
    ]
    protected = guards.protected(made, judge.scope.protect, judge.workdir)
    yield Foreign("the checks", set(made) - set(protected))
    yield authorship.pulled(checkpoints, start, checked.after, changes)


def _began_at(judge: Judge) -> float:
    """When this go at the step began. Earlier ones passed, were undone or were set aside."""
    progress, began = judge.state.progress[judge.ticket.segment], judge.ticket.begun_at
    for attempt in reversed(progress.attempts[max(progress.undone, progress.cleared) :]):
        if attempt.ticket.step.id == judge.step.id:
            if attempt.outcome == "done":
                break
            began = attempt.ticket.begun_at
    return began


def _not_the_steps(foreign: Foreign, workdir: str) -> Caution:
    paths = guards.listed(list(foreign.paths), workdir)
    return {
        "kind": "others-changes",
        "text": f"Changed by {foreign.who}, not by this step: {paths}",
    }


def _borrowed(judge: Judge, start: Checkpoint, verdict: Verdict) -> dict[str, Change]:
    """Protected files that one check changed for another, even if a later one put them back."""
    touched = verdict.checked.touched
    paths = guards.protected(
        touched.keys() - set(judge.accepted), judge.scope.protect, judge.workdir
    )
    began = judge.checkpoints.digests(start, paths)
    return {p: Change(began[p], touched[p]) for p in paths if touched[p] != began[p]}


def _advice(judge: Judge, verdict: Verdict, strays: Changes) -> Iterator[str]:
    """The stray diff, and the way back that loses nobody's work."""
    by_checks = [path for path in strays if path in verdict.checked.touched]
    if by_checks:
        yield (
            f"A check itself changed {guards.listed(by_checks, judge.workdir)}, as a formatter or "
            "a test that writes files does, and will again. If that is as it should be, close the "
            "step with `--status blocked`, so that the user can `waive` it or change the plan."
        )
    rest = {path: each for path, each in strays.items() if path not in by_checks}
    if not rest:
        return
    if diff := _shortened_diff(judge, rest):
        yield fence("the stray change", diff)
    made_it = "If you made all of these changes" if judge.workspace is None else "To mend this"
    if judge.checkpoints.trees:
        restore = command("restore", judge.plan, *_as_arguments(judge, list(rest)))
        yield f"{made_it}, put them back with this (git would lose earlier work too): {restore}"
    else:
        yield f"{made_it}, put them back by hand."
    if judge.workspace is None:
        yield _MAY_BE_ANOTHERS


def _shortened_diff(judge: Judge, strays: Changes) -> str:
    trees = judge.checkpoints.trees
    sizes = trees.sizes(digest for each in strays.values() for digest in each) if trees else {}
    small = [p for p, each in strays.items() if all(sizes.get(d, 0) < _LARGEST_SHOWN for d in each)]
    shown = {path: strays[path] for path in small[:_MOST_PATHS_IN_COMMAND]}
    patch = judge.checkpoints.patch(old_files(shown), new_files(shown), "--patch", "--unified=1")
    lines = [
        plain(line)[:_LONGEST_DIFF_LINE]
        for line in patch.splitlines()
        if not line.startswith(("index ", "diff --git "))
    ]
    more = len(lines) - _MOST_DIFF_LINES
    return "\n".join([*lines[:_MOST_DIFF_LINES], *([f"[{more} more lines]"] if more > 0 else [])])


def _as_arguments(judge: Judge, paths: Sequence[str]) -> list[str]:
    """Paths for `restore`, which reads them from the workdir."""
    shown = [guards.from_workdir(judge.workdir, path) for path in paths[:_MOST_PATHS_IN_COMMAND]]
    return [f"./{path}" if path.startswith("-") else path for path in shown]
