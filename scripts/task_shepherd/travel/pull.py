"""Taking up a pushed plan in this clone. None of its commands runs."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from task_shepherd.engine import arrival
from task_shepherd.engine.events import PlanArrived, without_empty
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, DamagedJournal
from task_shepherd.kinds.pulls.sites import push_address
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.find import HAND_WRITTEN, PLANS, project_plans
from task_shepherd.runner import journal_format
from task_shepherd.runner.activity import refuse_if_active
from task_shepherd.runner.journal import set_aside
from task_shepherd.runner.sandbox import SANDBOX
from task_shepherd.runner.store import Store
from task_shepherd.runner.travelled import Travelled, milestones, remember, travelled
from task_shepherd.system.files import read_if_there, replace_file, unused
from task_shepherd.system.git import exchange, remotes
from task_shepherd.text import one_line
from task_shepherd.travel import acceptance, branches, claims, contents, journals
from task_shepherd.travel.acceptance import NotAccepted
from task_shepherd.travel.contents import File
from task_shepherd.travel.manifest import has_ended, is_plain_name
from task_shepherd.travel.remote import FILES, Pushed, Remote


class Taken(NamedTuple):
    remote: str
    pushed: Pushed
    plan: PlanDir
    # False where this clone had all of it already.
    changed: bool
    remarks: list[str]


def pull_plan(
    name: str,
    remote: str = "",
    *,
    claim: float = claims.CLAIM_SECONDS,
    accepts: Callable[[str], bool] = lambda _id: False,
    force: bool = False,
) -> Taken:
    """Take a plan up in the clone around the current folder, and claim it for `claim` seconds.

    Raises `NotAccepted` if it is new or edited and `accepts` denies its id. Raises
    `claims.Claimed` or `claims.WentOn`, unless `force` takes over and sets this clone's work aside.
    """
    if not is_plain_name(name):
        raise BadInput(f"{name!r} cannot name a plan. `shepherd list --remote` shows their names.")
    known = next((each for each in project_plans() if each.name == name), None)
    source = Remote.around(Path.cwd(), remote or (travelled(known).remote if known else ""))
    with source.turn(name):
        return claims.until_not_overtaken(lambda: _take(name, source, known, claim, accepts, force))


def _take(
    name: str,
    remote: Remote,
    known: PlanDir | None,
    claim: float,
    accepts: Callable[[str], bool],
    force: bool,
) -> Taken:
    pushed = remote.read(name)
    if pushed is None:
        raise BadInput(f"{remote.name} has no plan {name}. `shepherd list --remote` shows them.")
    manifest = pushed.manifest
    if has_ended(manifest):
        claim = 0
    if claim and not force:
        claims.refuse_if_claimed(remote, pushed)
    plan = known or PlanDir.at(folder_for(remote, pushed))
    own, mine = _own_state(plan, force), journals.history(plan)
    if own and claims.is_known(remote, pushed, plan, mine):
        return Taken(remote.name, _claimed(remote, pushed, claim), plan, False, [])
    theirs = remote.journal(pushed)
    if not (force or theirs.startswith(journals.before_open_step(mine))):
        raise claims.parted(remote, pushed, journals.same_plan(mine, theirs))
    refuse_if_active(plan)
    state, files = journals.replay(theirs, pushed.ref), other_files(remote, pushed)
    terms = acceptance.terms(state, files)
    here = contents.other_files(plan, own)[0] if own else {}
    same = own and terms == acceptance.terms(own, {n: here[n] for n in files if n in here})
    if not (same or accepts(terms)):
        raise NotAccepted(acceptance.shown(pushed, state, files, again=bool(own)), terms)
    placed = branches.placements(plan, remote, pushed, state, own, force)
    pushed = _claimed(remote, pushed, claim)
    with Store(plan).lock():
        if journals.history(plan) != mine:
            raise claims.parted(remote, pushed, same_plan=True)
        remarks = [
            remark
            for each in placed.values()
            for remark in branches.put_in_place(plan, remote, state, each)
        ]
        remarks += _write_files(plan, state, own, files)
        tips = [manifest["tip"]] if manifest["tip"] else []
        remember(plan, Travelled(remote.name, name, manifest["content"], tips, milestones(state)))
        # Last, so that a pull that was killed is simply made again.
        remarks += _write_journal(plan, theirs, mine, _arrival(remote, pushed, placed, own))
    return Taken(remote.name, pushed, plan, True, [*remarks, *_what_lapsed(state)])


def folder_for(remote: Remote, pushed: Pushed) -> Path:
    """Where a pushed plan belongs in this clone."""
    manifest = pushed.manifest
    return remote.root / (HAND_WRITTEN if manifest["hand_written"] else PLANS) / manifest["name"]


def _own_state(plan: PlanDir, force: bool) -> State | None:
    try:
        return Store(plan).read() if plan.begun else None
    except DamagedJournal:
        if not force:
            raise
        return None


def _claimed(remote: Remote, pushed: Pushed, seconds: float) -> Pushed:
    claim = claims.new_claim(remote, seconds)
    return claims.set_claim(remote, pushed, claim) if claim else pushed


def other_files(remote: Remote, pushed: Pushed) -> dict[str, File]:
    """A pushed plan's files besides those that its journal holds."""
    entries = {
        path.removeprefix(FILES): entry
        for path, entry in remote.entries(pushed).items()
        if path.startswith(FILES)
    }
    blobs = exchange.read_blobs(remote.root, [blob for _, blob in entries.values()])
    files = {}
    for (name, (mode, _)), data in zip(entries.items(), blobs, strict=True):
        if data is None or not (contents.may_travel(name) and mode.startswith("100")):
            raise BadInput(f"{pushed.ref}: {one_line(name)} cannot be a file of a plan.")
        files[name] = File(data, mode == "100755")
    return files


