import click

from task_shepherd.briefs import turn
from task_shepherd.cli.options import (
    Output,
    agent_id_option,
    json_option,
    open_store,
    plan_argument,
)
from task_shepherd.cli.steps import next_step
from task_shepherd.runner import workdirs
from task_shepherd.runner.advance import advance
from task_shepherd.runner.plan_edits import refuse_invalid
from task_shepherd.runner.store import Store


@click.command("next")
@plan_argument
@click.option("--segment", metavar="ID", help="Begin this segment's step.")
@click.option(
    "--all", "list_all", is_flag=True, help="List the tickets that may run now; begin none."
)
@agent_id_option
@json_option
def command(
    plan: str | None, segment: str | None, list_all: bool, agent_id: str, as_json: bool
) -> None:
    """Begin the current step and print its brief.

    Run again, it shows the same ticket. It exits 0 whether the plan is ready, blocked, waiting or
    complete.
    """
    if list_all and segment:
        raise click.UsageError("Use --all or --segment, not both.")
    store = open_store(plan)
    (_all_tickets(store) if list_all else next_step(store, segment, agent_id)).print(as_json)


def _all_tickets(store: Store) -> Output:
    status = advance(store)
    refuse_invalid(status.requests)
    state = status.state
    tickets = [
        {
            "ticket": status.ticket_id(segment),
            "segment": segment,
            "role": step.role,
            "begun": state.progress[segment].ticket is not None,
            "workdir": None
            if step.prepare
            else str(workdirs.workdir_of(store.plan, state, step.workspace)),
        }
        for segment, step in status.side_by_side().items()
    ]
    lines = [f"{t['ticket']}  {t['role']}{'  (begun)' if t['begun'] else ''}" for t in tickets]
    text = "\n".join([*lines, "Begin one with `next PLAN --segment ID`."])
    fields = turn.state_json(status) | {"tickets": tickets}
    return Output(text if tickets else turn.status_message(status), fields)
