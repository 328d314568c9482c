"""How a call of git fails."""

from collections.abc import Sequence
from pathlib import Path

from task_shepherd.errors import NotNow, ShepherdError


class GitFailed(ShepherdError):
    def __init__(self, args: Sequence[str], cwd: Path, status: int, output: str) -> None:
        super().__init__(f"`git {' '.join(args)}` failed in {cwd}:\n{output}")
        self.status = status
        self.output = output


class GitBusy(NotNow):
    """Another git holds a lock, as one may that outlived its runner."""


class GitKilled(NotNow):
    """A signal ended git. That is no answer and nobody's failure, so it counts as a crash."""

    def __init__(self, args: Sequence[str], cwd: Path, signal: int) -> None:
        what = f"`git {' '.join(args)}` was ended by signal {signal} in {cwd}"
        super().__init__(f"{what}. No attempt was spent. Repeat the command.")


class RemoteUnreachable(NotNow):
    """A remote could not be read, which may pass."""


class HookRefused(GitFailed):
    """One of the repository's hooks ran to its end and said no."""

    def __init__(self, args: Sequence[str], cwd: Path, hook: str, output: str) -> None:
        super().__init__(args, cwd, 1, output)
        self.hook = hook


class NeedsUser(GitFailed):
    """A signer or hook wants what only a person can give. git may have stopped half-way."""

    def __init__(self, args: Sequence[str], cwd: Path, why: str) -> None:
        super().__init__(args, cwd, -1, why)
        self.args = (why,)
