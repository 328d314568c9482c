"""A plan that is stacked on another: when it waits for that one, and what a change there redoes.

The runner records how the other plan stands (`runner/stack/`), so replay reads one journal only.
"""

import re
from typing import Final, TypedDict

from task_shepherd.engine import order, steering
from task_shepherd.engine.due import PLAN_WORKSPACE, Act, Ask, Due
from task_shepherd.engine.events import Lower, Parting
from task_shepherd.engine.names import Nothing, Question, Setting
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput


class Parted(TypedDict):
    choice: Parting


LOWER: Setting[Lower | None] = Setting("stacked-on", None)
# Work is due again in a worktree that `cleanup` may have removed.
NEEDS_WORKTREE: Setting[bool] = Setting("needs-worktree", False)
STACKED: Question[Nothing, Parted] = Question("stacked", ("decide",), "without")
_OVER: Final = ("merged", "with", "without")
_BY_ITSELF = "`run` or `next` goes on with no answer from you once that has changed."


def after(state: State) -> str:
    return state.plan.worktree.after if state.plan.worktree else ""


def lower_of(state: State) -> Lower | None:
    lower = LOWER.get(state)
    return lower if lower and lower["plan"] == after(state) else None


def described(lower: Lower) -> str:
    usual = {"merged": f"is merged into {lower['ref']}", "writing": "is still making its change"}
    at = f"is at {lower['commit'][:12]}, {'pushed' if lower['pushed'] else 'not pushed'}"
    return f"{lower['plan']}, which {lower['why'] or usual.get(lower['stage'], at)}"


def is_stacked(state: State) -> bool:
    """Whether it still rests on the other plan's branch."""
    lower = lower_of(state)
    return bool(after(state)) and not (lower and lower["stage"] in _OVER)


def gate(state: State, due: Due) -> Due:
    """What is due, or else the request that holds it until the other plan has come far enough."""
    lower = lower_of(state)
    if not (lower and isinstance(due, Act) and is_stacked(state)):
        return due
    name, stage = lower["plan"], lower["stage"]
    rests_on_it = due.name in ("pin_base", "rebase") and not due.args.get("onto")
    if stage == "abandoned" and (rests_on_it or due.name == "ship_push"):
        return _ask(state, lower, f"This plan is stacked on {name}, which {lower['why']}.")
    if stage == "writing" and rests_on_it:
        why = lower["why"] or "has not finished its change"
        return _ask(state, lower, f"This plan waits for {name}, which {why}. {_BY_ITSELF}")
    if due.name == "ship_push" and not (lower["pushed"] and stage == "settled"):
        text = f"The push waits until {name} is pushed, since it would publish that plan's commits."
        return _ask(state, lower, f"{text} {_BY_ITSELF}")
    if due.name == "follow_merge":
        text = f"The merge waits until {name} is merged, or it would go into that plan's branch."
        return _ask(state, lower, f"{text} {_BY_ITSELF}")
    return due


def _ask(state: State, lower: Lower, text: str) -> Ask:
    name, base = lower["plan"], lower["ref"] or "the usual base"
    ways = {
        "without": f"Decide `without` to go on from {base} with none of the work of {name}.",
        "with": f"Decide `with` to review and ship the commits of {name} as part of this plan.",
    }
    choices = _choices(state, lower)
    ask = STACKED("\n".join([text, *(ways[each] for each in choices)]), {})
    return ask._replace(example=choices[0]) if choices else ask._replace(verbs=())


def _choices(state: State, lower: Lower) -> list[Parting]:
    choices: list[Parting] = []
    if not state.worktree or _verifying(state):
        choices.append("without")
    if state.worktree and lower["fork"]:
        choices.append("with")
    return choices


def read_parting(state: State, text: str) -> Parted:
    lower = lower_of(state)
    choices = _choices(state, lower) if lower else []
    for choice in choices:
        if re.fullmatch(rf"\W*{choice}(?: it)?\W*", text, re.I):
            return {"choice": choice}
    raise BadInput(f"Say {' or '.join(f'`{each}`' for each in choices)}.")


def part(state: State, choice: Parting) -> None:
    """The user has ended the stacking."""
    if (lower := lower_of(state)) is None:
        return
    LOWER.put(state, {**lower, "stage": choice})
    if choice == "with":
        state.move_branch(PLAN_WORKSPACE, base=lower["fork"], ref=lower["ref"])
    if state.worktree:
        reviews = state.reviewers if choice == "with" else []
        delivering = [each for each in state.plan.segments if state.traits(each).delivers]
        _redo_from(state, [*reviews, *_verifying(state), *delivering])


def noticed(state: State, lower: Lower) -> None:
    """The other plan has changed. What was verified on its earlier work is verified again."""
    LOWER.put(state, lower)
    worktree, verifying = state.worktree, _verifying(state)
    if not (worktree and verifying) or lower["both_merged"]:
        return
    has_moved = lower["stage"] == "settled" and lower["commit"] != worktree.base
    progress = state.progress[verifying[0]]
    is_past_rebase = progress.state in ("active", "done") and progress.acting != "rebase"
    if (has_moved or lower["stage"] == "merged") and is_past_rebase and not _is_given_up(state):
        _redo_from(state, verifying)


def _verifying(state: State) -> list[str]:
    """The last `verify` segment, if there is one. It is what rebases."""
    return [each for each in state.plan.segments if state.traits(each).verifies][-1:]


def _is_given_up(state: State) -> bool:
    """Whether the user has declined the push, or the branch is merged already."""
    return any(
        (state.progress[each].state == "skipped" and not state.traits(each).follows)
        or state.kind(each).merged_pull()
        for each in state.plan.segments
        if state.traits(each).delivers
    )


def _redo_from(state: State, segment_ids: list[str]) -> None:
    steering.judge_again(state, {*segment_ids, *order.descendants(state.plan, segment_ids)})
    NEEDS_WORKTREE.put(state, True)
