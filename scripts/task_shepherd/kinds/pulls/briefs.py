"""The briefs for drafting a pull request, answering its feedback and updating the tracker."""

import re

from task_shepherd.briefs import implementer, wording
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.history import shortened
from task_shepherd.engine.branch import task_of
from task_shepherd.engine.due import IMPLEMENTER
from task_shepherd.engine.follow_ups import FollowUp
from task_shepherd.kinds.pulls.model.batch import Triage
from task_shepherd.kinds.pulls.model.feedback import PullItem
from task_shepherd.kinds.pulls.model.follow import Follow
from task_shepherd.kinds.pulls.model.follow_names import RESPOND, Synced
from task_shepherd.kinds.pulls.model.proposals import CONFIDENTIAL
from task_shepherd.kinds.pulls.model.ship import DRAFT, Offer, Ship
from task_shepherd.kinds.pulls.model.tracker import PROPOSE, Tracker
from task_shepherd.kinds.pulls.wording import say
from task_shepherd.kinds.review.model.ledger import Line
from task_shepherd.system.git import refs
from task_shepherd.system.git.files import file_at, tree_entries
from task_shepherd.text import bullets, fence, first_of, joined

_LONGEST_ITEM = 10_000
_MOST_LABELS = 100

_TEMPLATE = re.compile(
    r"((\.github|docs)/)?pull_request_template(\.\w+|/[^/]+)?|\.gitlab/merge_request_templates/[^/]+",
    re.I,
)

_ISSUE_TEMPLATE = re.compile(
    r"((\.github|docs)/)?issue_template(\.\w+|/(?!config\.)[^/]+)?|\.gitlab/issue_templates/[^/]+",
    re.I,
)


def pull_draft(context: BriefContext) -> list[str]:
    ship, task = context.kind, task_of(context.state)
    assert isinstance(ship, Ship) and ship.offer
    offer = ship.offer
    commits = fence("its commits", offer["log"]) if offer["log"] else ""
    return [
        say("pulls.draft", branch=offer["branch"], into=offer["into"], commits=commits),
        say("pulls.task", task=shortened(context, "task", task)) if task else "",
        _template(context, offer),
        say("pulls.appendix", appendix=fence("the runner's part", ship.appendix())),
        _redraft(ship),
        say("pulls.draft-result"),
    ]


def _template(context: BriefContext, offer: Offer) -> str:
    entries = tree_entries(context.workdir, offer["commit"])
    paths = [path for path, _, _ in entries if _TEMPLATE.fullmatch(path)]
    if len(paths) != 1:
        return say("pulls.templates", paths=bullets(paths)) if paths else ""
    text = shortened(context, "template", file_at(context.workdir, offer["commit"], paths[0]) or "")
    return say("pulls.template", path=paths[0], template=fence("the template", text))


def _redraft(ship: Ship) -> str:
    if not ship.requested_edits:
        return ""
    draft = fence("your last draft", f"{ship.draft['title']}\n\n{ship.draft['body']}")
    return say("pulls.redraft", draft=draft, wishes=bullets(ship.requested_edits))


def follow_round(context: BriefContext) -> list[str]:
    follow = context.kind
    assert isinstance(follow, Follow) and follow.batch and follow.watch.pull
    batch, pull, synced = follow.batch, follow.watch.pull, follow.batch.synced
    assert synced
    where = {"url": pull["url"], "branch": pull["branch"], "base": pull["base"]}
    return [
        *(implementer.sections(context) if context.step.actor == IMPLEMENTER else ()),
        say(
            "pulls.follow",
            target=follow.link.site.name_of(pull["number"]),
            head=batch.head,
            **where,
        ),
        say("pulls.again", complaint=batch.complaint) if batch.complaint else "",
        say("pulls.rebase", head=batch.head) if synced["local"] != batch.head else "",
        *(_item(context, *each, synced, follow.triage) for each in enumerate(batch.items, 1)),
        say("pulls.follow-result"),
    ]


