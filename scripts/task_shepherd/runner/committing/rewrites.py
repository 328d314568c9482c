"""Remembering which uncommitted edits a check or a hook made, for the runner to commit them.

Otherwise a formatter's work in `check`, or in a `finish` that was killed, would pass for an edit
that the agent forgot to commit.
"""

import json
from collections.abc import Mapping
from contextlib import suppress

from task_shepherd.runner.checkpoints.model import Changes
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_shepherd.system.files import file_name, read_if_there, replace_file
from task_shepherd.system.git.files import uncommitted


class Rewrites:
    def __init__(self, checkpoints: Checkpoints, ticket_id: str) -> None:
        self._checkpoints, self._ticket = checkpoints, ticket_id
        name = f"{file_name(str(checkpoints.root))}.rewrites"
        self._file = checkpoints.plan.run_dir / "cache" / name
        saved = {}
        with suppress(ValueError):
            saved = json.loads(read_if_there(self._file) or b"{}")
        self._digests: dict[str, str] = saved.get("digests", {})
        # While checks or hooks run: what the agent had left uncommitted before them.
        self._dirty: list[str] | None = (
            saved.get("dirty") if saved.get("ticket") == ticket_id else None
        )

    def expect(self) -> None:
        """Say that checks or hooks are about to run, in case the runner does not outlive them."""
        checkpoints, dirty = self._checkpoints, list(uncommitted(self._checkpoints.root))
        if dirty:
            loose = checkpoints.uncommitted(checkpoints.take())
            if self._dirty is not None:
                # The last ones were cut short. What they may have written is checked like the rest.
                self._digests |= {
                    p: c.new for p, c in loose.items() if c.old and p not in self._dirty
                }
            dirty = self.agents_own(loose)
        self._save({}, dirty)

    def add(self, digests: Mapping[str, str]) -> None:
        """Say that they have ended, and left these files."""
        if digests or self._dirty is not None:
            self._save(digests, None)

    def agents_own(self, loose: Changes) -> list[str]:
        """Those of the uncommitted files that are not as a check or hook left them."""
        return [path for path, change in loose.items() if self._digests.get(path) != change.new]

    def _save(self, digests: Mapping[str, str], dirty: list[str] | None) -> None:
        self._digests |= digests
        self._dirty = dirty
        saved = {"ticket": self._ticket, "digests": self._digests, "dirty": dirty}
        replace_file(self._file, json.dumps(saved).encode())
