"""Every kind of segment: where its code is, and what the core needs to know about it.

This is the only lookup by name below the CLI. A feature's folder under `kinds/` has the tables
`actions.ACTIONS` and `briefs.BRIEFS`, from journalled names to functions, so no file's name is part
of the journal's format. Code is imported on first use, to keep a plain turn quick.
"""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, Literal, NamedTuple

from task_shepherd.engine.due import Actor

_ALL: Sequence[Actor] = ("fresh", "implementer", "shepherd")


class Traits(NamedTuple):
    # The subclass of `Kind`, from `kinds/`. Its first part is the feature's folder.
    model: str
    # Who may take its steps, so that `run` can check their agents before it starts.
    actors: Sequence[Actor] = ("implementer", "shepherd")
    # One step by the author's instructions, in the author's role.
    plain: bool = False
    # It holds the plan's task, and starts the implementer that later segments go on with.
    task: bool = False
    # It adds segments to the plan.
    plans: bool = False
    # It stands for the segments that its items became, and has no step of its own.
    lists: bool = False
    # It judges other segments' work, so the budget keeps room for it.
    reviews: bool = False
    # Its changes are meant to alter no behaviour, so no check could prove them.
    keeps_behaviour: bool = False
    # Its work is done only once the runner has merged it.
    merges: bool = False
    # It takes the branch to the remote, so the user need not merge that by hand.
    delivers: bool = False
    # It makes a worktree for each pull request, and needs none for the plan.
    follows: bool = False
    # It tries the final code, so its verdict holds for that code alone.
    verifies: bool = False
    # It is sure to ask the user something.
    asks: bool = False
    # What the user answers is carried out by that very command, since no agent need follow.
    acts_at_once: bool = False

    @property
    def concludes(self) -> bool:
        """Whether it comes after the work, and takes that to be finished."""
        return not (self.authors or self.plans or self.lists or self.reviews or self.verifies)

    @property
    def authors(self) -> bool:
        """Whether it makes the plan's own changes, as opposed to judging or delivering them."""
        return self.plain or self.task


KINDS = {
    "work": Traits("work.model.Work", plain=True),
    # These three are `work` in the plan: with a list, beside other work, and as a reviewer.
    "foreach": Traits("graph.model.foreach.Foreach", lists=True),
    "parallel": Traits("graph.model.parallel.Parallel", plain=True, merges=True),
    "reviewer": Traits("review.model.reviewer.Reviewer", plain=True, reviews=True),
    "split": Traits("graph.model.split.Split", ("shepherd",), plans=True),
    "review": Traits("review.model.review.Review", _ALL, reviews=True),
    "clarity": Traits("review.model.review.Clarity", _ALL, reviews=True, keeps_behaviour=True),
    "learn": Traits("review.model.learn.Learn", ("shepherd",), asks=True, acts_at_once=True),
    "opening": Traits("task.model.start.Start", ()),
    "implement": Traits("task.model.implement.Implement", task=True),
    "verify": Traits("task.model.verify.Verify", verifies=True),
    "cleanup": Traits("task.model.cleanup.Cleanup", ()),
    "ship": Traits("pulls.model.ship.Ship", delivers=True, asks=True),
    "follow": Traits("pulls.model.follow.Follow", delivers=True, follows=True),
    "tracker": Traits("pulls.model.tracker.Tracker", ("shepherd",)),
    "publish": Traits("pulls.model.publish.Publish", ()),
}


def model_of(kind: str) -> Any:
    module, _, name = KINDS[kind].model.rpartition(".")
    return getattr(import_module(f"task_shepherd.kinds.{module}"), name)


def table_of(kind: str, part: Literal["actions", "briefs"]) -> Any:
    """The table of the kind's feature, from journalled names to functions."""
    feature = KINDS[kind].model.partition(".")[0]
    return getattr(import_module(f"task_shepherd.kinds.{feature}.{part}"), part.upper())


def house_rules() -> Any:
    """The function that gives a writing step's brief its house rules, whatever the kind."""
    return import_module("task_shepherd.kinds.review.briefs.house_rules").for_author
