"""What the runner does for a task's own segments."""

from task_shepherd.kinds.review.actions import review_setup
from task_shepherd.kinds.review.model.skills import LOOK_UP
from task_shepherd.kinds.task.actions import cleanup, start, verify
from task_shepherd.runner.actions import performs

ACTIONS = {
    "pin_base": start.pin_base,
    "make_worktree": start.make_worktree,
    "check_base": start.check_base,
    "rebase": verify.rebase,
    "find_verify_skills": verify.find_verify_skills,
    "clean_up": cleanup.clean_up,
    **dict([performs(LOOK_UP, review_setup)]),
}
