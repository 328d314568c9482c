"""Following one pull request until it is merged or closed. Agents are woken only for work."""

from collections.abc import Mapping
from typing import Final, TypedDict, cast

from task_shepherd.engine.due import FRESH, IMPLEMENTER, Act, Ask, Due, End, Facts, Step, Verb
from task_shepherd.engine.kind import Kind, MergedPull, Place, Scope
from task_shepherd.engine.progress import SegmentProgress
from task_shepherd.engine.records import Answer, Attempt, Outcome, Workspace
from task_shepherd.engine.state import State
from task_shepherd.forges.model import MergeMethod
from task_shepherd.globs import literal_glob
from task_shepherd.kinds.pulls.model import follow_names as names
from task_shepherd.kinds.pulls.model import follow_requests
from task_shepherd.kinds.pulls.model.batch import Batch, FollowWorktree, Triage
from task_shepherd.kinds.pulls.model.feedback import PullSummary, obstacles, state_line
from task_shepherd.kinds.pulls.model.follow_requests import ESCALATION, MAY_MERGE
from task_shepherd.kinds.pulls.model.polls import Watch
from task_shepherd.kinds.pulls.model.remote import ForgeLink, RemoteOptions, read_instruction
from task_shepherd.kinds.pulls.model.ship import shipped
from task_shepherd.plan.model import EXECUTOR
from task_shepherd.text import joined, one_line

DEFAULT_ROUNDS: Final = 20
_REPORTED_ACTIONS: Final = 20


class FollowOptions(RemoteOptions, total=False):
    """`schemas/options/follow.schema.json`"""

    number: int
    merge_method: MergeMethod


class FollowStatus(TypedDict):
    pull_request: PullSummary | None
    pushed: str | None
    polls: int
    rounds: int
    actions: list[str]


