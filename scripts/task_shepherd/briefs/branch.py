"""The plan's branch in words: its status block, and how the user takes it over at the end."""

import shlex
from pathlib import Path

from task_shepherd.briefs.wording import say
from task_shepherd.engine.branch import StatusBlock, has_work, is_task, merged_pull, status_block
from task_shepherd.engine.state import State
from task_shepherd.plan.directory import PlanDir
from task_shepherd.system.git import refs
from task_shepherd.text import joined


def block_at(state: State, commit: str) -> StatusBlock | None:
    """The status block for that commit of the branch, or else for the last accepted one."""
    block = status_block(state)
    if not (block and state.worktree and commit):
        return block
    return block._replace(commit=commit, range=f"{state.worktree.base}..{commit}")


def status_text(state: State, commit: str = "") -> str:
    """The status block as text. Empty for a plan with no worktree."""
    block, accepted = block_at(state, commit), status_block(state)
    if not (block and accepted):
        return ""
    tests = _with_checks(state, block)
    if block.commit != accepted.commit:
        tests = say("branch.unaccepted", commit=accepted.commit[:12])
    questions = "\n".join(block.open_questions) or "none"
    return say("branch.status", block=block, tests=tests, questions=questions)


def status_line(state: State) -> str:
    """What the user needs of the status block after a step."""
    block = status_block(state)
    assert block
    tests = _with_checks(state, block)
    return say("branch.line", branch=block.branch, commit=block.commit[:12], tests=tests)


def _with_checks(state: State, block: StatusBlock) -> str:
    checks = "; ".join(block.checks)
    return joined(" ", _tests(state, block), f"({checks})" if checks else "")


def _tests(state: State, block: StatusBlock) -> str:
    """The verdict, marked if a step has changed the files since the checks last passed."""
    final = state.last_content
    earlier = final and any((run, final) not in state.passes for run in block.checks)
    return "passed on earlier files only" if block.tests == "passed" and earlier else block.tests


def branch_text(plan: PlanDir, state: State) -> str:
    """Where the work is once the plan has ended, when the worktree may be gone."""
    block = status_block(state)
    assert block
    pull = merged_pull(state)
    sentences = [
        say("branch.merged", base=pull.base, url=pull.url) if pull else _place(plan, state, block),
        say("branch.result-tests", tests=_tests(state, block)) if is_task(state) else "",
        say("branch.still-there", worktree=block.worktree) if Path(block.worktree).exists() else "",
    ]
    text, commands = joined(" ", *sentences), branch_commands(plan, state)
    return "\n  ".join([f"{text}\n{say('branch.take')}", *commands]) if commands else text


def _place(plan: PlanDir, state: State, block: StatusBlock) -> str:
    """By what git says now, since the user may have merged the branch or removed it."""
    root, commit = plan.checkout.root if plan.checkout else None, block.commit[:12]
    if root and has_work(state) and refs.is_ancestor(root, block.commit, "HEAD"):
        return say("branch.in-checkout", branch=block.branch, commit=commit)
    if root and not refs.branch_tip(root, block.branch):
        return say("branch.removed", branch=block.branch, commit=commit)
    return say("branch.result", branch=block.branch, commit=commit)


def branch_commands(plan: PlanDir, state: State) -> list[str]:
    """The commands that take the work over, less those that the user has run already."""
    worktree = state.worktree
    if not (worktree and worktree.branch and plan.checkout):
        return []
    if not has_work(state) or any(state.traits(each).delivers for each in state.plan.segments):
        return []
    unmerged = refs.is_unmerged(plan.checkout.root, worktree.branch)
    commands = [["git", "merge", worktree.branch]] if unmerged else []
    if Path(worktree.root).exists():
        commands.append(["git", "worktree", "remove", worktree.root])
    return [shlex.join(each) for each in commands]
