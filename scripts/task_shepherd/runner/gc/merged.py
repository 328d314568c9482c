"""Whether work has reached another branch: by a merge, a rebase or a squash."""

import os
from collections.abc import Collection, Mapping
from functools import cache, cached_property
from pathlib import Path

from task_shepherd.engine.branch import merged_pull
from task_shepherd.engine.records import Workspace
from task_shepherd.engine.state import State
from task_shepherd.system.git import holders, refs, remotes
from task_shepherd.system.git.checkouts import Checkout
from task_shepherd.system.git.refs import HEADS, REMOTES
from task_shepherd.system.git.reverting import Reverter
from task_shepherd.system.git.trees import Trees

# A squash is among the first commits to touch its files. Giving up only ever keeps more.
_MOST_COMMITS = 200


class Repository:
    """One look at a repository's branches, as last fetched, for all the plans that work in it."""

    def __init__(self, checkout: Checkout, of_plans: Collection[str]) -> None:
        """Work is not safe for being on one of the branches `of_plans`, which may go too."""
        self.checkout, self.root, self.of_plans = checkout, checkout.root, of_plans
        self._git = Reverter(Trees(checkout, Path(os.devnull)))

    @cached_property
    def refs(self) -> dict[str, str]:
        return holders.ref_targets(self.root, HEADS, REMOTES)

    @cached_property
    def own_refs(self) -> dict[str, dict[str, str]]:
        """The runner's refs, by the plan's part of their names."""
        found: dict[str, dict[str, str]] = {}
        for ref, target in holders.ref_targets(self.root, "refs/task-shepherd/").items():
            found.setdefault(ref.split("/")[2], {})[ref] = target
        return found

    @cached_property
    def checked_out(self) -> list[tuple[Path, str]]:
        return holders.checked_out(self.root)

    def tip(self, branch: str) -> str:
        return self.refs.get(HEADS + branch, "")

    @cached_property
    def _remotes(self) -> list[str]:
        return remotes.names(self.root)

    @cached_property
    def _trunks(self) -> list[str]:
        usual = [ref for remote in self._remotes for ref in remotes.likely_defaults(remote)]
        here = HEADS + refs.current_branch(self.root)
        return [*usual, *remotes.likely_defaults("", local=True), here]

    def _bare(self, name: str) -> str:
        """A branch's name without its remote."""
        name = name.removeprefix(HEADS).removeprefix(REMOTES)
        remote = next((each for each in self._remotes if name.startswith(f"{each}/")), "")
        return name.removeprefix(f"{remote}/")

    def targets(self, base_ref: str) -> list[str]:
        """The commits of the branches that work from this base would be merged into."""
        name = self._bare(base_ref)
        bases = [HEADS + name, *(f"{REMOTES}{remote}/{name}" for remote in self._remotes)]
        known = (ref for ref in (*bases, *self._trunks) if ref in self.refs)
        return list(
            dict.fromkeys(self.refs[r] for r in known if self._bare(r) not in self.of_plans)
        )

    def is_merged(self, state: State, workspace: Workspace) -> bool:
        """Whether what the plan committed there is merged. False if it committed nothing."""
        head = workspace.head
        if head in ("", workspace.base):
            return False
        if self._in_merged_pull(head, state):
            return True
        # The user may have added commits before squashing it all.
        tip = self.tip(workspace.branch)
        grown = tip not in ("", head) and refs.is_ancestor(self.root, head, tip)
        return self.has_merged(head, workspace) or (grown and self.has_merged(tip, workspace))

    def _in_merged_pull(self, commit: str, state: State) -> bool:
        pull = merged_pull(state)
        return pull is not None and (
            pull.head == commit or refs.is_ancestor(self.root, commit, pull.head)
        )

    def has_merged(self, commit: str, workspace: Workspace) -> bool:
        """Whether one of the branches that it is meant for has this commit, or all its changes."""
        return any(self.has_reached(commit, each) for each in self.targets(workspace.base_ref))

    def has_reached(self, commit: str, target: str) -> bool:
        """Whether the commit `target` descends from this one, or has all its changes."""
        fork = refs.merge_base(self.root, commit, target)
        if fork == commit:
            return True
        # A branch that ends as it began has its work only in the commits between.
        changes = self._git.differences(fork, commit) if fork != target and fork else {}
        return bool(changes) and self.has_changes(changes, fork, target)

    def keeps(self, commit: str, state: State, workspace: Workspace) -> bool:
        """Whether the commit's work would outlast the branches of all plans."""
        if self._in_merged_pull(commit, state):
            return True
        others = holders.local_holders(self.root, commit)
        return any(ref.removeprefix(HEADS) not in self.of_plans for ref in others) or (
            self.has_merged(commit, workspace)
        )

    def has_changes(self, changes: Mapping[str, tuple[str, str]], start: str, end: str) -> bool:
        """Whether one commit after `start` has them all, so that merging them would add nothing.

        Patch ids would not do: they ignore indentation, and change with the lines around.
        """

        @cache
        def holds(path: str, there: str) -> bool:
            old, new = changes[path]
            return there == new or (there != old and self._git.merged(old, there, new) == there)

        paths = list(changes)
        touching = holders.commits_touching(self.root, start, end, paths)[:_MOST_COMMITS]
        for commit in dict.fromkeys([end, *touching]):
            there = self._git.digests(commit, paths)
            if all(holds(path, there.get(path, "")) for path in paths):
                return True
        return False


class Repositories:
    """The repositories that a project's plans work in, each looked at once."""

    def __init__(self, states: Collection[State]) -> None:
        self._branches = {each.branch for state in states for each in state.workspaces.values()}
        self._seen: dict[Checkout, Repository] = {}

    def at(self, checkout: Checkout) -> Repository:
        if checkout not in self._seen:
            self._seen[checkout] = Repository(checkout, self._branches)
        return self._seen[checkout]
