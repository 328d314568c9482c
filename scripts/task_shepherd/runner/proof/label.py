"""Saying whether the checks show that a step's change did the task."""

from task_shepherd.runner.judge import Judge, Verdict


def labelled(judge: Judge, verdict: Verdict) -> Verdict:
    """The verdict of a step that passed its checks, with its proof."""
    return verdict._replace(proof={"label": "unknown", "reason": "the checks did not run before"})
