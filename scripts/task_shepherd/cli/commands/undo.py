import click

from task_shepherd.cli.answers import afterwards
from task_shepherd.cli.options import (
    Output,
    json_option,
    named_plan_argument,
    note_option,
    open_store,
)
from task_shepherd.engine import guards
from task_shepherd.runner.archive import unarchived
from task_shepherd.runner.checkpoints.undo import undo
from task_shepherd.runner.user import the_user


@click.command("undo")
@named_plan_argument
@click.argument("segment")
@note_option
@json_option
def command(plan: str, segment: str, note: str, as_json: bool) -> None:
    """Take out a segment's work and what was built on it. The user's alone.

    Those segments are pending again, and what was taken out is kept. Edits made while none of their
    steps was open stay; if they conflict, it exits 3 and changes nothing.

    Work that a step committed, or that was committed while it was open, also leaves the branch.
    Unpushed commits at the tip that hold nothing else are dropped. Otherwise it makes a commit that
    reverts the work, and does not push it. No pushed commit is rewritten.
    """
    user = the_user("undo", note)
    store = unarchived(open_store(plan, reading=True))
    done = undo(store, segment, user)
    put_back = [each for each in done.files if each not in done.removed]
    lines = [
        f"Undone, and pending again: {guards.listed(done.segments)}.",
        *([f"Files put back: {guards.listed(put_back)}."] if put_back else []),
        *([f"New files removed: {guards.listed(done.removed)}."] if done.removed else []),
        *([] if done.files else ["No file was changed."]),
        *done.remarks,
        *(f"To get the files back: {each}" for each in done.recover),
    ]
    if done.recover:
        lines.append(
            "They come back as your own uncommitted changes. The segments stay pending, and the "
            "plan no longer counts that work as theirs."
        )
    then = afterwards(store, "\n".join(lines))
    undone = {
        "segments": done.segments,
        "files": done.files,
        "recover": done.recover,
        "remarks": done.remarks,
    }
    Output(then.text, {**then.fields, "undone": undone}).print(as_json)
