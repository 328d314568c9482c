"""Search a fix's diff for changes that an unsupervised run must bring to the user."""

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.engine.review import skills
from task_shepherd.review.change import project_of
from task_shepherd.review.sensitive import sensitive


def perform(context: ActionContext) -> Facts:
    # As they were before the fix, which therefore cannot edit them in its favour.
    globs = skills.setup(context.state).get("escalate", {})
    root = project_of(context.plan, context.state)
    return sensitive(root, context.args["before"], context.args["after"], globs)
