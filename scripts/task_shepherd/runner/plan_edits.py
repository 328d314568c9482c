"""Noticing cheaply that the plan file has changed, so that YAML is parsed only then."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from task_shepherd.engine.requests import PLAN_INVALID, Request
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.store import Store
from task_shepherd.system.files import TEXT_LIMIT, read_if_there, replace_file

if TYPE_CHECKING:
    from task_shepherd.runner.plan_reading import Edit


def pending_edit(plan: PlanDir, state: State, *, save: bool = False) -> "Edit | None":
    """How the plan file differs from the accepted plan. A missing file is no edit."""
    accepted = {name: text.encode() for name, text in state.files.items()}
    saved = {name: read_if_there(plan.path / name, len(accepted[name]) + 1) for name in accepted}
    if all(data in (None, accepted[name]) for name, data in saved.items()):
        return None
    # Remembers a file that differs only in comments, layout or line ends.
    same_meaning = plan.run_dir / "cache" / "same-meaning"
    digest = _digest(plan, accepted)
    if digest and read_if_there(same_meaning) == digest:
        return None
    from task_shepherd.runner.plan_reading import read_edit

    edit = read_edit(plan, state)
    if edit is None and save and digest and _same_files(plan, state):
        with suppress(OSError):
            replace_file(same_meaning, digest)
    return edit


def _digest(plan: PlanDir, accepted: dict[str, bytes]) -> bytes | None:
    """Of the files as accepted and as saved. None if one has grown too much to read here."""
    from hashlib import sha256

    digest = sha256()
    for name, before in accepted.items():
        most = 2 * len(before) + TEXT_LIMIT
        now = read_if_there(plan.path / name, most)
        if now and len(now) == most:
            return None
        digest.update(repr((name, before, now)).encode())
    return digest.digest()


def adopt_edit(store: Store) -> "Edit | None":
    """Adopt added checks. Returns any other edit, for which the plan waits."""
    state = store.read()
    edit = pending_edit(store.plan, state, save=True) if state.started_at else None
    if edit and edit.request is None:
        with store.transaction() as transaction:
            edit = pending_edit(store.plan, transaction.state)
            if edit and edit.event and edit.request is None:
                transaction.record(edit.event)
                return None
    return edit


def refuse_invalid(requests: Sequence[Request]) -> None:
    """Fail if the plan file does not load. A watcher does not call this, and sleeps through it."""
    if requests and PLAN_INVALID.matches(requests[0].ask):
        raise BadInput(requests[0].ask.text)


def require_accepted_plan(store: Store) -> State:
    edit = adopt_edit(store)
    if edit and edit.request:
        refuse_invalid([edit.request])
        raise NotNow(f"The plan is waiting for the user. {edit.request.ask.text}")
    return store.read()


def _same_files(plan: PlanDir, state: State) -> bool:
    """False where the plan now names other instruction files, which the digest would not cover."""
    from task_shepherd.plan.load import load_plan

    return load_plan(plan.path).files.keys() == state.files.keys()