class Follow(Kind):
    def __init__(self, state: State, progress: SegmentProgress) -> None:
        super().__init__(state, progress)
        # These outlive a reopening, so that nothing is answered twice.
        self.triage = Triage()
        self.rounds = 0
        self.worktree: FollowWorktree | None = None
        self.last_pushed = ""

    def start(self) -> None:
        self.link = ForgeLink(self)
        self.ending: End | None = None
        self.watch = Watch()
        self.batch: Batch | None = None
        self.actions: list[str] = []
        self.rounds_spent = 0
        # The heads that the user last approved and declined, and that the forge agreed to merge.
        self.merge_approved = self.merge_declined = self.merge_sent = ""
        self.approved_at = 0.0
        self.approved_despite: list[str] = []
        self.tried_to_merge = self.stopped = False

    @property
    def options(self) -> FollowOptions:
        return cast(FollowOptions, self.segment.options)

    @property
    def given_number(self) -> int:
        """The pull request that the plan names. 0 if it follows the one that it shipped."""
        return int(self.options.get("number", 0))

    @property
    def number(self) -> int:
        ship = shipped(self.state)
        return self.given_number or (ship.pull["number"] if ship and ship.pull else 0)

    @property
    def target(self) -> str:
        return self.link.site.name_of(self.number)

    def merge_method(self, pull: PullSummary) -> MergeMethod:
        """The one that the plan names, or else squash, or else the repository's usual one."""
        wanted: MergeMethod = self.options.get("merge_method", "squash")
        allowed: list[MergeMethod] = pull.get("merge_methods", [wanted])
        return wanted if wanted in allowed else allowed[0]

    def doubts(self, pull: PullSummary) -> list[str]:
        """What the forge would merge in spite of, and only the user may accept."""
        found = []
        if "declined_checks" in pull:
            failed = ", ".join(map(one_line, pull["declined_checks"]))
            found.append(f"these checks, which are not required, have failed: {failed}")
        elif pull["merge_detail"] == "unstable":
            found.append("a check that is not required has failed or was cancelled")
        named: MergeMethod | None = self.options.get("merge_method")
        if named and named != self.merge_method(pull):
            found.append(f"the repository does not allow {named}, which `merge_method` names")
        return found

    def arrived(self, remotes: Mapping[str, str]) -> None:
        self.link.arrived(remotes)
        self.merge_approved = ""
        if self.watch.standing_authority:
            self.watch.standing_authority = False
            self.watch.outdate()
        if self.worktree and self.worktree.own:
            self.worktree.own = self.state.workspaces.get(self.worktree.key)
            self.worktree = self.worktree if self.worktree.own else None
        if self.batch and not self.batch.responses:
            # A merge that was left to the agent stayed behind, so the round begins again.
            self.progress.step(f"{self.id}.{self.rounds + 1}.respond").baseline = None
            self._drop_batch(0)

    def due(self) -> Due:
        return self.ending or self.link.due(self._following)

    def _following(self) -> Due:
        if not self.link.site.forge:
            return End(note=f"{self.link.site.why_no_forge}, so there is nothing to follow.")
        if not self.number:
            return End(note="No pull request was opened, so there is nothing to follow.")
        pull = self.watch.pull
        if self.stopped or (pull and pull["state"] != "open"):
            return names.WIND_UP({}, f"winding up {self.target}")
        if self.batch:
            return self._work(self.batch)
        if waiting := self.triage.for_user(self.watch.items):
            return follow_requests.escalation(self.report(), waiting, self._poll())
        if self.watch.abandoned:
            return follow_requests.abandoned(self.report(), self.watch.polls)
        if self.watch.current is None:
            return self._poll()
        if any(item.run not in self.watch.busy for item in self.triage.to_retry):
            return names.RETRY({}, f"retrying a job of {self.target}")
        return self._poll() if obstacles(self.watch.current) else self._merging(self.watch.current)

    def _work(self, batch: Batch) -> Due:
        if batch.responses:
            if batch.sorted_as("fix") and not batch.pushed:
                return names.PUSH_FIXES(
                    {"commit": batch.commit}, f"pushing the fixes to {self.target}"
                )
            return names.REPLY({"round": self.rounds}, f"replying on {self.target}")
        if self.rounds_spent >= (self.segment.max_rounds or DEFAULT_ROUNDS):
            return follow_requests.round_cap(self.report(), self.rounds)
        if self.worktree is None:
            return names.PLACE({}, f"choosing a worktree for {self.target}")
        if not batch.synced:
            return names.SYNC({"head": batch.head}, f"checking out {self.target}")
        step = Step(f"{self.id}.{self.rounds + 1}.respond", role=EXECUTOR, committed=True)
        step = step._replace(actor=FRESH if self.worktree.own else IMPLEMENTER)
        return names.RESPOND(step._replace(workspace=self.worktree.key), {})

    def _merging(self, pull: PullSummary) -> Due:
        if self.merge_sent == pull["head"]:
            return follow_requests.unmerged(self.report(), self.watch.polls)
        if self.may_merge(pull, self.watch.standing_authority):
            return names.MERGE({"head": pull["head"]}, f"merging {self.target}")
        doubts = self.doubts(pull)
        wanted = pull["review"] == "approved" or self._authorized(self.watch.standing_authority)
        if wanted and not self._settling(pull) and self.merge_declined != pull["head"]:
            method = self.merge_method(pull)
            return follow_requests.merge(self.report(), pull, method, doubts, self._poll())
        return self._poll()

    def may_merge(self, pull: PullSummary, standing_authority: bool) -> bool:
        # Revoking takes back an earlier approval too.
        changed_at = names.AUTHORITY_CHANGED_AT.get(self.state)
        approved = self.merge_approved == pull["head"] and self.approved_at > changed_at
        doubts = set(self.doubts(pull))
        if approved and doubts <= set(self.approved_despite):
            return True
        return self._authorized(standing_authority) and self.watch.is_steady and not doubts

    def _authorized(self, standing_authority: bool) -> bool:
        return standing_authority or names.MERGE_AUTHORITY.get(self.state)

    def _settling(self, pull: PullSummary) -> bool:
        """Whether an authorized merge only waits for a second look at the checks."""
        return self._authorized(self.watch.standing_authority) and not self.doubts(pull)

    def _poll(self) -> Act:
        doing = f"following {self.target}"
        if pull := self.watch.current:
            why = "it could be merged, but only on the user's word or with `authorize`"
            if self._settling(pull):
                why = "it is green, and is merged if no further check appears"
            elif doubts := self.doubts(pull):
                why = "; ".join(doubts)
            doing += f": {', '.join(obstacles(pull)) or why}"
        at_once = names.AUTHORITY_CHANGED_AT.get(self.state) > self.watch.polled_at
        return names.POLL({}, doing)._replace(not_before=0 if at_once else self.watch.next_poll_at)

    def report(self) -> str:
        pull, target = self.watch.pull, self.target.capitalize()
        where = f"{target} ({pull['url']}): {state_line(pull)}." if pull else f"{target}."
        return f"{where}\nActions taken: {'; '.join(self.actions[-_REPORTED_ACTIONS:]) or 'none'}."

    def acted(self, outcome: Outcome) -> None:
        # Even a call that failed may have merged it.
        self.tried_to_merge |= outcome.name == names.MERGE.name
        if self.link.takes_outcome(outcome):
            return
        if (polled := names.POLL.result(outcome)) is not None:
            self._polled(polled, outcome.at)
        elif placed := names.PLACE.result(outcome):
            self._placed(placed)
        elif synced := names.SYNC.result(outcome):
            self._synced(synced, outcome.at)
        elif pushed := names.PUSH_FIXES.result(outcome):
            self._pushed(pushed, outcome.at)
        elif replied := names.REPLY.result(outcome):
            self._replied(replied, outcome.at)
        elif retried := names.RETRY.result(outcome):
            self._retried(retried, outcome.at)
        elif merged := names.MERGE.result(outcome):
            self.actions += merged.get("did", ())
            self.merge_sent = merged.get("sent", "")
            self.watch.saw(merged["standing"])
            self.watch.outdate(outcome.at)
        elif ended := names.WIND_UP.result(outcome):
            self._ended(ended)

    def _polled(self, polled: names.Polled, at: float) -> None:
        before = self.watch.pull
        self.watch.polled(polled, at)
        if not polled:
            return
        head = polled["standing"]["head"]
        if before and before["head"] != head:
            self.triage.new_head()
        self.triage.handled.update(polled["settled"])
        # The user may have declined an item while this poll was under way.
        self.watch.items = self.triage.unheard(self.watch.items)
        self.triage.still_there(self.watch.items)
        self.triage.passed(self.watch.passed, self.watch.items)
        if items := self.triage.for_agent(self.watch.items):
            self.batch = Batch(items, head)

    def _placed(self, placed: names.ChosenWorktree) -> None:
        stored, ship = placed.get("own"), shipped(self.state)
        own, shared = Workspace(**stored) if stored else None, ship.last_pushed if ship else ""
        self.worktree = FollowWorktree(self.id, placed["remote"], own, shared)

    def _synced(self, synced: names.Synced | names.PullGone, at: float) -> None:
        assert self.batch and self.worktree
        if "gone" in synced:
            self._drop_batch(at)
        else:
            self.batch.sync(synced)
            self.worktree.moved(self.state, synced["local"], synced["head"])

    def _drop_batch(self, at: float) -> None:
        self.batch, self.watch.items = None, []
        self.watch.outdate(at)

    @property
    def is_guarded(self) -> bool:
        write, protect, _ = super().scope(Step(self.id))
        return write is not None or bool(protect)

    def scope(self, step: Step) -> Scope:
        """The scope, widened by the files that merging the base or another's push brings."""
        write, protect, allow_new = super().scope(step)
        paths = self.batch.incoming if self.batch and step.writes else ()
        globs = [literal_glob(path) for path in paths]
        allowed = None if write is None else [*write, *globs]
        return Scope(
            allowed, [*protect, *(f"!{glob}" for glob in globs)] if protect else [], allow_new
        )

    def check_result(self, step: Step, result: Facts) -> None:
        if self.batch:
            self.batch.check(names.RESPOND.result(result), self.triage.retried)

    def step_done(self, attempt: Attempt) -> None:
        assert self.batch and self.worktree
        self.rounds, self.rounds_spent = self.rounds + 1, self.rounds_spent + 1
        self.worktree.fixed = attempt.commit
        self.batch.take(names.RESPOND.result(attempt), attempt.commit)
        if self.batch.sorted_as("fix") and attempt.commit == self.batch.head:
            self.batch.redo("Items were marked `fix`, but there is no new commit.")

    def _pushed(self, pushed: names.Effects | names.PullGone | names.RedoRound, at: float) -> None:
        assert self.batch and self.worktree
        if "gone" in pushed:
            self._drop_batch(at)
        elif "complaint" in pushed:
            self.batch.redo(pushed["complaint"])
        else:
            self.actions += pushed["did"]
            self.batch.pushed = True
            self.worktree.shared = self.last_pushed = self.batch.commit

    def _replied(self, replied: names.Effects | names.RedoRound, at: float) -> None:
        assert self.batch
        if "complaint" in replied:
            self.batch.redo(replied["complaint"])
            return
        self.actions += replied.get("did", ())
        self.triage.close(self.batch.responses, self.batch.pushed)
        self.watch.items = [each for each in self.watch.items if each not in self.batch.items]
        self.watch.saw(replied["standing"])
        self.watch.outdate(at if self.batch.pushed else 0)
        self.batch = None

    def _retried(self, retried: names.Effects, at: float) -> None:
        self.actions += retried["did"]
        refused: bool = retried.get("refused", False)
        if refused:
            self.triage.cannot_retry(
                [e for e in self.triage.to_retry if e.run not in self.watch.busy]
            )
        self.triage.to_retry = [e for e in self.triage.to_retry if e.run in self.watch.busy]
        self.watch.outdate(at)

    def _ended(self, ended: names.Effects) -> None:
        self.actions += ended["did"]
        removed: bool = ended.get("removed", False)
        if self.worktree and removed:
            self.state.remove_worktree(self.worktree.key)
            self.worktree = None
        how = "The user stopped the following." if self.stopped else ""
        self.ending = End(note=joined("\n", how, self.report(), *ended.get("remarks", ())))

    def place(self) -> Place:
        return "following" if self.given_number else "alone"

    def merged_pull(self) -> MergedPull | None:
        pull = self.watch.pull
        if pull and pull["state"] == "merged" and not self.given_number:
            return MergedPull(pull["url"], pull["base"], pull["head"])
        return None

    def hears(self, verb: Verb) -> bool:
        return verb == "stop"

    def read_answer(self, ask: Ask, verb: Verb, text: str) -> Facts:
        return self.link.read_answer(ask, verb, text) or read_instruction(verb, text)

    def answered(self, answer: Answer) -> None:
        if self.link.takes_answer(answer):
            return
        if answer.verb == "stop":
            self.stopped, self.link.failures = True, 0
        elif ESCALATION.matches(answer):
            self._decided(answer)
        elif MAY_MERGE.matches(answer) and answer.verb == "approve":
            self.merge_approved, self.approved_at = MAY_MERGE.facts(answer)["head"], answer.at
            self.approved_despite = MAY_MERGE.facts(answer).get("despite", [])
        elif MAY_MERGE.matches(answer):
            self.merge_declined = MAY_MERGE.facts(answer)["head"]
        else:
            self.rounds_spent, self.merge_sent = 0, ""
            self.watch.outdate()

    def _decided(self, answer: Answer) -> None:
        items = [response.item for response in self.triage.for_user(self.watch.items)]
        if answer.verb == "decline":
            self.triage.decline(items)
        else:
            self.triage.clear(items, ESCALATION.reading(answer).get("text", answer.note))
        self.triage.raised, self.watch.items = [], []
        self.watch.outdate()

    def pushed_commit(self) -> str:
        return self.last_pushed

    def status(self) -> FollowStatus:
        return {
            "pull_request": self.watch.pull,
            "pushed": self.last_pushed or None,
            "polls": self.watch.polls,
            "rounds": self.rounds,
            "actions": self.actions,
        }
