"""A report, and its JSON."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from task_shepherd.engine.state import State
from task_shepherd.kinds.review.model import ledger
from task_shepherd.runner.store import Store
from task_shepherd.views import usage
from task_shepherd.views.ledger import ledger_json
from task_shepherd.views.progress import Progress, glance, status_json
from task_shepherd.views.report import facts
from task_shepherd.views.report.decisions import UserDecision, user_decisions


class Report(NamedTuple):
    progress: Progress
    user_decisions: list[UserDecision]

    @property
    def state(self) -> State:
        return self.progress.situation.state


def read_report(store: Store) -> Report:
    found = glance(store)
    return Report(found, user_decisions(store.events()[: found.situation.seq]))


def ledger_counts(state: State) -> dict[str, int]:
    counts = sum((Counter(each.counts) for each in ledger.summaries(state)), Counter[str]())
    keys = ("accept", "modify", "reject", "defer", "undecided", "nit")
    return {"findings": counts.total(), **{key: counts[key] for key in keys}}


def report_json(report: Report) -> dict[str, object]:
    found, state = report.progress, report.state
    return {
        **status_json(found),
        **facts.code(state)._asdict(),
        "tests": facts.tests(found),
        "checks": [{"segment": at, **check._asdict()} for at, check in facts.latest_checks(found)],
        "verification": [each._asdict() for each in facts.verifications(found)],
        **ledger_json(state, left_out=True),
        "ledger_counts": ledger_counts(state),
        "worth_revisiting": _findings(ledger.worth_revisiting(state)),
        "shepherd_decisions": _findings(ledger.decided_by_shepherd(state)),
        "questions": [each._asdict() for each in facts.asked(state)],
        "user_decisions": [each._asdict() for each in report.user_decisions],
        "cost_by_role": {
            role: {"attempts": spent.steps, **spent.json()}
            for role, spent in usage.by_role(state).items()
        },
    }


def _findings(lines: Sequence[ledger.Line]) -> list[dict[str, object]]:
    return [
        {"pass" if key == "lens" else key: value for key, value in line._asdict().items()}
        for line in lines
    ]
