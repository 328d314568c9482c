"""Holding a plan's checks, reviews and approvals against one tree."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, TypedDict

from task_shepherd.engine.due import Step
from task_shepherd.engine.events import ActionEnded, UserAnswered
from task_shepherd.engine.state import State
from task_shepherd.kinds.graph.model.parallel import MERGE
from task_shepherd.kinds.pulls.model.ship import FIND_OFFER
from task_shepherd.kinds.review.model import ledger
from task_shepherd.kinds.review.model.base import Reviewing
from task_shepherd.kinds.task.model.start import MAKE_WORKTREE
from task_shepherd.kinds.task.model.verify import FIND_SKILLS, REBASE
from task_shepherd.plan.model import NONE, Check
from task_shepherd.runner import journal_format
from task_shepherd.system.git import exchange, refs, remotes
from task_shepherd.text import counted, joined, one_line

# By the reason of a request about a tree: the fact that names the commit.
_APPROVED_COMMIT = {"ship": "commit", "merge": "head"}
# By action: the key of its result that names the commit which its checks ran on.
_CHECKED_COMMIT = {MERGE.name: "head", REBASE.name: "head", FIND_SKILLS.name: "passed"}


class Item(TypedDict):
    kind: Literal["check", "review", "approval", "segment"]
    # A command, or a segment.
    name: str
    holds: bool
    outcome: str
    # What it was for, where that is known.
    commit: str | None


class Evidence:
    def __init__(self, root: Path, journal: bytes, state: State, tree: str) -> None:
        self.state, self._tree = state, tree
        self._answers: dict[tuple[str, str], UserAnswered] = {}
        # By the content that checks ran on: its commit. They differ by what checks and setup make.
        self._commits: dict[str, str] = {}
        # From then on, a step's work was committed before it counted as done.
        self._worktree_made_at = float("inf")
        self._unreviewed_base = _unreviewed_base(root, state)
        self._read_events(journal)
        self._commits |= {
            each.content: each.commit
            for each in sorted(state.attempts, key=lambda each: each.closed_at)
            if each.outcome == "done" and each.ticket.step.writes and each.content
            if each.ticket.step.committed or each.closed_at >= self._worktree_made_at
        }
        rounds = (each.commit for review in ledger.reviews(state) for each in review.rounds)
        approved = map(_approved_commit, self._answers.values())
        self._trees = exchange.trees_of(root, {*self._commits.values(), *rounds, *approved})
        self._contents = {tree, *(c for c, commit in self._commits.items() if self._is_it(commit))}

    def items(self) -> list[Item]:
        """All but the checks."""
        reviews = map(self._review, ledger.reviews(self.state))
        return [*self._segments(), *filter(None, reviews), *self._approvals()]

    def check(self, check: Check) -> Item:
        state = self.state
        for content in self._contents:
            if (check.run, content) in state.failures:
                waived = (check.run, content) in state.waivers
                return _item(
                    "check", check.run, False, "failed, and was waived" if waived else "failed"
                )
        for content in self._contents:
            if passed := state.passes.get((check.run, content)):
                but = " but for known failures" if passed.known_failures else ""
                flaky = " on a second try" if passed.flaky else ""
                return _item(
                    "check", check.run, True, f"passed{but}{flaky}", self._commits.get(content)
                )
        earlier = [self._commits.get(tree) for run, tree in state.passes if run == check.run]
        outcome = "passed only on another tree" if earlier else "has not passed"
        return _item("check", check.run, False, outcome, next(filter(None, earlier[::-1]), None))

    def _is_it(self, commit: str) -> bool:
        return self._trees.get(commit) == self._tree

    def _read_events(self, journal: bytes) -> None:
        checked: dict[str, list[str]] = {}
        for event in journal_format.decode(journal):
            if event["type"] == "action_started":
                checked[event["segment"]] = []
            elif event["type"] == "checks_ran":
                checked[event["segment"]] = [each["tree"] for each in event.get("checks", ())]
            elif event["type"] == "action_ended" and event["name"] == MAKE_WORKTREE.name:
                self._worktree_made_at = min(self._worktree_made_at, event["at"])
            elif event["type"] == "action_ended" and (commit := _checked_commit(event)):
                self._commits |= dict.fromkeys(checked.get(event["segment"], ()), commit)
            elif event["type"] == "action_ended" and _is_authorized_push(event):
                # An answer about an earlier push says nothing of this one.
                self._answers.pop((event["segment"], "ship"), None)
            elif event["type"] == "user_answered" and _approved_commit(event):
                self._answers[event.get("segment", ""), event["reason"]] = event

    def _segments(self) -> Iterator[Item]:
        """Those that make or judge the work and are not done. The rest may be still to come."""
        for each in self.state.plan.segments:
            progress = self.state.progress[each]
            if not self.state.traits(each).concludes and (
                progress.state != "done" or progress.stale
            ):
                yield _item("segment", each, False, f"is {progress.label}")

    def _review(self, review: Reviewing) -> Item | None:
        if not review.rounds:
            left_out = "was left out" if review.skill == NONE else "has had no round"
            done = review.progress.state == "done"
            return _item("review", review.id, review.skill == NONE, left_out) if done else None
        last = review.rounds[-1]
        in_git = self.state.worktree and self._is_it(last.commit)
        if not (in_git or last.content in self._contents):
            return _item("review", review.id, False, "was of another tree", last.commit)
        left = sum(each.undecided or each.to_fix for each in review.entries)
        if left or last.verdict in ("FAIL", "NEEDS_HUMAN"):
            outcome = f"left {counted(left, 'finding')} open" if left else "did not pass it"
            return _item("review", review.id, False, outcome, last.commit)
        outcome = f"{counted(len(review.rounds), 'round')}, ended as {review.stop_reason or 'open'}"
        if dismissed := sum(each.turned_down for each in review.entries):
            outcome += f", with {counted(dismissed, 'finding')} rejected or deferred"
        if base := self._unreviewed_base:
            outcome += f"; it saw only the changes after {base[:12]}, which may not be merged"
        return _item("review", review.id, True, outcome, last.commit)

    def _approvals(self) -> Iterator[Item]:
        for (segment, reason), answer in self._answers.items():
            commit, what = _approved_commit(answer), "push" if reason == "ship" else reason
            if answer["verb"] != "approve":
                yield _item("approval", segment, False, f"the {what} was declined", commit)
            elif self._is_it(commit):
                how = one_line(joined(" by ", answer["via"], answer.get("by")))
                yield _item("approval", segment, True, f"the {what} was approved ({how})", commit)
            else:
                outcome = f"the {what} was approved for another tree"
                yield _item("approval", segment, False, outcome, commit)


def required_checks(state: State) -> list[Check]:
    """Those of the segments that make or judge the work, which must hold on its final tree."""
    checks = {
        check.run: check
        for segment in state.plan.segments.values()
        if not (state.traits(segment.id).concludes or state.traits(segment.id).lists)
        for check in state.kind(segment.id).checks(Step(segment.id, writes=not segment.read_only))
        if not check.this_step_only
    }
    return list(checks.values())


def _checked_commit(event: ActionEnded) -> str:
    commit = event.get("data", {}).get(_CHECKED_COMMIT.get(event["name"], ""))
    return commit if isinstance(commit, str) else ""


def _is_authorized_push(event: ActionEnded) -> bool:
    return event["name"] == FIND_OFFER.name and "authorized" in event.get("data", {})


def _unreviewed_base(root: Path, state: State) -> str:
    """The commit that the reviews counted from, if it brings other unmerged work along."""
    trunk = remotes.default_branch(root, ask=False, or_local=True)
    base = state.worktree.base if state.worktree else ""
    return base if base and trunk and not refs.is_ancestor(root, base, trunk) else ""


def _approved_commit(event: UserAnswered) -> str:
    facts: Mapping[str, object] = event.get("facts", {})
    commit = facts.get(_APPROVED_COMMIT.get(event.get("reason", ""), ""))
    return commit if isinstance(commit, str) and event["verb"] in ("approve", "decline") else ""


def _item(
    kind: Literal["check", "review", "approval", "segment"],
    name: str,
    holds: bool,
    outcome: str,
    commit: str | None = None,
) -> Item:
    return Item(kind=kind, name=name, holds=holds, outcome=outcome, commit=commit or None)
