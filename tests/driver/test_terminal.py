"""`shepherd run` at a terminal."""

import os
import pty
import select
import shutil
from contextlib import contextmanager

import pytest

from scripted_model import Say, ScriptedModel, isolated_env, require
from task_shepherd.runner.sandbox.bubblewrap import why_unavailable

pytestmark = pytest.mark.process


class Screen:
    def __init__(self, descriptor):
        self._descriptor, self._unread = descriptor, b""

    def expect(self, text, answer=None):
        while text.encode() not in self._unread:
            assert select.select([self._descriptor], [], [], 120)[0], self._unread
            self._unread += os.read(self._descriptor, 4096)
        self._unread = self._unread.partition(text.encode())[2]
        if answer is not None:
            os.write(self._descriptor, f"{answer}\n".encode())


@contextmanager
def at_a_terminal(project, *flags, env=os.environ, code=0):
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    env = {**env, "TERM": "xterm", "COLUMNS": "100"}
    with project.start("run", project.name, *flags, env=env, **streams) as driver:
        os.close(theirs)
        try:
            yield Screen(ours)
            assert driver.wait(120) == code
        finally:
            driver.kill()
            os.close(ours)


def test_it_asks_and_goes_on(folder, agent):
    folder.plan({"id": "a", "gate": "May I begin?"})
    script = """
        test $SHEPHERD_TICKET = a@1 && say blocked "Which colour?" && exit
        echo "mixing [red]paint"; await go; say done
    """
    with at_a_terminal(folder, *agent(script)) as screen:
        screen.expect("May I begin?")
        screen.expect("Answer (approve, decline, later)", "")
        screen.expect("Answer (approve, decline, later)", "approve")
        screen.expect("Note", "")
        screen.expect("Which colour?")
        screen.expect("Answer (resume, skip, later)", "resume")
        screen.expect("Note", "Teal.")
        screen.expect("cost unknown so far; mixing [red]paint")
        agent.release("go")
        screen.expect("complete: passed")
    assert "Teal." in agent.brief("a@2")
    assert [event["via"] for event in folder.events("user_answered")] == ["terminal"] * 2


def test_the_user_may_leave_a_request_for_later(folder, agent):
    folder.plan({"id": "a", "gate": "May I begin?"})
    with at_a_terminal(folder, *agent(), code=3) as screen:
        screen.expect("Answer (", "later")
        screen.expect("it needs you")
    assert not agent.started and not folder.events("user_answered")


def test_shell_and_budget_are_asked_once_before_the_first_agent(folder, home):
    require("claude")
    folder.plan("a", "b")
    with ScriptedModel(lambda _: Say('{"status": "done"}')) as model:
        env = isolated_env(home, model)
        with at_a_terminal(folder, env=env, code=3) as screen:
            if not why_unavailable():
                screen.expect("in a sandbox?")
                screen.expect("[y/n]", "y")
            screen.expect("May claude run shell commands")
            screen.expect("[y/n]", "y")
            screen.expect("US dollars [none]", "lots")
            screen.expect("US dollars [none]", "$0.001")
            screen.expect("90m or 8h [none]", "")
            screen.expect("Agent: claude")
            screen.expect("The budget for cost is used up")
        with at_a_terminal(folder, "--max-cost", "5", env=env) as screen:
            screen.expect("complete: passed")
    assert len(model.requests) == 2
    settings = {each["key"]: each["value"] for each in folder.events("setting_recorded")}
    assert settings.get("sandbox") or why_unavailable()


def test_end_of_input_at_a_question_is_no_answer(folder, agent):
    folder.plan({"id": "a", "gate": "May I begin?"})
    with at_a_terminal(folder, *agent("say done"), code=3) as screen:
        screen.expect("Answer (approve, decline, later)", "\x04")
    assert folder.events("user_answered") == []


