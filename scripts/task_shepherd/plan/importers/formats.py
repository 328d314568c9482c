"""The formats that can be imported, in the order in which a file is tried against them."""

from typing import Protocol

from task_shepherd.plan.importers import (
    coord,
    kiro,
    openspec,
    ralph,
    speckit,
    superpowers,
    taskmaster,
)
from task_shepherd.plan.importers.source import Source
from task_shepherd.plan.importers.values import Found


class Format(Protocol):
    def recognises(self, source: Source) -> bool: ...

    def read(self, source: Source) -> Found: ...


FORMATS: dict[str, Format] = {
    "coord": coord,
    "ralph": ralph,
    "taskmaster": taskmaster,
    "superpowers": superpowers,
    "speckit": speckit,
    "kiro": kiro,
    "openspec": openspec,
}
