import sys

import click

from task_shepherd.cli.closing import judgement
from task_shepherd.cli.options import Output, open_store, plan_command
from task_shepherd.runner.finish import check


@plan_command("check")
@click.argument("ticket", required=False)
def command(plan: str | None, ticket: str | None, as_json: bool) -> None:
    """Run the open step's checks and guards, spending no attempt. Exits 1 if they would refuse it.

    `finish` reuses a pass while the tree stays the same.
    """
    store = open_store(plan)
    meant, verdict = check(store, ticket)
    judged = judgement(
        store.plan,
        verdict.checked.records,
        [*verdict.violations, *filter(None, [verdict.obstacle])],
        verdict.advice,
    )
    would = "pass" if verdict.passed else "be refused"
    summary = f"{meant.id} would {would}. No attempt was spent."
    fields = {"ticket": meant.id, "passed": verdict.passed, **judged.fields}
    Output(f"{judged.text}\n{summary}".lstrip(), fields).print(as_json)
    sys.exit(0 if verdict.passed else 1)