def test_resuming_at_the_prompt_makes_a_deleted_worktree_again(project, agent):
    project.plan("a", worktree={})
    worktree = project.next()["workdir"]
    shutil.rmtree(worktree)
    with at_a_terminal(project, *agent("echo a > a.txt; say done")) as screen:
        screen.expect("Answer (resume, later)", "resume")
        screen.expect("Note", "")
        screen.expect("again from shepherd/demo")
        screen.expect("complete: passed")
    assert project.git("show", "shepherd/demo:a.txt") == "a"


def test_at_a_terminal_all_plans_ask_before_any_agent_starts(project, agent):
    project.plan("a", name="free", worktree={})
    project.plan({"id": "a", "gate": "May I begin?"}, name="gated", worktree={})
    project.plan("a", name="needy", worktree={"setup": ["exit 9"]})
    project.name = "--all"
    with at_a_terminal(project, "-j", "2", *agent("await go; say done"), code=3) as screen:
        screen.expect("needy: Setting up the worktree")
        screen.expect("gated: It needs you.")
        screen.expect("Answer (", "approve")
        screen.expect("Note", "")
        screen.expect("needy: It needs you.")
        assert not agent.started
        screen.expect("Answer (", "later")
        screen.expect("You can leave.")
        screen.expect("Plans: 2 working, 1 for you")
        agent.release("go")
        screen.expect("3 plans: 2 passed, 1 needs you.")


def test_a_choice_of_skills_that_is_kept_answers_for_every_plan(project, agent):
    for name in "pq":
        project.run("new", name, "--task", "Do it.", "--check", "true")
    project.name = "--all"
    with at_a_terminal(project, *agent("say blocked Why?"), code=3) as screen:
        screen.expect("Answer (", "decide")
        screen.expect("Your decision", "builtin always")
        screen.expect("You can leave.")
        screen.expect("2 plans: 2 need you.")
    assert agent.started == ["implement@1"] * 2


def test_end_of_input_at_the_shell_question_ends_the_run_for_all_plans(folder, home):
    require("claude")
    folder.plan("a", name="p")
    folder.plan("a", name="q")
    folder.name = "--all"
    with ScriptedModel(lambda _: Say('{"status": "done"}')) as model:
        env = isolated_env(home, model)
        with at_a_terminal(folder, env=env, code=3) as screen:
            screen.expect("[y/n]", "\x04")
            screen.expect("no agent was started")
        with at_a_terminal(folder, "--no-sandbox", env=env, code=3) as screen:
            screen.expect("May claude run shell commands")
            screen.expect("[y/n]", "y")
            screen.expect("US dollars [none]", "0.001")
            screen.expect("90m or 8h [none]", "")
            screen.expect("2 plans: 1 passed, 1 stopped.")
    assert len(model.requests) == 1


@pytest.mark.external
def test_a_yes_to_the_sandbox_holds_for_every_plan_and_the_shell_only_as_asked(folder, home):
    require("claude")
    if why := why_unavailable():
        pytest.skip(why)
    for name, flag in {"shell": "--allow-shell", "bare": "--no-sandbox", "new": ""}.items():
        folder.plan({"id": "a", "gate": "May I?"}, name=name)
        if flag:
            folder.run("run", name, flag, "--agent-cmd", "true", code=3)
    with ScriptedModel(lambda _: Say('{"status": "done"}')) as model:
        env = isolated_env(home, model)
        with at_a_terminal(folder, "shell", "bare", "--until", "1h", env=env, code=3) as screen:
            screen.expect("in a sandbox?")
            screen.expect("[y/n]", "y")
            screen.expect("commands, in the sandbox")
            screen.expect("[y/n]", "y")
            screen.expect("commands, with your rights")
            screen.expect("[y/n]", "n")
            for _ in range(3):
                screen.expect("Answer (", "later")
            screen.expect("3 plans")
    chosen = {}
    for folder.name in ("new", "shell", "bare"):
        settings = {each["key"]: each["value"] for each in folder.events("setting_recorded")}
        chosen[folder.name] = settings.get("sandbox"), settings.get("allow-shell")
    assert chosen == {"new": (True, True), "shell": (True, True), "bare": (False, False)}
