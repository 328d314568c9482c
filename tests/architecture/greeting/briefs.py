from task_shepherd.briefs.context import BriefContext

from .model import COMPOSE


def compose(context: BriefContext) -> list[str]:
    return ["Word a greeting, and return it as `text`."]


BRIEFS = {COMPOSE.name: compose}
