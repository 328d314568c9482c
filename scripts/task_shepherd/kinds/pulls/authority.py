"""Giving and revoking the authority to push or merge, for one plan or for the whole repository."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, ShepherdError
from task_shepherd.kinds.pulls.model.follow import Follow
from task_shepherd.kinds.pulls.model.follow_names import AUTHORITY_CHANGED_AT, MERGE_AUTHORITY
from task_shepherd.kinds.pulls.model.ship import PUSH_AUTHORITY
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import project_plans
from task_shepherd.runner.steering import record_setting
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import Speaker
from task_shepherd.system.files import replace_file
from task_shepherd.system.git.checkouts import Checkout, checkout_around

Deed = Literal["push", "merge"]

_MAY: dict[Deed, str] = {
    "push": "may push finished work to its own branch and open it as a draft, unless it has "
    "cautions or waivers",
    "merge": "may merge what it follows, once that is green and ready",
}


def holds(checkout: Checkout, deed: Deed) -> bool:
    """Whether the repository has standing authority."""
    return _file(checkout, deed).is_file()


def may_push(checkout: Checkout | None, state: State) -> bool:
    return PUSH_AUTHORITY.get(state) or bool(checkout and holds(checkout, "push"))


def _file(checkout: Checkout, deed: Deed) -> Path:
    return checkout.common_dir / "task-shepherd" / f"{deed}-authority.json"


def for_plan(store: Store, deed: Deed, granted: bool, user: Speaker) -> str:
    name, state = store.plan.name, store.read()
    if granted and deed == "merge" and not unfinished_follows(state):
        raise BadInput(f"{name} has no `follow` segment left, so it merges nothing.")
    # One that has shipped may be revised, and ship again.
    if granted and deed == "push" and "ship" not in state.kinds_in_plan:
        raise BadInput(f"{name} has no `ship` segment, so it pushes nothing.")
    record_setting(store, MERGE_AUTHORITY if deed == "merge" else PUSH_AUTHORITY, granted, user)
    if deed == "merge":
        _wake(store, user)
    if granted:
        return f"{name} {_MAY[deed]}."
    checkout = store.plan.checkout
    standing = " The standing authority still holds." if checkout and holds(checkout, deed) else ""
    return f"The {deed} authority of {name} is revoked.{standing}"


def for_repository(folder: Path, deed: Deed, granted: bool, user: Speaker) -> str:
    if not (checkout := checkout_around(folder)):
        raise BadInput(f"{folder} is in no git repository, and standing authority belongs to one.")
    if granted:
        record = {"at": time.time(), "via": user.via, "note": user.note}
        replace_file(_file(checkout, deed), json.dumps(record).encode(), sync=True)
    else:
        _file(checkout, deed).unlink(missing_ok=True)
    if deed == "merge":
        for plan in {each.plan for each in followers() if each.plan.begun}:
            _wake(Store(plan), user)
    if not granted:
        return f"The standing {deed} authority for {checkout.main_root} is revoked."
    return (
        f"Every plan in {checkout.main_root} {_MAY[deed]}. "
        f"To revoke this: shepherd authorize {deed} --standing --revoke"
    )


def _wake(store: Store, user: Speaker) -> None:
    """Make the next poll due at once. The time is rounded down, to precede any later event."""
    record_setting(store, AUTHORITY_CHANGED_AT, int(time.time() * 1000) / 1000, user)


class Follower(NamedTuple):
    plan: PlanDir
    follow: Follow


def followers() -> Iterator[Follower]:
    """The unfinished follow segments of this project's plans."""
    for plan in project_plans():
        try:
            state = Store(plan).read()
        except ShepherdError:
            continue
        yield from (Follower(plan, each) for each in unfinished_follows(state))


def unfinished_follows(state: State) -> list[Follow]:
    segments = (each.id for each in state.plan.segments.values() if each.kind == "follow")
    kinds = (state.kind(each) for each in segments if not state.finished(each))
    return [kind for kind in kinds if isinstance(kind, Follow)]
