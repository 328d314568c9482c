"""Finding out how a check goes without a step's change to the code, in as few runs as will do."""

import re
from functools import cached_property

from task_shepherd.engine.events import Proof
from task_shepherd.engine.guards import listed
from task_shepherd.engine.records import CheckRecord
from task_shepherd.errors import ShepherdError
from task_shepherd.plan.model import Check
from task_shepherd.runner import workdirs
from task_shepherd.runner.checkpoints.model import Changes, old_files
from task_shepherd.runner.checks import Checked
from task_shepherd.runner.judge import Judge
from task_shepherd.runner.proof import imports, stubs
from task_shepherd.runner.proof.copies import Copies, Trial
from task_shepherd.runner.proof.counts.reading import failing_in
from task_shepherd.runner.proof.parts import split

_INSTALLS = re.compile(
    r"\b(?:pip[\d.]*|poetry|pdm|pipenv|conda|npm|pnpm|yarn|bun|uv) +(?:install|sync|ci|i|add)\b"
    r"|\b(?:setup\.py|maturin) +develop\b"
)
_LACKED = re.compile(
    r"No module named|Cannot find (?:module|package)|command not found|No such file|ENOENT"
    r"|Connection refused|ECONNREFUSED"
)
_STUBBED = "the new code with its new functions emptied"
_PASSES_ANYWAY: Proof = {"label": "unproven", "reason": "the checks pass without the change too"}


class OldCode:
    def __init__(self, judge: Judge, checked: Checked, changes: Changes, alone: bool) -> None:
        """`alone` says that nobody else has changed the tree since the step began."""
        self.judge, self.end, self.alone = judge, checked.after, alone
        self.checks = {each.run: each for each in judge.kind.checks(judge.step)}
        self.progress = judge.state.progress[judge.ticket.segment]
        trees = judge.checkpoints.trees
        digests = (digest for change in changes.values() for digest in change)
        self.sizes = trees.sizes(digests) if trees else {}
        self.parts = split(changes, list(self.checks), judge.workdir, self._text)

    def proof_by(self, record: CheckRecord) -> Proof:
        """What one check that has passed on the new code proves."""
        if record.waived:
            return _unknown(f"{_named(record)} was waived")
        if record.flaky:
            return _unknown(f"{_named(record)} is flaky")
        if record.counts is None and record.counts_before and record.counts_before["passed"]:
            # As when the code ends the process before any test has run.
            return _unknown(f"{_named(record)} counted its tests before the step, and not now")
        if self.parts.tangled:
            where = listed(self.parts.tangled, self.judge.workdir)
            return _unknown(f"tests changed that cannot be told from the code in {where}")
        if proof := self._by_start(record):
            return proof
        check = self.checks[record.run]
        try:
            if why := self._why_no_copy(check):
                return _unknown(why)
            return self._in_copies(check, record)
        except (OSError, ShepherdError) as failure:
            return _unknown(f"no copy could be made for the old code ({failure})")

    def _by_start(self, record: CheckRecord) -> Proof | None:
        """The proof that the run before the step gives, if only code has changed since."""
        start = next((each for each in self.progress.start_checks if each.run == record.run), None)
        began_on = self.judge.start.content if self.judge.start else ""
        if self.parts.tests or not (self.alone and start and start.tree == began_on):
            return None
        failing = failing_in(self.judge.plan, start) if start.counts else None
        if not self._is_worse(Trial(start.exit_code, start.output, failing), record):
            return _PASSES_ANYWAY
        # What was missing then may have been installed since, which no checkpoint shows.
        lacked = start.exit_code in (126, 127) or _LACKED.search(start.output)
        if lacked and self.judge.checkpoints.trees:
            return None
        if start.exit_code in (126, 127):
            return _unknown(f"{_named(record)} could not start before the step")
        return _proven(f"{_named(record)} failed before the change, and passes with it")

    def _why_no_copy(self, check: Check) -> str:
        if not self.judge.checkpoints.trees:
            return "without git there is no old code to run the new tests on"
        digests = {digest for change in self.parts.code.values() for digest in change if digest}
        if digests - self.sizes.keys() or any(each.endswith("s") for each in digests):
            return "the change includes a submodule, or a file too large to keep"
        return unfit_for_copies(self.copies, check)

    @cached_property
    def copies(self) -> Copies:
        return Copies(self.judge.checkpoints, self.end, self.judge.ticket.id)

    def _in_copies(self, check: Check, record: CheckRecord) -> Proof:
        old = self.copies.run(check, "the old code", old_files(self.parts.code), self.parts.spliced)
        if not self._is_worse(old, record):
            return _PASSES_ANYWAY
        if self._is_worse(self.copies.run(check, "the new code", {}, {}), record):
            return _unknown(f"{_named(record)} fails in a copy even with the change")
        if not self.parts.tests:
            return _proven(f"{_named(record)} fails without the change, and passes with it")
        if stubs.MISSING.search(old.output) and (doubt := self._doubt(check, record, old)):
            return _unknown(doubt)
        return _proven("a new test fails on the old code, and passes with the change")

    def _doubt(self, check: Check, record: CheckRecord, old: Trial) -> str:
        """Why new tests that lack something on the old code may not test it."""
        texts = {
            path: (self._text(was), self._text(now)) for path, (was, now) in self.parts.code.items()
        }
        name = stubs.lacked_name(old.output, texts)
        if not name or stubs.only_exports(texts):
            return ""
        only = f"the new tests fail on the old code only because `{name}` is new"
        stubbed = {path: text for path in texts if (text := stubs.stubbed(path, *texts[path]))}
        if not stubbed:
            return only
        if not self._is_worse(self.copies.run(check, _STUBBED, {}, stubbed), record):
            return f"{only}, and pass even if the new code does nothing"
        return ""

    def _is_worse(self, trial: Trial, record: CheckRecord) -> bool:
        """Whether a run failed where the accepted one passed: by name, if failures are known."""
        if trial.exit_code == 0:
            return False
        if record.known_failures and trial.failing is not None:
            return not set(trial.failing) <= set(failing_in(self.judge.plan, record))
        return True

    def _text(self, digest: str) -> str:
        trees = self.judge.checkpoints.trees
        return f"{trees.content(digest)}\n" if trees and self.sizes.get(digest) else ""


def unfit_for_copies(copies: Copies, check: Check) -> str:
    """Why a check's run in a copy would be unsafe, or say nothing of the copy's code."""
    if _INSTALLS.search(check.run):
        return "the check installs packages, which is not safe in a copy"
    checkpoints = copies.checkpoints
    workdir = checkpoints.workdir
    env = workdirs.environment_in(copies.plan, workdir)
    for source in copies.sources:
        folders = imports.editables(env, [check.run], workdir, source)
        if why := imports.leak(check.run, folders, checkpoints.from_root(workdir)):
            return f"a copy would import the checkout's code: {why}"
    return ""


def _named(record: CheckRecord) -> str:
    line = record.run.strip().partition("\n")[0]
    return f"`{line}`" if len(line) <= 60 and "`" not in line else "a check"


def _proven(reason: str) -> Proof:
    return {"label": "proven", "reason": reason}


def _unknown(reason: str) -> Proof:
    return {"label": "unknown", "reason": reason}
