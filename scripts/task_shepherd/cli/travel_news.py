"""What a command adds for a plan that has travelled. For any other it loads nothing."""

from task_shepherd.cli.options import Output
from task_shepherd.runner.commands import Hint
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.travelled import travelled
from task_shepherd.text import joined


def sent_record(status: PlanStatus) -> str:
    """Send the record if that is due, and say so."""
    if not travelled(status.plan).remote:
        return ""
    from task_shepherd.travel.milestones import send_record

    return send_record(status)


def whereabouts(status: PlanStatus) -> Hint | None:
    """A warning if the plan may be going on elsewhere. It needs no network."""
    if not travelled(status.plan).remote:
        return None
    from task_shepherd.travel import whereabouts

    return whereabouts.whereabouts(status)


def news_of(status: PlanStatus) -> str:
    return sent_record(status) or str(whereabouts(status) or "")


def with_news(output: Output, news: str) -> Output:
    if not news:
        return output
    return Output(joined("\n\n", news, output.text), {**output.fields, "travel": news})
