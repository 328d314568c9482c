"""Scripted runs for the board and the reports to show."""

import time

from task_shepherd.engine.events import StoredAgentRun, sparse
from task_shepherd.engine.records import AgentRun
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.store import Store
from task_support import bug, finding

HOSTILE = (
    "</style></title></pre></svg>\"'><img id=planted src=x onerror=alert(1)><script id=planted>"
    "alert(2)</script>[bold red]m[/] {{ 7*7 }} \x1b[31m\x1b]0;t\x07\u202e\x9b2J 漢字 " + "W" * 200
)
# As a plan file can hold it.
HOSTILE_ID = "<img/id=planted>\"'[red]{{7*7}}"

# Fails the first time that it runs in a plan.
FLAKY = {
    "run": 'cd "$SHEPHERD_PLAN_DIR/.run"; test -e seen || { touch seen; exit 1; }',
    "reruns": 1,
}


class Clock:
    """In place of `time.time`, so that hours can pass."""

    def __init__(self, monkeypatch):
        self.now = time.time()
        monkeypatch.setattr(time, "time", lambda: self.now)

    def wait(self, seconds):
        self.now += seconds


def store_of(project):
    return Store(PlanDir.at(project.plan_dir))


def report_usage(project, ticket, cost=None, tokens=None):
    """What `shepherd run` records when an agent's process ends."""
    store = store_of(project)
    (found,) = [t for r in store.read().progress.values() if (t := r.all_tickets().get(ticket))]
    run = AgentRun(ticket, found.segment, found.step.role, "scripted", time.time(), 0)
    run = sparse(run._replace(cost=cost, tokens=tokens), StoredAgentRun)
    store.record({"type": "agent_ran", "run": run})


def every_standing(task):
    """Ends blocked, with one segment in each way that a segment can end."""
    task.plan(
        {"id": "checked", "title": "Has a check", "checks": ["echo all good"]},
        "unchecked",
        {"id": "flaky", "checks": [FLAKY]},
        {"id": "red", "checks": ["echo boom; exit 7"], "on_error": "block"},
        {"id": "gave-up", "on_error": "continue"},
        "left-out",
        {"id": "stuck", "checks": ["test -e mended"], "on_error": {"retries": 1}},
        "later",
        goal="Show every standing",
    )
    for code in (0, 0, 0, 1):
        task.step(code=code)
    task.user("waive", note="Red on main too.")
    task.step("--status", "error", "--note", "No idea how.")
    task.user("skip", "left-out", note="Not needed.")
    task.step(code=1)
    task.step(code=1)
    return task


def reviewed(task, text="Some words."):
    """Two rounds that the user decides, clarity and verify, up to the question of shipping."""
    task.new(task=text, check="cat *.md *.txt || true")
    task.implement({"greeting.txt": f"helo\n{text}\n"}, "--note", text)
    task.find(
        bug(f"Misspelt {text}"[:150], body=text, file="greeting.txt", line=1),
        finding("Too curt", "scope", body="Say more.", file=None),
        finding("No licence", "compliance", file=None),
        finding("Trailing line", "compliance", "nit", file=None),
    )
    advice = [{"id": f"1.{n}", "action": "accept", "reason": text} for n in (1, 2, 3)]
    task.answer({"recommendations": advice})
    for phrase in ("accept 1", "reject 2: Short is the point.", "defer 3"):
        task.decide(phrase)
    task.fix(
        {"greeting.txt": f"hello\n{text}\n", f"{text[:40].replace('/', '')}.txt": "new\n"},
        amend=True,
    )
    task.find()
    task.find()
    task.change("verify", None, "--note", "Ran it by hand.")
    task.next()
    return task


def long_run(task, total=2000, done=1200, failing=(17, 640)):
    """Recorded in one transaction, since this many turns of the CLI would take minutes."""
    task.plan(*({"id": f"s{n}", "on_error": "continue"} for n in range(1, total + 1)))
    events, start = [], time.time() - 20 * done
    for number in range(1, done + 1):
        name, ends = f"s{number}", start + 20 * number
        outcome, state = ("error", "failed") if number in failing else ("done", "done")
        events += [
            {"type": "ticket_begun", "at": ends - 20, "segment": name, "step": {"id": name}},
            {
                "type": "ticket_closed",
                "at": ends,
                "segment": name,
                "ticket": f"{name}@1",
                "outcome": outcome,
            },
            {"type": "segment_ended", "at": ends, "segment": name, "state": state},
        ]
    store_of(task).record(*events)
    return task
