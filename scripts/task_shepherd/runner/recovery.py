"""Repairing a journal and starting over. Both keep the old file."""

import os

from task_shepherd.engine import agenda, fold
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, DamagedJournal, NotNow
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import journal_format
from task_shepherd.runner.activity import refuse_if_active
from task_shepherd.runner.journal import refuse_newer, set_aside
from task_shepherd.runner.sandbox import SANDBOX
from task_shepherd.runner.steering import record_setting
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import Speaker
from task_shepherd.system.files import read_if_there, replace_file
from task_shepherd.text import counted


def repair(store: Store, user: Speaker, *, force: bool = False) -> list[str]:
    """Go back to the longest sound history, in the journal or its copy. Returns what was done.

    Lines whose checksums hold are dropped only with `force`, since our own bug may be the cause.
    """
    plan = store.plan
    if not (plan.begun or plan.begun_mark.exists()):
        return []
    refuse_newer(plan, read_if_there(plan.journal) or b"")
    with store.lock():
        files = {path: read_if_there(path) for path in (plan.journal, plan.journal_copy) if path}
        histories = [_sound_history(data or b"") for data in files.values()]
        sound, state = max(histories, key=lambda history: history[1].seq)
        intact = max(journal_format.sound_end(data or b"").lines for data in files.values())
        if intact > state.seq and not force:
            raise NotNow(
                f"{plan.journal}:{state.seq + 1} cannot be replayed, though its checksum holds. "
                "That is a bug, or a newer Task Shepherd wrote it: upgrade, or report it. Nothing "
                f"was changed. `--force` drops the last {counted(intact - state.seq, 'event')}."
            )
        if not sound:
            raise DamagedJournal(
                f"{plan.journal}: no event can be recovered, and there is no usable copy. "
                "`shepherd reset` starts the plan over."
            )
        done = []
        for path, data in files.items():
            if data == sound or (path != plan.journal and sound.startswith(data or b"")):
                continue
            if data is not None:
                replace_file(kept := set_aside(path, "damaged"), data, sync=True)
                done.append(f"Kept the old file as {kept}.")
            replace_file(path, sound, sync=True)
            done.append(f"Restored {path} up to event {state.seq}.")
        done += _restore_plan_files(plan, state)
    if done:
        store.record({"type": "journal_repaired", "note": user.note, "via": user.via})
    return done


def reset(store: Store, user: Speaker) -> list[str]:
    plan = store.plan
    with store.lock():
        refuse_if_active(plan)
        longest = max(
            (read_if_there(path) or b"" for path in (plan.journal, plan.journal_copy) if path),
            key=len,
        )
        state = _sound_history(longest)[1]
        done = _restore_plan_files(plan, state)
        plan.begun_mark.unlink(missing_ok=True)
        for path in (plan.journal_copy, plan.journal):
            if path and path.exists():
                kept = path.rename(set_aside(path, "reset"))
                if path == plan.journal:
                    done.append(f"Kept the old journal as {kept}.")
                if user.note and path == plan.journal:
                    replace_file(kept.with_name(f"{kept.name}.note"), os.fsencode(user.note))
    return [*done, _keep_sandbox(plan, user)] if SANDBOX.get(state) else done


def _keep_sandbox(plan: PlanDir, user: Speaker) -> str:
    """Only the user's own word turns it off."""
    try:
        record_setting(Store(plan), SANDBOX, True, user)
    except BadInput:
        return "The plan is invalid. Once it is mended, give `--sandbox` again."
    return "The sandbox stays on."


def _sound_history(data: bytes) -> tuple[bytes, State]:
    """The longest start of a journal that replays, with its state."""
    state, size = State(), 0
    for line in data[: journal_format.sound_end(data).size].splitlines(keepends=True):
        try:
            fold.apply(state, journal_format.decode(line)[0])
        except Exception:
            return _sound_history(data[:size])
        size += len(line)
    try:
        agenda.consequences(state)
    except Exception:
        if size:
            return _sound_history(data[: data.rfind(b"\n", 0, size - 1) + 1])
    return data[:size], state


def _restore_plan_files(plan: PlanDir, state: State) -> list[str]:
    lost = [name for name in state.files if not (plan.path / name).exists()]
    for name in lost:
        replace_file(plan.path / name, state.files[name].encode())
    return [f"Restored {plan.path / name}." for name in lost]
