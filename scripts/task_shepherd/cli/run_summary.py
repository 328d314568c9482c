"""What `run` says last."""

from collections import Counter

from task_shepherd.briefs import turn
from task_shepherd.briefs.commands import command
from task_shepherd.briefs.requests import describe_request
from task_shepherd.briefs.status_block import branch_text
from task_shepherd.cli.options import Output
from task_shepherd.driver.progress import describe_cost
from task_shepherd.engine import budget
from task_shepherd.engine.branch import has_work
from task_shepherd.engine.state import State
from task_shepherd.errors import NotNow
from task_shepherd.runner.archiving import archive_if_over
from task_shepherd.runner.situation import Situation
from task_shepherd.runner.store import Store
from task_shepherd.views import usage
from task_shepherd.views.units import counted, duration


def conclude(store: Store, situation: Situation) -> tuple[Output, int]:
    """With the exit code."""
    if situation.name != "complete":
        text, exit_code = _needs_user(situation), NotNow.exit_code
    else:
        situation = archive_if_over(store, situation)
        text, exit_code = _complete(situation), int(situation.outcome != "passed")
    spent = _spent(situation.state)
    fields = {**turn.standing_json(situation), "spent": spent.fields}
    return Output("\n".join(filter(None, [spent.text, text])), fields), exit_code


def _needs_user(situation: Situation) -> str:
    plan = situation.plan
    asked = [describe_request(plan, each) for each in situation.requests]
    heading = f"{plan.name} is {situation.name}: it needs you."
    return "\n\n".join([heading, *asked, "Then repeat this command. With --watch it would wait."])


def _complete(situation: Situation) -> str:
    plan, state = situation.plan, situation.state
    counts = Counter(state.run(each).standing for each in state.plan.segments)
    listed = ", ".join(f"{count} {what}" for what, count in counts.items())
    branch = f"\n{branch_text(plan, state)}" if has_work(state) else ""
    return (
        f"{plan.name} is complete: {situation.outcome}. {listed}.{branch}\n"
        f"See: {command('report' if state.worktree else 'status', plan)}"
    )


def _spent(state: State) -> Output:
    spent, used = budget.spent(state), usage.total(state)
    tokens = "tokens unknown" if used.tokens is None else counted(used.tokens, "token")
    parts = [
        describe_cost(state.agent_runs),
        tokens,
        duration(spent.time),
        counted(spent.steps, "step"),
    ]
    fields = {**used.json(), "time": round(spent.time, 3), "steps": spent.steps}
    return Output(f"Spent: {', '.join(parts)}." if state.agent_runs else "", fields)