def _item(
    context: BriefContext, number: int, item: PullItem, synced: Synced, triage: Triage
) -> str:
    text = joined("\n", item.title, item.text, synced["logs"].get(item.id))
    data = fence(item.kind, text[:_LONGEST_ITEM])
    if len(text) > _LONGEST_ITEM:
        whole = context.attach(f".item-{number}.md", fence(item.kind, text))
        data = wording.say("core.cut", text=data, path=whole)
    notes = "".join(f"{note}\n" for note in _notes(item, synced, triage) if note)
    return say("pulls.item", number=number, kind=item.kind, notes=notes, data=data)


def _notes(item: PullItem, synced: Synced, triage: Triage) -> list[str]:
    words = triage.cleared.get(item.version)
    cycles = triage.cycles[item.place] if item.kind == "check" else 0
    return [
        "" if words is None else say("pulls.user", words=f", saying: {words}" if words else "."),
        say("pulls.internal") if item.internal else "",
        say("pulls.retried") if item.kind == "check" and item.place in triage.retried else "",
        say("pulls.cycles", count=cycles) if cycles else "",
        say("pulls.drift", commit=synced["base"]) if item.needs_base else "",
    ]


def tracker_proposals(context: BriefContext) -> list[str]:
    tracker, state = context.kind, context.state
    assert isinstance(tracker, Tracker)
    issues = (tracker.issues or {}).values()
    titles = shortened(context, "titles", "\n".join(f"#{i.number} {i.title}" for i in issues))
    secret = any(each.title.startswith(CONFIDENTIAL) for each in issues)
    notes = bullets(
        f"{progress.id} ({progress.state}): {progress.note}"
        for progress in state.progress.values()
        if progress.note
    )
    deferred = bullets(_deferred(name, line) for name, line in tracker.deferred.items())
    return [
        say("pulls.tracker"),
        say(
            "pulls.work",
            task=shortened(context, "task", task_of(state)),
            outcomes=fence("how it went", shortened(context, "notes", notes)),
        ),
        say("pulls.deferred", items=fence("deferred findings", deferred)) if deferred else "",
        _follow_ups(tracker.follow_ups),
        _labels(tracker),
        say("issues.confidential", mark=CONFIDENTIAL) if secret else "",
        _issue_templates(context),
        say(
            "pulls.issues",
            count=len(issues),
            path=context.plan.path / tracker.file,
            titles=fence("their titles", titles),
        ),
        say("pulls.tracker-result"),
    ]


def _follow_ups(found: list[FollowUp]) -> str:
    items = bullets(joined("\n", f"{e['id']} {e['title']}", e["place"], e["body"]) for e in found)
    return say("issues.follow-ups", items=fence("follow-ups", items)) if found else ""


def _labels(tracker: Tracker) -> str:
    listed = first_of([joined(": ", *each) for each in tracker.labels.items()], _MOST_LABELS)
    return say("issues.labels", labels=fence("its labels", bullets(listed))) if listed else ""


def _issue_templates(context: BriefContext) -> str:
    head = refs.head(context.workdir)
    entries = tree_entries(context.workdir, head) if head else []
    texts = [
        f"{path}:\n{file_at(context.workdir, head, path) or ''}"
        for path, _, _ in entries
        if _ISSUE_TEMPLATE.fullmatch(path)
    ]
    if not texts:
        return ""
    shown = shortened(context, "issue-templates", "\n\n".join(texts))
    return say("issues.templates", templates=fence("the templates", shown))


def _deferred(name: str, line: Line) -> str:
    place = f"{line.file}:{line.line}" if line.line else line.file
    reason = f"Deferred because: {line.reason}" if line.reason else ""
    return joined("\n", f"{name} {line.title}", place, line.body, reason)


BRIEFS = {DRAFT.name: pull_draft, RESPOND.name: follow_round, PROPOSE.name: tracker_proposals}
