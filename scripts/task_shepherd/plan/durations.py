"""Times as people write them in plans and flags."""

import re

from task_shepherd.errors import BadInput

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_NUMBER = r"[0-9]{1,40}(?:\.[0-9]+)?"


def parse_duration(written: str | float) -> float:
    """Seconds from `90`, `90s`, `30m`, `2h` or `1h30m`."""
    if not isinstance(written, str):
        return written
    if not re.fullmatch(rf"{_NUMBER}|(?:{_NUMBER} ?[smhd] ?)+", written.strip()):
        raise BadInput(f"`{written}` is not a time. Write it as 90, 90s, 30m or 2h.")
    parts = re.findall(rf"({_NUMBER}) ?([smhd]?)", written)
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in parts)
    return int(seconds) if seconds == int(seconds) else seconds
