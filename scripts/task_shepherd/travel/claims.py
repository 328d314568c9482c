"""The claim by which one machine at a time works on a pushed plan. It expires unless renewed."""

import shlex
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Final, TypeVar

from task_shepherd.errors import NotNow, ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.travelled import travelled
from task_shepherd.text import one_line
from task_shepherd.travel import journals
from task_shepherd.travel.manifest import Claim, live_claim
from task_shepherd.travel.remote import Overtaken, Pushed, Remote

CLAIM_SECONDS: Final = 1800
_TRIES = 4
T = TypeVar("T")


class Claimed(NotNow):
    """Another machine is working on the plan."""


class WentOn(NotNow):
    """The remote holds events or commits that this clone lacks."""


def claim_plan(plan: PlanDir, seconds: float = CLAIM_SECONDS) -> Claim | None:
    """Take or renew the claim on a plan that was pushed or pulled here. It sends nothing else.

    A longer claim stays, and 0 seconds gives it up.
    Raises `Claimed`, or `WentOn` if the plan must first be pulled.
    """
    record = travelled(plan)
    remote, name = Remote.around(plan.path, record.remote), record.name or plan.name

    def attempt() -> Claim | None:
        pushed = remote.read(name)
        if pushed is None or not (seconds or holds(remote, pushed)):
            return None
        if seconds:
            refuse_if_claimed(remote, pushed)
            refuse_if_ahead(remote, pushed, plan, journals.history(plan))
            if (held := live_claim(pushed.manifest)) and held["until"] > time.time() + seconds:
                return held
        return set_claim(remote, pushed, new_claim(remote, seconds)).manifest["claim"]

    with remote.turn(name):
        return until_not_overtaken(attempt)


@contextmanager
def holding(
    plan: PlanDir,
    warn: Callable[[str], None],
    seconds: float = CLAIM_SECONDS,
    lost: Callable[[], None] = lambda: None,
) -> Iterator[None]:
    """Hold the claim throughout a block, and afterwards until it expires or the plan is pushed.

    A remote that cannot be reached stops no work. `lost` is called, from another thread, if
    another machine has taken the plan over.
    """
    ended = threading.Event()

    def renew() -> None:
        try:
            claim_plan(plan, seconds)
        except (Claimed, WentOn):
            raise
        except (ShepherdError, OSError) as error:
            warn(f"{plan.name} goes on without renewing its claim: {one_line(str(error))}")

    def keep_renewing() -> None:
        try:
            while not ended.wait(seconds / 3):
                renew()
        except NotNow as error:
            warn(str(error))
            lost()

    renew()
    thread = threading.Thread(target=keep_renewing, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
    # So that no renewal lands after the caller has given the claim up.
    thread.join()


def until_not_overtaken(attempt: Callable[[], T]) -> T:
    """Look again after losing a race, since the winner may only have renewed or released."""
    for number in range(1, _TRIES):
        try:
            return attempt()
        except Overtaken:
            time.sleep(0.1 * number)
    return attempt()


def new_claim(remote: Remote, seconds: float) -> Claim | None:
    until = round(time.time() + seconds, 3)
    return Claim(machine=remote.machine, by=remote.user, until=until) if seconds else None


def set_claim(remote: Remote, pushed: Pushed, claim: Claim | None) -> Pushed:
    manifest = pushed.manifest.copy()
    manifest["claim"] = claim
    return remote.write(pushed, manifest, remote.entries(pushed))


def holds(remote: Remote, pushed: Pushed) -> bool:
    claim = pushed.manifest["claim"]
    return claim is not None and claim["machine"] == remote.machine


def refuse_if_claimed(remote: Remote, pushed: Pushed) -> None:
    if (claim := live_claim(pushed.manifest)) and not holds(remote, pushed):
        raise Claimed(
            f"{pushed.manifest['name']} is {describe(claim)}. Nothing was changed. Wait until it "
            "is pushed from there or the claim expires. If that machine is gone, the user can "
            "take over with `--force`."
        )


def is_known(remote: Remote, pushed: Pushed, plan: PlanDir, history: bytes) -> bool:
    """Whether this clone has all that the remote holds of the plan."""
    manifest = pushed.manifest
    seen = manifest["machine"] == remote.machine or manifest["content"] == travelled(plan).content
    return seen and history.startswith(remote.journal(pushed))


def refuse_if_ahead(remote: Remote, pushed: Pushed, plan: PlanDir, history: bytes) -> None:
    if is_known(remote, pushed, plan, history):
        return
    theirs, name = remote.journal(pushed), pushed.manifest["name"]
    if theirs.startswith(history):
        raise WentOn(
            f"{name} has gone on since this clone had it: {one_line(pushed.manifest['by'])} "
            f"pushed it. Nothing was changed. `{_command('pull', name)}` takes that up."
        )
    raise parted(remote, pushed, journals.same_plan(history, theirs))


def parted(remote: Remote, pushed: Pushed, same_plan: bool) -> WentOn:
    name, by = pushed.manifest["name"], one_line(pushed.manifest["by"])
    what = (
        f"{name} went on both here and elsewhere: {by} pushed it first."
        if same_plan
        else f"{remote.name} holds another plan named {name}, which {by} pushed."
    )
    return WentOn(
        f"{what} Nothing was changed or lost. The user chooses which goes on: "
        f"`{_command('pull', name)} --force` takes theirs, and "
        f"`{_command('push', name)} --force` sends this one. "
        "Either keeps the other and says where."
    )


def _command(verb: str, name: str) -> str:
    return shlex.join(["shepherd", verb, name])


def describe(claim: Claim) -> str:
    until = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(claim["until"]))
    return f"claimed by {one_line(claim['by'])} until {until}"
