"""Observing whether a step is done: its checks first, and then its guards."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from task_shepherd.engine import guards
from task_shepherd.engine.events import Event, Evidence, add
from task_shepherd.engine.records import CheckRecord, Ticket
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.model import REVIEWER, Check
from task_shepherd.runner import commits, workdirs
from task_shepherd.runner.checks import Checked, Checker
from task_shepherd.runner.snapshots import line_ends
from task_shepherd.runner.snapshots.snapshotter import Tree
from task_shepherd.system.git import refs
from task_shepherd.system.git.files import uncommitted
from task_shepherd.system.git.index import commit_paths
from task_shepherd.system.ignores import OUTSIDE


class Verdict(NamedTuple):
    checked: Checked
    violations: list[str]
    changed: dict[str, str]
    # The digests that wrongly changed protected files should have.
    restore: dict[str, str]

    @property
    def passed(self) -> bool:
        return self.checked.passed and not self.violations


class Judge:
    def __init__(self, plan: PlanDir, state: State, ticket: Ticket) -> None:
        self.plan, self.state, self.ticket, self.step = plan, state, ticket, ticket.step
        self.snapshotter = workdirs.snapshotter_in(
            plan, state, workdirs.usable_workdir(plan, state, self.step.workspace)
        )
        self.workspace = state.workspaces.get(self.step.workspace)
        self.scope = state.kind(ticket.segment).scope(self.step)
        self.baseline = state.progress[ticket.segment].step(self.step.id).baseline

    def verdict(self, checks: Sequence[Check], waived: Collection[CheckRecord] = ()) -> Verdict:
        checked = Checker(self.plan, self.state, self.snapshotter, self.ticket.id).run(
            checks, waived
        )
        if self.baseline is None:
            return Verdict(checked, [], {}, {})
        start = workdirs.recall(self.state, self.snapshotter, self.baseline.tree)
        changed = self._changed(start, checked.after)
        workdir = self.snapshotter.from_root(self.snapshotter.workdir)
        borrowed = {
            path: digest
            for path in guards.protected(checked.touched, self.scope.protect, workdir)
            if (digest := checked.touched[path]) != start.files.get(path, "")
        }
        violations = guards.violations(start.files, {**borrowed, **changed}, self.scope, workdir)
        if violations:
            converted = line_ends.converted_by_git(self.snapshotter, start, checked.after, changed)
            changed = {path: now for path, now in changed.items() if path not in converted}
            violations = guards.violations(start.files, borrowed | changed, self.scope, workdir)
            violations += self._made_by_checks(checked, changed, workdir)
        violations += self._git_violations(start, checked, changed)
        restore = {
            path: self.baseline.accepted.get(path, start.files.get(path, ""))
            for path in guards.protected(changed, self.scope.protect, workdir)
        }
        seen = {
            p: now for p, now in changed.items() if p in checked.after.files or p in start.files
        }
        return Verdict(checked, violations, seen, restore)

    def refuse_strays(self, verdict: Verdict, sources: Sequence[Path]) -> None:
        """A note or result saved among the work is a slip of usage, and costs no attempt."""
        head = verdict.checked.after.head
        for source in sources if verdict.violations else ():
            path = self.snapshotter.from_root(source.resolve())
            if path in verdict.changed and path not in self.snapshotter.committed(head):
                raise BadInput(
                    f"{source} counts as a change of this step's. No attempt was spent. Move it "
                    f"out of {self.snapshotter.root}, or give it on standard input with `-`, "
                    "and repeat."
                )

    def evidence(self, state: State, verdict: Verdict) -> tuple[list[Event], Evidence]:
        """The events that must precede the ticket's closing, and that event's own fields."""
        tree = verdict.checked.after
        fields: Evidence = {
            "violations": verdict.violations,
            "changed": verdict.changed,
            "commit": tree.head,
            "content": tree.content,
        }
        add(fields, verdict.checked.fields())
        if not guards.all_protected(state.plan):
            return [], fields
        fields["tree"], fields["restore"] = tree.id, verdict.restore
        return workdirs.tree_seen(state, self.snapshotter, tree), fields

    def _changed(self, start: Tree, now: Tree) -> dict[str, str]:
        assert self.baseline
        if now.rules != start.rules and (self.scope.write is not None or self.scope.protect):
            now = self.snapshotter.take(start.rules)
        changed = guards.changes(start.files, now.files)
        changed = {**self._approved_files(now), **self._only_in_commits(start, now), **changed}
        own = {self.snapshotter.from_root(self.plan.path / name) for name in self.state.files}
        return {p: d for p, d in guards.unaccepted(changed, self.baseline).items() if p not in own}

    def _made_by_checks(self, checked: Checked, changed: dict[str, str], workdir: str) -> list[str]:
        made = [
            path
            for path in checked.byproducts
            if path in changed and guards.violations({}, {path: changed[path]}, self.scope, workdir)
        ]
        hint = (
            f"The checks made {guards.listed(made, workdir)}, and will again. If that is as it "
            "should be, report blocked, so that the user can add it to `write`."
        )
        return [hint] if made else []

    def _approved_files(self, now: Tree) -> dict[str, str]:
        """Undoing what the user approved is a change, though the file is as it was at the start."""
        assert self.baseline
        workdir = self.snapshotter.from_root(self.snapshotter.workdir)
        paths = guards.protected(self.baseline.accepted, self.scope.protect, workdir)
        return {path: now.files.get(path, "") for path in paths}

    def _only_in_commits(self, start: Tree, now: Tree) -> dict[str, str]:
        """Committed, then put back in the tree. Committing what was dirty before is no change."""
        if now.head == start.head:
            return {}
        commit = guards.changes(
            self.snapshotter.committed(start.head), self.snapshotter.committed(now.head)
        )
        suspects = {
            path: digest
            for path, digest in commit.items()
            if now.files.get(path) == start.files.get(path) and digest != now.files.get(path, "")
        }
        dirty = uncommitted(self.snapshotter.root) if suspects else {}
        return {path: digest for path, digest in suspects.items() if path in dirty}

    def _git_violations(self, start: Tree, checked: Checked, changed: dict[str, str]) -> list[str]:
        if not self.step.writes:
            pinned = self.step.role == REVIEWER or not self.state.traits(self.ticket.segment).plain
            moved = pinned and checked.after.head != start.head
            return (
                [f"This step may change nothing, but HEAD moved from {start.head}."]
                if moved
                else []
            )
        found = commits.off_branch(self.snapshotter, self.workspace)
        if self.step.committed:
            # What the checks rewrote is the runner's to commit, unless it was uncommitted already.
            committed = self.snapshotter.committed(checked.after.head)
            reformatted = {
                path
                for path in guards.changes(checked.before.files, checked.after.files)
                if checked.before.files.get(path) == committed.get(path)
            }
            paths = self.uncommitted(checked, changed) + self._excluded(start, checked.after)
            found += commits.not_committed([path for path in paths if path not in reformatted])
        if self.state.kind(self.ticket.segment).needs_a_change(self.step) and not found:
            found = commits.empty_branch(self.snapshotter, self.workspace, checked.after.head)
        return found

    def _excluded(self, start: Tree, now: Tree) -> list[str]:
        """New files that the checks saw, hidden by a new rule that no commit carries."""
        rule = start.rules.get(OUTSIDE, "")
        if rule == now.rules.get(OUTSIDE, ""):
            return []
        visible = self.snapshotter.take({**now.rules, OUTSIDE: rule})
        return sorted(visible.files.keys() - now.files.keys() - start.files.keys())

    def uncommitted(self, checked: Checked, changed: dict[str, str]) -> list[str]:
        byproducts = {*self.state.byproducts, *checked.byproducts}
        return commits.uncommitted_work(self.snapshotter, changed, byproducts, bool(self.workspace))


def commit_accepted(judge: Judge, verdict: Verdict) -> Verdict:
    step, snapshotter, checked = judge.step, judge.snapshotter, verdict.checked
    if not (step.committed or (judge.workspace and step.writes)):
        return verdict
    paths = judge.uncommitted(checked, verdict.changed)
    if paths or refs.is_merging(snapshotter.root):
        commit_paths(snapshotter.root, paths, _message(judge, checked.after.head))
        checked = checked._replace(after=snapshotter.take())
    if step.committed and checked.after.head:
        commits.keep_reachable(snapshotter, checked.after.head)
    return verdict._replace(checked=checked)


def _message(judge: Judge, head: str) -> str | None:
    """None to amend the commit that the step made, where only the checks changed it since."""
    if not judge.step.committed:
        segment = judge.state.segment(judge.ticket.segment)
        return segment.title or segment.id
    own = head != judge.ticket.commit and not refs.is_published(judge.snapshotter.root)
    return None if own else "Apply the changes that the checks made"
