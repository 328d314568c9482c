"""The plans behind `shepherd review`: of a branch that someone else wrote, or of pull requests."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from task_shepherd.config.defaults import PERSONAL, read_defaults, with_defaults
from task_shepherd.errors import BadInput
from task_shepherd.forges import posted
from task_shepherd.forges.model import Forge, Pull
from task_shepherd.kinds.pulls import targets
from task_shepherd.kinds.pulls.model.publish import review_key
from task_shepherd.kinds.pulls.model.remote import Site
from task_shepherd.kinds.pulls.sites import forge_of, forge_site
from task_shepherd.plan.create import create_plan
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import PLANS, project_plans
from task_shepherd.plan.model import Document
from task_shepherd.runner.store import is_under_way
from task_shepherd.system.files import unused
from task_shepherd.system.git import refs, remotes
from task_shepherd.system.git.base import pin
from task_shepherd.system.git.checkouts import checkout_around


def _review_plan(base: str, head: str, goal: str, skill: str = "", about: str = "") -> Document:
    """A review of two commits. It has no checks or set-up, so none of the branch's code runs.

    `about` is the author's description, which the reviewer is shown as data.
    """
    chosen = {"skill": skill, "base": base, "report_only": True, "about": about}
    options = {key: value for key, value in chosen.items() if value}
    review = {"id": "review", "kind": "review", "options": options}
    cleanup = {"id": "cleanup", "kind": "cleanup"}
    return {"goal": goal, "worktree": {"base": head}, "segments": [review, cleanup]}


def plan_for_range(project: Path, span: str, skill: str) -> Path:
    """Make the plan for `BASE..HEAD`, `BASE...HEAD` or `BASE`. Either end may be left out."""
    if checkout_around(project) is None:
        raise BadInput(f"{project} is in no git repository, so there is no branch to review.")
    base_name, _, head_name = span.replace("...", "..").partition("..")
    base = pin(project, base_name or remotes.default_branch(project, or_local=True))
    head = pin(project, head_name or "HEAD").commit
    shown = f"{base.ref or base.commit[:12]}..{head[:12]}"
    fork = refs.merge_base(project, base.commit, head)
    if fork in ("", head):
        why = "has no commits" if fork else "joins two unrelated histories"
        raise BadInput(f"{shown} {why}. Name what to review: shepherd review BASE..HEAD")
    name = unused(project / PLANS / f"review-{head[:8]}").name
    return _create(name, _review_plan(base.commit, head, f"Review {shown}", skill))


def _create(name: str, plan: Document) -> Path:
    """With the user's own defaults only: the repository's file may be the reviewed branch's."""
    own = {key: value for key, value in read_defaults(None, name).items() if key in PERSONAL}
    plan, remarks = with_defaults(plan, own)
    return create_plan(name, plan, comment="\n".join(remarks))


class PullReview(NamedTuple):
    number: int
    # As in "pull request #12".
    name: str
    # The plan to go on with, or else why there is none.
    plan: PlanDir | None = None
    skipped: str = ""


def pull_reviews(root: Path, references: Sequence[str], skill: str = "") -> Iterator[PullReview]:
    """Find or make a plan for each pull request named, or else for every open one."""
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
            created = _create(_plan_name(pull), _plan(root, site, forge, pull, skill))
            yield review._replace(plan=PlanDir.at(created))


def _plan_name(pull: Pull) -> str:
    return f"review-pr-{pull.number}-{pull.head[:8]}"


def _plan(root: Path, site: Site, forge: Forge, pull: Pull, skill: str) -> Document:
    remotes.fetch(root, site.remote, forge.head_ref(pull))
    base = remotes.fetch(root, site.remote, f"refs/heads/{pull.base}")
    about = f"{pull.title}\n\n{posted.unsigned(pull.body)}".replace("\r\n", "\n")
    plan = _review_plan(base, pull.head, f"Review {site.name_of(pull.number)}", skill, about)
    options = {"number": pull.number, "head": pull.head}
    *before, cleanup = plan["segments"]
    publish = {"id": "publish", "kind": "publish", "options": options}
    return {**plan, "segments": [*before, publish, cleanup]}
