from pathlib import Path

import pytest

WORKER = {"id": "job", "role": "delegated-executor", "instructions": "The long instructions."}


def ask(project, question):
    return project.step(result={"questions": [question]})


def test_the_shepherd_gets_a_dispatch_and_the_worker_a_packet(project):
    project.plan(WORKER | {"read": ["docs/**"], "write": ["src/**"], "criteria": ["It is quick."]})
    step = project.next()
    assert Path(step["brief_path"]).read_text() == step["brief"]
    for expected in (
        "docs/**",
        "src/**",
        "It is quick.",
        "External actions allowed: none",
        "scope",
    ):
        assert expected in step["brief"]
    shown = project.run("next", "demo").stdout
    assert step["brief_path"] in shown
    assert "The long instructions." not in shown


def test_a_question_reaches_the_user_and_the_answer_the_agent(project):
    project.plan(WORKER | {"on_error": "block"})
    ask(project, "Tabs or `spaces`?")
    assert "Tabs or `spaces`?" in project.next()["requests"][0]["text"]
    project.user("resume", note="Tabs, always.")
    assert "Tabs, always." in project.next()["brief"]


def test_unsupervised_the_shepherd_answers_three_times_and_then_the_user(project):
    project.plan(WORKER, mode="unsupervised")
    for number in (1, 2, 3):
        ask(project, f"Question {number}?")
        step = project.next()
        assert (step["ticket"], step["role"]) == (f"job.answer@{number}", "primary-agent")
        project.finish(step["ticket"], "--note", f"Answer {number}.")
    assert "From the shepherd" in project.next()["brief"]
    ask(project, "Question 4?")
    assert project.next()["state"] == "blocked"


@pytest.mark.parametrize("question", ["What is the database password?", "May I have an API key?"])
def test_secrets_are_never_the_shepherds_to_answer(project, question):
    project.plan(WORKER, mode="unsupervised")
    ask(project, question)
    assert question in project.next()["requests"][0]["text"]


def test_the_shepherd_can_pass_a_question_on(project):
    project.plan(WORKER, mode="unsupervised")
    ask(project, "Blue or green?")
    project.step("--status", "blocked")
    assert "Blue or green?" in project.next()["requests"][0]["text"]


def test_a_synthesizer_gets_only_the_good_inputs_and_the_list_of_the_rest(folder):
    reader = {"needs": [], "write": [], "on_error": "continue"}
    folder.plan(
        {"id": "a"} | reader,
        {"id": "b"} | reader,
        {"id": "sum", "role": "synthesizer", "needs": ["a", "b"]},
    )
    assert [each["ticket"] for each in folder.next("--all")["tickets"]] == ["a@1", "b@1"]
    folder.run("next", "demo", "--segment", "sum", code=3)
    folder.next("--segment", "b"), folder.next("--segment", "a")
    folder.finish("a", "--note", "Found three.")
    folder.finish("b", "--status", "error", "--note", "A wild guess.")
    brief = folder.next()["brief"]
    assert "Found three." in brief
    assert "b (failed)" in brief
    assert "wild guess" not in brief


def test_a_segment_with_no_write_runs_alone(folder):
    folder.plan({"id": "a", "needs": []}, {"id": "b", "needs": []})
    assert len(folder.next("--all")["tickets"]) == 1
    assert folder.next("--segment", "b")["ticket"] == "b@1"
    folder.run("next", "demo", "--segment", "a", code=3)


@pytest.mark.parametrize(
    "url", ["https://example.com/a/../spec?x=1#y", "HTTP://x.test/", "s3://b/k"]
)
def test_a_url_among_the_references_stays_a_url_and_a_file_gets_its_path(project, url):
    folder = project.plan({"id": "a", "references": [url, "notes.md"]})
    (folder / "notes.md").write_text("Read me.\n")
    lines = project.next()["brief"].splitlines()
    assert f"- {url}" in lines
    assert f"- {folder / 'notes.md'}" in lines


def test_a_claim_is_confirmed_only_while_its_ticket_is_open(task):
    ticket = task.new().begin("implement")["ticket"]
    claim = ("next", "demo", "--claim", f"{ticket}=agent-1")
    assert task.run(*claim).stdout.startswith("Recorded: agent-1 has implement@1, which is still")
    task.implement()
    said = task.run(*claim).stdout
    assert "# review.1.find@1: delegate" in said and "Recorded:" not in said


def test_a_claim_neither_repeats_the_dispatch_nor_tells_the_agent_that_it_is_resuming(task):
    shown = task.new().begin("implement")
    brief = Path(shown["brief_path"])
    before = brief.read_text()
    said = task.run("next", "demo", "--claim", "implement@1=agent-1").stdout
    assert len(said.splitlines()) == 1 and said.rstrip().endswith(" next demo")
    assert brief.read_text() == before
    # Its agent may be gone by now, so that a new one takes over.
    assert "# implement@1: delegate" in task.run("next", "demo").stdout
    assert "You are resuming" in brief.read_text()
