"""Which hosts cannot be used, and until when. The plans of one driver share this."""

import threading
import time
from typing import NamedTuple


class Pause(NamedTuple):
    host: str
    # The model that met the limit.
    model: str
    until: float


class HostPauses:
    """Any thread may call it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pauses: list[Pause] = []

    def add(self, pause: Pause) -> None:
        with self._lock:
            self._pauses = [*self._running(), pause]

    def longest(self, host: str) -> Pause | None:
        """The pause of this host that ends last, if any has not ended."""
        with self._lock:
            its = [pause for pause in self._running() if pause.host == host]
        return max(its, key=lambda pause: pause.until, default=None)

    def _running(self) -> list[Pause]:
        return [pause for pause in self._pauses if pause.until > time.time()]
