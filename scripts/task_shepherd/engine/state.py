"""The state that the journal folds to."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from task_shepherd.engine import catalog
from task_shepherd.engine.driving import DriverRecord
from task_shepherd.engine.due import PLAN_WORKSPACE
from task_shepherd.engine.frontier import Frontier
from task_shepherd.engine.progress import Baseline, SegmentProgress, StepRecord
from task_shepherd.engine.records import (
    AgentRun,
    Attempt,
    CheckRecord,
    Note,
    Reply,
    Ticket,
    TreeRecord,
    Workspace,
)
from task_shepherd.errors import BadInput
from task_shepherd.plan.model import REVIEWER, Document, Plan, Segment, Source, plan_from

if TYPE_CHECKING:
    from task_shepherd.engine.kind import Kind

K = TypeVar("K", bound="Kind")
T = TypeVar("T")
# What precedes the first segment: the questions to settle and the worktree to make.
START = Segment(id="(start)", kind="opening", title="Getting ready")


class ItemList(NamedTuple):
    """A `foreach` segment's items by the id of their step, and the keys that gave them."""

    source: Source
    batch: int
    skip_passing: bool
    batches: Mapping[str, Sequence[str]]

    def is_for(self, segment: Segment) -> bool:
        return self[:3] == (segment.foreach, segment.batch, segment.skip_passing)


def _in_place_of(key: str, mapping: Mapping[str, T], others: Mapping[str, T]) -> dict[str, T]:
    pairs, at = list(mapping.items()), list(mapping).index(key)
    return dict([*pairs[:at], *others.items(), *pairs[at + 1 :]])


