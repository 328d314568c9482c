import sys

import click

from task_shepherd.cli.options import Output, json_option, named_plan_argument, open_store
from task_shepherd.engine import guards
from task_shepherd.errors import NotNow
from task_shepherd.runner.checkpoints.restore import restore


@click.command("restore")
@named_plan_argument
@click.argument(
    "paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(readable=False)
)
@click.option("--segment", help="The open step's segment, if several changed these paths.")
@json_option
def command(plan: str, paths: tuple[str, ...], segment: str | None, as_json: bool) -> None:
    """Put files or folders back as they were when the open step began.

    New files are removed. Earlier steps' work and other people's changes stay, and what is
    replaced is kept. Paths are from the step's workdir or the current directory. Exits 3 if a file
    could not be put back.
    """
    done = restore(open_store(plan), paths, segment)
    lines = {
        "Put back as when the step began": guards.listed(done.restored),
        "Removed, since new in this step": guards.listed(done.removed),
        "Not changed by this step, so left alone": guards.listed(done.unchanged),
        "Not put back, since no checkpoint holds what was or is there. Mend by hand": guards.listed(
            done.left
        ),
        "To get back what was replaced": done.recover,
        "The change is also in a commit. Before you finish, take it out with": done.commit,
    }
    text = "\n".join(f"{label}: {value}" for label, value in lines.items() if value)
    fields = {
        "ticket": done.ticket,
        "restored": done.restored,
        "removed": done.removed,
        "left": done.left,
        "unchanged": done.unchanged,
        "recover": done.recover,
        "commit": done.commit,
    }
    Output(text or "The files are already as they were.", fields).print(as_json)
    sys.exit(NotNow.exit_code if done.left else 0)
