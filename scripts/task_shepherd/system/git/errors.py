"""How a call of git fails."""

from collections.abc import Sequence
from pathlib import Path

from task_shepherd.errors import NotNow, ShepherdError


class GitFailed(ShepherdError):
    def __init__(self, args: Sequence[str], cwd: Path, status: int, output: str) -> None:
        super().__init__(f"`git {' '.join(args)}` failed in {cwd}:\n{output}")
        self.status = status
        self.output = output


class RemoteUnreachable(NotNow):
    """A remote could not be read, which may pass."""
