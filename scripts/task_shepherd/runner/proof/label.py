"""Saying whether the checks show that a step's change did the task."""

from task_shepherd.engine.events import Proof
from task_shepherd.engine.progress import is_prose
from task_shepherd.engine.records import CheckRecord
from task_shepherd.runner.cautions.paths import is_test
from task_shepherd.runner.judge import Judge, Verdict


def labelled(judge: Judge, verdict: Verdict) -> Verdict:
    """The verdict of a step that passed its checks, with its proof."""
    state, segment = judge.state, judge.ticket.segment
    if not (verdict.changes or state.traits(segment).authors):
        return verdict
    return verdict._replace(proof=_proof(judge, verdict))


def _proof(judge: Judge, verdict: Verdict) -> Proof:
    state, segment = judge.state, judge.ticket.segment
    if not state.plan.proves(state.segment(segment)) or judge.start is None:
        return {"label": "unknown", "reason": "the checks did not run before the step"}
    made = {*state.byproducts, *verdict.checked.byproducts}
    changes = {
        path: change
        for path, change in verdict.changes.items()
        if change.old or path not in made or is_test(path)
    }
    if not changes:
        return {"label": "unproven", "reason": "nothing changed"}
    if state.traits(segment).keeps_behaviour:
        return {
            "label": "unknown",
            "reason": "not tried, as a clarity fix is to change no behaviour",
        }

    from task_shepherd.runner.proof.old_code import OldCode

    # Whatever else differs from the start, the results from then say nothing of this change.
    since = judge.checkpoints.changes(judge.start, verdict.checked.after)
    alone = all(
        since[path] == changes.get(path) or (path in made and not since[path].old) for path in since
    )
    old_code = OldCode(judge, verdict.checked, changes, alone)
    if not old_code.parts.code:
        run = all(path in old_code.parts.scripts for path in changes)
        what = "a script that a check runs" if run else "tests or their set-up"
        return {"label": "unproven", "reason": f"only {what} changed"}
    found = []
    for record in sorted(verdict.checked.records, key=_unlikely_to_prove):
        found.append(old_code.proof_by(record))
        if found[-1]["label"] == "proven":
            return found[-1]
    if all(map(is_prose, old_code.parts.code)) and all(e["label"] == "unproven" for e in found):
        what = "tests and documents" if old_code.parts.tests else "documents"
        return {"label": "unproven", "reason": f"only {what} changed, so there is no code to prove"}
    return next((each for each in found if each["label"] == "unknown"), found[0])


def _unlikely_to_prove(record: CheckRecord) -> tuple[bool, bool]:
    """Tests come before linters, and among them those that failed at the start."""
    return record.counts is None, not (record.counts_before and record.counts_before["failed"])
