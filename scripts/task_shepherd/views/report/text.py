"""The report for a terminal."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from task_shepherd.views import board, sentences, usage
from task_shepherd.views.report import digest
from task_shepherd.views.report.data import Report
from task_shepherd.views.report.digest import Fact, Section
from task_shepherd.views.terminal import Screen, paragraphs, toned

_LABEL = len("Verification  ")


def report_text(screen: Screen, report: Report) -> list[Text]:
    found = report.progress
    totals = [Fact("Segments", found.tally)]
    if found.begun:
        totals.append(Fact("Spent", sentences.spending(found, usage.total(report.state))))
    return paragraphs(
        board.heading(screen, found),
        board.requests(screen, found),
        list(_facts(screen, [*digest.outcome_facts(report), *totals])),
        *(list(_section(screen, section)) for section in digest.sections(report)),
    )


def _facts(screen: Screen, facts: Sequence[Fact]) -> Iterator[Text]:
    for fact in facts:
        whole = [toned(" " * _LABEL + fact.text)]
        first, *rest = whole if fact.literal else screen.wrap(fact.text, indent=_LABEL)
        yield Text.assemble(toned(fact.label.ljust(_LABEL), "idle"), first[_LABEL:])
        yield from rest


def _section(screen: Screen, section: Section) -> Iterator[Text]:
    yield toned(section.title, "strong")
    for item in section.items:
        yield from screen.wrap(item.title + f" ({item.aside})" * bool(item.aside), indent=2)
        yield from screen.wrap(item.text, indent=6)
