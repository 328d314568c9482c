"""Which hosts cannot be used, and until when. The plans of one driver share this."""

import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

from task_shepherd.driver.options import AgentChoice


class Pause(NamedTuple):
    host: str
    # The model that met the limit.
    model: str
    until: float
    # A limit that lasts for hours may be one model's, so each model finds that out for itself.
    whole_host: bool = True
    # False for a hitch, which is waited out rather than handed to a fallback.
    moves_on: bool = True
    # What to tell the user, where waiting will not help.
    stop: str = ""


class HostPauses:
    """Any thread may call it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pauses: list[Pause] = []

    def add(self, pause: Pause) -> None:
        with self._lock:
            self._pauses = [*self._running(), pause]

    def of(self, choices: Sequence[AgentChoice]) -> list[Pause | None]:
        """For each of a step's choices, the pause that holds it back longest."""
        listed = {(choice.host.name, choice.model) for choice in choices}
        with self._lock:
            running = self._running()

        def holds(pause: Pause, choice: AgentChoice) -> bool:
            # Whoever lists two models of a host expects them to have limits of their own.
            shared = pause.whole_host and (pause.host, pause.model) not in listed
            return pause.host == choice.host.name and (shared or pause.model == choice.model)

        return [
            max((p for p in running if holds(p, choice)), key=lambda p: p.until, default=None)
            for choice in choices
        ]

    def _running(self) -> list[Pause]:
        return [pause for pause in self._pauses if pause.until > time.time()]
