"""The ordinary plan behind `shepherd follow`."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from task_shepherd.config.defaults import read_defaults, with_defaults
from task_shepherd.errors import NotNow
from task_shepherd.kinds.pulls.authority import followers
from task_shepherd.kinds.pulls.model.remote import Site
from task_shepherd.kinds.pulls.targets import Targets
from task_shepherd.plan.create import create_plan
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import PLANS
from task_shepherd.plan.model import Document
from task_shepherd.shortcuts.choices import given_keys
from task_shepherd.shortcuts.conventions import usual
from task_shepherd.system.files import unused

_NUMBERS_IN_A_NAME = 5


class FollowChoices(NamedTuple):
    checks: Sequence[str] = ()
    merge_method: str = ""
    remote: str = ""


def _plan_following(site: Site, numbers: Sequence[int]) -> PlanDir | None:
    """The plan that already follows all of these. Two would answer everything twice."""
    taken = {
        kind.number: plan
        for plan, kind in followers()
        if kind.number in numbers and kind.link.site.remote in ("", site.remote)
    }
    if len(taken) == len(numbers) and len(set(taken.values())) == 1:
        return taken[numbers[0]]
    for number, plan in taken.items():
        raise NotNow(
            f"The plan {plan.name} already follows {site.name_of(number)}. "
            "Leave that number out, or `shepherd stop` that plan."
        )
    return None


def follow(root: Path, targets: Targets, chosen: FollowChoices) -> PlanDir:
    site, numbers = targets.site, targets.open_numbers
    if existing := _plan_following(site, numbers):
        return existing
    name = "-".join(["follow", *map(str, numbers[:_NUMBERS_IN_A_NAME])])
    name = unused(root / PLANS / name).name
    data, remarks = completed(root, name, _plan(site, numbers, chosen))
    return PlanDir.at(create_plan(name, data, comment="\n".join(remarks)))


def completed(root: Path, name: str, plan: Document) -> tuple[Document, list[str]]:
    """With the defaults and the project's usual commands. A pull request has its own branch."""
    found, defaults = usual(root), read_defaults(root, name)
    plan, remarks = with_defaults(plan, defaults)
    setup = {key: v for key, v in defaults.get("worktree", {}).items() if key in ("copy", "setup")}
    worktree = given_keys(copy=found.copy, setup=found.setup) | setup
    remarks = [*remarks, *([] if "setup" in setup else found.setup_warnings())]
    checks = plan.get("checks", [found.test] if found.test else [])
    return plan | given_keys(worktree=worktree, checks=checks), remarks


def _plan(site: Site, numbers: Sequence[int], chosen: FollowChoices) -> Document:
    given = {"merge_method": chosen.merge_method, "remote": chosen.remote}
    options = {key: value for key, value in given.items() if value}
    segments = [
        {
            "id": f"pr-{number}",
            "kind": "follow",
            "needs": [],
            "options": {"number": number, **options},
        }
        for number in numbers
    ]
    goal = f"Take {', '.join(map(site.name_of, numbers))} to merged"
    return {"goal": goal, **given_keys(checks=chosen.checks), "segments": segments}
