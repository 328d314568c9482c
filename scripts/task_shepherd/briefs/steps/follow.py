"""The brief for one round of feedback, failures and conflicts on a pull request."""

from task_shepherd.briefs import implementer
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.words import fence, say
from task_shepherd.engine.due import IMPLEMENTER
from task_shepherd.engine.kinds.follow import Follow
from task_shepherd.engine.remote.batch import Batch
from task_shepherd.engine.remote.feedback import BEHIND, CHECK, CONFLICT, Item
from task_shepherd.engine.remote.triage import Triage

_LONGEST_ITEM = 10_000


def sections(context: BriefContext) -> list[str]:
    follow = context.kind
    assert isinstance(follow, Follow) and follow.batch and follow.watch.standing
    batch, standing = follow.batch, follow.watch.standing
    where = {"url": standing.url, "branch": standing.branch, "base": standing.base}
    return [
        *(implementer.sections(context) if context.step.actor == IMPLEMENTER else ()),
        say("pulls.follow", target=follow.site.name_of(standing.number), head=batch.head, **where),
        say("pulls.again", complaint=batch.complaint) if batch.complaint else "",
        say("pulls.rebase", head=batch.head) if batch.local != batch.head else "",
        *(_item(context, index + 1, batch, follow.triage) for index in range(len(batch.items))),
        say("pulls.follow-result"),
    ]


def _item(context: BriefContext, number: int, batch: Batch, triage: Triage) -> str:
    item = batch.items[number - 1]
    text = "\n".join(filter(None, [item.title, item.text, batch.logs.get(item.id, "")]))
    data = fence(item.kind, text[:_LONGEST_ITEM])
    if len(text) > _LONGEST_ITEM:
        whole = context.attach(f".item-{number}.md", fence(item.kind, text))
        data = say("core.cut", text=data, path=whole)
    notes = "".join(f"{note}\n" for note in _notes(item, batch, triage) if note)
    return say("pulls.item", number=number, kind=item.kind, notes=notes, data=data)


def _notes(item: Item, batch: Batch, triage: Triage) -> list[str]:
    words = triage.cleared.get(item.version)
    cycles = triage.cycles[item.place] if item.kind == CHECK else 0
    return [
        "" if words is None else say("pulls.user", words=f", saying: {words}" if words else "."),
        say("pulls.retried") if item.kind == CHECK and item.place in triage.retried else "",
        say("pulls.cycles", count=cycles) if cycles else "",
        say("pulls.drift", commit=batch.base) if item.kind in (CONFLICT, BEHIND) else "",
    ]
