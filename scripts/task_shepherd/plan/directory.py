"""Where the files of one plan are."""

import os
from pathlib import Path
from typing import Final, NamedTuple

from task_shepherd.system.files import read_if_there, replace_file
from task_shepherd.system.git.checkouts import Checkout, checkout_around

JOURNAL_FILE: Final = "journal.jsonl"
RUN_DIR: Final = ".run"
# Holds the plan's directory for a program that may not write there, but for one folder.
CONFINED_MARK: Final = "SHEPHERD_CONFINED"
CONFINED_RUN_DIR: Final = f"{RUN_DIR}/confined"
_ORIGIN = "origin"


class PlanDir(NamedTuple):
    path: Path
    checkout: Checkout | None

    @classmethod
    def at(cls, path: Path) -> "PlanDir":
        path = path.resolve()
        return cls(path, checkout_around(path))

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def journal(self) -> Path:
        return self.path / JOURNAL_FILE

    @property
    def confined(self) -> bool:
        """Whether this process runs in a sandbox, where nothing can be recorded."""
        return os.environ.get(CONFINED_MARK) == str(self.path)

    @property
    def run_dir(self) -> Path:
        return self.path / (CONFINED_RUN_DIR if self.confined else RUN_DIR)

    @property
    def begun_mark(self) -> Path:
        """Tells a lost journal from a new plan where there is no recovery copy."""
        return self.run_dir / "begun"

    @property
    def journal_copy(self) -> Path | None:
        """Under the git directory, which `git clean` spares, by the plan's place in a checkout."""
        if self.checkout is None:
            return None
        place = self.path.relative_to(self.checkout.root)
        return recovery_root(self.checkout) / place / JOURNAL_FILE

    @property
    def begun(self) -> bool:
        return self.journal.exists() or bool(self.journal_copy and self.journal_copy.exists())

    def workdir(self, setting: str) -> Path:
        """Where a plan with this `workdir` key works when it has no worktree."""
        if setting:
            return (self.path / setting).resolve()
        return self.checkout.root if self.checkout else self.path

    def record_origin(self) -> None:
        """Note which worktree the plan is in, relatively, so that the project can be moved."""
        if self.checkout and self.journal_copy:
            origin = os.fsencode(os.path.relpath(self.path, self.checkout.common_dir))
            if read_if_there(file := self.journal_copy.with_name(_ORIGIN)) != origin:
                replace_file(file, origin)

    def original(self) -> "PlanDir":
        """The plan under way of which this is a copy in another worktree, or else itself."""
        if self.checkout and self.journal_copy:
            origin = read_if_there(self.journal_copy.with_name(_ORIGIN))
            path = (self.checkout.common_dir / os.fsdecode(origin)).resolve() if origin else None
            if path and path != self.path and self.journal_copy.exists():
                other = PlanDir.at(path)
                if other.journal_copy == self.journal_copy:
                    return other
        return self


def recovery_root(checkout: Checkout) -> Path:
    return checkout.common_dir / "task-shepherd" / "recovery"
