"""What the user asked of this run."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

# With the pauses in `backoff.py`, these outlast a five-hour usage limit.
OUTAGE_TRIES = 30
STEP_SECONDS = 2 * 3600


class Options(NamedTuple):
    # By role, as in a plan; the key "default" serves the roles that are not named.
    agent: Mapping[str, str] = {}
    model: Mapping[str, str] = {}
    command: str = ""
    # By host or role; the key "default" adds to all.
    arguments: Mapping[str, Sequence[str]] = {}
    # None: as answered before.
    allow_shell: bool | None = None
    # The keys of `Budget` that were given. None lifts a limit.
    limits: Mapping[str, float | None] = {}
    jobs: int = 1
    watch: bool = False
    outage_tries: int = OUTAGE_TRIES
