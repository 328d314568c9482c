"""Find the project's own skills for verifying a change."""

from pathlib import Path

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.system.git.checkouts import checkout_around

_SKILLS = (".*/skills/verify-*/SKILL.md", ".*/skills/verify/SKILL.md", "skills/verify-*/SKILL.md")


def perform(context: ActionContext) -> Facts:
    """The user's checkout comes last, for a skill that git does not track."""
    found: dict[str, str] = {}
    for workdir in (context.workdir(), context.plan.workdir(context.state.plan.workdir)):
        checkout = checkout_around(workdir)
        for path in (*_skills_in(workdir), *_skills_in(checkout.root if checkout else workdir)):
            found.setdefault(path.parent.name, str(path))
    return {"skills": found}


def _skills_in(folder: Path) -> list[Path]:
    return sorted(path for glob in _SKILLS for path in folder.glob(glob))
