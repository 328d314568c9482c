"""The brief for trying the final code."""

from pathlib import Path

from task_shepherd.briefs import implementer
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.words import bullets, say
from task_shepherd.engine.kinds.verify import REOPENINGS
from task_shepherd.system.checkouts import checkout_around

_SKILLS = (".*/skills/verify-*/SKILL.md", ".*/skills/verify/SKILL.md", "skills/verify-*/SKILL.md")


def sections(context: BriefContext) -> list[str]:
    changes = context.step.facts.get("changes")
    return [
        *implementer.sections(context),
        say("task.verify", how=_how(context)),
        say("task.verify-again", changes=changes, most=REOPENINGS) if changes else "",
    ]


def _how(context: BriefContext) -> str:
    skills = say("task.verify-skills", skills=listed) if (listed := _skills(context)) else ""
    told = "\n".join(filter(None, [context.segment.instructions, skills]))
    return told or say("task.verify-documented")


def _skills(context: BriefContext) -> str:
    """The user's checkout comes last, for a skill that git does not track."""
    workdirs = (context.workdir, context.plan.workdir(context.state.plan.workdir))
    found: dict[str, Path] = {}
    for workdir in workdirs:
        checkout = checkout_around(workdir)
        for folder in (workdir, checkout.root if checkout else workdir):
            for path in sorted(path for glob in _SKILLS for path in folder.glob(glob)):
                found.setdefault(path.parent.name, path)
    return bullets(f"{name}: {path}" for name, path in found.items())
