import sys

import click

from task_shepherd.briefs.remarks import caution_lines, ranked
from task_shepherd.cli.closing import judgement
from task_shepherd.cli.options import Output, open_store, plan_command
from task_shepherd.runner.commits import NOT_COMMITTED
from task_shepherd.runner.finish import check
from task_shepherd.text import joined


@plan_command("check")
@click.argument("ticket", required=False)
def command(plan: str | None, ticket: str | None, as_json: bool) -> None:
    """Run the open step's checks and guards, spending no attempt. Exits 1 if they would refuse it.

    `finish` reuses a pass while the tree stays the same.
    """
    store = open_store(plan)
    meant, verdict = check(store, ticket)
    judged = judgement(store.plan, verdict.checked.records, verdict.violations, verdict.advice)
    would = "pass" if verdict.passed else "be refused"
    if verdict.obstacle:
        would = "be recorded as blocked, for the user to settle"
    summary = f"{meant.id} would {would}. No attempt was spent."
    if verdict.checked.records and verdict.checked.passed and not verdict.passed:
        other = verdict.obstacle or any(not v.startswith(NOT_COMMITTED) for v in verdict.violations)
        but = "but as things stand" if other else "so commit now. Until then"
        summary = f"The checks pass, {but} {summary}"
    text = joined("\n", judged.text, verdict.obstacle, *caution_lines(verdict.cautions), summary)
    fields = {
        "ticket": meant.id,
        "passed": verdict.passed,
        **judged.fields,
        "obstacle": verdict.obstacle or None,
        "cautions": ranked(verdict.cautions),
    }
    Output(text, fields).print(as_json)
    sys.exit(0 if verdict.passed else 1)
