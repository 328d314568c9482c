"""Reading what an agent program printed: its JSON, its usage, and how it closed its step."""

import json
import re
from collections.abc import Mapping
from typing import Final, Literal, NamedTuple

ClosingStatus = Literal["done", "error", "blocked"]
STATUSES: Final[tuple[ClosingStatus, ...]] = ("done", "error", "blocked")
_LIMIT = 2 * 2**20  # a note and a result, of 1 MB each
_OPENINGS_TRIED = 100


class ReportedUsage(NamedTuple):
    """Cost is in US dollars. None is unknown."""

    cost: float | None = None
    tokens: int | None = None

    def plus(self, other: "ReportedUsage") -> "ReportedUsage":
        tokens = _sum(self.tokens, other.tokens)
        return ReportedUsage(_sum(self.cost, other.cost), None if tokens is None else int(tokens))


def _sum(*amounts: float | None) -> float | None:
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if known else None


class Fields:
    """Typed reads from another program's JSON. A field of the wrong shape is absent."""

    def __init__(self, value: object) -> None:
        self.value = value

    @classmethod
    def parse(cls, line: str) -> "Fields":
        try:
            return cls(json.loads(line))
        except (ValueError, RecursionError):
            return cls(None)

    def __getitem__(self, key: str) -> "Fields":
        return Fields(self.value.get(key) if isinstance(self.value, dict) else None)

    def each(self) -> list["Fields"]:
        items = list(self.value.values()) if isinstance(self.value, dict) else self.value
        return [Fields(item) for item in items] if isinstance(items, list) else []

    @property
    def text(self) -> str:
        # JSON can spell half a surrogate pair, which no file can hold.
        return self.value.encode(errors="replace").decode() if isinstance(self.value, str) else ""

    @property
    def identifier(self) -> str:
        """Text that is safe to hand back to the host as an argument."""
        return self.text if re.fullmatch(r"\w[\w.-]{0,199}", self.text, re.ASCII) else ""

    @property
    def amount(self) -> float | None:
        if isinstance(self.value, bool) or not isinstance(self.value, int | float):
            return None
        return float(self.value) if 0 <= self.value < 1e15 else None


def token_count(*counts: Fields) -> int | None:
    total = _sum(*(count.amount for count in counts))
    return None if total is None else int(total)


def tool_action(tool: Fields, arguments: Fields) -> str:
    """Describe a tool call, as in `Bash: pytest -q`."""
    subjects = ("command", "file_path", "filePath", "pattern", "path", "url", "description")
    subject = next((arguments[key].text for key in subjects if arguments[key].text), "")
    return f"{tool.text}: {subject}" if subject else tool.text


_OPENING = re.compile(r'\{\s*"(?:status|note|result|remember|message)"')
_DECODER = json.JSONDecoder(strict=False)
_MARKUP = "`~*_ \t\r\n"
_FENCE = re.compile(r"(?:```+|~~~+)\w*")
# Words around an object that is shown rather than meant. A wrong guess costs only a correction.
_SHOWS = re.compile(
    r"\b(?:examples?|would|should|will|must|told|asks?|asked|says?|said|format|such as|like|e\.g"
    r"|prints?|printed|contains?|returns?|returned|expects?|quotes?|if|when|once)\b",
    re.IGNORECASE,
)
_TAKES_BACK = re.compile(
    r"\b(?:but|however|unfortunately|instead|actually|wait|cannot|can['\u2019]t|could ?n.?.t"
    r"|unable|yet|still|until|once|would|example|let me(?! know)|I(?:['\u2019]ll| will))\b",
    re.IGNORECASE,
)
_MOST_LINES_AFTER, _MOST_TEXT_AFTER = 2, 400


class Unusable(Exception):
    """The message completes "The agent gave no usable result: ..."."""


