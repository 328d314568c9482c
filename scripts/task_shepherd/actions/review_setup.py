"""Read the review configuration, and see whether the skills that it names are installed."""

from contextlib import suppress
from pathlib import Path

from task_shepherd.actions import ActionContext
from task_shepherd.config.settings import Config, ensure_config, read_config
from task_shepherd.config.skills import find_skill, review_skills
from task_shepherd.engine.due import Facts
from task_shepherd.engine.review import skills
from task_shepherd.review.change import project_of
from task_shepherd.system.git.base import trunk_commit


def perform(context: ActionContext) -> Facts:
    """Empty where nothing has changed since it was last read."""
    project, wanted = project_of(context.plan, context.state), context.args["wanted"]
    if any(not each["asked"] and "" not in each["fallback"] for each in wanted.values()):
        # In a sandbox that forbids it, the question can still be answered for this plan.
        with suppress(OSError):
            ensure_config(project)
    config = read_config(project)
    chosen = {segment: _choice(project, config, each) for segment, each in wanted.items()}
    found = {"skills": chosen, "house_rules": config.house_rules, "escalate": config.escalate}
    if context.args.get("lone"):
        found["trunk"] = skills.setup(context.state).get("trunk") or trunk_commit(project)
    if not all(each["installed"] for each in chosen.values()):
        found["candidates"] = review_skills(project)
    return {} if found == skills.setup(context.state) else found


def _choice(project: Path, config: Config, wanted: Facts) -> Facts:
    name = wanted["asked"] or config.by_key()[wanted["key"]]
    name = skills.BUILTIN if name in wanted["fallback"] else name and skills.skill_name(name)
    own = name in (skills.BUILTIN, skills.NONE)
    skill = find_skill(project, name) if name and not own else None
    path = str(skill.path) if skill else ""
    return {"asked": wanted["asked"], "name": name, "installed": own or bool(skill), "path": path}
