"""The strong evidence on which a check that passed is counted as failed."""

import re
from collections import Counter
from collections.abc import Sequence

from task_shepherd.engine.counts import describe
from task_shepherd.engine.events import Counts
from task_shepherd.engine.records import CheckRecord
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.proof.counts.reading import failing_in
from task_shepherd.runner.proof.vanished import ChangedTests, own_name
from task_shepherd.system.logs import was_cut
from task_shepherd.text import first_of

# The command itself lets tests fail, so it was something else that failed before.
_TOLERATES = re.compile(r"\|\||(?<!\S)! |\bset \+e|(?<!\S)if ")
# The command picks its tests by what changed or failed, so two runs need not run the same.
_SELECTS = re.compile(r"--(?:lf|last-failed|sw|stepwise|testmon|changed\w*|onlyChanged|picked)\b")
_GO_TEST = re.compile(r"\S+: (?:Test|Example|Fuzz)")


def objection(plan: PlanDir, before: CheckRecord, after: CheckRecord, tests: ChangedTests) -> str:
    """Words that follow "the check passed, but". Empty unless the evidence is strong."""
    old, new = before.counts, after.counts
    if old is None or new is None:
        return ""
    failed, failing = failing_in(plan, before), failing_in(plan, after)
    counts = describe(old, new)
    if before.exit_code and after.exit_code == 0 and old["failed"] and new["failed"]:
        still = [name for name in failing if name in failed]
        if (still or not failing) and not _TOLERATES.search(after.run):
            which = _listed(still, counts)
            return f"the failures are still there and only the exit code changed ({which})"
    selects = _SELECTS.search(after.run)
    if (old["passed"] or old["failed"]) and not (new["passed"] or new["failed"] or selects):
        return f"tests ran before and none does now ({counts})"
    if old["failed"] <= new["failed"]:
        return ""
    ended = list(Counter(failed) - Counter(failing))
    fates = {name: tests.fate(name) for name in ended}
    more_skipped = new["skipped"] > old["skipped"]
    if skipped := [name for name in ended if more_skipped and fates[name] == "skipped"]:
        return f"failing tests were skipped instead of passing ({_listed(skipped, counts)})"
    if deleted := [name for name in ended if fates[name] == "deleted"]:
        return f"failing tests vanished instead of passing ({_listed(deleted, counts)})"
    if selects or was_cut(plan.path / after.log) or "reshaped" in fates.values():
        return ""
    if not (more_skipped or tests.touches_tests) or not _lacks_passes(old, new, ended):
        return ""
    if tests.may_have_lost_others(ended):
        return ""
    how = "were skipped" if more_skipped else "vanished"
    return f"failing tests {how} instead of passing ({_listed(ended, counts)})"


def _lacks_passes(old: Counts, new: Counts, ended: Sequence[str]) -> bool:
    """Whether fewer passes were gained than tests stopped failing."""
    # A file or hook that is mended adds no pass of its own, and go counts passes only with `-v`.
    counts_go = new["skipped"] > old["skipped"]
    owed = sum(bool(own_name(name)) and (counts_go or not _GO_TEST.match(name)) for name in ended)
    if not old["failing"]:
        owed = old["failed"] - new["failed"]
    return owed > 0 and new["passed"] - old["passed"] < owed


def _listed(names: Sequence[str], counts: str) -> str:
    return f"{', '.join(first_of(names, 3))}; {counts}" if names else counts
