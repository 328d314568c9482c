import click

from task_shepherd.cli.answers import recorded_answer
from task_shepherd.cli.options import note_option, open_store, plan_command, show
from task_shepherd.cli.walkthrough import walk_through
from task_shepherd.errors import BadInput
from task_shepherd.kinds.review.model.review import FINDINGS
from task_shepherd.runner.answers import find_requests
from task_shepherd.runner.status import read_status
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import Speaker, the_user


@plan_command("decide")
@click.argument("text", default="")
@click.option(
    "--request",
    metavar="ID",
    help="The request or review meant; exit 3 if not open.",
)
@note_option
def command(plan: str | None, text: str, request: str | None, note: str, as_json: bool) -> None:
    """Decide findings, or choose what a request offers. The user's alone.

    For findings, TEXT is like "accept all", "accept recommended except 3, 5", "reject 2: reason",
    "modify 4: how" or "defer 1". With no TEXT, a terminal walks through them.
    """
    user = the_user("decide", note)
    store = open_store(plan)
    if not (text or note):
        request, text = _ask(store, request, user)
    recorded_answer(store, "decide", request, user, text).print(as_json)


def _ask(store: Store, reference: str | None, user: Speaker) -> tuple[str, str]:
    state = store.read()
    request = find_requests(read_status(store.plan, state), "decide", reference)[0]
    if user.via != "terminal":
        raise BadInput(f'Give the user\'s decision, as in: decide PLAN "{request.ask.example}"')
    if FINDINGS.matches(request.ask):
        return request.id, walk_through(state, request.segment)
    show(request.ask.text)
    return request.id, click.prompt("Your decision", err=True)
