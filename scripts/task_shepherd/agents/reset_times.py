"""When a limit ends, from the words in which a host says so."""

import re
from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

_LEAD = r"(?:resets?|try again|retry)"
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_AMOUNT = r"(\d{1,7}(?:\.\d{1,12})?) ?(ms|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])"  # noqa: E501
_AFTER = re.compile(rf"{_LEAD} (?:in|after) (?:about )?((?:{_AMOUNT},? ?(?:and )?)+)", re.I)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_AT = re.compile(
    rf"{_LEAD} (?:at |on )?"
    rf"(?:(?P<weekday>{'|'.join(_DAYS)})[a-z]*,? )?"
    rf"(?:(?P<month>{'|'.join(_MONTHS)})[a-z]* (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?:\d{{4}},? )?)?"
    r"(?:at )?(?P<hour>\d\d?)(?=:\d\d|\s?[ap]m)(?::(?P<minute>\d\d))?\s?(?P<half>[ap]m)?"
    r"(?: \((?P<zone>\w[\w/+-]{0,60})\))?",
    re.I,
)
_STAMP = re.compile(rf"{_LEAD} (?:at |on )?(\d{{4}}-\d\d-\d\d[T ][\d:.]+\d(?:Z|[+-][\d:]+)?)", re.I)
# A time of day that is this little behind us means today: the limit is about to be lifted.
_JUST_PAST = timedelta(hours=1)


def reset_time(message: str, now: float) -> float | None:
    """The moment that the message names, as in `resets Mon 3pm (UTC)` or `try again in 2m5s`."""
    if after := _AFTER.search(message):
        amounts = re.findall(_AMOUNT, after[1].lower())
        return now + sum(
            float(n) * _UNITS[unit if unit == "ms" else unit[0]] for n, unit in amounts
        )
    try:
        if stamp := _STAMP.search(message):
            return datetime.fromisoformat(stamp[1].upper()).timestamp()
        return _next_such_moment(at, now) if (at := _AT.search(message)) else None
    except (ValueError, LookupError, OSError, OverflowError):
        # No such time, or no such zone.
        return None


def _next_such_moment(at: re.Match[str], now: float) -> float | None:
    zone: tzinfo | None = ZoneInfo(at["zone"]) if at["zone"] else None
    hour = int(at["hour"])
    if at["half"]:
        hour = hour % 12 + (12 if at["half"].lower() == "pm" else 0)
    earliest = datetime.fromtimestamp(now, zone) - _JUST_PAST
    first = earliest.replace(hour=hour, minute=int(at["minute"] or 0), second=0, microsecond=0)
    moments = (first + timedelta(days) for days in range(40))
    return next((m.timestamp() for m in moments if m >= earliest and _is_the_day(at, m)), None)


def _is_the_day(at: re.Match[str], moment: datetime) -> bool:
    if at["month"]:
        return (_MONTHS[moment.month - 1], moment.day) == (at["month"].lower(), int(at["day"]))
    return not at["weekday"] or _DAYS[moment.weekday()] == at["weekday"].lower()