def folder_files(state: State, files: dict[str, File]) -> dict[str, File]:
    """All that belongs in the plan's folder. An instructions file outside it is not written."""
    named = {n: File(text.encode()) for n, text in state.files.items() if contents.may_travel(n)}
    return files | named


def write_file(path: Path, file: File) -> None:
    replace_file(path, file.data)
    if file.executable:
        path.chmod(path.stat().st_mode | 0o111)


def _write_files(
    plan: PlanDir, state: State, own: State | None, files: dict[str, File]
) -> list[str]:
    remarks = []
    for name, file in folder_files(state, files).items():
        path, accepted = plan.path / name, own.files.get(name) if own else None
        if not path.parent.resolve().is_relative_to(plan.path):
            raise BadInput(f"{path.parent} is a link out of the plan's folder. Move it aside.")
        present = read_if_there(path)
        # An edit that was made here waits for its approval, as before.
        if present == file.data or (present and accepted and accepted.encode() == file.data):
            continue
        if present is not None and (accepted is None or present != accepted.encode()):
            replace_file(kept := unused(plan.path / f"{plan.journal.name}.{path.name}"), present)
            remarks.append(f"Kept this clone's {name} as {kept}.")
        write_file(path, file)
    return remarks


def _arrival(
    remote: Remote, pushed: Pushed, placed: dict[str, branches.Placement], own: State | None
) -> PlanArrived:
    return {
        "type": "arrived",
        "at": round(time.time(), 3),
        "sender": pushed.manifest["by"],
        "receiver": remote.user,
        "places": {key: [e.workspace.root, e.workspace.workdir] for key, e in placed.items()},
        "remotes": {each: push_address(remote.root, each) for each in remotes.names(remote.root)},
        "sandbox": bool(own and SANDBOX.get(own)),
    }


def _write_journal(plan: PlanDir, theirs: bytes, mine: bytes, event: PlanArrived) -> list[str]:
    remarks = []
    for old in dict.fromkeys(read_if_there(f) for f in (plan.journal, plan.journal_copy) if f):
        if old and not (mine and theirs.startswith(mine)):
            replace_file(kept := set_aside(plan.journal, "replaced"), old, sync=True)
            remarks.append(f"Kept this clone's journal as {kept}.")
    line, _ = journal_format.encode(without_empty(event), journal_format.sound_end(theirs))
    assert plan.journal_copy
    # A journal may lack its copy, but never differ from it.
    plan.journal_copy.unlink(missing_ok=True)
    for file in (plan.journal, plan.journal_copy):
        replace_file(file, theirs + line, sync=True)
    plan.begun_mark.touch()
    plan.record_origin()
    return remarks


def _what_lapsed(state: State) -> list[str]:
    tickets = ", ".join(each.id for each in state.tickets)
    given = ", ".join(key for key in arrival.AUTHORITY if state.settings.get(key))
    remarks = [
        tickets and f"{tickets} was open. Its step begins again here, at no cost in attempts.",
        given and f"What was allowed on the other machine does not hold here: {given}.",
    ]
    return list(filter(None, remarks))
