"""`shepherd run` with a shell script as the agent."""

import json
import os
import re

import pytest

from harness import SHEPHERD, until

NO_RETRY = {"on_error": "block"}


def outcomes(project):
    return [event["outcome"] for event in project.events("ticket_closed")]


def test_each_ticket_gets_a_new_process_with_its_own_brief(project, agent):
    project.plan("one", {"id": "two", "role": "delegated-executor", "checks": ["test -f made"]})
    script = """
        echo "$SHEPHERD_ROLE $SHEPHERD_AGENT $PWD" >> "$OUT/seen"
        touch made; echo working; echo grumbling >&2
        say done "left by $SHEPHERD_TICKET" '"remember": "Dates are UTC."'
    """
    shown = project.run("run", "demo", *agent(script)).stdout

    assert agent.started == ["one@1", "two@1"]
    assert agent.read("seen").splitlines() == [
        f"primary-agent 1 {project.root}",
        f"delegated-executor 1 {project.root}",
    ]
    first, second = agent.brief("one@1"), agent.brief("two@1")
    assert "Do one." in first and "Do two." not in first and "shepherd finish" not in first
    assert "left by one@1" in second and "Dates are UTC." in second
    assert "one@1 (primary-agent): done, self-reported" in shown
    assert "two@1 (delegated-executor): done, passed" in shown
    assert "cost unknown" in shown and "$0" not in shown and "complete: passed" in shown
    transcript = project.plan_dir / project.events("agent_ran")[0]["run"]["transcript"]
    assert transcript.read_text().startswith("working\n")
    assert transcript.with_name("stderr.log").read_text() == "grumbling\n"
    assert project.git("status", "--porcelain", "-uall").splitlines() == [
        "?? made",
        "?? shepherds/demo/shepherd.yaml",
    ]


def test_checks_and_guards_refuse_a_false_done(project, agent):
    project.plan({"id": "a", "checks": ["grep -q good out"], "write": ["out"]})
    script = """
        case $SHEPHERD_TICKET in
          a@1) echo bad > out;; a@2) echo good > out; touch stray;; a@3) rm stray;;
        esac; say done
    """
    project.run("run", "demo", *agent(script))
    assert outcomes(project) == ["refused", "refused", "done"]
    assert "grep -q good out" in agent.brief("a@2") and "stray" in agent.brief("a@3")


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo All done", "no usable result"),
        ("true", "no usable result"),
        ("say done; echo boom >&2; exit 3", "exit 3. boom"),
        ("say done; kill -KILL $$", "exit 137"),
        ("""say done "" '"result": {"questions": 5}'""", "no usable result"),
        ("head -c 20000000 /dev/zero", "limit"),
    ],
)
def test_an_agent_without_a_usable_result_has_failed(folder, agent, script, reason):
    folder.plan({"id": "a", **NO_RETRY})
    assert reason in folder.run("run", "demo", *agent(script), code=3).stdout
    assert outcomes(folder) == ["error"]


@pytest.mark.parametrize(
    "script",
    [
        r"""printf '\xef\xbb\xbf{"status": "done"}\r\n\r\n'""",
        r"""printf '\xff\xfe junk\n{"status": "done"}'""",
        "seq 100000; say done",
        "sleep 600 & say done",
    ],
)
def test_untidy_output_and_background_children_do_no_harm(folder, agent, script):
    folder.plan("a")
    folder.run("run", "demo", *agent(script))


def test_an_agent_need_not_read_a_long_brief(folder):
    folder.plan({"id": "a", "instructions": "word " * 100_000})
    folder.run("run", "demo", "--agent-cmd", """echo '{"status": "done"}'""")


def test_a_partial_plan_exits_1_and_again_without_an_agent(folder, agent):
    folder.plan({"id": "a", "on_error": "continue"})
    assert folder.json("run", *agent("say error"), code=1)["outcome"] == "partial"
    folder.run("run", "demo", env={**os.environ, "PATH": "/usr/bin:/bin"}, code=1)
    assert agent.started == ["a@1"]


def test_without_a_terminal_it_exits_3_saying_what_is_asked(folder, agent):
    folder.plan("a", {"id": "b", "gate": "May I?"})
    answer = folder.json("run", *agent(), code=3)
    assert (answer["state"], answer["requests"][0]["text"]) == ("waiting", "May I?")
    assert answer["spent"]["cost"] is None
    folder.approve()
    folder.run("run", *agent())
    assert agent.started == ["a@1", "b@1"]


@pytest.mark.process
def test_watch_starts_the_next_agent_when_the_user_answers(folder, agent):
    folder.plan("a")
    script = 'test $SHEPHERD_TICKET = a@1 && say blocked "Which colour?" || say done'
    with folder.start("run", "demo", "--watch", *agent(script)) as driver:
        assert any("Which colour?" in line for line in driver.stdout)
        folder.user("resume", note="Teal, please.")
        assert "complete: passed" in driver.stdout.read()
    assert driver.returncode == 0
    assert "Teal, please." in agent.brief("a@2")


