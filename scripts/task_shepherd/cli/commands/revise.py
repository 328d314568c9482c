import click

from task_shepherd.cli.answers import afterwards
from task_shepherd.cli.options import json_option, named_plan_argument, note_option, open_store
from task_shepherd.runner.revise import revise
from task_shepherd.runner.status import read_status
from task_shepherd.runner.user import the_user
from task_shepherd.text import joined


@click.command("revise")
@named_plan_argument
@click.argument("text", default="")
@note_option
@json_option
def command(plan: str, text: str, note: str, as_json: bool) -> None:
    """Add to a task or change it, at any time. The user's alone.

    TEXT becomes part of the task. The implementer gets a step for it, and the new work is reviewed,
    verified and offered again. An open ship request is withdrawn, and a removed worktree is made
    again.
    """
    user = the_user("revise", joined("\n", *dict.fromkeys([text, note])))
    store = open_store(plan)
    before = {each.id for each in read_status(store.plan, store.read()).requests}
    remarks = revise(store, user)
    withdrawn = before - {each.id for each in read_status(store.plan, store.read()).requests}
    done = joined(
        "\n",
        "Added to the task. The implementer does it, and the later steps follow again.",
        f"No longer asked: {', '.join(sorted(withdrawn))}." if withdrawn else "",
        *remarks,
    )
    afterwards(store, done).print(as_json)
