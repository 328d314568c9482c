"""The brief for drafting a pull request's title and body."""

import re

from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.history import shortened
from task_shepherd.briefs.words import bullets, fence, say
from task_shepherd.engine.kinds.implement import task_of
from task_shepherd.engine.kinds.ship import Offer, Ship
from task_shepherd.system.git.files import file_at, tree_entries

_TEMPLATE = re.compile(
    r"((\.github|docs)/)?pull_request_template(\.\w+|/[^/]+)?|\.gitlab/merge_request_templates/[^/]+",
    re.I,
)


def sections(context: BriefContext) -> list[str]:
    ship, task = context.kind, task_of(context.state)
    assert isinstance(ship, Ship) and ship.offer
    offer = ship.offer
    commits = fence("its commits", offer.log) if offer.log else ""
    return [
        say("pulls.draft", branch=offer.branch, into=offer.into, commits=commits),
        say("pulls.task", task=shortened(context, "task", task)) if task else "",
        _template(context, offer),
        say("pulls.appendix", appendix=fence("the runner's part", ship.appendix())),
        _redraft(ship),
        say("pulls.draft-result"),
    ]


def _template(context: BriefContext, offer: Offer) -> str:
    entries = tree_entries(context.workdir, offer.commit)
    paths = [path for path, _, _ in entries if _TEMPLATE.fullmatch(path)]
    if len(paths) != 1:
        return say("pulls.templates", paths=bullets(paths)) if paths else ""
    text = shortened(context, "template", file_at(context.workdir, offer.commit, paths[0]) or "")
    return say("pulls.template", path=paths[0], template=fence("the template", text))


def _redraft(ship: Ship) -> str:
    if not ship.wishes:
        return ""
    draft = fence("your last draft", f"{ship.draft['title']}\n\n{ship.draft['body']}")
    return say("pulls.redraft", draft=draft, wishes=bullets(ship.wishes))