def test_an_agent_cannot_answer_for_the_user_or_raise_the_budget(folder, agent):
    folder.plan("a")
    folder.run("run", "demo", *agent(f"'{SHEPHERD}' skip demo; echo $? > \"$OUT/code\"; say done"))
    assert agent.read("code") == "3"
    folder.plan("a", name="other")
    env = {**os.environ, "SHEPHERD_AGENT": "1"}
    folder.run("run", "other", *agent(), "--max-cost", "999", env=env, code=3)
    assert not folder.events("setting_recorded")


@pytest.mark.process
def test_a_report_outlasts_a_plan_edit_that_waits_for_the_user(folder, agent):
    folder.plan("a", "b")
    script = """
        test $SHEPHERD_TICKET = a@1 && sed -i.bak 's/Do b/Skip b/' shepherd.yaml; say done
    """
    with folder.start("run", "demo", "--watch", *agent(script)) as driver:
        until(lambda: agent.started and folder.events("agent_ran"))
        assert outcomes(folder) == []
        folder.approve()
        driver.communicate()
    assert (driver.returncode, agent.started) == (0, ["a@1", "b@1"])


def test_an_agent_that_closes_its_own_ticket_is_not_counted_twice(folder, agent):
    folder.plan("a", "b")
    folder.run("run", "demo", *agent(f"'{SHEPHERD}' finish . $SHEPHERD_TICKET; say error"))
    assert outcomes(folder) == ["done", "done"]


def test_a_command_that_is_not_found_spends_no_retry(folder, agent):
    folder.plan({"id": "a", **NO_RETRY})
    assert "no-such" in folder.run("run", "demo", "--agent-cmd", "./no-such", code=2).stderr
    folder.run("run", "demo", *agent())
    assert agent.started == ["a@1"]


def test_a_failed_sign_in_stops_at_once(folder, agent):
    folder.plan({"id": "a", **NO_RETRY})
    said = folder.run("run", "demo", *agent("echo expired >&2; exit 77"), code=3).stderr
    assert "sign-in" in said and "expired" in said
    assert (agent.started, outcomes(folder)) == (["a@1"], [])


def test_an_outage_backs_off_spends_no_retry_and_ends(folder, agent):
    folder.plan({"id": "a", **NO_RETRY})
    down = [*agent("exit 75"), "--outage-tries", "2"]
    assert "2 times in a row" in folder.run("run", "demo", *down, code=3).stderr
    assert "3 times in a row" in folder.run("run", "demo", *down, code=3).stderr
    first, second, _ = (event["run"] for event in folder.events("agent_ran"))
    assert second["ended_at"] - first["ended_at"] >= 2
    folder.run("run", "demo", *agent())
    assert agent.started == ["a@1"] * 4


def test_extra_arguments_and_the_model_reach_the_command(folder, agent):
    folder.plan("a", model="small")
    script = """printf '%s|' "$SHEPHERD_MODEL" "$@" > "$OUT/args"; say done"""
    extra = ["--agent-args", "--x=1 'two $words'", "--agent-args", "reviewer=--not-this"]
    folder.run("run", "demo", *agent(script), *extra)
    assert agent.read("args") == "small|--x=1|two $words|"


@pytest.mark.process
def test_piped_progress_is_plain_lines_with_the_latest_action(folder, agent):
    folder.plan("a")
    script = r"printf '\033[31mediting [bold]x\033[0m\n'; await go; say done"
    with folder.start("run", "demo", *agent(script)) as driver:
        line = next(line for line in driver.stdout if "editing" in line)
        agent.release("go")
        driver.stdout.read()
    assert re.fullmatch(r"a@1 \(primary-agent\): <?\d+s; editing \[bold]x\n", line)


@pytest.mark.parametrize(
    "flags",
    [
        ["--agent", "hal"],
        ["--agent", "boss=claude"],
        ["--agent", "claude", "--agent-cmd", "x"],
        ["--agent-cmd", " "],
        ["--agent-cmd", "x", "--max-cost", "1,50"],
        ["--agent-cmd", "x", "--max-cost", "nan"],
        ["--agent-cmd", "x", "--max-steps", "-1"],
        ["--agent-cmd", "x", "--max-time", "soon"],
        ["--agent-cmd", "x", "--agent-args", "'open"],
    ],
    ids=json.dumps,
)
def test_bad_flags_exit_2_and_record_nothing(folder, flags):
    folder.plan("a")
    assert folder.run("run", "demo", *flags, code=2).stderr
    assert not folder.journal.exists()


def test_a_review_without_a_valid_result_is_never_a_clean_round(project, agent):
    project.plan({"id": "judge", "role": "reviewer", "on_error": {"retries": 1}})
    said = project.run("run", "demo", *agent("say done Fine."), code=3).stdout
    assert outcomes(project) == ["error", "error"]
    assert "findings" in said and "No attempt was spent" not in said and "--result" not in said


def test_an_agent_that_deletes_the_journal_stops_the_run_until_it_is_repaired(project, agent):
    project.plan("a")
    project.commit()
    said = project.run("run", "demo", *agent("git clean -qfdx; sleep 0.5; say done"), code=4).stderr
    assert "repair" in said
    project.user("repair")
    project.run("run", "demo", *agent())