class Closing(NamedTuple):
    """The object with which an agent says how its step ended."""

    status: ClosingStatus
    note: str = ""
    result: Mapping[str, object] | None = None
    remember: tuple[str, ...] = ()
    # For the commit, where the runner makes one.
    message: str = ""


def closing_line(line: str) -> Closing:
    """Read the closing from a line that holds the object and nothing else."""
    _check_size(line)
    return _closing_from(Fields.parse(line))


def closing_of_message(message: str) -> Closing:
    """Read the closing at the end of a model's message, fenced or indented as it likes.

    A line or two may follow it. An object that is only quoted closes nothing.
    """
    _check_size(message)
    found, reached, fault = None, 0, ""
    for start in [match.start() for match in _OPENING.finditer(message)][-_OPENINGS_TRIED:]:
        # What starts within an earlier object, whole or cut short, is a piece of that.
        if start >= reached:
            try:
                value, reached = _DECODER.raw_decode(message, start)
                found = value if _is_meant(message[:start], message[reached:]) else None
                fault = ""
            except json.JSONDecodeError as error:
                found, reached, fault = None, error.pos, f"{error.msg} at line {error.lineno}"
            except (ValueError, RecursionError):
                found, reached = None, len(message)
    if fault:
        raise Unusable(f"its output did not end with valid JSON: {fault}")
    return _closing_from(Fields(found))


def _is_meant(before: str, after: str) -> bool:
    """Whether an object between these texts closes the message."""
    earlier, _, beside = before.rpartition("\n")
    beside = _FENCE.sub("", beside).strip(_MARKUP)
    after = _FENCE.sub("", after)
    if not after.strip(_MARKUP):
        sentence = re.split(r"[.!?]", beside)[-1]
        is_label = sentence.endswith(":") and not sentence.endswith('":')
        return not beside.startswith(">") and (
            not sentence or (is_label and not _SHOWS.search(sentence))
        )
    rest_of_line, _, following = after.partition("\n")
    following = following.strip(_MARKUP)
    lead_in = _FENCE.sub("", earlier[-1000:]).strip(_MARKUP).rpartition("\n")[2]
    return not (
        beside
        or rest_of_line.strip(_MARKUP)
        or following[0].islower()
        or following[0] in ",]}"
        or len(following) > _MOST_TEXT_AFTER
        or sum(bool(line.strip()) for line in following.splitlines()) > _MOST_LINES_AFTER
        or _TAKES_BACK.search(following)
        or _SHOWS.search(re.split(r"[.!?](?: |$)", lead_in)[-1])
    )


def _check_size(text: str) -> None:
    if len(text) > _LIMIT:
        raise Unusable("it is over the limit of 1 MB for a note or a result")


def _closing_from(fields: Fields) -> Closing:
    if not isinstance(fields.value, dict):
        raise Unusable('its output did not end with a JSON object such as {"status": "done"}')
    said = fields["status"].text.strip().lower()
    status = next((each for each in STATUSES if each == said), None)
    if status is None:
        raise Unusable('"status" must be "done", "error" or "blocked"')
    if not isinstance(fields["note"].value, str | None):
        raise Unusable('"note" must be text')
    result, facts = _result_from(fields["result"]), _facts_from(fields["remember"])
    return Closing(status, fields["note"].text, result, facts, fields["message"].text)


def _result_from(result: Fields) -> Mapping[str, object] | None:
    if isinstance((written := Fields.parse(result.text)).value, dict):
        result = written
    if not isinstance(result.value, dict | None):
        raise Unusable('"result" must be an object')
    try:
        json.dumps(result.value, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        raise Unusable('"result" holds a number or a character that JSON cannot store') from None
    return result.value


def _facts_from(remember: Fields) -> tuple[str, ...]:
    facts = remember.each() if isinstance(remember.value, list) else [remember]
    if not all(isinstance(fact.value, str | None) for fact in facts):
        raise Unusable('"remember" must be a text or a list of texts')
    return tuple(fact.text for fact in facts if fact.text)
