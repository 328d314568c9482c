"""`shepherd status --watch`: the board, drawn again whenever the plan changes."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import ceil

from rich.text import Text

from task_shepherd.errors import NotNow
from task_shepherd.runner.store import Store
from task_shepherd.system.watch import watching
from task_shepherd.views.board import board
from task_shepherd.views.progress import Progress, glance
from task_shepherd.views.terminal import Screen

_FEWEST_ROWS = 3


def glances(store: Store) -> Iterator[Progress]:
    """One at once, then one for each change or slow poll, until the plan is complete."""
    with watching(store.plan.path) as sleep:
        while True:
            found = glance(store)
            yield found
            if found.situation.name == "complete":
                return
            sleep(None)
            if not store.plan.path.is_dir():
                raise NotNow(f"{store.plan.name} was archived or moved. `list --all` shows plans.")


def changes(store: Store) -> Iterator[Progress]:
    """For a pipe, where the mere passing of time is no news."""
    last = None
    for found in glances(store):
        status = found.situation
        news = status.seq, status.name, status.requests, status.activities
        if news != last:
            yield found
        last = news


def watch(store: Store, rows: int | None) -> None:
    screen = Screen()
    if not screen.console.is_terminal or screen.console.is_dumb_terminal:
        for found in changes(store):
            screen.print([*board(screen, found, rows), Text()])
        return
    last: Progress | None = None
    try:
        with screen.console.screen():
            for last in glances(store):
                _draw(Screen(), last, rows)
    finally:
        # The live screen goes when it ends, and the last board stays.
        if last:
            screen.print(board(screen, last, rows))


def _draw(screen: Screen, found: Progress, rows: int | None) -> None:
    """Folds the segments to the window. What still does not fit is left off at the bottom."""
    columns, height = screen.console.size

    def excess(lines: Sequence[Text]) -> int:
        return max(0, sum(_heights(lines, columns)) - height + 1)

    short = excess(board(screen, found, _FEWEST_ROWS)) > 0
    lines = board(screen, found, rows, short)
    if rows and excess(lines):
        fewer = max(_FEWEST_ROWS, min(rows, len(found.rows)) - excess(lines) - 1)
        lines = board(screen, found, fewer, short)
    fitting = sum(used < height for used in accumulate(_heights(lines, columns)))
    # One write, so that it does not flicker.
    with screen.console:
        screen.console.clear()
        screen.print(lines[:fitting])


def _heights(lines: Sequence[Text], columns: int) -> list[int]:
    return [max(1, ceil(line.cell_len / columns)) for line in lines]
