"""Finding the cautions of a writing step that passed. No check runs for them."""

from task_shepherd.engine.due import Facts
from task_shepherd.runner.judge import Judge, Verdict


def cautioned(judge: Judge, verdict: Verdict, result: Facts) -> Verdict:
    if not verdict.changes and judge.state.traits(judge.ticket.segment).authors:
        return verdict.cautioning({"kind": "nothing-changed", "text": "No file was changed."})
    return verdict
