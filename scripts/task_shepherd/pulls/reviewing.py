"""The ordinary plans behind `shepherd review --pr` and `--all`: one for each head."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from task_shepherd.engine.kinds.publish import review_key
from task_shepherd.engine.remote.kind import Site
from task_shepherd.forges import posted
from task_shepherd.forges.model import Forge, Pull
from task_shepherd.plan.create import create_plan
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import project_plans
from task_shepherd.plan.model import Document
from task_shepherd.pulls import targets
from task_shepherd.pulls.sites import forge_of, forge_site
from task_shepherd.review.branch_plan import review_plan
from task_shepherd.runner.store import is_under_way
from task_shepherd.system.git import remotes


class PullReview(NamedTuple):
    number: int
    # As in "pull request #12".
    name: str
    # The plan to go on with, or else why there is none.
    plan: PlanDir | None = None
    skipped: str = ""


def pull_reviews(root: Path, references: Sequence[str], skill: str = "") -> Iterator[PullReview]:
    """With no reference, for every open pull request."""
    site = forge_site(root)
    forge = forge_of(site)
    known = {plan.name: plan for plan in project_plans(archived=True)}
    for pull in targets.named(forge, site, references) if references else forge.open_pulls():
        review = PullReview(pull.number, site.name_of(pull.number))
        plan = known.get(_plan_name(pull))
        if pull.state != "open":
            yield review._replace(skipped=f"it is {pull.state}")
        elif plan and (not plan.begun or is_under_way(plan)):
            yield review._replace(plan=plan)
        elif plan or review_key(pull.head) in posted.keys_on(forge.progress(pull.number)):
            yield review._replace(skipped=f"its head {pull.head[:12]} has been reviewed")
        else:
            created = create_plan(_plan_name(pull), _plan(root, site, forge, pull, skill))
            yield review._replace(plan=PlanDir.at(created))


def _plan_name(pull: Pull) -> str:
    return f"review-pr-{pull.number}-{pull.head[:8]}"


def _plan(root: Path, site: Site, forge: Forge, pull: Pull, skill: str) -> Document:
    remotes.fetch(root, site.remote, forge.head_ref(pull))
    base = remotes.fetch(root, site.remote, f"refs/heads/{pull.base}")
    about = f"{pull.title}\n\n{posted.unsigned(pull.body)}".replace("\r\n", "\n")
    plan = review_plan(base, pull.head, f"Review {site.name_of(pull.number)}", skill, about)
    options = {"number": pull.number, "head": pull.head}
    *before, cleanup = plan["segments"]
    publish = {"id": "publish", "kind": "publish", "options": options}
    return {**plan, "segments": [*before, publish, cleanup]}
