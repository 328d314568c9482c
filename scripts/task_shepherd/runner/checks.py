"""Running a list of checks on a tree, each at most once for the same content."""

import re
import sys
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from task_shepherd.engine.counts import KNOWN_FAILURES
from task_shepherd.engine.events import (
    CheckOutcome,
    CheckResults,
    ChecksRan,
    Event,
    Files,
    StoredCheck,
    add,
    sparse,
)
from task_shepherd.engine.records import CheckRecord
from task_shepherd.engine.state import State
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.model import Check
from task_shepherd.runner.check_locks import turn_at
from task_shepherd.runner.checkpoints.model import Changes, Checkpoint, new_files
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_shepherd.runner.sandbox import confined
from task_shepherd.runner.workdirs import environment_in
from task_shepherd.system.files import file_name
from task_shepherd.system.logs import CappedLog
from task_shepherd.system.processes import ProcessGroup, shell
from task_shepherd.text import clipped, joined, plain

_FIRST_PROGRESS_SECONDS = 2
_FAILED_TAIL_BYTES, _PASSED_TAIL_BYTES = 3000, 400
_OUTCOMES: dict[int | None, CheckOutcome] = {None: "timed out", 0: "passed", 127: "not found"}
_NO_START = "`known_failures` does not cover this: the check did not run before the work began."


class Checked(NamedTuple):
    records: list[CheckRecord]
    before: Checkpoint
    after: Checkpoint
    # What the checks changed for one another, even if a later one put it back.
    touched: Files = {}
    # How the checks left the files.
    changes: Changes = {}

    @property
    def passed(self) -> bool:
        return all(record.passed or record.waived for record in self.records)

    @property
    def byproducts(self) -> list[str]:
        return [path for path, change in self.changes.items() if not change.old]

    def fields(self) -> CheckResults:
        return {
            "checks": [sparse(each, StoredCheck) for each in self.records],
            "byproducts": self.byproducts,
        }

    def event(self, segment: str) -> list[Event]:
        ran: ChecksRan = {"type": "checks_ran", "segment": segment}
        add(ran, self.fields())
        return [ran] if self.records else []


