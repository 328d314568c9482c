import click

from task_shepherd.cli.options import Output, note_option, open_store, plan_command
from task_shepherd.runner import steering
from task_shepherd.runner.user import the_user


@plan_command("note")
@note_option
@click.option("--drop", type=int, metavar="ID", help="Drop this note.")
@click.option("--list", is_flag=True, expose_value=False, help="Only list them (the default).")
def command(plan: str | None, note: str, drop: int | None, as_json: bool) -> None:
    """List the notes that every later brief shows. Adding and dropping are the user's alone."""
    store = open_store(plan, reading=not note and drop is None)
    if drop is not None:
        steering.drop_note(store, drop, the_user("note"))
    if note:
        steering.add_note(store, the_user("note", note))
    notes = store.read().notes
    text = "\n".join(f"{each.id}. {each.text} ({each.by})" for each in notes) or "No notes."
    if note:
        from task_shepherd.runner.revise import offer

        if revise := offer(store.plan, store.read(), note):
            text += "\nA note only guides later steps, and starts no work. To have it done:"
            text += f"\n  {revise}"
    listed = [{"id": each.id, "text": each.text, "by": each.by} for each in notes]
    Output(text, {"notes": listed}).print(as_json)
