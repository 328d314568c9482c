"""Following one pull request until it is merged or closed. Agents are woken only for work."""

import re
from typing import Any

from task_shepherd.engine.due import FRESH, IMPLEMENTER, Act, Due, End, Facts, Step
from task_shepherd.engine.kind import MergedPull, Place, Scope
from task_shepherd.engine.records import Answer, Attempt, Outcome, Workspace
from task_shepherd.engine.state import SegmentProgress, State
from task_shepherd.forges.model import MergeMethod
from task_shepherd.kinds.pulls.model import authority, follow_requests
from task_shepherd.kinds.pulls.model.batch import Batch
from task_shepherd.kinds.pulls.model.feedback import Standing
from task_shepherd.kinds.pulls.model.follow_worktree import FollowWorktree
from task_shepherd.kinds.pulls.model.polls import Watch
from task_shepherd.kinds.pulls.model.remote import RemoteKind
from task_shepherd.kinds.pulls.model.ship import shipped
from task_shepherd.kinds.pulls.model.triage import Triage
from task_shepherd.plan.model import EXECUTOR

DEFAULT_ROUNDS = 20
_REPORTED_ACTIONS = 20


class Follow(RemoteKind):
    def __init__(self, state: State, progress: SegmentProgress) -> None:
        super().__init__(state, progress)
        # These outlive a reopening, so that nothing is answered twice.
        self.triage = Triage()
        self.rounds = 0
        self.bench: FollowWorktree | None = None
        self.last_pushed = ""

    def start(self) -> None:
        super().start()
        self.watch = Watch()
        self.batch: Batch | None = None
        self.actions: list[str] = []
        self.rounds_spent = 0
        # Heads: whose merge the user approved or declined, and that the forge agreed to merge.
        self.merge_approved = self.merge_declined = self.merge_sent = ""
        self.approved_at = 0.0
        self.tried_to_merge = self.stopped = False

    @property
    def number(self) -> int:
        ship = shipped(self.state)
        return int(self.segment.options.get("number", ship.pull["number"] if ship else 0))

    @property
    def merge_method(self) -> MergeMethod:
        method: MergeMethod = self.segment.options.get("merge_method", "squash")
        return method

    def proceed(self) -> Due:
        if not self.site.forge:
            return End(note=f"{self.site.why_no_forge}, so there is nothing to follow.")
        if not self.number:
            return End(note="No pull request was opened, so there is nothing to follow.")
        standing = self.watch.standing
        if self.stopped or (standing and standing.state != "open"):
            return self._act("follow_end", "winding up")
        if self.batch:
            return self._work(self.batch)
        if waiting := self.triage.for_user(self.watch.items):
            return follow_requests.escalation(self.report(), waiting)
        if self.watch.abandoned:
            return follow_requests.abandoned(self.report(), self.watch.polls)
        if self.watch.current is None:
            return self._poll()
        if any(item.run not in self.watch.busy for item in self.triage.to_retry):
            return self._act("follow_retry", "retrying a job of")
        return self._poll() if self.watch.current.obstacles else self._merging(self.watch.current)

    def _work(self, batch: Batch) -> Due:
        if batch.verdicts:
            if batch.sorted_as("fix") and not batch.pushed:
                return self._act("follow_push", "pushing the fixes to", commit=batch.commit)
            return self._act("follow_reply", "replying on", round=self.rounds)
        if self.rounds_spent >= (self.segment.max_rounds or DEFAULT_ROUNDS):
            return follow_requests.round_cap(self.report(), self.rounds)
        if self.bench is None:
            return self._act("follow_place", "choosing a worktree for")
        if not batch.synced:
            return self._act("follow_sync", "checking out", head=batch.head)
        return Step(
            f"{self.id}.{self.rounds + 1}.respond",
            "follow",
            EXECUTOR,
            FRESH if self.bench.own else IMPLEMENTER,
            committed=True,
            result="follow",
            workspace=self.bench.key,
        )

    def _merging(self, standing: Standing) -> Due:
        if self.merge_sent == standing.head:
            return follow_requests.unmerged(self.report(), self.watch.polls)
        if self.may_merge(standing.head, self.watch.standing_authority):
            return self._act("follow_merge", "merging", head=standing.head)
        if standing.review == "approved" and self.merge_declined != standing.head:
            return follow_requests.merge(self.report(), standing, self.merge_method, self._poll())
        return self._poll()

    def may_merge(self, head: str, standing_authority: bool) -> bool:
        # Revoking takes back an earlier approval too.
        approved = self.merge_approved == head and self.approved_at > authority.changed_at(
            self.state
        )
        return approved or standing_authority or authority.granted(self.state)

    def _poll(self) -> Act:
        act, standing = self._act("follow_poll", "following"), self.watch.current
        if standing:
            unauthorized = "it could be merged, but only on the user's word or with `authorize`"
            act = act._replace(
                doing=f"{act.doing}: {', '.join(standing.obstacles) or unauthorized}"
            )
        if authority.changed_at(self.state) > self.watch.polled_at:
            return act
        return act._replace(not_before=self.watch.next_poll_at)

    def _act(self, name: str, doing: str, **args: object) -> Act:
        return Act(name, args, f"{doing} {self.site.name_of(self.number)}")

    def report(self) -> str:
        standing, target = self.watch.standing, self.site.name_of(self.number).capitalize()
        where = f"{target} ({standing.url}): {standing.summary}." if standing else f"{target}."
        return f"{where}\nActions taken: {'; '.join(self.actions[-_REPORTED_ACTIONS:]) or 'none'}."

    def acted(self, outcome: Outcome) -> None:
        # Even a call that failed may have merged it.
        self.tried_to_merge |= outcome.name == "follow_merge"
        super().acted(outcome)

    def succeeded(self, outcome: Outcome) -> None:
        self.actions += outcome.data.get("did", ())
        handlers = {
            "follow_poll": self._polled,
            "follow_place": self._placed,
            "follow_sync": self._synced,
            "follow_push": self._pushed,
            "follow_reply": self._replied,
            "follow_retry": self._retried,
            "follow_merge": self._merged,
            "follow_end": self._ended,
        }
        if self.batch and "complaint" in outcome.data:
            self.batch.redo(outcome.data["complaint"])
        elif "gone" in outcome.data:
            self.batch, self.watch.items = None, []
            self.watch.outdate(outcome.at)
        else:
            handlers[outcome.name](outcome.data, outcome.at)

    def _polled(self, data: Facts, at: float) -> None:
        before = self.watch.standing
        self.watch.polled(data, at)
        if not data or not (standing := self.watch.standing):
            return
        if before and before.head != standing.head:
            self.triage.new_head()
        self.triage.handled.update(data["settled"])
        self.triage.passed(self.watch.passed, self.watch.items)
        if items := self.triage.for_agent(self.watch.items):
            self.batch = Batch(items, standing.head)

    def _placed(self, data: Facts, _at: float) -> None:
        own, ship = Workspace(**data["own"]) if "own" in data else None, shipped(self.state)
        self.bench = FollowWorktree(self.id, data["remote"], own, ship.last_pushed if ship else "")

    def _synced(self, data: Facts, _at: float) -> None:
        assert self.batch and self.bench
        self.batch.sync(data)
        self.bench.moved(self.state, data["local"], data["head"])

    @property
    def is_guarded(self) -> bool:
        write, protect = super().scope(Step(self.id))
        return write is not None or bool(protect)

    def scope(self, step: Step) -> Scope:
        """Merging the base or another's push changes their files, which is no breach."""
        write, protect = super().scope(step)
        paths = self.batch.incoming if self.batch and step.writes else ()
        globs = ["/" + re.sub(r"([][*?\\ ])", r"\\\1", path) for path in paths]
        allowed = None if write is None else [*write, *globs]
        return Scope(allowed, [*protect, *(f"!{glob}" for glob in globs)] if protect else [])

    def check_result(self, step: Step, result: Facts) -> None:
        if self.batch:
            self.batch.check(result, self.triage.retried)

    def step_done(self, attempt: Attempt) -> None:
        assert self.batch and self.bench
        self.rounds, self.rounds_spent = self.rounds + 1, self.rounds_spent + 1
        self.bench.fixed = attempt.commit
        self.batch.take(attempt.result, attempt.commit)
        if self.batch.sorted_as("fix") and attempt.commit == self.batch.head:
            self.batch.redo("Items were marked `fix`, but there is no new commit.")

    def _pushed(self, _data: Facts, _at: float) -> None:
        assert self.batch and self.bench
        self.batch.pushed, self.bench.shared = True, self.batch.commit
        self.last_pushed = self.batch.commit

    def _replied(self, data: Facts, at: float) -> None:
        assert self.batch
        self.triage.close(self.batch.verdicts, self.batch.pushed)
        self.watch.items = [each for each in self.watch.items if each not in self.batch.items]
        self.watch.standing = Standing(**data["standing"])
        self.watch.outdate(at if self.batch.pushed else 0)
        self.batch = None

    def _retried(self, _data: Facts, at: float) -> None:
        self.triage.to_retry = [
            each for each in self.triage.to_retry if each.run in self.watch.busy
        ]
        self.watch.outdate(at)

    def _merged(self, data: Facts, at: float) -> None:
        self.merge_sent = data.get("sent", "")
        self.watch.standing = Standing(**data["standing"])
        self.watch.outdate(at)

    def _ended(self, data: Facts, _at: float) -> None:
        if self.bench and data.get("removed"):
            self.state.workspaces.pop(self.bench.key, None)
            self.bench = None
        how = ["The user stopped the following."] if self.stopped else []
        self.ending = End(note="\n".join([*how, self.report(), *data.get("remarks", ())]))

    def place(self) -> Place:
        return "following" if "number" in self.segment.options else "alone"

    def merged_pull(self) -> MergedPull | None:
        pull = self.watch.standing
        if pull and pull.state == "merged" and "number" not in self.segment.options:
            return MergedPull(pull.url, pull.base, pull.head)
        return None

    def hears(self, verb: str) -> bool:
        return verb == "stop"

    def told(self, answer: Answer) -> None:
        if answer.verb == "stop":
            self.stopped, self.setbacks = True, 0
        elif answer.reason == "escalation":
            self._decided(answer)
        elif answer.reason == "merge" and answer.verb == "approve":
            self.merge_approved, self.approved_at = answer.facts["head"], answer.at
        elif answer.reason == "merge":
            self.merge_declined = answer.facts["head"]
        else:
            self.rounds_spent, self.merge_sent = 0, ""
            self.watch.outdate()

    def _decided(self, answer: Answer) -> None:
        items = [verdict.item for verdict in self.triage.for_user(self.watch.items)]
        if answer.verb == "decline":
            self.triage.leave(items)
        else:
            self.triage.clear(items, answer.reading.get("text", answer.note))
        self.triage.raised, self.watch.items = [], []
        self.watch.outdate()

    def status(self) -> dict[str, Any]:
        standing = self.watch.standing
        return {
            "pull_request": standing._asdict() if standing else None,
            "pushed": self.last_pushed or None,
            "polls": self.watch.polls,
            "rounds": self.rounds,
            "actions": self.actions,
        }
