"""What the journal says of the last `shepherd run` that had the plan."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from task_shepherd.engine.events import DriverStarted, DriverStopped, StopReason, StoredEvent


class DriverRecord(NamedTuple):
    # Those of `run`, to start it again.
    arguments: Sequence[str]
    since: float
    # When it stopped, or else when it started.
    at: float
    # Empty until a stop is recorded.
    reason: StopReason | Literal[""] = ""
    note: str = ""
    # Since then an agent has gone on with `next`.
    taken_over: bool = False


def started(event: DriverStarted) -> DriverRecord:
    return DriverRecord(event.get("arguments", ()), event.get("since", event["at"]), event["at"])


def stopped(record: DriverRecord | None, event: DriverStopped) -> DriverRecord:
    arguments, since = (record.arguments, record.since) if record else ((), event["at"])
    return DriverRecord(arguments, since, event["at"], event["reason"], event.get("note", ""))


def after(record: DriverRecord, event: StoredEvent) -> DriverRecord:
    """Notice work on a ticket that is not the driver's."""
    if event["type"] == "ticket_begun":
        return record._replace(taken_over=not event.get("driven"))
    if record.reason and event["type"] == "ticket_claimed":
        return record._replace(taken_over=True)
    return record
