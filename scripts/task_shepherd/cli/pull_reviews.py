"""`shepherd review --pr` and `--all`."""

from collections.abc import Sequence

from task_shepherd.briefs.commands import command
from task_shepherd.cli.options import Output
from task_shepherd.pulls.reviewing import PullReview


def reviews_output(reviews: Sequence[PullReview]) -> Output:
    lines = [
        f"To review {each.name}: {command('next', each.plan)}"
        if each.plan
        else f"Skipped {each.name}: {each.skipped}."
        for each in reviews
    ]
    fields = [
        {
            "number": each.number,
            "plan": each.plan.name if each.plan else None,
            "path": str(each.plan.path) if each.plan else None,
            "skipped": each.skipped or None,
        }
        for each in reviews
    ]
    return Output("\n".join(lines) or "There is no open pull request.", {"reviews": fields})
