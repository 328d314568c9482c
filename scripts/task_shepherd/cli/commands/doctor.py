import sys

import click

from task_shepherd.cli.options import Output, json_option
from task_shepherd.install.doctor import Diagnosis, examine
from task_shepherd.plan.find import project_root
from task_shepherd.text import joined


@click.command("doctor")
@json_option
def command(as_json: bool) -> None:
    """Check git, the agents, the forge sign-in and the configuration, and say how to mend each.

    It changes nothing. It exits 1 if it finds a problem, and 0 with only warnings.
    """
    findings = examine(project_root())
    sound = all(finding.level != "problem" for _, finding in findings)
    checks = [
        {"subject": subject, "level": finding.level, "text": finding.text, "mend": finding.mend}
        for subject, finding in findings
    ]
    text = "\n".join(_line(*each) for each in findings)
    Output(text, {"ok": sound, "checks": checks}).print(as_json)
    sys.exit(0 if sound else 1)


def _line(subject: str, finding: Diagnosis) -> str:
    said = joined("\n", finding.text, finding.mend)
    return f"{finding.level:8} {subject}: {said}".replace("\n", "\n" + " " * 9)
