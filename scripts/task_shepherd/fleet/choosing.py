"""Which pushed plans get a job now."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Final, NamedTuple

from task_shepherd.engine.events import StoredEvent
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput
from task_shepherd.fleet import comments, labels, record, threads
from task_shepherd.fleet.posts import request_key
from task_shepherd.fleet.threads import Talk
from task_shepherd.forges.model import Forge, ForgeError
from task_shepherd.plan.directory import JOURNAL_FILE
from task_shepherd.runner import journal_format
from task_shepherd.system.git import exchange
from task_shepherd.travel import journals
from task_shepherd.travel.manifest import has_ended, live_claim, work_due
from task_shepherd.travel.remote import Pushed, Remote

# How long the threads of a complete plan are still read, for a `revise`.
_HEARD_SECONDS: Final = 7 * 24 * 3600


class Chosen(NamedTuple):
    # Why each gets a job, by name.
    plans: dict[str, str]
    # Those that must wait for a later run, and those that jobs have now.
    later: int
    running: int
    # What kept a label or an answer from being read.
    faults: list[str]


class _Plan(NamedTuple):
    pushed: Pushed
    state: State
    answers: Sequence[StoredEvent]

    @property
    def name(self) -> str:
        return self.pushed.manifest["name"]


def choose(
    remote: Remote, forge: Forge, limit: int, label: str, say: Callable[[str], None]
) -> Chosen:
    """Answered plans come first, then the longest unpushed. Jobs that are running count."""
    (plans, taken, unreadable), faults = _read(remote), []
    if label and forge.repository.forge == "github":
        try:
            if labels.make_plans(forge, label, taken, limit, say):
                plans, _, unreadable = _read(remote)
        except ForgeError as error:
            faults.append(f"Labelled issues were not dealt with. {error}")
    for why in unreadable:
        say(f"warning: {why}")
    free = [each for each in plans if not live_claim(each.pushed.manifest)]
    working = [e for e in free if work_due(e.pushed.manifest) and not record.tries(e.state).told]
    names = dict.fromkeys((each.name for each in working), "has work")
    try:
        names = dict(_by_threads(forge, [e for e in free if e.name not in names])) | names
    except ForgeError as error:
        faults.append(f"Answers were not read. {error}")
    # Jobs share their git identity, and no person has it.
    ours = f"{exchange.committer(remote.root)} on "
    claims = filter(None, (live_claim(each.pushed.manifest) for each in plans))
    running = sum(each["by"].startswith(ours) for each in claims)
    now = dict(list(names.items())[: max(0, limit - running)])
    return Chosen(now, len(names) - len(now), running, faults)


def _read(remote: Remote) -> tuple[list[_Plan], set[str], list[str]]:
    """The plans that may go on, the names that a label may not use, and what cannot be read."""
    found, faults = remote.read_all()
    taken = {*(e.manifest["name"] for e in found), *(ref.rpartition("/")[2] for ref in faults)}
    found = sorted(filter(_may_go_on, found), key=lambda each: each.manifest["at"])
    blobs = exchange.read_blobs(remote.root, [f"{each.commit}:{JOURNAL_FILE}" for each in found])
    plans, unreadable = [], list(faults.values())
    for pushed, data in zip(found, blobs, strict=True):
        try:
            state = journals.replay(data or b"", pushed.ref)
        except BadInput as error:
            unreadable.append(str(error))
            continue
        events = journal_format.decode(data or b"")
        plans.append(_Plan(pushed, state, [e for e in events if e["type"] == "user_answered"]))
        # Its issue has a plan, whatever that is called.
        taken |= {labels.name_for(each.number) for each in threads.threads_of(state)}
    return plans, taken, unreadable


def _may_go_on(pushed: Pushed) -> bool:
    over = has_ended(pushed.manifest)
    return not over or pushed.manifest["at"] > time.time() - _HEARD_SECONDS


def _by_threads(forge: Forge, plans: list[_Plan]) -> Iterator[tuple[str, str]]:
    said = threads.read(forge, (t for each in plans for t in threads.threads_of(each.state)))
    for plan in plans:
        talk, asked = Talk(plan.state, said), plan.pushed.manifest["standing"]["requests"]
        keys = {request_key(plan.state, plan.answers, each["id"]) for each in asked}
        if comments.unheard(forge, plan.state, talk):
            yield plan.name, "was answered"
        elif keys - talk.own_keys() and not record.tries(plan.state).told:
            yield plan.name, "has a request to post"
