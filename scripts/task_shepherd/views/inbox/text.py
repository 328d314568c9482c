"""The inbox on a terminal."""

from collections.abc import Sequence
from itertools import compress

from rich.text import Text

from task_shepherd.engine.requests import Request
from task_shepherd.plan.directory import PlanDir
from task_shepherd.text import counted, one_line
from task_shepherd.views import board
from task_shepherd.views.inbox import words
from task_shepherd.views.inbox.entries import Entry, Inbox
from task_shepherd.views.requests import command, project_command, shown_request
from task_shepherd.views.terminal import Column, Screen, cell, cut, paragraphs, pasteable, toned

_COLUMNS = (
    Column("Plan"),
    Column("Needs"),
    Column("Size"),
    Column("Cautions", right=True),
    Column("Cost", right=True),
    Column("Proof"),
)


def inbox_text(screen: Screen, inbox: Inbox) -> list[Text]:
    """All of it, with the commands that answer."""
    return paragraphs(
        summary(screen, inbox),
        *(_with_commands(screen, each) for each in inbox.of("question", "finished")),
        troubles(screen, inbox.entries),
    )


def summary(screen: Screen, inbox: Inbox) -> list[Text]:
    return paragraphs(
        [toned(f"Inbox: {words.headline(inbox)}", "strong")],
        _table(screen, inbox.entries) if inbox.entries else [],
        screen.wrap(words.footing(inbox), "idle"),
    )


def _table(screen: Screen, entries: Sequence[Entry]) -> list[Text]:
    rows = [_cells(each) for each in entries]
    # The last column is the one that a narrow window cuts, so it stays even if it is empty.
    useful = [*(any(cells) for cells in zip(*(row[:-1] for row in rows), strict=True)), True]
    columns = _COLUMNS if any(row[-1] for row in rows) else (*_COLUMNS[:-1], Column(""))
    return screen.table(list(compress(columns, useful)), [list(compress(r, useful)) for r in rows])


def _cells(entry: Entry) -> list[Text]:
    first = [cell(entry.plan.name, "strong"), cell(*words.need(entry))]
    if entry.why == "unreadable":
        return [*first, *(Text() for _ in _COLUMNS[2:])]
    cautions = cell(str(len(words.cautions(entry)) or ""), "warn")
    return [
        *first,
        cell(entry.size.text),
        cautions,
        cell(entry.listed.price),
        cell(words.proof(entry)),
    ]


def _work(screen: Screen, entry: Entry, place: str = "") -> list[Text]:
    """A plan's name, goal, size, proof, cautions and cost."""
    word, tone = words.need(entry)
    title = Text.assemble(
        toned(place, "idle"), cell(entry.plan.name, "strong"), ": ", toned(word, tone)
    )
    goal = cell(entry.overview.status.state.plan.goal, "idle")
    lines = [cut(each, screen.width) for each in (title, goal) if each]
    lines += screen.wrap(words.facts(entry))
    lines += [line for each in words.proofs(entry) for line in screen.item(each)]
    if not any(map(_is_ship, entry.overview.status.requests)):
        cautions = (f"Caution: {each.line}" for each in words.cautions(entry))
        lines += [toned(line.plain, "warn") for each in cautions for line in screen.item(each)]
    if entry.why == "finished":
        lines += screen.wrap(words.whereabouts(entry))
        lines += map(pasteable, entry.take_over)
    return lines


def _is_ship(request: Request) -> bool:
    """That question has the cautions in its own text."""
    return request.ask.reason == "ship"


def _question(screen: Screen, entry: Entry, request: Request) -> list[Text]:
    return board.request_text(screen, shown_request(entry.overview.status.state, request))


def _keys(screen: Screen, offered: Sequence[tuple[str, str, str]]) -> list[Text]:
    """Each key with its verb and what that does."""
    width = max(len(verb) for _, verb, _ in offered)
    lines, last = [], ""
    for key, verb, does in offered:
        first, *rest = screen.wrap(does, "idle", indent=width + 7)
        lead = Text.assemble(toned(f"  {key}  ", "strong"), f"{verb:{width}}  ")
        lines += [first if key == last else lead + first[width + 7 :], *rest]
        last = key
    return lines


def _with_commands(screen: Screen, entry: Entry) -> list[Text]:
    lines = _work(screen, entry)
    if entry.why == "question":
        return [*lines, *board.requests(screen, entry.overview, None)]
    if entry.size.files:
        lines += [toned("To see what changed:", "idle"), pasteable(command("diff", entry.plan))]
    lines += board.second_thoughts(entry.overview)
    if entry.listed.source == "project" and not (entry.take_over or entry.pull_url):
        lines += [
            toned("To take it out of the inbox:", "idle"),
            pasteable(command("archive", entry.plan)),
        ]
    return lines


def troubles(screen: Screen, entries: Sequence[Entry]) -> list[Text]:
    """Stopped and unreadable plans, which no answer mends."""
    halts = (_halt(screen, each) for each in words.halts(entries))
    faults = (
        [
            toned(f"{one_line(each.plan.name)}: {each.listed.fault}", "bad"),
            *screen.wrap(str(each.listed.error), indent=2),
        ]
        for each in entries
        if each.why == "unreadable"
    )
    return paragraphs(*halts, *faults)


def _halt(screen: Screen, halt: words.Halt) -> list[Text]:
    lines = []
    for why, stopped in halt.reasons.items():
        names = ", ".join(one_line(each.plan.name) for each in stopped)
        lines += [*screen.wrap(f"Stopped: {names}", "bad"), *screen.wrap(why, indent=2)]
    return [*lines, toned("To go on:", "idle"), pasteable(halt.command)]


def card(
    screen: Screen,
    entry: Entry,
    request: Request | None,
    place: str,
    offered: Sequence[tuple[str, str, str]],
) -> list[Text]:
    """One stop of the walk-through: the work, the question if there is one, and the keys."""
    asked = _question(screen, entry, request) if request else []
    if request and _is_ship(request) and (count := len(words.cautions(entry))):
        # A pull request's text may have pushed them off the screen.
        asked += [Text(), toned(f"  Read the {counted(count, 'caution')} above first.", "warn")]
    return [Text(), *paragraphs(_work(screen, entry, place), asked, _keys(screen, offered))]


def parting(screen: Screen, inbox: Inbox, idle: Sequence[PlanDir], *, recount: bool) -> list[Text]:
    """After the walk-through. `idle` are the plans that were answered and have no driver."""
    count = [toned(f"Inbox: {words.headline(inbox)}", "strong")] if recount else []
    run = [
        toned("To go on with what you answered:", "idle"),
        pasteable(project_command("run", *idle)),
    ]
    lines = paragraphs(count, troubles(screen, inbox.entries), run if idle else [])
    return [Text(), *lines]
