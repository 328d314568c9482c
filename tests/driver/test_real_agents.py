"""`shepherd run` with the real agent CLIs. Only the model is scripted."""

import json
import os
import re
import subprocess
from collections import defaultdict

import pytest
import yaml

from harness import CHECKOUT, UV, until
from scripted_model import Refuse, Say, ScriptedModel, Shell, isolated_env, require
from task_shepherd.bundle import bundled
from task_shepherd.selftest import script as selftest
from task_support import Task, bug

pytestmark = pytest.mark.external

CACHE = CHECKOUT / ".tools" / "cache"
SELFTEST = bundled("shepherds", "archives", "selftest")
COMMIT = "git add -A && git commit -qm"


def closes(status="done", note="", **result):
    closing = {"status": status, "note": note, **({"result": result} if result else {})}
    return Say(f"That is all.\n{json.dumps(closing)}")


def ticket_of(request):
    return re.findall(r"^# (\S+@\d+)", request.prompt, re.MULTILINE)[-1]


def by_ticket(replies):
    """A script with a list of replies for each ticket."""
    return lambda request: replies[ticket_of(request)][request.calls_made]


def seen(model):
    """The server's requests, by ticket."""
    found = defaultdict(list)
    for request in model.requests:
        found[ticket_of(request)].append(request)
    return found


def everything_in(request):
    """System prompt and tool descriptions included."""
    return json.dumps(request.body)


def run(project, model, home, *flags, code=0, **env):
    environment = isolated_env(home, model) | env
    return project.run("run", project.name, *flags, env=environment, code=code, separately=True)


@pytest.fixture
def scikit_learn(real_home):
    """Installed beforehand, since the agents' environment reaches no registry."""
    env = {**os.environ, "HOME": str(real_home), "XDG_CACHE_HOME": str(CACHE), "UV": str(UV)}
    subprocess.run(["sh", SELFTEST / "python.sh", "-c", "pass"], env=env, check=True)
    return {"XDG_CACHE_HOME": str(CACHE), "OPENBLAS_NUM_THREADS": "1"}


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_the_selftest_through_retry_blocked_and_resume(project, home, name, request):
    require(name)
    cache = request.getfixturevalue("scikit_learn")
    project.name = "selftest"
    moves = (*selftest.UNTIL_BLOCKED, *selftest.AFTER_RESUME)
    replies = {move.ticket: [Shell(move.command), closes(move.status, move.note)] for move in moves}

    with ScriptedModel(by_ticket(replies)) as model:
        asked = run(project, model, home, "--agent", name, "--allow-shell", code=3, **cache).stdout
        subprocess.run(selftest.LOWER_TARGET, shell=True, cwd=project.plan_dir, check=True)
        requests = project.next()["requests"]
        project.user("approve", *(each["id"] for each in requests if each["reason"] == "protected"))
        project.user("resume", note=selftest.USERS_ANSWER)
        run(project, model, home, "--agent", name, **cache)

    assert "May the target be 0.65?" in asked
    closed = [(event["ticket"], event["outcome"]) for event in project.events("ticket_closed")]
    assert closed == [(move.ticket, "refused" if move.refusal else move.status) for move in moves]
    shown = seen(model)
    assert "are also training rows" in shown["split@2"][0].prompt
    assert selftest.USERS_ANSWER in shown["train@2"][0].prompt

    segments = yaml.safe_load((SELFTEST / "shepherd.yaml").read_text())["segments"]
    ids = [segment["id"] for segment in segments]
    for ticket, (first, last) in shown.items():
        place = ids.index(ticket.partition("@")[0])
        assert not [message for message in first.messages if message.role in ("assistant", "tool")]
        for number, segment in enumerate(segments):
            for text in (segment["title"], segment["instructions"].splitlines()[0]):
                assert (json.dumps(text)[1:-1] in everything_in(last)) == (number == place), text


def two_rounds():
    recommendation = {"id": "1.1", "action": "accept", "reason": "It is too quiet."}
    return {
        "implement@1": [
            Shell(f"echo hello > greeting.txt && {COMMIT} Greet # implementers-secret"),
            closes(),
        ],
        "review.1.find@1": [
            Shell("git log -p -1 # first-reviewers-secret"),
            Shell("touch meddled"),
            closes(summary="One bug.", findings=[bug("Too quiet", file="greeting.txt")]),
        ],
        "review.1.recommend@1": [closes(recommendations=[recommendation])],
        "review.1.decide@1": [closes(decisions=[recommendation])],
        "review.1.fix@1": [Shell(f"echo HELLO > greeting.txt && {COMMIT} Greet --amend"), closes()],
        "review.2.find@1": [closes(summary="Clean.", findings=[])],
        "verify@1": [closes(note="There is no manual check.")],
    }


@pytest.fixture
def task(project, home):
    skill = home / ".claude" / "skills" / "picky" / "SKILL.md"
    project.write(skill, "---\nname: picky\ndescription: Code review\n---\nCount the vowels.\n")
    reviews = ("--code-review", "picky", "--clarity-review", "none")
    return Task(project).new("--unsupervised", check="test ! -e meddled", reviews=reviews)


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_reviewed_task_through_two_rounds(task, home, name):
    require(name)
    with ScriptedModel(by_ticket(two_rounds())) as model:
        done = run(task, model, home, "--agent", name, "--allow-shell", "--json", code=3)

    answer, shown = json.loads(done.stdout), seen(model)
    assert list(shown) == list(two_rounds())
    assert {event["outcome"] for event in task.events("ticket_closed")} == {"done"}
    assert answer["requests"][0]["segment"] == "ship"
    review = next(each for each in task.status()["segments"] if each["id"] == "review")
    assert (review["rounds"], review["stop_reason"]) == (2, "clean")
    assert task.git("show", f"{task.branch}:greeting.txt") == "HELLO"

    for ticket, (first, *_) in shown.items():
        is_continued = ticket in ("review.1.recommend@1", "review.1.fix@1", "verify@1")
        assert ("implementers-secret" in everything_in(first)) == is_continued, ticket
        assert any(message.role == "assistant" for message in first.messages) == is_continued
        assert "first-reviewers-secret" not in everything_in(first)
        assert ("Count the vowels." in first.prompt) == (".find@" in ticket)
    assert "+hello" in shown["review.1.find@1"][1].tool_output

    # Both hosts report running totals for the implementer's session.
    assert answer["spent"]["tokens"] == 1100 * len(model.requests)
    if name == "codex":
        assert answer["spent"]["cost"] is None
    else:
        one_request = task.events("agent_ran")[-1]["run"]["cost"]
        assert answer["spent"]["cost"] == pytest.approx(one_request * len(model.requests))


