"""What the runner does for a task's own segments."""

from task_shepherd.kinds.review.actions import review_setup
from task_shepherd.kinds.task.actions import cleanup, start, verify

ACTIONS = {
    "pin_base": start.pin_base,
    "make_worktree": start.make_worktree,
    "check_base": start.check_base,
    "rebase": verify.rebase,
    "find_verify_skills": verify.find_verify_skills,
    "clean_up": cleanup.clean_up,
    "review_setup": review_setup,
}
