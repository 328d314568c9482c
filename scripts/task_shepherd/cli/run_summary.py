"""What `run` says last of one plan."""

from task_shepherd.briefs import turn
from task_shepherd.briefs.branch import branch_text
from task_shepherd.briefs.remarks import to_pass_on
from task_shepherd.briefs.standing import account
from task_shepherd.cli.options import Output
from task_shepherd.driver.progress import describe_cost
from task_shepherd.driver.queue.scheduler import Result
from task_shepherd.engine import budget
from task_shepherd.engine.branch import has_work
from task_shepherd.engine.state import State
from task_shepherd.errors import NotNow
from task_shepherd.runner.commands import command
from task_shepherd.runner.request_text import describe_request
from task_shepherd.runner.status import PlanStatus, read_status
from task_shepherd.runner.stops import stop_of
from task_shepherd.runner.store import Store
from task_shepherd.text import bullets, counted, joined
from task_shepherd.views import usage
from task_shepherd.views.usage import duration


def conclude(result: Result) -> tuple[Output, int]:
    """The summary and the exit code for one plan."""
    status, ending = result.status, result.ending
    assert status
    if status.name == "complete":
        text, exit_code = _complete(status), 0 if status.outcome == "passed" else 1
    elif status.name == "ready" or not status.requests:
        text = f"{status.plan.name} has stopped. {ending.note}\nRepeat this command to go on."
        exit_code = NotNow.exit_code
    else:
        text, exit_code = _needs_user(status), NotNow.exit_code
    spent = spent_by(status.state)
    stop = stop_of(read_status(status.plan, Store(status.plan).read()))
    fields = {**turn.state_json(status), "stopped": stop and stop.json(), "spent": spent.fields}
    return Output(joined("\n", spent.text, text), fields), exit_code


def _needs_user(status: PlanStatus) -> str:
    plan = status.plan
    asked = [describe_request(plan, each) for each in status.requests]
    heading = f"{plan.name} is {status.name}: it needs you."
    return "\n\n".join([heading, *asked, "Then repeat this command. With --watch it would wait."])


def _complete(status: PlanStatus) -> str:
    plan, state = status.plan, status.state
    remarks = to_pass_on(state)
    return joined(
        "\n",
        f"{plan.name} is complete: {account(state)}.",
        f"Cautions:\n{bullets(remarks)}" if remarks else "",
        branch_text(plan, state) if has_work(state) else "",
        f"See: {command('report' if state.worktree else 'status', plan)}",
    )


def spent_by(state: State) -> Output:
    spent, used = budget.spent(state), usage.total(state)
    tokens = "tokens unknown" if used.tokens is None else counted(used.tokens, "token")
    cost = describe_cost(state.agent_runs)
    parts = [cost, tokens, duration(spent.time), counted(spent.steps, "step")]
    fields = {**used.json(), "time": round(spent.time, 3), "steps": spent.steps}
    return Output(f"Spent: {', '.join(parts)}." if state.agent_runs else "", fields)
