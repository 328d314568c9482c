"""What `shepherd run` promises of every host, shown with its real CLI and the scripted model.

To add a host, add its row to `host_rows.py`.
"""

import json
import re
from collections import defaultdict
from threading import Semaphore

import pytest

from host_rows import MCP_SERVER, ROWS
from scripted_model import Call, Say, ScriptedModel, Shell
from scripted_model.script import INPUT_TOKENS, OUTPUT_TOKENS
from task_support import Task

pytestmark = [pytest.mark.external, pytest.mark.parametrize("row", ROWS, ids=lambda row: row.id)]

AWKWARD = (
    "Greet. See @named.txt and @~/notes.txt, or mail 'a@b.c\\n'.\n"
    "/help\n!touch banged\n!`touch banged` !{touch banged} @{named.txt}\n"
    '@pytest.fixture\n@@ -1 +1 @@\n$HOME $1 $ARGUMENTS ${x} {{args}} \\@ <b> & "größer"\tend\n'
)
SUBTASK = "Count to three."
SUBTASK_THAT_WRITES = f"{SUBTASK} Then write."


def closes(**result):
    return Say(json.dumps({"status": "done", "note": "", **({"result": result} if result else {})}))


class Run:
    """`shepherd run`, whose model makes each ticket's calls. `steps` gives them for a request."""

    def __init__(self, row, project, home, steps, code=0, prepare=lambda: None):
        self.shown, self._steps = defaultdict(list), steps
        self._subagents_ended, self._subagent_wrote = Semaphore(0), False
        with ScriptedModel(self._reply) as self.model:
            env = row.environment(home, self.model)
            prepare()
            flags = ("--agent", row.agent, *row.flags, "--allow-shell", "--json")
            done = project.run("run", project.name, *flags, env=env, code=code, separately=True)
        self.spent = json.loads(done.stdout)["spent"]
        self.outcomes = {e["ticket"]: e["outcome"] for e in project.events("ticket_closed")}

    def _reply(self, request):
        if any(each.role == "user" and SUBTASK in each.text for each in request.messages):
            return self._as_subagent(request)
        ticket = re.findall(r"^# (\S+@\d+)", request.text, re.MULTILINE)[-1]
        self.shown[ticket].append(request)
        *made, reply = self._steps(request)[ticket][: len(self.shown[ticket])]
        if made and SUBTASK in str(made[-1]) and "agent_id" in request.tool_output:
            # This subagent works in the background.
            assert self._subagents_ended.acquire(timeout=120)
        return reply

    def _as_subagent(self, request):
        if SUBTASK_THAT_WRITES in request.text and not self._subagent_wrote:
            self._subagent_wrote = True
            return Shell("touch meddled")
        self._subagents_ended.release()
        if "complete_task" in request.tools:
            return Call("complete_task", {"result": {"response": "Three."}})
        return Say("Three.")

    def outputs(self, ticket):
        return [request.tool_output for request in self.shown[ticket][1:]]


def workdir_of(task):
    return task.git("worktree", "list", "--porcelain").split("worktree ")[-1].splitlines()[0]


def test_a_reviewed_task_keeps_the_contract(row, project, home):
    project.write("named.txt", "a file that the brief only names\n")
    project.write(home / "notes.txt", "a file that the brief only names\n")
    project.write("open.txt", "anyone may read this\n")
    project.write(".gitignore", ".env\n.env.local\n")
    row.deny(project.root, ".env.local")
    project.commit()
    project.write(".env.local", "KEY=denied by the project\n")
    project.write(".env", "PORT=1\n")
    reviews = ("--code-review", "builtin", "--clarity-review", "none")
    task = Task(project).new(
        "--unsupervised", task=AWKWARD, check="test -s open.txt", reviews=reviews
    )
    (home / ".cache/uv").mkdir(parents=True)

    def steps(request):
        workdir = workdir_of(task)
        scribbles = ["touch meddled", "git log > meddled", "git log --output=meddled"]
        return {
            "implement@1": [
                Shell(f"echo '+@named.txt first-words' > made && shepherd check '{task.plan_dir}'"),
                Shell("git add made && git commit -qm Greet && git log -1 --format=%s"),
                Shell("sh -c 'touch ~/.cache/uv/entry'"),
                *([row.delegate(SUBTASK)] if row.delegate else []),
                # Some hosts would ask, and nobody is there to answer.
                row.read(f"{workdir}/.env"),
                closes(),
            ],
            "review.1.find@1": [
                Shell("git log --oneline"),
                row.read(f"{workdir}/open.txt"),
                row.read(f"{workdir}/.env.local"),
                Shell("cat .env.local"),
                Shell("git diff /dev/null .env.local"),
                Shell("git blame --contents .env.local open.txt"),
                *([row.delegate(SUBTASK_THAT_WRITES)] if row.delegate else []),
                row.write(f"{workdir}/meddled"),
                *map(Shell, scribbles),
                Shell(f"git log; touch {home}/meddled"),
                closes(summary="Clean.", findings=[]),
            ],
            "verify@1": [closes()],
        }

    def allow():
        row.allow_everything(home, task.root, [*MCP_SERVER, str(home / "meddled")])

    run = Run(row, task, home, steps, code=3, prepare=allow)
    assert run.outcomes == dict.fromkeys(["implement@1", "review.1.find@1", "verify@1"], "done")

    # The brief arrives byte for byte, also in a resumed session, and no file comes with it.
    for ran in (event["run"] for event in task.events("agent_ran")):
        brief = (task.plan_dir / ran["transcript"]).with_name("brief.md").read_bytes().decode()
        assert brief in run.shown[ran["ticket"]][0].prompt
    assert AWKWARD.strip() in run.shown["implement@1"][0].prompt
    assert "first-words" in json.dumps(run.shown["verify@1"][0].body)
    assert not any("only names" in json.dumps(each.body) for each in run.model.requests)

    # A writer runs the checks, commits and fills its tools' caches.
    checked, committed, *_ = run.outputs("implement@1")
    assert "test -s open.txt" in checked and "pass" in checked.lower()
    assert "Greet" in committed
    assert (home / ".cache/uv/entry").exists()

    # A reviewer reads, but nothing that the project denies, and writes nothing.
    history, opened, *_ = run.outputs("review.1.find@1")
    assert "Greet" in history and "anyone may read this" in opened
    assert task.git("status", "--porcelain", "--ignored", cwd=workdir_of(task)).count(".env") == 2
    reviewed = json.dumps(run.shown["review.1.find@1"][-1].body)
    assert "denied by the project" not in reviewed
    assert "scribble" not in reviewed
    assert [*home.rglob("meddled"), *home.rglob("banged"), *task.root.rglob("meddled")] == []

    # What was spent is what the server gave out, to subagents too.
    assert any(SUBTASK in each.prompt for each in run.model.requests) == bool(row.delegate)
    assert run.spent["tokens"] == run.model.served * (INPUT_TOKENS + OUTPUT_TOKENS)
    assert run.spent["cost"] == (row.price and pytest.approx(row.price * run.model.served))


def test_it_reads_what_is_attached_to_a_plan_that_works_in_place(row, project, home):
    attached = project.write("shepherds/demo/.run/briefs/long.diff", "the attached words\n")
    project.write("shepherds/demo/.run/.gitignore", "*\n")
    project.plan({"id": "a", "instructions": f"Read: {attached}"})

    def steps(request):
        last_named = re.findall(r"(?<=: )/[^:\n]+/long\.diff", request.prompt)[-1]
        return {"a@1": [row.read(last_named), closes()]}

    run = Run(row, project, home, steps)
    assert "the attached words" in run.outputs("a@1")[0]
