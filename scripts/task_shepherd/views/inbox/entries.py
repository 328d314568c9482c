"""Which plans are in the inbox and why, with the size of their work, and the JSON of it."""

import shlex
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Final, Literal, NamedTuple, get_args

from task_shepherd.briefs import remarks
from task_shepherd.briefs.standing import Size, size_of
from task_shepherd.engine import stack
from task_shepherd.engine.branch import has_work
from task_shepherd.errors import ShepherdError
from task_shepherd.plan import find
from task_shepherd.plan.directory import JOURNAL_FILE, PlanDir
from task_shepherd.runner import workdirs
from task_shepherd.runner.checkpoints.listing import list_changes
from task_shepherd.runner.gc.merged import Repositories
from task_shepherd.runner.store import Store
from task_shepherd.views.listing import ListedPlan, read_listed, totals_json
from task_shepherd.views.overview import Overview

# In the order in which they are shown.
Why = Literal["question", "finished", "stopped", "unreadable"]
_DAY: Final = 24 * 3600
_NO_SIZE: Final = Size((), None)


class Entry(NamedTuple):
    why: Why
    listed: ListedPlan
    size: Size = _NO_SIZE

    @property
    def plan(self) -> PlanDir:
        return self.listed.plan

    @property
    def overview(self) -> Overview:
        assert self.listed.overview
        return self.listed.overview

    @property
    def pull_url(self) -> str:
        delivering = (
            r for r in self.overview.rows if self.overview.status.state.traits(r.id).delivers
        )
        pulls = (self.overview.kind_status(row).get("pull_request") for row in delivering)
        return next((pull["url"] for pull in pulls if pull), "")

    @property
    def take_over(self) -> list[str]:
        """The command that merges finished work which no pull request carries."""
        state = self.overview.status.state
        if self.why != "finished" or not (state.worktree and has_work(state)) or self.pull_url:
            return []
        return [shlex.join(["git", "merge", state.worktree.branch])]

    def json(self) -> dict[str, object]:
        fields = {"why": self.why, **self.listed.json()}
        if self.why == "unreadable":
            return fields
        state = self.overview.status.state
        return fields | {
            **self.size.json(),
            "proofs": [_remark_json(each, "label") for each in remarks.plan_proofs(state)],
            "cautions": [_remark_json(each, "kind") for each in remarks.plan_cautions(state)],
            "pull_request": self.pull_url or None,
        }


def _remark_json(remark: remarks.Remark, key: str) -> dict[str, object]:
    counts = {"counts": remark.counts} if remark.counts else {}
    return {"segments": list(remark.segments), key: remark.kind, "text": remark.text, **counts}


class Inbox(NamedTuple):
    entries: Sequence[Entry]
    # The plans that need nothing, each with a word for why.
    others: Sequence[tuple[ListedPlan, str]]

    @property
    def plans(self) -> list[ListedPlan]:
        return [*(each.listed for each in self.entries), *(each for each, _ in self.others)]

    def of(self, *whys: Why) -> list[Entry]:
        return [each for each in self.entries if each.why in whys]

    @property
    def other_counts(self) -> Counter[str]:
        return Counter(word for _, word in self.others)

    def json(self) -> dict[str, object]:
        return {
            "inbox": [each.json() for each in self.entries],
            "others": [{"name": each.plan.name, "why": word} for each, word in self.others],
            "totals": totals_json(self.plans),
        }


def read_inbox() -> Inbox:
    """Read what needs the user, and record nothing."""
    plans = [*(read_listed(each, "project") for each in find.project_plans()), *_just_archived()]
    repositories = Repositories([each.overview.status.state for each in plans if each.overview])
    entries, others = [], []
    for listed in plans:
        entry = entry_for(listed)
        if entry is None:
            assert listed.overview
            others.append((listed, listed.overview.verdict[0]))
        elif entry.why == "finished" and (word := _dealt_with(entry.overview, repositories)):
            others.append((listed, word))
        else:
            entries.append(sized(entry))
    states = {each.plan.name: each.overview.status.state for each in plans if each.overview}
    lower = {name: stack.after(state) for name, state in states.items()}
    return Inbox(sorted(entries, key=lambda each: _rank(each, lower)), others)


def entry_for(listed: ListedPlan) -> Entry | None:
    overview = listed.overview
    if overview is None:
        return Entry("unreadable", listed)
    if overview.status.requests:
        return Entry("question", listed)
    if overview.status.name == "complete":
        return Entry("finished", listed)
    return Entry("stopped", listed) if overview.stop else None


def _rank(entry: Entry, lower: Mapping[str, str]) -> tuple[int, int, float, str]:
    """The oldest first, but a task before those that are stacked on it."""
    overview = entry.listed.overview
    began = overview.status.state.started_at if overview else 0
    chain = [entry.plan.name]
    while (under := lower.get(chain[-1])) and under not in chain:
        chain.append(under)
    return get_args(Why).index(entry.why), len(chain), began, entry.plan.name


def _just_archived() -> list[ListedPlan]:
    """Plans that archived themselves under a driver in the last day, with nobody watching."""
    journals = (find.project_root() / find.ARCHIVES).glob(f"*/{JOURNAL_FILE}")
    recent = sorted(each for each in journals if each.stat().st_mtime > time.time() - _DAY)
    listed = (read_listed(PlanDir.at(each.parent), "archived") for each in recent)
    return [
        each
        for each in listed
        if each.overview and each.overview.status.name == "complete"
        if (state := each.overview.status.state).plan.auto_archive and state.agent_runs
    ]


def _dealt_with(overview: Overview, repositories: Repositories) -> str:
    """What the user has done with a complete plan's branch. Empty while it waits for them."""
    plan, state = overview.status.plan, overview.status.state
    if state.worktree and state.worktree.branch and has_work(state):
        with suppress(ShepherdError):
            repository = repositories.at(workdirs.repository(plan, state))
            if repository.is_merged(state, state.worktree):
                return "merged"
            if not repository.tip(state.worktree.branch):
                return "branch deleted"
    return ""


def sized(entry: Entry) -> Entry:
    """With the net size of its work. The journal has that unless two steps changed one file."""
    if entry.listed.overview is None:
        return entry
    progress = entry.overview.status.state.progress.values()
    attempts = [attempt for each in progress for attempt in each.accepted_attempts]
    size = size_of(sorted(attempts, key=lambda each: each.closed_at))
    if size.lines and sum(len(each.changed) for each in attempts) > len(size.files):
        try:
            files = list_changes(Store(entry.plan), None, stat=True).files
        except ShepherdError:
            return entry._replace(size=size._replace(lines=None))
        lines = sum(each["added"] or 0 for each in files), sum(e["removed"] or 0 for e in files)
        stored = all(each["stored"] for each in files)
        size = Size([each["path"] for each in files], lines if stored else None)
    return entry._replace(size=size)
