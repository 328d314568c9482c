"""Putting accepted work into git, where the plan builds on commits."""

from task_shepherd.runner import commits
from task_shepherd.runner.judging import Judge, Verdict
from task_shepherd.system.git import refs
from task_shepherd.system.git.index import commit_paths


def secure(judge: Judge, verdict: Verdict) -> Verdict:
    step, camera, checked = judge.step, judge.camera, verdict.checked
    if not (step.committed or (judge.workspace and step.writes)):
        return verdict
    paths = judge.uncommitted(checked, verdict.changed)
    if paths or refs.is_merging(camera.root):
        commit_paths(camera.root, paths, _message(judge, checked.after.head))
        checked = checked._replace(after=camera.take())
    if step.committed and checked.after.head:
        commits.keep_reachable(camera, checked.after.head)
    return verdict._replace(checked=checked)


def _message(judge: Judge, head: str) -> str | None:
    """None to amend the commit that the step made, where only the checks changed it since."""
    if not judge.step.committed:
        segment = judge.state.segment(judge.ticket.segment)
        return segment.title or segment.id
    own = head != judge.ticket.commit and not refs.is_published(judge.camera.root)
    return None if own else "Apply the changes that the checks made"