class State:
    """All that the journal says. Only the fold changes it."""

    def __init__(self, name: str = "PLAN") -> None:
        # Only for commands in notes. It changes when the plan is moved, so no request may hold it.
        self.name = name
        self.seq = 0
        # The id of each segment as it changes, and what has been worked out from the first so many.
        self._changed_ids: list[str] = []
        self._changes_seen = 0
        self._under_way: set[str] = set()
        self._frontier: Frontier | None = None
        # What ended before this event has been told: a ticket began then, or the user answered.
        self.told_seq = 0
        # The last event that was more than a ticket's routine, and so may have brought news.
        self.news_seq = 0
        # The segments that are set aside. Replay asks at every closing, so it is kept as a set.
        self.suspended: set[str] = set()
        self.started_at = self.updated_at = 0.0
        # The plan as accepted, with the segments that `expand` added.
        self.plan = Plan({})
        self.document: Document = {}
        self.files: dict[str, str] = {}
        self.expansions: dict[str, list[Document]] = {}
        # The `foreach` segments; their lists; and the ids of the segments that their items became.
        self.foreach: list[str] = []
        self.lists: dict[str, ItemList] = {}
        self.items: dict[str, list[str]] = {}
        # Failed batches whose items are yet to go on alone; those whose items have, with the owner.
        self.failed_batches: list[str] = []
        self.split_batches: dict[str, str] = {}
        # What `items.offered` gave, and at which event.
        self.offered: tuple[int, list[str]] = (-1, [])
        # HEAD of the workdir when the plan began; empty without git.
        self.start_commit = ""
        # The segments that work in a worktree of their own.
        self.side_by_side: frozenset[str] = frozenset()
        # Of the start, of every segment, and of those that an edit has since removed.
        self.progress = {START.id: SegmentProgress(START.id, self._changed_ids, 0)}
        self._kinds: dict[str, Kind] = {}
        self.kinds_in_plan: set[str] = set()
        self._reviewers: list[str] | None = None
        # Every `protect` glob of the plan and its segments.
        self.protected_globs: list[str] = []
        self.any_proves = False
        self.workspaces: dict[str, Workspace] = {}
        self.trees: dict[str, TreeRecord] = {}
        # By workspace: the tree as the last step left it, to notice changes between steps.
        self.last_snapshots: dict[str, Baseline] = {}
        # By command and tree content.
        self.passes: dict[tuple[str, str], CheckRecord] = {}
        self.failures: dict[tuple[str, str], CheckRecord] = {}
        self.waivers: dict[tuple[str, str], CheckRecord] = {}
        # By command: the first result that the plan saw.
        self.first_results: dict[str, CheckRecord] = {}
        # The plan's files as its last step left them; empty once an action may have changed them.
        self.last_content = ""
        # A step has changed something since the checks last ran on a final tree.
        self.unchecked_work = False
        # A segment that ended with a step unfinished, that step's checkpoint, and if it commits.
        self.leftovers: tuple[str, str, bool] | None = None
        # Untracked files that checks made, which are nobody's uncommitted work.
        self.byproducts: set[str] = set()
        self.notes: list[Note] = []
        self.notes_added = 0
        self.replies: list[Reply] = []
        self.implementer = ""
        # The conversation that last took a step.
        self.session = ""
        self.agent_runs: list[AgentRun] = []
        # Read and written through `names.Setting`.
        self.settings: dict[str, object] = {}
        self.declined: set[str] = set()
        self.notified: set[str] = set()
        self.driver: DriverRecord | None = None

    def segment(self, segment_id: str) -> Segment:
        return START if segment_id == START.id else self.plan.segments[segment_id]

    def with_items(self, segment_id: str) -> list[str]:
        """The segment, and those that its items became."""
        return [segment_id, *self.items.get(segment_id, ())]

    def work_of(self, segment_id: str) -> str:
        """What a segment's proof is about, for people."""
        return f"{segment_id}'s fixes" if self.has_fixes(segment_id) else segment_id

    def has_fixes(self, segment_id: str) -> bool:
        """Whether its changes are the fixes that a review led to. A plain reviewer makes none."""
        traits = self.traits(segment_id)
        return traits.reviews and not traits.plain

    def finished(self, segment_id: str) -> bool:
        return segment_id in self.progress and self.progress[segment_id].finished

    def kind(self, segment_id: str) -> "Kind":
        """The segment's state machine. It starts blank, so when it is built makes no difference."""
        if segment_id not in self._kinds:
            model = catalog.model_of(self.kind_name(segment_id))
            self._kinds[segment_id] = model(self, self.progress[segment_id])
        return self._kinds[segment_id]

    def kinds(self, model: type[K]) -> list[K]:
        """The state machines of this class whose segments are past pending, in plan order."""
        past = (each for each in self.plan.segments if self._is_past_pending(self.progress[each]))
        return [kind for each in past if isinstance(kind := self.kind(each), model)]

    @staticmethod
    def _is_past_pending(progress: SegmentProgress) -> bool:
        return progress.begun or progress.state != "pending"

    def note_result(self, check: CheckRecord) -> None:
        """Remember how a check went on its tree, so that it need not run there again."""
        key = check.run, check.tree
        kept, dropped = (
            (self.passes, self.failures) if check.passed else (self.failures, self.passes)
        )
        kept[key] = check
        dropped.pop(key, None)
        self.first_results.setdefault(check.run, check)
        if check.waived:
            self.waivers[key] = check

    def forget_kind(self, segment_id: str) -> None:
        self._kinds.pop(segment_id, None)

    def traits(self, segment_id: str) -> catalog.Traits:
        return catalog.KINDS[self.kind_name(segment_id)]

    def kind_name(self, segment_id: str) -> str:
        """The segment's name in the catalog, which tells four sorts of `work` apart."""
        segment = self.segment(segment_id)
        if segment.kind != "work":
            return segment.kind
        if segment.foreach:
            return "foreach"
        if segment.role == REVIEWER:
            return "reviewer"
        return "parallel" if segment_id in self.side_by_side else "work"

    @property
    def frontier(self) -> list[str]:
        """The plan's unfinished segments with nothing unfinished before them, in file order."""
        if self._frontier is None:
            self._frontier, self._changes_seen = Frontier(self.plan), 0
        self._catch_up()
        return self._frontier.segments()

    @property
    def under_way(self) -> list[SegmentProgress]:
        """The segments that are active or have an open ticket, in the order of `progress`."""
        self._catch_up()
        return sorted((self.progress[each] for each in self._under_way), key=lambda p: p.place)

    def _catch_up(self) -> None:
        changed = dict.fromkeys(self._changed_ids[self._changes_seen :])
        self._changes_seen = len(self._changed_ids)
        for progress in map(self.progress.__getitem__, changed):
            if progress.state == "active" or progress.ticket:
                self._under_way.add(progress.id)
            else:
                self._under_way.discard(progress.id)
            if self._frontier:
                self._frontier.update(progress.id, finished=progress.finished)

    @property
    def reviewers(self) -> list[str]:
        """The plan's segments that review."""
        if self._reviewers is None:
            self._reviewers = [
                each.id
                for each in self.plan.segments.values()
                if each.role == REVIEWER or self.traits(each.id).reviews
            ]
        return self._reviewers

    @property
    def tickets(self) -> list[Ticket]:
        return [progress.ticket for progress in self.under_way if progress.ticket]

    @property
    def attempts(self) -> list[Attempt]:
        return [attempt for progress in self.progress.values() for attempt in progress.attempts]

    @property
    def worktree(self) -> Workspace | None:
        return self.workspaces.get(PLAN_WORKSPACE)

    def accept(self, document: Document) -> None:
        self.document = document
        entries = (
            list(self._entries(document["segments"])) if self.expansions else document["segments"]
        )
        self.foreach, self.items = [each["id"] for each in entries if "foreach" in each], {}
        if self.lists:
            entries = list(self._listed_entries(entries))
        self.plan = plan_from({**document, "segments": entries})
        self._frontier = self._reviewers = None
        segments = self.plan.segments.values()
        self.protected_globs = [*self.plan.protect, *(g for each in segments for g in each.protect)]
        self.any_proves = any(map(self.plan.proves, segments))
        self.kinds_in_plan = {segment.kind for segment in self.plan.segments.values()}
        for segment in self.plan.segments.values():
            if segment.id not in self.progress:
                self.progress[segment.id] = SegmentProgress(
                    segment.id, self._changed_ids, len(self.progress)
                )
            if segment.imported_done and (progress := self.progress[segment.id]).state == "pending":
                progress.state, progress.imported = "done", True

    def add_worktree(self, key: str, worktree: Workspace) -> None:
        self.workspaces[key] = worktree

    def remove_worktree(self, key: str) -> None:
        self.workspaces.pop(key, None)

    def move_branch(self, key: str, head: str = "", base: str = "", ref: str | None = None) -> None:
        """Note that a worktree's branch has moved, perhaps onto another base from another ref."""
        now = self.workspaces[key]
        ref = now.base_ref if ref is None else ref
        if key == PLAN_WORKSPACE and head not in ("", now.head):
            self.last_content = ""
        self.workspaces[key] = now._replace(
            head=head or now.head, base=base or now.base, base_ref=ref
        )

    def forget_snapshot(self, key: str) -> None:
        """Drop a workspace's last snapshot, since the runner itself has changed the files."""
        self.last_snapshots.pop(key, None)

    def judge_from(self, segment_id: str, step_id: str, baseline: Baseline) -> None:
        """Judge the step's next attempt from this tree, which an action has left."""
        self.progress[segment_id].steps.setdefault(step_id, StepRecord()).baseline = baseline

    def expand(self, after: str, entries: list[Document], side_by_side: Iterable[str] = ()) -> None:
        """Add segments, given as document entries, behind one that planned them."""
        self.expansions[after] = entries
        self.side_by_side |= frozenset(side_by_side)
        self.accept(self.document)

    def set_items(self, segment_id: str, made: ItemList | None) -> None:
        """Give a `foreach` segment its list, or have it make one again."""
        if made:
            self.lists[segment_id] = made
        else:
            self.lists.pop(segment_id, None)
        self.accept(self.document)

    def split_batch(self, batch: Segment) -> list[str]:
        """Put a segment for each of a batch's items in its place, and return their ids.

        It spares `accept`, which would fill in every item of the list again for each batch.
        """
        from task_shepherd.plan.foreach import Template, batches

        owner, made = self.segment(batch.item_of), self.lists[batch.item_of]
        alone = batches(owner._replace(batch=1), batch.items, self.progress)
        template = Template(next(e for e in self.document["segments"] if e["id"] == owner.id))
        needs = {"needs": batch.needs, "names_needs": False}
        entries = [{**template.entry(each, items), **needs} for each, items in alone.items()]
        listed = _in_place_of(batch.id, made.batches, alone)
        segments = _in_place_of(
            batch.id, self.plan.segments, plan_from({"segments": entries}).segments
        )
        segments[owner.id] = owner._replace(needs=tuple(listed))
        self.lists[owner.id], self.items[owner.id] = made._replace(batches=listed), list(listed)
        self.plan = self.plan._replace(segments=segments)
        self.split_batches[batch.id] = owner.id
        self._frontier = self._reviewers = None
        for each in alone:
            self.progress[each] = SegmentProgress(each, self._changed_ids, len(self.progress))
        return list(alone)

    def _listed_entries(self, entries: list[Document]) -> Iterator[Document]:
        """Items need what their segment needed, and it needs them."""
        before: list[str] = []
        ids = {entry["id"] for entry in entries}
        for entry in entries:
            entry = {"needs": before, "names_needs": "needs" in entry, **entry}
            before = [entry["id"]]
            added = self._item_entries(entry, ids)
            if added is not None:
                self.items[entry["id"]] = [each["id"] for each in added]
            if added:
                yield {**entry, "needs": self.items[entry["id"]], "names_needs": False}
                yield from ({**e, "needs": entry["needs"], "names_needs": False} for e in added)
            else:
                yield entry

    def _item_entries(self, entry: Document, taken: set[str]) -> list[Document] | None:
        """None if it has no list, or one that an edit has made unfit."""
        made = self.lists.get(entry["id"])
        if made is None or "foreach" not in entry or not taken.isdisjoint(made.batches):
            return None
        from task_shepherd.plan.foreach import Template

        if not made.is_for(plan_from({"segments": [entry]}).segments[entry["id"]]):
            return None
        try:
            template = Template(entry)
            return [template.entry(each, items) for each, items in made.batches.items()]
        except BadInput:
            return None

    def _entries(self, entries: list[Document]) -> Iterable[Document]:
        """Whatever follows a segment that was expanded also follows all that it added."""
        before: list[str] = []
        for entry in entries:
            needs = entry.get("needs", before)
            added = [each["id"] for need in needs for each in self.expansions.get(need, ())]
            yield (
                {**entry, "needs": [*needs, *added], "names_needs": "needs" in entry}
                if added
                else entry
            )
            yield from self.expansions.get(entry["id"], ())
            before = [entry["id"]]
