"""What the commands for pull requests print."""

from collections.abc import Sequence
from typing import TypedDict

import click

from task_shepherd.cli.options import Output
from task_shepherd.config.settings import read_config
from task_shepherd.forges.model import CheckState, PullProgress
from task_shepherd.kinds.pulls.model.feedback import PullSummary, obstacles, state_line, summary_of
from task_shepherd.kinds.pulls.model.remote import Site
from task_shepherd.kinds.pulls.sites import read_progress
from task_shepherd.kinds.pulls.targets import Targets
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.commands import command
from task_shepherd.runner.store import Store
from task_shepherd.shortcuts.review import PullReview

remote_option = click.option("--remote", default="", help="The git remote. Default: origin.")


class CheckJson(TypedDict):
    name: str
    state: CheckState
    url: str


class PullJson(PullSummary):
    title: str
    checks: list[CheckJson]
    obstacles: list[str]


def status_output(targets: Targets) -> Output:
    config = read_config(targets.checkout)
    found = [_pull_json(read_progress(targets.forge, config, e.number)) for e in targets.pulls]
    none = f"This branch has no pull request, and you have no open one in {targets.site.path}."
    text = "\n\n".join(_pull_text(each, targets.site) for each in found) or none
    return Output(text, {"pull_requests": found})


def _pull_json(progress: PullProgress) -> PullJson:
    pull, title = summary_of(progress), progress.pull.title
    checks = [CheckJson(name=e.name, state=e.state, url=e.url) for e in progress.checks]
    return {"title": title, **pull, "checks": checks, "obstacles": obstacles(pull)}


def _pull_text(pull: PullJson, site: Site) -> str:
    unsettled = [e for e in pull["checks"] if e["state"] != "passed" and e["state"] != "skipped"]
    lines = [
        f"{site.name_of(pull['number']).capitalize()}: {pull['title']}",
        pull["url"],
        state_line(pull),
        *(f"{check['state']}: {check['name']}" for check in unsettled),
    ]
    if pull["state"] == "open":
        lines.append(f"Unresolved threads: {pull['unresolved_threads']}")
        in_the_way = ", ".join(pull["obstacles"])
        lines.append(f"Not ready to merge: {in_the_way}." if in_the_way else "Ready to merge.")
    return "\n  ".join(lines)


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
