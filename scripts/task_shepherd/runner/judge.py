"""Observing whether a step is done: its checks first, and then its guards."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from task_shepherd.engine import guards
from task_shepherd.engine.events import Caution, Event, Evidence, Proof, add
from task_shepherd.engine.records import CheckRecord, Ticket
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.model import Check
from task_shepherd.runner import workdirs
from task_shepherd.runner.checkpoints.model import Change, Changes, Checkpoint, new_files, old_files
from task_shepherd.runner.checks import Checked, Checker
from task_shepherd.system.git.errors import GitFailed


class Verdict(NamedTuple):
    checked: Checked
    # The step's own work: what changed since its first attempt, less what others changed.
    changes: Changes = {}
    # Why it is refused, besides its checks. The agent is shown these.
    violations: Sequence[str] = ()
    # How to mend that, for the agent alone.
    advice: Sequence[str] = ()
    # The changed files that `write` or `protect` forbids.
    strays: Sequence[str] = ()
    # What the agent neither did nor can mend. The user is asked, and no attempt is spent.
    obstacle: str = ""
    cautions: Sequence[Caution] = ()
    proof: Proof | None = None
    # Nothing is wrong but the wording of its commit.
    only_message: bool = False

    @property
    def passed(self) -> bool:
        return self.checked.passed and not self.violations and not self.obstacle

    def refusing(self, *violations: str) -> "Verdict":
        return self._replace(violations=[*self.violations, *violations])

    def cautioning(self, *cautions: Caution) -> "Verdict":
        return self._replace(cautions=[*self.cautions, *cautions])


class Judge:
    """Judges one ticket. Files in `accepted` are someone else's work, by the user's word."""

    def __init__(
        self, plan: PlanDir, state: State, ticket: Ticket, accepted: Collection[str] = ()
    ) -> None:
        self.plan, self.state, self.ticket, self.step = plan, state, ticket, ticket.step
        self.accepted = accepted
        # What others changed since the last ticket closed, where no new one has recorded that yet.
        self.meanwhile = self.between_tickets = set[str]()
        self.kind = state.kind(ticket.segment)
        self.guarded = guards.applies_to(state, ticket.segment, self.step)
        workdir = workdirs.usable_workdir(plan, state, self.step.workspace)
        self.checkpoints = workdirs.checkpoints_in(plan, state, workdir, rules=self.guarded)
        # The workdir by its path from the root, which is where globs start.
        self.workdir = self.checkpoints.from_root(workdir)
        self.workspace = state.workspaces.get(self.step.workspace)
        self.scope = self.kind.scope(self.step)
        self.baseline = state.progress[ticket.segment].step(self.step.id).baseline
        # None only for a step that the first release began with no snapshot.
        self.start = self.checkpoints.recall(self.baseline.tree) if self.baseline else None

    def verdict(self, checks: Sequence[Check], waived: Collection[CheckRecord] = ()) -> Verdict:
        self._note_edits_between_tickets()
        if self.workspace or self.step.committed:
            from task_shepherd.runner.commits import before_checks

            before_checks(self)
        checked = Checker(self.plan, self.state, self.checkpoints, self.ticket.id).run(
            checks, waived
        )
        if checked.records:
            from task_shepherd.runner.proof.compare import compared

            checked = compared(self, checked)
        if self.start is None:
            return Verdict(checked)
        verdict = Verdict(checked, self._changes(self.start, checked.after))
        if checked.records:
            from task_shepherd.runner.proof.compare import preapproved

            verdict = verdict.cautioning(*preapproved(checked))
        if verdict.changes or checked.touched or self.between_tickets:
            from task_shepherd.runner.guarding import guarded

            verdict = guarded(self, self.start, verdict)
        if self.accepted:
            paths = guards.listed(list(self.accepted), self.workdir)
            text = f"Accepted by the user as someone else's change: {paths}"
            verdict = verdict.cautioning({"kind": "others-changes", "text": text})
        if self.guarded:
            from task_shepherd.runner.commits import git_violations

            verdict = verdict.refusing(*git_violations(self, self.start, verdict))
        return verdict

    def refuse_saved_report(self, verdict: Verdict, sources: Sequence[Path]) -> None:
        """Raise if the agent saved its note or result among the work. That costs no attempt."""
        for source in sources if verdict.violations else ():
            path = self.checkpoints.from_root(source.resolve())
            if path in verdict.changes and not verdict.changes[path].old:
                raise BadInput(
                    f"{source} counts as a change of this step's. No attempt was spent. Move it "
                    f"out of {self.checkpoints.root}, or give it on standard input with `-`, "
                    "and repeat."
                )

    def evidence(self, verdict: Verdict) -> tuple[list[Event], Evidence]:
        """The events that must precede the ticket's closing, and that event's own fields."""
        end, changes = verdict.checked.after, verdict.changes
        fields: Evidence = {
            "violations": verdict.violations,
            "advice": verdict.advice,
            "strays": verdict.strays,
            "cautions": verdict.cautions,
            "changed": new_files(changes),
            "before": {path: old for path, old in old_files(changes).items() if old},
            "lines": self.checkpoints.lines(changes),
            "commit": end.head,
            "content": end.content,
            "checkpoint": end.id,
        }
        add(fields, verdict.checked.fields())
        if verdict.proof:
            fields["proof"] = verdict.proof
        if self.state.protected_globs:
            wrong = guards.protected(verdict.strays, self.scope.protect, self.workdir)
            fields["tree"] = end.id
            fields["restore"] = {path: changes[path].old for path in wrong if path in changes}
        return self.checkpoints.keep(end), fields

    def _note_edits_between_tickets(self) -> None:
        progress = self.state.progress[self.ticket.segment]
        if self.baseline and not progress.ticket and (last := progress.attempts[-1]).checkpoint:
            from task_shepherd.runner.checkpoints.authorship import between_tickets

            now, in_place = self.checkpoints.take(), self.workspace is None
            edits = between_tickets(self.checkpoints, last, now, self.scope, in_place=in_place)
            self.meanwhile = set(edits)
        if self.baseline:
            self.between_tickets = self.baseline.between_tickets | self.meanwhile

    def _changes(self, start: Checkpoint, now: Checkpoint) -> dict[str, Change]:
        """What differs from the start, less the plan's own files and what was accepted since."""
        assert self.baseline
        if self.scope.write is not None or self.scope.protect:
            now = self.checkpoints.as_seen_from(start, now)
        changes = self._only_in_commits(start, now) | self.checkpoints.changes(start, now)
        accepted = self.baseline.accepted
        # Undoing what the user approved is a change, though the file is as it was at the start.
        approved = guards.protected(accepted, self.scope.protect, self.workdir)
        undone = self.checkpoints.digests(now, set(approved) - changes.keys())
        changes |= {path: Change("", digest) for path, digest in undone.items()}
        own = {self.checkpoints.from_root(self.plan.path / name) for name in self.state.files}
        return {
            path: Change(accepted.get(path, old), new)
            for path, (old, new) in sorted(changes.items())
            if accepted.get(path) != new and path not in own and path not in self.accepted
            if path not in self.meanwhile
        }

    def _only_in_commits(self, start: Checkpoint, now: Checkpoint) -> dict[str, Change]:
        """Files committed and then put back. Committing what was dirty before is no change."""
        if now.head == start.head or not self.guarded:
            return {}
        of_commit = self.checkpoints.of_commit
        try:
            committed = self.checkpoints.changes(of_commit(start.head), of_commit(now.head))
        except GitFailed:
            # The commit was amended and pruned. The checkpoint outlasts that.
            committed = self.checkpoints.changes(start, of_commit(now.head))
        dirty = self.checkpoints.uncommitted(now)
        return {p: Change(dirty[p].new, each.new) for p, each in committed.items() if p in dirty}
