"""Where pull requests stand, read once and recorded nowhere."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from task_shepherd.forges.model import CiCheck, Forge
from task_shepherd.kinds.pulls.model.feedback import Standing, standing_of
from task_shepherd.kinds.pulls.model.remote import Site


class Status(NamedTuple):
    title: str
    standing: Standing
    checks: Sequence[CiCheck]

    def as_json(self) -> dict[str, Any]:
        checks = [{"name": each.name, "state": each.state, "url": each.url} for each in self.checks]
        obstacles = self.standing.obstacles
        return {
            "title": self.title,
            **self.standing._asdict(),
            "checks": checks,
            "obstacles": obstacles,
        }

    def as_text(self, site: Site) -> str:
        standing = self.standing
        unsettled = [each for each in self.checks if each.state not in ("passed", "skipped")]
        lines = [
            f"{site.name_of(standing.number).capitalize()}: {self.title}",
            standing.url,
            standing.summary,
            *(f"{check.state}: {check.name}" for check in unsettled),
        ]
        if standing.state == "open":
            lines.append(f"Unresolved threads: {standing.unresolved_threads}")
            obstacles = ", ".join(standing.obstacles)
            lines.append(f"Not ready to merge: {obstacles}." if obstacles else "Ready to merge.")
        return "\n  ".join(lines)


def status_of(forge: Forge, number: int) -> Status:
    progress = forge.progress(number)
    return Status(progress.pull.title, standing_of(progress), progress.checks)
