"""Putting files back as they were when the open step began."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from task_shepherd.engine import guards, order
from task_shepherd.engine.records import Ticket
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.activity import claim_segment
from task_shepherd.runner.checkpoints import authorship, replacing
from task_shepherd.runner.checkpoints.diff import require_segment
from task_shepherd.runner.checkpoints.model import Change, Changes
from task_shepherd.runner.checkpoints.replacing import Replacement
from task_shepherd.runner.checkpoints.work import unfinished_ticket
from task_shepherd.runner.judge import Judge
from task_shepherd.runner.store import Store


class Restored(NamedTuple):
    ticket: str
    # By path from the step's workdir.
    restored: list[str]
    removed: list[str]
    # Those that no checkpoint holds, or whose place an ignored file has taken.
    left: list[str]
    # The arguments that name nothing which the step changed.
    unchanged: list[str]
    # Lines of shell: to bring back what was replaced, and to take it out of the step's commits.
    recover: str = ""
    commit: str = ""


def restore(store: Store, paths: Sequence[str], segment: str | None = None) -> Restored:
    state = store.read()
    if segment:
        require_segment(state, segment)
    progresses = (state.progress[each] for each in order.workable(state) if segment in (None, each))
    tickets = [ticket for each in progresses if (ticket := unfinished_ticket(each))]
    if not tickets and (begun := [t.id for t in state.tickets if segment in (None, t.segment)]):
        raise NotNow(
            f"An earlier release began {begun[0]} with no checkpoint, so nothing can be restored."
        )
    if not tickets:
        raise NotNow("No step is open, so nothing was restored. The user can `undo` a segment.")
    ticket = tickets[0] if len(tickets) == 1 else _meant(store.plan, state, tickets, paths)
    with claim_segment(store.plan, ticket.segment):
        state = store.read()
        if (still := unfinished_ticket(state.progress[ticket.segment])) is None:
            raise NotNow(f"{ticket.id} was closed meanwhile, so nothing was restored.")
        return _OpenStep(store.plan, state, still).restore(paths)


def _meant(plan: PlanDir, state: State, tickets: list[Ticket], paths: Sequence[str]) -> Ticket:
    """The step that changed these paths: against its guards, or else where the caller is."""
    steps = [_OpenStep(plan, state, each) for each in tickets]
    named = {step: [p for given in paths for p in step.named(given)] for step in steps}
    steps = [step for step in steps if named[step]] or steps[:1]
    steps = [step for step in steps if set(named[step]) <= step.strays] or steps
    steps = [step for step in steps if Path.cwd().is_relative_to(step.root)] or steps
    # Steps that share a workdir and began on the same files come to the same thing.
    if len({(step.root, *(step.changes[p] for p in named[step])) for step in steps}) > 1:
        names = ", ".join(step.judge.ticket.segment for step in steps)
        raise BadInput(f"Several open steps changed that: {names}. Name one with `--segment`.")
    return steps[0].judge.ticket


class _OpenStep:
    def __init__(self, plan: PlanDir, state: State, ticket: Ticket) -> None:
        self.judge = judge = Judge(plan, state, ticket)
        self._checkpoints, self.root = judge.checkpoints, judge.checkpoints.root
        verdict = judge.verdict([])
        self.changes, self.strays = verdict.changes, set(verdict.strays)
        assert judge.start
        self._start = judge.start
        self._now = self._checkpoints.as_seen_from(judge.start, verdict.checked.after)
        progress = state.progress[ticket.segment]
        # Edited while no ticket was open, and so not to be swept up with a folder.
        self._others: dict[str, str] = {}
        if not progress.ticket and (last := progress.attempts[-1]).checkpoint:
            self._others = authorship.between_tickets(
                self._checkpoints, last, self._now, judge.scope, in_place=not judge.workspace
            )

    def named(self, given: str) -> list[str]:
        """The step's changes at a path from its workdir, or from the current directory."""
        first, second = (self._at(base, given) for base in (self._checkpoints.workdir, Path.cwd()))
        # A refusal names strays from the workdir, and is pasted anywhere.
        if first and second and first != second and not set(first) <= self.strays:
            raise BadInput(
                f"{given} names changes both from {self._checkpoints.workdir} and from the "
                "current directory. Give its absolute path."
            )
        return first or second

    def _at(self, base: Path, given: str) -> list[str]:
        path = self._from_root(base, given)
        under = (p for p in self.changes if path == "." or p.startswith(f"{path}/"))
        return [path] * (path in self.changes) + [p for p in under if p not in self._others]

    def _from_root(self, base: Path, given: str) -> str:
        """Links are followed up to the last name, which may itself be the changed link."""
        file = Path(os.path.normpath(base / given))
        whole = file.resolve() == self.root.resolve()
        return (
            "."
            if whole
            else os.path.relpath(file.parent.resolve() / file.name, self.root.resolve())
        )

    def restore(self, given: Sequence[str]) -> Restored:
        checkpoints, named = self._checkpoints, {each: self.named(each) for each in given}
        unchanged = [each for each, found in named.items() if not found]
        for each in unchanged:
            self._require_known(each)
        wanted = {path: self.changes[path].old for found in named.values() for path in found}
        there = checkpoints.digests(self._now, wanted)
        files = {p: Change(there[p], d) for p, d in sorted(wanted.items()) if there[p] != d}
        left = set(replacing.unstored(checkpoints, files))
        files = {path: each for path, each in files.items() if path not in left}
        left.update(replacing.obstructed(checkpoints, files))
        files = {path: each for path, each in files.items() if path not in left}
        wanted = {path: digest for path, digest in wanted.items() if path not in left}

        def shown(paths: Sequence[str]) -> list[str]:
            return [guards.from_workdir(self.judge.workdir, path) for path in paths]

        done = Restored(
            self.judge.ticket.id,
            shown([path for path, each in files.items() if each.new]),
            shown([path for path, each in files.items() if not each.new]),
            shown(sorted(left)),
            unchanged,
        )
        if not wanted:
            return done
        in_head = checkpoints.digests(checkpoints.of_commit(self._now.head), wanted)
        replacement = Replacement(files, self._unstaging(wanted, there, in_head))
        if any(replacement):
            kept = replacing.keep(checkpoints, self._now, files, "restored")
            replacing.replace(checkpoints, replacement, kept.ref)
            done = done._replace(recover=kept.command)
        return done._replace(commit=self._committing(wanted, in_head))

    def _require_known(self, given: str) -> None:
        bases = (self._checkpoints.workdir, Path.cwd())
        paths = [self._from_root(base, given) for base in bases]
        inside = [path for path in paths if path.partition("/")[0] != ".."]
        if not inside:
            raise BadInput(f"{given} is outside {self.root}, where the step works.")
        # One that was new and is gone is as it should be, but so would a misspelt one seem.
        attempts = self.judge.state.progress[self.judge.ticket.segment].attempts
        seen = any(path in each.changed for each in attempts for path in inside)
        if not (seen or any(os.path.lexists(self.root / path) for path in inside)):
            raise BadInput(
                f"There is no {given} in {self._checkpoints.workdir}, and was none when the step "
                "began. Nothing was restored."
            )

    def _unstaging(
        self, wanted: dict[str, str], there: dict[str, str], in_head: dict[str, str]
    ) -> Changes:
        """A staged change would go into the next commit. The user's own staged version stays."""
        staged = replacing.reverter(self._checkpoints).staged(list(wanted))
        return {
            path: Change(digest, in_head[path])
            for path, digest in staged.items()
            if digest not in (wanted[path], in_head[path])
            if self.judge.workspace or digest == there[path]
        }

    def _committing(self, wanted: dict[str, str], in_head: dict[str, str]) -> str:
        if self._now.head == self._start.head:
            return ""
        began = self._checkpoints.digests(self._checkpoints.of_commit(self._start.head), wanted)
        paths = [path for path in wanted if in_head[path] not in (began[path], wanted[path])]
        if not paths:
            return ""
        git = ["git", "--literal-pathspecs", "-C", str(self.root)]
        deleted = [path for path in paths if not in_head[path]]
        commands = [[*git, "add", "--force", "--", *deleted]] if deleted else []
        commands.append([*git, "commit", "-m", "Revert changes made by mistake", "--", *paths])
        return " && ".join(map(shlex.join, commands))
