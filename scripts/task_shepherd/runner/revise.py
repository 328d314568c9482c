"""`revise`: the user adds to the task, whatever has become of it."""

import time

from task_shepherd.engine import order, revisions
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.activity import activities
from task_shepherd.runner.commands import command
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import Speaker
from task_shepherd.runner.worktrees.setup import prepare_worktree
from task_shepherd.system.git import worktrees

_PAUSE_SECONDS = 0.1


def revise(store: Store, user: Speaker) -> list[str]:
    """Record the user's words as part of the task. Returns what the runner did about it."""
    if not _has_words(user.note):
        raise BadInput('Say what to add or change, as in: revise PLAN "Add a changelog entry".')
    _task(store.plan, store.read(), user.note)
    # First, so that no watcher wakes to a step that has no worktree.
    remarks = _bring_worktree_back(store)
    while not _recorded(store, user):
        time.sleep(_PAUSE_SECONDS)
    # A cleanup may have run meanwhile.
    return remarks or _bring_worktree_back(store)


def offer(plan: PlanDir, state: State, words: str) -> str:
    """The `revise` that would have these words acted on. Empty where no task has been done."""
    task = revisions.task_to_revise(state)
    if not (task and state.progress[task].attempts and _has_words(words)):
        return ""
    return _with_words("revise", plan, words)


def _has_words(text: str) -> bool:
    """False for the dots of a command that was pasted as shown."""
    return bool(text.replace(".", "").strip())


def _with_words(verb: str, plan: PlanDir, words: str) -> str:
    return command(verb, plan, *(["--"] if words.startswith("-") else []), words)


def _task(plan: PlanDir, state: State, words: str) -> str:
    if task := revisions.task_to_revise(state):
        return task
    done = [
        each
        for each in state.plan.segments
        if state.traits(each).authors and not state.traits(each).reviews and state.finished(each)
    ]
    lines = [f"{plan.name} has no `implement` segment to revise, so nothing was recorded."]
    if done:
        again = command("reopen", plan, done[-1], f"--note={words}")
        lines += [f"To have {done[-1]} done again with these words:", f"  {again}"]
    if order.unhindered(state):
        note = command("note", plan, f"--note={words}")
        lines += ["To show them to every step that is still to come:", f"  {note}"]
    raise BadInput("\n".join(lines))


def _recorded(store: Store, user: Speaker) -> bool:
    """False while a push, rebase or cleanup runs, whose outcome belongs before the revision."""
    with store.transaction() as transaction:
        state = transaction.state
        task = _task(store.plan, state, user.note)
        later = order.descendants(state.plan, [task])
        running = (each.segment for each in activities(store.plan))
        if any(each in later and state.progress[each].acting for each in running):
            return False
        transaction.record(
            {
                "type": "segment_reopened",
                "segment": task,
                "later": "redo",
                "revises": True,
                "note": user.note,
                "via": user.via,
                "by": user.by,
            }
        )
    return True


def _bring_worktree_back(store: Store) -> list[str]:
    state = store.read()
    if not (state.worktree and worktrees.is_gone(state.worktree)):
        return []
    try:
        remarks = prepare_worktree(store.plan, state, state.worktree)
    except ShepherdError as error:
        return [f"The worktree could not be made ready again. {error}"]
    return [f"Made {state.worktree.root} again from {state.worktree.branch}.", *remarks]
