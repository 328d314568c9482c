"""The table of forges."""

from collections.abc import Callable

from task_shepherd.forges.github.adapter import GitHub
from task_shepherd.forges.gitlab.adapter import GitLab
from task_shepherd.forges.model import Forge, Repository

_ADAPTERS: dict[str, Callable[[Repository], Forge]] = {"github": GitHub, "gitlab": GitLab}


def connect(repository: Repository) -> Forge:
    return _ADAPTERS[repository.forge](repository)
