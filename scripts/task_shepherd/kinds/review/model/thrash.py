"""Thrash: a round that goes over ground already decided. Judged by identity, never by counts."""

from collections.abc import Sequence

from task_shepherd.kinds.review.model.records import RUNNER, USER, Decision, Entry, Round


def link(entries: Sequence[Entry], earlier: Sequence[Entry]) -> None:
    """Tie each finding to the earlier one that it names, or that has its file and title."""
    by_id = {entry.finding.id: entry for entry in earlier}
    # The latest that somebody decided. The runner's rejections only echo those.
    decided = [entry for entry in earlier if entry.decision and entry.decision.by != RUNNER]
    by_identity = {entry.finding.identity: entry for entry in decided}
    for entry in entries:
        finding = entry.finding
        named = by_id.get(finding.reverses or finding.repeats)
        if named and named.decision and named.decision.by == RUNNER and not finding.reverses:
            named = named.earlier
        entry.earlier = named if named and named.decision else by_identity.get(finding.identity)


def judge(current: Round, before: Sequence[Round]) -> None:
    """Note what is thrash in a round whose findings are linked, and reject those findings."""
    for entry in current.entries:
        if seen := _retreads(entry):
            entry.decision = Decision("reject", RUNNER, f"Thrash: it {seen}.")
            current.thrash.append(f"{entry.finding.headline} {seen}.")
    if returned := _tree_returned(current, before):
        current.thrash.append(f"The tree is again what it was in round {returned.number}.")


def _retreads(entry: Entry) -> str:
    finding, earlier = entry.finding, entry.earlier
    if earlier is None or earlier.decision is None:
        return ""
    action, by, reason, _ = earlier.decision
    past = {"accept": "accepted", "reject": "rejected", "modify": "modified", "defer": "deferred"}
    decided = f"{earlier.finding.id}, which the {by} {past[action]}"
    decided += f" ({' '.join(reason.split())})" if reason else ""
    if finding.reverses and earlier.accepted:
        return "" if finding.is_defect else f"reverses {decided}, and fixes no bug"
    # Only the user may turn a defect down, and the shepherd did not take this for one.
    now_a_defect = finding.is_defect and by != USER
    if earlier.turned_down and not (finding.new_argument or finding.reverses or now_a_defect):
        return f"repeats {decided}, with no new argument"
    return ""


def _tree_returned(current: Round, before: Sequence[Round]) -> Round | None:
    """A tree that stayed as it was has not returned, and one put back to mend a bug is progress."""
    if not before or not current.content or before[-1].content == current.content:
        return None
    if any(e.accepted and e.finding.reverses and e.finding.is_defect for e in before[-1].entries):
        return None
    return next((each for each in before if each.content == current.content), None)
