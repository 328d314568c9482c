from task_shepherd.cli.options import Output, note_option, open_store, plan_command
from task_shepherd.runner.recovery import reset
from task_shepherd.runner.user import the_user


@plan_command("reset")
@note_option
def command(plan: str | None, note: str, as_json: bool) -> None:
    """Start a plan over. The old journal and all work are kept. The user's alone."""
    user = the_user("reset", note)
    store = open_store(plan)
    done = reset(store, user)
    text = "\n".join([*done, f"{store.plan.name} starts again at its first segment."])
    Output(text, {"done": done}).print(as_json)
