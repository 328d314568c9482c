"""Running a step's checks on the tree that it starts from."""

import re
from collections.abc import Sequence
from pathlib import Path

from task_shepherd.engine import chores
from task_shepherd.engine.due import Step
from task_shepherd.engine.events import StoredCheck, sparse
from task_shepherd.engine.records import CheckRecord
from task_shepherd.engine.state import State
from task_shepherd.errors import ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.model import Check
from task_shepherd.runner import workdirs
from task_shepherd.runner.actions import ActionContext
from task_shepherd.runner.checkpoints.model import Change, Checkpoint
from task_shepherd.runner.checks import Checked, Checker
from task_shepherd.runner.proof.causes import likely_cause
from task_shepherd.runner.proof.putting_back import put_back_afterwards
from task_shepherd.runner.worktrees.setup import failure_of
from task_shepherd.system.git.checkouts import checkout_around
from task_shepherd.system.ignores import is_disposable
from task_shepherd.text import joined

_MISSING_FILE = re.compile(
    r"([^\s:'\u2018]+)['\u2019]?: (?:No such file or directory|not found)$", re.M
)
# The shell cannot read the check, or pytest its options.
_TYPO = re.compile(
    r"\A\S*sh: -c: line \d+: (?:syntax error|unexpected EOF)"
    r"|\AERROR: usage: .*\n.*: error: unrecognized arguments"
)
_NO_RUNNER = re.compile(r"python[\d.]*: No module named '?([\w.]+)'?$", re.M)


def check_start(context: ActionContext, args: chores.StepChecks) -> chores.StartResults:
    """Run each check, and put back whatever they leave. Raises, once, if one cannot start."""
    state, segment, workdir = context.state, context.segment.id, context.workdir(args["workspace"])
    checks = chores.checks_at_start(state, segment, Step(args["step"]))
    if not state.traits(segment).authors:
        # A later step of a task starts on a tree that has passed, so no run is repeated for it.
        checks = [each for each in checks if each.cache or each.known_failures]
        checks = [] if _is_rebasing(workdir) else checks
    records = run_and_put_back(context, workdir, checks, f"before {args['step']}").records
    stuck = [each for each in records if not each.reused and cannot_start(each, workdir)]
    if stuck and state.progress[segment].failed_action != chores.CHECK_START.name:
        lines = [
            "A check cannot start. No attempt was spent.",
            *(explained(context.plan, each, workdir) for each in stuck),
            "Mend that or the plan, and resume. If the task itself is to mend it, just resume.",
        ]
        raise ShepherdError("\n".join(lines))
    return {"checks": [sparse(each, StoredCheck) for each in records]}


def run_and_put_back(
    context: ActionContext,
    workdir: Path,
    checks: Sequence[Check],
    label: str,
    *,
    reuse_failures: bool = True,
    every: bool = True,
) -> Checked:
    """One result for each check, as evidence for the tree that they all started from.

    The files go back only after the last, since one check may build what the next one tests.
    Without `every`, it stops at the first failure.
    """
    plan, state = context.plan, context.state
    checkpoints = workdirs.checkpoints_in(plan, state, workdir)

    def known(tree: Checkpoint) -> list[CheckRecord | None]:
        return [_known(state, each, tree, reuse_failures) for each in checks]

    if not context.resumed and all(found := known(now := checkpoints.take())):
        return Checked([each for each in found if each], now, now)
    records: list[CheckRecord] = []
    made: dict[str, Change] = {}
    with put_back_afterwards(checkpoints, context.segment.id, context.resumed) as start:
        for check, record in zip(checks, known(start), strict=True):
            if record is None:
                checked = Checker(plan, state, checkpoints, label).run([check])
                record, made = checked.records[0], {**checked.changes, **made}
            records.append(record._replace(tree=start.content))
            if not (every or record.passed):
                break
    return Checked(records, start, start, changes=made)


def explained(plan: PlanDir, record: CheckRecord, workdir: Path) -> str:
    """A failure, with its likely cause if the check could not start."""
    cause = likely_cause(record, workdir)
    if module := _missing_runner(record):
        cause = f"That Python has no `{module}`. A virtual environment may not be active."
    failure = failure_of(plan, record)
    return joined("\n", failure, "" if cause in failure else cause)


def _known(state: State, check: Check, tree: Checkpoint, failures: bool) -> CheckRecord | None:
    key = check.run, tree.content
    found = state.passes.get(key) or (state.failures.get(key) if failures else None)
    if not (check.cache and found and found.commit in ("", tree.head)):
        return None
    # Refused by comparison with an earlier step's start, which says nothing of this one.
    if found.exit_code == 0 and not found.passed:
        return None
    return found._replace(reused=True, counts_before=None)


def _is_rebasing(workdir: Path) -> bool:
    checkout = checkout_around(workdir)
    return bool(checkout and any(checkout.git_dir.glob("rebase-*")))


def cannot_start(record: CheckRecord, workdir: Path) -> bool:
    """A script that is missing from the workdir does not count: the step may be to write it."""
    if record.exit_code not in (126, 127):
        return bool(_missing_runner(record) or (not record.passed and _TYPO.search(record.output)))
    for name in map(str, _MISSING_FILE.findall(record.output)[-1:]):
        is_path = "/" in name or "." in name
        installed = is_disposable(name) or re.search(r"env[^/]*/bin/", name)
        if is_path and not installed and (workdir / name).resolve().is_relative_to(workdir):
            return (workdir / name).exists()
    return True


def _missing_runner(record: CheckRecord) -> str:
    """The test runner or linter that `python -m` did not find."""
    found = None if record.passed else _NO_RUNNER.search(record.output)
    tools = ("pytest", "mypy", "ruff", "flake8", "pylint", "black", "coverage", "tox", "nox")
    return found[1] if found and found[1] in tools else ""
