import click

from task_shepherd.cli.options import Output, open_store, plan_command
from task_shepherd.engine import guards
from task_shepherd.runner.checkpoints.diff import segment_changes
from task_shepherd.runner.checkpoints.listing import list_changes
from task_shepherd.text import joined


@plan_command("diff")
@click.argument("segment", required=False)
@click.option("--stat", is_flag=True, help="Give only the files and their numbers of lines.")
def command(plan: str | None, segment: str | None, stat: bool, as_json: bool) -> None:
    """Show what a plan or one segment changed.

    An open step's work so far is included, and other people's changes are left out.
    """
    store = open_store(plan, reading=True)
    files, text, unrecorded = list_changes(store, segment, stat=stat)
    remarks = []
    if unstored := [each["path"] for each in files if not each["stored"]]:
        remarks.append(f"Changed, but no checkpoint holds the content: {guards.listed(unstored)}")
    if unrecorded:
        remarks.append(f"An earlier release kept no changes of: {guards.listed(unrecorded)}")
    state = store.read()
    progress = state.progress
    others = set(state.plan.segments) - set(state.with_items(segment)) if segment else set()
    theirs = {path for each in others for path in segment_changes(state, each)}
    if shared := [each["path"] for each in files if each["path"] in theirs]:
        remarks.append(f"Left out: what other segments changed in {guards.listed(shared)}")
    left = (each for each in progress.values() if each.leftovers and segment in (None, each.id))
    remarks += [f"{each.id}: {each.leftovers}" for each in left]
    fields = {"plan": store.plan.name, "segment": segment, "files": files, "unrecorded": unrecorded}
    shown = "\n".join([text, *remarks]) if text else joined("\n", *remarks)
    nothing = f"{segment or store.plan.name} has changed nothing."
    Output(shown or nothing, fields if stat else {**fields, "patch": text}).print(as_json)
