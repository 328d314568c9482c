"""`plan.json`: what is said of a pushed plan beside its journal. It is all that a listing reads."""

import json
import time
from typing import Final, Literal, TypedDict

from task_shepherd.errors import BadInput
from task_shepherd.plan.schema import schema_errors

FORMAT: Final = 1
Work = Literal["agent", "runner"]


class Claim(TypedDict):
    # The clone that holds it, and how that is shown to people.
    machine: str
    by: str
    until: float


class Branch(TypedDict):
    name: str
    commit: str
    # False once the plan is over and has removed it.
    worktree: bool


class OpenRequest(TypedDict):
    id: str
    reason: str
    text: str


class Standing(TypedDict):
    state: str
    # What is due now, and when the runner has something to do at the latest.
    work: Work | None
    wake_at: float | None
    requests: list[OpenRequest]
    finished: int
    segments: int


class Manifest(TypedDict):
    """`schemas/pushed-plan.schema.json`"""

    format: int
    name: str
    # Whether it belongs in `shepherds/`, as opposed to `.shepherd/plans/`.
    hand_written: bool
    # A digest of its journal, files and branches.
    content: str
    machine: str
    by: str
    at: float
    # By workspace.
    branches: dict[str, Branch]
    # The commit that a push last put on the remote's own branch of that name.
    tip: str
    standing: Standing
    claim: Claim | None


def parse(data: bytes | None, where: str) -> Manifest:
    try:
        manifest: Manifest = json.loads(data or b"")
        if manifest["format"] > FORMAT:
            raise BadInput(f"{where}: a newer Task Shepherd pushed this plan. Upgrade to go on.")
    except (ValueError, KeyError, TypeError, RecursionError):
        raise BadInput(f"{where} holds no plan that `shepherd push` sent.") from None
    for place, problem in schema_errors(manifest, "pushed-plan"):
        raise BadInput(f"{where}: plan.json is damaged at {place}: {problem}")
    if not is_plain_name(manifest["name"]):
        raise BadInput(f"{where}: {manifest['name']!r} cannot name a plan.")
    return manifest


def is_plain_name(name: str) -> bool:
    """Whether it is safe as a folder's name and as a command's argument."""
    return name.isprintable() and bool(name.strip()) and name[0] not in ".-" and "/" not in name


def has_ended(manifest: Manifest) -> bool:
    return manifest["standing"]["state"] in ("passed", "partial")


def live_claim(manifest: Manifest) -> Claim | None:
    claim = manifest["claim"]
    return claim if claim and claim["until"] > time.time() else None


def work_due(manifest: Manifest) -> Work | None:
    """Who has something to do now, whether or not a machine has claimed the plan."""
    work, wake_at = manifest["standing"]["work"], manifest["standing"]["wake_at"]
    return work or ("runner" if wake_at is not None and wake_at <= time.time() else None)
