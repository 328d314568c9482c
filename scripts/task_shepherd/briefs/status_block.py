"""A task's status block as text."""

from pathlib import Path

from task_shepherd.briefs.taking import taking_commands
from task_shepherd.briefs.words import say
from task_shepherd.engine.branch import merged_pull, status_block
from task_shepherd.engine.kinds.opening import is_task
from task_shepherd.engine.state import State
from task_shepherd.plan.directory import PlanDir


def status_text(state: State) -> str:
    """Empty for a plan with no worktree."""
    block = status_block(state)
    if block is None:
        return ""
    tests = f"{block.tests} ({'; '.join(block.checks)})" if block.checks else block.tests
    questions = "\n".join(block.open_questions) or "none"
    return say("task.status", **{**block._asdict(), "tests": tests}, questions=questions)


def branch_text(plan: PlanDir, state: State) -> str:
    """For the end of a run, when the worktree may be gone."""
    block = status_block(state)
    assert block
    pull = merged_pull(state)
    sentences = [
        say("task.merged", base=pull["base"], url=pull["url"])
        if pull
        else say("task.result", branch=block.branch, range=block.range),
        say("task.result-tests", tests=block.tests) if is_task(state) else "",
        say("task.still-there", worktree=block.worktree) if Path(block.worktree).exists() else "",
    ]
    text, commands = " ".join(filter(None, sentences)), taking_commands(plan, state)
    return "\n  ".join([f"{text}\n{say('task.take')}", *commands]) if commands else text
