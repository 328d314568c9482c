"""Limits, dropped streams and corrections, with the real agent CLIs. Only the model is scripted."""

import json

import psutil
import pytest

from scripted_model import Call, Refuse, Say, ScriptedModel, Shell, isolated_env, require

pytestmark = pytest.mark.external

NO_RETRY = {"on_error": "block"}
DONE = Say('{"status": "done"}')
# A reply that stops in the middle of its stream.
DROPPED = Say("Half of a sen")


def dropping(model):
    class Handler(model.RequestHandlerClass):
        def _send(self, status, content_type, text):
            if DROPPED.text not in text:
                return super()._send(status, content_type, text)
            self.send_response(status)
            self.send_header("content-type", content_type)
            self.send_header("content-length", str(len(text)))
            self.end_headers()
            end = text.index("\n\n", text.index(DROPPED.text)) + 2
            # Gemini's format has the text and the end in one event.
            return self.wfile.write(text[:end].replace(', "finishReason": "STOP"', "").encode())

    model.RequestHandlerClass = Handler
    return model


def run(project, model, home, *flags, code=0, **env):
    environment = isolated_env(home, model) | env
    return project.run(
        "run", project.name, "--allow-shell", *flags, env=environment, code=code, separately=True
    )


def runs(project):
    return [(e["run"]["host"], e["run"]["outcome"]) for e in project.events("agent_ran")]


def closings(project):
    return [(event["ticket"], event["outcome"]) for event in project.events("ticket_closed")]


def test_a_run_whose_first_host_is_limited_half_way_ends_on_the_second(project, home):
    require("claude")
    require("codex")
    second = {"id": "b", "checks": ["test -f half", "test -f rest"], **NO_RETRY}
    project.plan({"id": "a", **NO_RETRY}, second, "c", agent="claude", fallback="codex")
    claudes = [DONE, Shell("touch half")]
    codexes = [Shell("touch rest"), DONE, DONE]

    def script(request):
        replies = claudes if request.host == "claude" else codexes
        return replies.pop(0) if replies else Refuse(429, "Limit reached. Try again in 3 hours.")

    with ScriptedModel(script) as model:
        said = run(project, model, home).stdout
    assert runs(project) == [("claude", "done"), ("claude", "outage"), *[("codex", "done")] * 2]
    assert closings(project) == [("a@1", "done"), ("b@1", "done"), ("c@1", "done")]
    assert "moving to codex; claude is tried again at 20" in said
    log = project.run("log", "demo").stdout
    assert "b@1 run by claude: outage" in log and "b@1 run by codex: done" in log


def test_a_signed_out_host_holds_nothing_up_while_it_has_a_fallback(project, home):
    require("claude")
    require("codex")
    project.plan({"id": "a", **NO_RETRY}, "b", agent="claude")
    with ScriptedModel([DONE, DONE]) as model:
        run(project, model, home, "--fallback", "codex", ANTHROPIC_API_KEY="")
    assert runs(project) == [("claude", "sign-in"), ("codex", "done"), ("codex", "done")]

    project.plan("a", name="other", agent="codex", fallback="claude")
    with ScriptedModel([DONE]) as model:
        said = run(project, model, home, ANTHROPIC_API_KEY="").stdout
    assert "warning: the fallback claude is not signed in" in said


@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("claude", Refuse(400, "Your credit balance is too low to access the API.")),
        ("codex", Refuse(402, "Your workspace is out of credits.")),
    ],
)
def test_a_billing_error_stops_at_once(project, home, name, refusal):
    require(name)
    project.plan({"id": "a", **NO_RETRY})
    with ScriptedModel(lambda _: refusal) as model:
        said = run(project, model, home, "--agent", name, code=3).stderr
    assert f"The account of {name} cannot pay" in said
    assert (runs(project), closings(project)) == ([(name, "billing")], [])


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_review_is_paid_for_once_despite_a_dropped_stream_and_a_bad_result(project, home, name):
    require(name)
    project.plan({"id": "judge", "role": "reviewer", **NO_RETRY})

    def finds(severity):
        finding = {"title": "Too quiet", "severity": severity, "pass": "bug", "line": "3"}
        closing = {"status": "done", "result": {"summary": "Read it.", "findings": [finding]}}
        return Say(f"```json\n{json.dumps(closing, indent=2)}\n```\nThe review is complete.")

    replies = [finds("low"), finds("NIT")]

    def script(request):
        if not runs(project):
            return DROPPED if request.calls_made else Shell("git log --grep=costly-reading")
        return replies.pop(0)

    with dropping(ScriptedModel(script)) as model:
        run(project, model, home, "--agent", name)
    assert runs(project) == [(name, "outage"), (name, "no-result"), (name, "done")]
    assert closings(project) == [("judge.1.find@1", "done")]
    last = model.requests[-1]
    assert "costly-reading" in json.dumps(last.body)
    assert "is not one of" in last.prompt and "Do judge." not in last.prompt


def test_claude_code_is_not_waited_for_once_it_has_closed_over_a_server(project, home):
    require("claude")
    project.plan({"id": "a", **NO_RETRY})
    server = Call("Bash", {"command": "echo $$ > pid; exec sleep 600", "run_in_background": True})
    with ScriptedModel([server, DONE]) as model:
        run(project, model, home, "--agent", "claude")
    assert closings(project) == [("a@1", "done")]
    assert project.events("agent_ran")[0]["run"]["tokens"] == 2200
    pid = int((project.root / "pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("name", ["gemini", "opencode", "copilot", "qwen"])
def test_a_dropped_stream_spends_no_retry_on_the_other_hosts(project, home, name):
    """Some of them try again by themselves."""
    require(name)
    project.plan({"id": "a", **NO_RETRY})
    again = Say(f"The whole sentence.\n{DONE.text}")
    with dropping(ScriptedModel([Shell("git status"), DROPPED, again])) as model:
        run(project, model, home, "--agent", name)
    assert runs(project) in ([(name, "done")], [(name, "outage"), (name, "done")])
    assert closings(project) == [("a@1", "done")]
