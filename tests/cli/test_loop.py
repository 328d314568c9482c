import re
import subprocess

import pytest


def test_a_plan_runs_to_its_end_one_segment_at_a_time(project):
    project.plan({"id": "one", "checks": "test -f made"}, {"id": "two", "instructions": "Secret."})
    first = project.next()
    assert (first["state"], first["ticket"], first["role"]) == ("ready", "one@1", "primary-agent")
    assert first["workdir"] == str(project.root)
    assert "Secret" not in first["brief"]
    assert project.next()["ticket"] == "one@1"
    project.write("made")
    closed = project.finish("one", "--note", "It is in `made`.")
    assert "is done (passed)." in closed.stdout
    assert "Secret" not in closed.stdout
    assert "It is in `made`." in project.next()["brief"]
    assert "self-reported" in project.finish("two@1").stdout
    assert project.next().items() >= {"state": "complete", "outcome": "passed"}.items()


def test_the_closing_command_runs_when_pasted_anywhere_in_the_repository(project):
    project.plan("it's $(here)", "two", name="plan é")
    command = re.search(r"^.* finish .*$", project.next()["brief"], re.MULTILINE)[0]
    subprocess.run(["bash", "-c", command], cwd=project.plan_dir, check=True, capture_output=True)
    assert project.next()["ticket"] == "two@1"


def test_prose_never_outweighs_a_failing_check(project):
    check = {"id": "one", "checks": "echo PASS; exit 1", "on_error": {"retries": 1, "hint": "Dig."}}
    project.plan(check)
    project.next()
    refused = project.finish("one@1", "--note", "all tests pass", code=1).stdout
    assert "exit 1: echo PASS; exit 1" in refused
    brief = project.next()["brief"]
    for expected in ("attempt 2 of 2", "\nPASS\n", "Dig.", "Whole log:", "under way"):
        assert expected in brief
    project.finish("one@2", code=1)
    assert project.next().items() >= {"state": "blocked", "reason": "failed"}.items()
    project.user("resume", note='Try "the" $other way.')
    brief = project.next()["brief"]
    assert "attempt 3 of 4" in brief
    assert 'Try "the" $other way.' in brief


def test_a_replayed_finish_closes_nothing_else(project):
    project.plan("one", "two")
    project.finish("one@1", code=3)
    assert not project.journal.exists()
    project.step()
    project.finish("two@1", code=3)
    project.next()
    before = project.journal.read_bytes()
    assert "already recorded" in project.finish("one@1", code=3).stderr
    project.finish("one", code=3)
    assert project.journal.read_bytes() == before


def test_a_fresh_session_learns_that_work_was_under_way(project):
    project.plan("one")
    start = project.git("rev-parse", "HEAD")
    assert "under way" not in project.next()["brief"]
    project.commit("half of it")
    brief = project.next()["brief"]
    assert "under way" in brief
    assert start[:12] in brief


def test_blocked_spends_no_retry_and_error_spends_one(project):
    project.plan({"id": "one", "on_error": {"retries": 1}})
    project.step("--status", "blocked", "--note", "Which format?")
    shown = project.run("next", "demo").stdout
    for expected in ("Stop", "Which format?", " resume "):
        assert expected in shown
    project.user("resume")
    project.step("--status", "error", "--note", "No luck.")
    assert "No luck." in project.next()["brief"]
    project.finish("one@3", "--status", "error")
    assert project.next()["state"] == "blocked"


def test_continue_goes_on_but_a_named_need_blocks(project):
    project.plan(
        {"id": "a", "checks": "false", "on_error": "continue"},
        "b",
        {"id": "c", "needs": ["a"]},
    )
    project.step(code=1)
    assert project.step() == "b@1"
    assert project.next()["reason"] == "needs"
    project.user("skip")
    assert project.next()["outcome"] == "partial"


def test_a_gate_hides_the_segment_until_that_request_is_approved(project):
    project.plan({"id": "one", "gate": "May I?", "instructions": "Secret."})
    waiting = project.next()
    assert (waiting["state"], waiting["requests"][0]["text"]) == ("waiting", "May I?")
    assert "Secret" not in str(waiting)
    project.user("approve", code=2)
    project.user("approve", "gate-0000000000", code=3)
    project.user("decline")
    assert project.next()["state"] == "blocked"
    project.user("resume")
    request = project.approve()
    project.user("approve", request["id"], code=3)
    assert "Secret" in project.next()["brief"]
    assert {event["via"] for event in project.events("user_answered")} == {"relayed"}


@pytest.mark.parametrize("words", ["approve x", "decline", "resume", "skip", "decide x", "waive",
                                   "reopen one", "note", "stop", "reset", "repair"])  # fmt: skip
def test_the_users_commands_are_refused_to_agents(folder, monkeypatch, words):
    folder.plan("one")
    monkeypatch.setenv("SHEPHERD_AGENT", "1")
    assert "the user's alone" in folder.user(*words.split(), code=3).stderr
    assert not folder.journal.exists()


def test_ids_keep_their_text(folder):
    ids = ["1.10", "1.1", "010", "no", "2026-01-01", "日本"]
    folder.plan(text="segments:\n" + "".join(f"- {{id: {id}, instructions: x}}\n" for id in ids))
    assert [folder.step() for _ in ids] == [f"{id}@1" for id in ids]


@pytest.mark.parametrize(
    "result", ["{", "[]", '{"questions": "one"}', '{"a": 1, "a": 2}', "[" * 10**5]
)
def test_a_bad_result_spends_nothing(folder, result):
    folder.plan("one")
    folder.next()
    before = folder.journal.read_bytes()
    folder.run("finish", "demo", "one", "--result", "-", stdin=result, code=2)
    assert folder.journal.read_bytes() == before


def test_a_note_file_may_have_a_bom_and_crlf_but_not_pass_the_limit(folder):
    folder.plan("one", "two")
    folder.next()
    note = folder.root / "note.txt"
    note.write_bytes(b"x" * (2**20 + 1))
    assert "1 MB" in folder.finish("one", "--note-file", note, code=2).stderr
    note.write_bytes("\ufeffДва\r\nlines {goal}\r\n".encode())
    folder.finish("one", "--note-file", note)
    assert "): Два\n  lines {goal}\n" in folder.next()["brief"]


def test_a_c_locale_changes_nothing(project, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    project.plan({"id": "é", "checks": "test -f 日本", "write": ["日本"]}, "two", name="план")
    assert "Do é." in project.run("next", "план").stdout
    project.write("日本")
    project.finish("é", "--note", "ü")
    assert "ü" in project.next()["brief"]


@pytest.mark.parametrize("count", [20, 2000])
def test_a_brief_adds_at_most_1000_bytes(project, count):
    segments = [
        {"id": f"s{n}", "instructions": "x", "checks": "true", "write": ["a"]} for n in range(count)
    ]
    project.plan(*segments, goal="g", context="c", protect=["p"])
    project.step("--note", "n")
    assert len(project.next()["brief"].encode()) <= 1000


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "it is empty"),
        ("```json\n{}\n```\n", "a Markdown code fence"),
        ('{\n// why\n"summary": ""}', "a comment"),
        ('{"questions": ["Why?",\n]}', "a comma before a closing bracket"),
    ],
)
def test_a_result_that_is_not_json_is_refused_by_its_cause(folder, text, cause):
    folder.plan("one")
    folder.next()
    assert cause in folder.run("finish", "demo", "one", "--result", "-", stdin=text, code=2).stderr