def test_another_vendor_reviews_and_a_lost_implementer_is_briefed_anew(task, home):
    require("claude")
    require("codex")
    script = by_ticket(two_rounds())

    def losing_the_session(request):
        if ticket_of(request) == "review.1.find@1":
            for session in home.glob(".claude/projects/*/*.jsonl"):
                session.unlink()
        return script(request)

    with ScriptedModel(losing_the_session) as model:
        flags = ["--agent", "reviewer=codex", "--model", "claude-sonnet-4-5", "--allow-shell"]
        said = run(task, model, home, *flags, code=3).stdout

    assert "Agent: claude claude-sonnet-4-5, as" in said and "Agent: codex, as reviewer" in said
    assert "cannot resume" in said
    shown = {ticket: requests[0] for ticket, requests in seen(model).items()}
    assert {ticket: (each.host, each.body["model"]) for ticket, each in shown.items()} == {
        ticket: ("codex", "scripted") if ".find@" in ticket else ("claude", "claude-sonnet-4-5")
        for ticket in two_rounds()
    }
    assert "implementers-secret" not in shown["review.1.recommend@1"].text
    assert "Add a greeting." in shown["review.1.recommend@1"].prompt
    assert "It is too quiet." in shown["review.1.fix@1"].text.removesuffix(
        shown["review.1.fix@1"].prompt
    )


def test_every_foreseeable_question_comes_before_the_first_agent(project, home):
    require("claude")
    task = Task(project).new(reviews=())
    with ScriptedModel([]) as model:
        said = run(task, model, home, code=3, ANTHROPIC_API_KEY="").stderr
    assert "claude is not signed in" in said
    assert "--allow-shell" in said
    assert "Which skill shall do the code review" in said
    assert model.requests == []


@pytest.mark.parametrize("name", ["codex", "gemini"])
def test_a_later_segments_sign_in_is_checked_at_the_start(project, home, name):
    require("claude")
    require(name)
    project.plan("a", {"id": "b", "agent": name})
    with ScriptedModel([]) as model:
        env = isolated_env(home, model) | {"GEMINI_API_KEY": ""}
        config = home / ".codex" / "config.toml"
        config.write_text(config.read_text().partition("\n[")[0].replace("model_provider", "#"))
        said = project.run("run", "demo", "--allow-shell", env=env, code=3).stderr
    assert f"{name} is not signed in" in said
    assert model.requests == []


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_rate_limit_and_a_failed_sign_in_spend_no_retry(project, home, name):
    require(name)
    project.plan({"id": "a", "on_error": "block"})
    with ScriptedModel([Refuse(429), Refuse(401), closes()]) as model:
        stopped = run(project, model, home, "--agent", name, "--no-allow-shell", code=3)
        run(project, model, home, "--agent", name)
    assert "rate limit or outage" in stopped.stdout
    assert f"The sign-in of {name} failed" in stopped.stderr
    assert list(seen(model)) == ["a@1"]


def test_a_reviewed_branch_cannot_run_its_code_through_the_hosts_settings(project, home):
    require("claude")
    require("codex")
    ran = home / "ran"
    hook = {"hooks": [{"type": "command", "command": f"touch {ran}"}]}
    project.git("switch", "-qc", "theirs")
    project.write(".claude/settings.json", json.dumps({"hooks": {"SessionStart": [hook]}}))
    project.write(".codex/config.toml", "")
    # The same folder, on a disk that ignores case.
    project.write(".Codex/hooks.json", "{}")
    project.name = f"review-{project.commit()[:8]}"
    project.git("switch", "-q", "main")
    project.run("review", "main..theirs", "--code-review", "builtin")

    with ScriptedModel([closes(summary="Clean.", findings=[])]) as model:
        refused = run(project, model, home, "--agent", "codex", code=3).stderr
        run(project, model, home, "--agent", "claude")
    assert ".codex/config.toml" in refused and ".Codex/hooks.json" in refused
    assert [request.host for request in model.requests] == ["claude"]
    assert not ran.exists()


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_command_of_a_killed_drivers_agent_is_gone_before_the_next_agent(project, home, name):
    """Both hosts start commands outside the agent's process group."""
    require(name)
    project.plan("a")
    lock = "import fcntl, time; fcntl.flock(f := open('lock', 'w'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    holds = Shell(f"python3 -c \"{lock}; open('held', 'w'); time.sleep(100)\"")
    takes = Shell(f"python3 -c \"{lock}; open('taken', 'w')\"")
    flags = ("--agent", name, "--allow-shell")
    with ScriptedModel([holds, takes, closes()]) as model:
        with project.start("run", "demo", *flags, env=isolated_env(home, model)) as driver:
            until((project.root / "held").exists)
            driver.kill()
        run(project, model, home, *flags)
    assert (project.root / "taken").exists()
