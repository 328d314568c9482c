"""Taking the plan file into the journal: at the start, and when it has been edited."""

import json
from hashlib import sha256
from typing import Literal, NamedTuple

from task_shepherd.engine.events import EDITION, FORMAT_VERSION, Event
from task_shepherd.engine.requests import PLAN_EDIT, PLAN_INVALID, Request
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput
from task_shepherd.plan import compare
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.graph import side_by_side
from task_shepherd.plan.load import load_plan
from task_shepherd.plan.model import PLAN_FILE, LoadedPlan, plan_from
from task_shepherd.system.git import refs
from task_shepherd.system.git.config import checkout_tracking


class Edit(NamedTuple):
    """A change of meaning. One with no request only adds checks, and needs no approval."""

    event: Event | None
    request: Request | None = None


def plan_started(plan: PlanDir) -> Event:
    loaded = load_plan(plan.path)
    model = plan_from(loaded.document)
    workdir = plan.workdir(model.workdir)
    commit = refs.head(workdir) if checkout_tracking(workdir) else ""
    return {
        "type": "plan_started",
        "version": FORMAT_VERSION,
        "edition": EDITION,
        "commit": commit,
        "side_by_side": side_by_side(model) if commit else [],
        "document": loaded.document,
        "files": loaded.files,
    }


def read_edit(plan: PlanDir, state: State) -> Edit | None:
    try:
        loaded = load_plan(plan.path)
    except BadInput as problems:
        text = f"{problems}\nMend {PLAN_FILE}, or put it back as it was."
        return Edit(None, Request("", PLAN_INVALID(text, {})))
    if loaded.document == state.document:
        return None
    if compare.only_adds_checks(state.document, loaded.document):
        return Edit(_plan_changed(state, loaded, "checks added", []))
    reworked = compare.reworked_segments(state.document, loaded.document)
    reworked += [item for each in reworked for item in state.items.get(each, ())]
    text = (
        f"{PLAN_FILE} was edited during the run. Approve the edit, or put the file back.\n"
        f"{compare.difference(state.document, loaded.document)}"
    )
    digest = sha256(json.dumps(loaded.document, sort_keys=True).encode()).hexdigest()
    request = Request("", PLAN_EDIT(text, {"plan": digest}))
    return Edit(_plan_changed(state, loaded, "approved", reworked), request)


def _plan_changed(
    state: State,
    loaded: LoadedPlan,
    cause: Literal["approved", "checks added"],
    reworked: list[str],
) -> Event:
    # A plan that began in place stays there.
    apart = side_by_side(plan_from(loaded.document)) if state.worktree else []
    planned = [entry["id"] for entries in state.expansions.values() for entry in entries]
    apart += [each for each in planned if each in state.side_by_side]
    return {
        "type": "plan_changed",
        "cause": cause,
        "edited": reworked,
        "side_by_side": apart,
        "document": loaded.document,
        "files": loaded.files,
    }