class Checker:
    def __init__(
        self,
        plan: PlanDir,
        state: State,
        checkpoints: Checkpoints,
        label: str,
        *,
        sets_up: bool = False,
    ) -> None:
        """`label` names the logs, and the work in lines of progress."""
        self.plan, self.state, self.checkpoints, self.label = plan, state, checkpoints, label
        self._sets_up = sets_up
        self._touched: dict[str, str] = {}
        # Files that checks made. Rewriting one of those is no change to the work.
        self._made = set(state.byproducts)

    def run(self, checks: Sequence[Check], waived: Collection[CheckRecord] = ()) -> Checked:
        """Stops at the first failure that is not one of `waived`."""
        before = self.checkpoints.take()
        records, tree, rewriter = self._in_order(checks, before, waived)
        if rewriter and Checked(records, before, tree).passed:
            # The checks before a formatter saw other code than it left.
            records[:rewriter], tree, _ = self._in_order(checks[:rewriter], tree, waived)
        elif rewriter:
            records = records[rewriter:]
        records = [
            each._replace(tree=tree.content, commit=_commit_for(each.run, tree)) for each in records
        ]
        return Checked(records, before, tree, self._touched, self.checkpoints.changes(before, tree))

    def _in_order(
        self, checks: Sequence[Check], tree: Checkpoint, waived: Collection[CheckRecord]
    ) -> tuple[list[CheckRecord], Checkpoint, int]:
        """The records, the tree that results, and the last check that rewrote the work."""
        records: list[CheckRecord] = []
        rewriter = 0
        for index, check in enumerate(checks):
            record = self._known(check, tree, waived)
            if record is None:
                record, tree, rewrote = self._until_settled(check, tree)
                rewriter = index if rewrote else rewriter
            records.append(record)
            if not (record.passed or record.waived):
                break
        return records, tree, rewriter

    def _known(
        self, check: Check, tree: Checkpoint, waived: Collection[CheckRecord]
    ) -> CheckRecord | None:
        for failure in waived:
            if failure.run == check.run:
                return failure._replace(waived=True, reused=True)
        if waiver := self.state.waivers.get((check.run, tree.content)):
            return waiver._replace(reused=True)
        earlier = self.state.passes.get((check.run, tree.content)) if check.cache else None
        if earlier is None or earlier.commit != _commit_for(check.run, tree):
            return None
        if earlier.known_failures and not self._allows_known(check):
            return None
        return earlier._replace(reused=True, objection="", counts_before=None)

    def _until_settled(
        self, check: Check, tree: Checkpoint
    ) -> tuple[CheckRecord, Checkpoint, bool]:
        """Run a check, again if it has reason to. Also the tree it left, and if it rewrote work."""
        record = self._once(check)
        tree, rewrote = self._look(tree)
        if rewrote and not record.passed and record.exit_code is not None:
            # It may have mended what it complains of, as pre-commit does.
            record = self._once(check)
            tree, _ = self._look(tree)
        earlier: list[CheckRecord] = []
        while not record.passed and len(earlier) < check.reruns:
            earlier.append(record)
            record = self._once(check)
            record = record._replace(flaky=record.passed)
            tree, again = self._look(tree)
            rewrote = rewrote or again
        return (record if record.passed else self._explained(record, tree, earlier)), tree, rewrote

    def _look(self, seen: Checkpoint) -> tuple[Checkpoint, bool]:
        """The tree after a check has run, and whether that rewrote the work."""
        tree = self.checkpoints.take()
        changes = self.checkpoints.changes(seen, tree)
        self._made |= {path for path, change in changes.items() if not change.old}
        self._touched = {**new_files(changes), **self._touched}
        return tree, bool(changes.keys() - self._made)

    def _explained(
        self, record: CheckRecord, tree: Checkpoint, earlier: list[CheckRecord]
    ) -> CheckRecord:
        """A failure with its likely cause, if there is a sign of one."""
        from task_shepherd.runner.proof import causes

        key = record.run, tree.content
        recorded = (self.state.passes.get(key), self.state.failures.get(key))
        commit = _commit_for(record.run, tree)
        same_tree = [*earlier, *(each for each in recorded if each and each.commit == commit)]
        cause = causes.likely_cause(record, self.checkpoints.workdir) or joined(
            " ", record.objection, causes.closed_pipe(record), causes.flakiness(record, same_tree)
        )
        return record._replace(objection=cause)

    def _failed_install(self) -> CheckRecord | None:
        """Bring a worktree's dependencies up to date. Returns any install that failed."""
        workdir, setup = str(self.checkpoints.workdir), self.state.plan.worktree
        if self._sets_up or not (setup and (setup.setup or setup.copy)):
            return None
        from task_shepherd.runner.worktrees.setup import bring_up_to_date

        here = next((w for w in self.state.workspaces.values() if w.workdir == workdir), None)
        return bring_up_to_date(self.plan, self.state, here) if here else None

    def _once(self, check: Check) -> CheckRecord:
        if failed := self._failed_install():
            why = f"It did not run: the dependencies have changed, and `{failed.run}` failed."
            return failed._replace(run=check.run, objection=why, counts=None)
        with turn_at(check.lock, self.plan, self.checkpoints.workdir, self.label):
            return self._timed(check)

    def _timed(self, check: Check) -> CheckRecord:
        log = self.plan.run_dir / "logs" / f"{file_name(self.label)}-{time.time_ns()}.log"
        log.parent.mkdir(parents=True, exist_ok=True)
        workdir, started = self.checkpoints.workdir, time.monotonic()
        env = environment_in(self.plan, workdir)
        report = workdir / check.junit if check.junit else None
        old_report = _version(report)
        with (
            CappedLog(log) as out,
            confined(self.plan, self.state, workdir, shell(check.run), env) as command,
            ProcessGroup(command.argv, workdir, command.env, stdout=out.inlet) as group,
        ):
            code = self._await(group, check, started, log)
            seconds = round(time.monotonic() - started, 3)
        outcome = _OUTCOMES.get(code, "failed")
        output = _tail(log, _PASSED_TAIL_BYTES if code == 0 else _FAILED_TAIL_BYTES)
        place = str(log.relative_to(self.plan.path))
        record = CheckRecord(check.run, outcome, code, seconds, output, place, tree="")
        report = report if _version(report) != old_report else None
        has_news = output or report or self._allows_known(check)
        return self._counted(check, record, log, report) if has_news else record

    def _counted(
        self, check: Check, record: CheckRecord, log: Path, report: Path | None
    ) -> CheckRecord:
        """The record with its counts, and passed if only known failures stand against it."""
        from task_shepherd.runner.proof.counts import reading

        tally = reading.of_run(log, report, self.checkpoints.workdir)
        record = record._replace(counts=tally and reading.kept(tally, log))
        if record.outcome != "failed" or not self._allows_known(check):
            return record
        from task_shepherd.runner.proof.known_failures import why_not_known

        first = self.state.first_results.get(check.run, record)
        if self._followed_work(first):
            return record._replace(objection=_NO_START)
        known = reading.failing_in(self.plan, first)
        with log.open(encoding="utf-8", errors="replace") as file:
            why = why_not_known(check.run, file.read(_FAILED_TAIL_BYTES), tally, known)
        if not why and record.exit_code != first.exit_code:
            why = f"Only known failures are named, but at the start it exited {first.exit_code}."
        if why:
            return record._replace(objection=why)
        return record._replace(outcome="passed", known_failures=True)

    def _allows_known(self, check: Check) -> bool:
        return check.known_failures or check.run in KNOWN_FAILURES.get(self.state)

    def _followed_work(self, record: CheckRecord) -> bool:
        """Whether it ran to judge a step that writes, so that its failures may be that step's."""
        label = Path(record.log).name.rpartition("-")[0]
        tickets = [*self.state.tickets, *(each.ticket for each in self.state.attempts)]
        return any(each.step.writes and file_name(each.id) == label for each in tickets)

    def _await(self, group: ProcessGroup, check: Check, started: float, log: Path) -> int | None:
        def tell() -> None:
            latest = clipped(_tail(log, 400).rpartition("\n")[2], 120)
            # Set-up has just named its command.
            name = "it" if self._sets_up else clipped(check.run, 60)
            line = f"{self.label}: {name} has been running for {time.monotonic() - started:.0f} s"
            print(f"{line}: {latest}" if latest else line, file=sys.stderr, flush=True)

        left = started + check.timeout - time.monotonic()
        return group.wait_telling(left, _FIRST_PROGRESS_SECONDS, tell)


def _version(file: Path | None) -> tuple[int, int, int] | None:
    """A value that changes when the file is written."""
    try:
        stat = file.stat() if file else None
    except OSError:
        return None
    return (stat.st_ino, stat.st_size, stat.st_ctime_ns) if stat else None


def _commit_for(command: str, tree: Checkpoint) -> str:
    return tree.head if re.search(r"(?<![\w./-])git\s", command) else ""


def _tail(log: Path, size: int) -> str:
    try:
        with log.open("rb") as file:
            skipped = file.seek(max(0, log.stat().st_size - size))
            text = plain(file.read(size).decode("utf-8", "replace")).strip("\n")
    except FileNotFoundError:
        return ""
    return f"[...]{text}" if skipped else text
