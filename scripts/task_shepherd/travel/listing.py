"""The plans that a remote holds, and which of them have work that a machine could take up."""

from pathlib import Path
from typing import TypedDict

from task_shepherd.engine.due import PLAN_WORKSPACE
from task_shepherd.travel.manifest import OpenRequest, Work, live_claim, work_due
from task_shepherd.travel.remote import Pushed, Remote


class ShownClaim(TypedDict):
    by: str
    until: float
    # Held by this clone.
    here: bool


class RemotePlan(TypedDict):
    name: str
    ref: str
    commit: str
    # ready, waiting, blocked, passed or partial
    state: str
    # Who has something to do now, and whether this clone could claim the plan to do it.
    work: Work | None
    available: bool
    wake_at: float | None
    claim: ShownClaim | None
    requests: list[OpenRequest]
    finished: int
    segments: int
    branch: str | None
    head: str | None
    pushed_by: str
    pushed_at: float


class RemotePlans(TypedDict):
    remote: str
    plans: list[RemotePlan]
    # Why a ref could not be read, by ref.
    unreadable: dict[str, str]


def list_remote(remote: str = "") -> RemotePlans:
    """Those of the clone around the current folder, the longest unpushed first."""
    source = Remote.around(Path.cwd(), remote)
    found, faults = source.read_all()
    found.sort(key=lambda each: each.manifest["at"])
    machine = source.machine
    plans = [described(each, machine) for each in found]
    return {"remote": source.name, "plans": plans, "unreadable": faults}


def described(pushed: Pushed, machine: str) -> RemotePlan:
    manifest, standing = pushed.manifest, pushed.manifest["standing"]
    claim, work = live_claim(manifest), work_due(manifest)
    here = bool(claim and claim["machine"] == machine)
    branch = manifest["branches"].get(PLAN_WORKSPACE)
    return RemotePlan(
        name=manifest["name"],
        ref=pushed.ref,
        commit=pushed.commit,
        state="ready" if work else standing["state"],
        work=work,
        available=bool(work) and (here or not claim),
        wake_at=standing["wake_at"],
        claim=ShownClaim(by=claim["by"], until=claim["until"], here=here) if claim else None,
        requests=standing["requests"],
        finished=standing["finished"],
        segments=standing["segments"],
        branch=branch["name"] if branch else None,
        head=branch["commit"] if branch else None,
        pushed_by=manifest["by"],
        pushed_at=manifest["at"],
    )
