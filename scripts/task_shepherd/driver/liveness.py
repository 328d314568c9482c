"""Whether a running agent still works, has finished without exiting, or has fallen silent."""

from collections.abc import Callable, Mapping
from enum import Enum

# After its result an agent may idle this long, and work this long, as on the user's own hooks.
GRACE_SECONDS = 10
BUSY_GRACE_SECONDS = 60
NOTICE_SECONDS = 5 * 60
# Longer than a host waits for a command or a model thinks.
LEAST_SILENCE_SECONDS = 15 * 60
_SAMPLE_SECONDS = 5
# Of one core. An idle host's timers use less.
_BUSY_SHARE = 0.05
# A gap this long between two looks means that the machine slept.
_SLEEP_SECONDS = 60


class Cut(Enum):
    """Why the driver ended an agent."""

    UNWANTED = "unwanted"
    TIME_UP = "time-up"
    FINISHED = "finished"
    SILENT = "silent"


class Liveness:
    """Counts only time in which the machine was awake."""

    def __init__(
        self,
        step_time: float,
        now: float,
        cpu_seconds: Callable[[], Mapping[int, float]],
        *,
        streams: bool,
    ) -> None:
        """`streams`: the agent reports as it works. If not, its silence proves nothing."""
        self._step_time, self._now, self._cpu_seconds = step_time, now, cpu_seconds
        self._longest_silence = max(LEAST_SILENCE_SECONDS, step_time / 4) if streams else step_time
        self._cpu: Mapping[int, float] = {}
        self._awake = self._spoke = self._worked = self._sampled = 0.0
        self._notice_after = min(NOTICE_SECONDS, step_time / 4)
        self._noticed = False
        self.asleep = 0.0

    def look(self, now: float, *, spoke: bool, finished: bool) -> Cut | None:
        gap, self._now = max(0, now - self._now), now
        if gap >= _SLEEP_SECONDS:
            self.asleep += gap
        else:
            self._awake += gap
        if spoke:
            self._spoke = self._worked = self._awake
            self._noticed = False
        if self._awake - max(self._sampled, self._spoke) >= _SAMPLE_SECONDS and self._is_busy():
            self._worked = self._awake
        quiet, idle = self._awake - self._spoke, self._awake - self._worked
        time_up = self._awake >= self._step_time
        if finished and (time_up or idle >= GRACE_SECONDS or quiet >= BUSY_GRACE_SECONDS):
            return Cut.FINISHED
        if time_up:
            return Cut.TIME_UP
        return Cut.SILENT if idle >= self._longest_silence else None

    def silence_to_tell(self) -> float | None:
        """How long the agent has been quiet, once for each long silence."""
        quiet = self._awake - self._spoke
        if self._noticed or quiet < self._notice_after:
            return None
        self._noticed = True
        return quiet

    def _is_busy(self) -> bool:
        before, self._cpu = self._cpu, self._cpu_seconds()
        since, self._sampled = self._awake - self._sampled, self._awake
        used = sum(max(0, cpu - before.get(pid, 0)) for pid, cpu in self._cpu.items())
        return bool(before) and used > _BUSY_SHARE * since
