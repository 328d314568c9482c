"""What the commands for pull requests print."""

from collections.abc import Sequence

import click

from task_shepherd.cli.options import Output
from task_shepherd.kinds.pulls.status import status_of
from task_shepherd.kinds.pulls.targets import Targets
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.commands import command
from task_shepherd.runner.store import Store
from task_shepherd.shortcuts.review import PullReview

remote_option = click.option("--remote", default="", help="The git remote. Default: origin.")


def status_output(targets: Targets) -> Output:
    found = [status_of(targets.forge, pull.number) for pull in targets.pulls]
    none = f"This branch has no pull request, and you have no open one in {targets.site.path}."
    text = "\n\n".join(each.as_text(targets.site) for each in found) or none
    return Output(text, {"pull_requests": [each.as_json() for each in found]})


def following_output(plan: PlanDir, targets: Targets) -> Output:
    name_of, checks = targets.site.name_of, Store(plan).read().plan.checks
    lines = [
        *(
            f"Left out {name_of(p.number)}: it is {p.state}."
            for p in targets.pulls
            if p.state != "open"
        ),
        f"{plan.name} follows {', '.join(map(name_of, targets.open_numbers))}.",
        f"Fixes are checked with: {'; '.join(check.run for check in checks)}"
        if checks
        else "It has no check, so fixes are self-reported. Add `checks` to its shepherd.yaml.",
        f"An agent goes on with: {command('next', plan)}",
        f"Or leave it to the driver: {command('run', plan)}",
        f"To let it merge: {command('authorize', plan, 'merge')}",
    ]
    where = {"plan": plan.name, "path": str(plan.path)}
    return Output("\n".join(lines), {**where, "numbers": targets.open_numbers})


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
