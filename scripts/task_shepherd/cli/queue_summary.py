"""What `run` says last of several plans."""

import shlex
from collections import Counter
from collections.abc import Mapping
from typing import Literal, NamedTuple

from task_shepherd.briefs import turn
from task_shepherd.briefs.remarks import plan_cautions
from task_shepherd.briefs.standing import tally
from task_shepherd.cli.options import Output
from task_shepherd.cli.run_summary import spent_by
from task_shepherd.driver.progress import describe_cost
from task_shepherd.driver.queue.scheduler import Result
from task_shepherd.driver.session import Night
from task_shepherd.errors import NotNow, ShepherdError
from task_shepherd.runner.commands import program
from task_shepherd.runner.status import read_status
from task_shepherd.runner.stops import stop_of
from task_shepherd.runner.store import Store
from task_shepherd.text import counted, joined
from task_shepherd.views import usage
from task_shepherd.views.terminal import Column, Screen, cell

_COLUMNS = (Column("Plan"), Column("State"), Column("Cost", right=True), Column(""))
_Word = Literal["passed", "partial", "needs you", "stopped"]


class _Row(NamedTuple):
    name: str
    word: _Word
    price: str
    remark: str
    fields: Mapping[str, object]


def sum_up(night: Night) -> tuple[Output, int]:
    """The summary, and the exit code: 3 if any plan needs the user, else 1 if any is partial."""
    rows = [_row(each) for each in night.results]
    counts, spent = Counter(row.word for row in rows), usage.usage((), night.runs)
    wanted = counts["needs you"] + counts["stopped"]
    fields = {
        "plans": [row.fields for row in rows],
        "left_out": [{"name": plan.name, "why": why} for plan, why in night.left_out.items()],
        "limit": night.limit or None,
        "spent": spent.json(),
    }
    if not rows:
        return Output("No plan has work to do. `shepherd list` shows the plans.", fields), 0
    table = Screen().table(_COLUMNS, [list(map(cell, row[:4])) for row in rows])
    tokens = "" if spent.tokens is None else counted(spent.tokens, "token")
    tallies = [
        f"{n} {'need you' if word == 'needs you' and n > 1 else word}" for word, n in counts.items()
    ]
    text = joined(
        "\n",
        f"{counted(len(rows), 'plan')}: {', '.join(tallies)}.",
        f"This run spent: {joined(', ', describe_cost(night.runs), tokens)}." if night.runs else "",
        night.limit if counts["stopped"] else "",
        *(f"Left out: {plan.name}. {why}" for plan, why in night.left_out.items()),
        f"See: {shlex.join([*program(), 'inbox'])}",
    )
    lines = "\n".join(line.plain for line in table)
    exit_code = NotNow.exit_code if wanted else 1 if counts["partial"] else 0
    return Output(f"\n{lines}\n\n{text}", fields), exit_code


def _row(result: Result) -> _Row:
    """As the plan stands now: the user may have answered since the driver let it go."""
    plan, (reason, note) = result.plan, result.ending
    fields: dict[str, object] = {"name": plan.name, "plan": str(plan.path)}
    fields["error"] = note if result.fault else None
    shown = note.replace(f"{plan.path}/", "")
    try:
        status = read_status(plan, Store(plan).read())
    except (ShepherdError, OSError) as error:
        if not (reason == "complete" and result.status):
            fields |= {"state": "invalid", "error": str(error), "stopped": None}
            return _Row(plan.name, "stopped", "", str(error).replace(f"{plan.path}/", ""), fields)
        # The user has archived it meanwhile.
        status = result.status
    state, stop = status.state, stop_of(status)
    fields |= turn.state_json(status)
    fields |= {"stopped": stop and stop.json(), "spent": spent_by(state).fields}
    price = usage.total(state).price
    if status.name == "complete":
        cautions = len(plan_cautions(state))
        remark = joined("; ", tally(state), counted(cautions, "caution") if cautions else "")
        return _Row(plan.name, status.outcome, price, remark, fields)
    if status.requests and reason == "needs-user":
        question = status.requests[0].ask.text.partition("\n\n")[0]
        return _Row(plan.name, "needs you", price, question, fields)
    if reason == "needs-user":
        shown = "Answered since. `--watch` would take it up."
    return _Row(plan.name, "stopped", price, shown, fields)
