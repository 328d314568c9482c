"""The board of `shepherd status`, drawn once or, with `--watch`, on every change."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, compress
from math import ceil

from rich.text import Text

from task_shepherd.briefs import remarks
from task_shepherd.briefs.branch import branch_commands
from task_shepherd.briefs.way_back import way_back
from task_shepherd.engine.chores import SETUP_TIME
from task_shepherd.engine.requests import Request
from task_shepherd.errors import NotNow
from task_shepherd.runner.commands import Hint
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.store import Store
from task_shepherd.system.watch import watching
from task_shepherd.text import one_line
from task_shepherd.views import sentences, usage
from task_shepherd.views.item_rows import progress_bar, with_items_folded
from task_shepherd.views.overview import TONES, Fold, Overview, Row, Tone, folded, read_overview
from task_shepherd.views.requests import (
    FINDING_COLUMNS,
    ShownRequest,
    answers,
    command,
    shown_request,
)
from task_shepherd.views.terminal import Column, Screen, cell, cut, paragraphs, pasteable, toned
from task_shepherd.views.usage import duration

_REQUESTS = 5
# Lines of a request's text.
_SHORT_TEXT, _LONG_TEXT = 6, 300
_FEWEST_ROWS = 3
_COLUMNS = (
    Column("Segment"),
    Column("State"),
    Column("Attempts", right=True),
    Column("Time", right=True),
    Column("Cost", right=True),
    Column("Files", right=True),
    Column("Lines"),
    Column(""),
)


def board(screen: Screen, overview: Overview, rows: int | None, short: bool = False) -> list[Text]:
    """Draw the board. With `rows` None nothing is folded. `short` cuts the requests' texts."""
    lines = folded(with_items_folded(overview), rows) if rows else list(overview.rows)
    changed = any(row.size.files for row in lines if isinstance(row, Row))
    return paragraphs(
        heading(screen, overview),
        _warning(screen, overview.warning),
        requests(screen, overview, _SHORT_TEXT if short else _LONG_TEXT if rows else None),
        _table(screen, overview, lines),
        *_remarks(screen, overview, (1 if short else remarks.MOST) if rows else None),
        _totals(screen, overview, has_folds=len(lines) < len(overview.rows)),
        _how_to_see_changes(overview) if changed and not short else [],
        _whats_next(screen, overview),
    )


def heading(screen: Screen, overview: Overview) -> list[Text]:
    _, tone = overview.verdict
    name = cut(cell(overview.status.plan.name, "strong"), screen.width // 2)
    title = Text.assemble(name, ": ", toned(sentences.headline(overview), tone))
    goal = overview.status.state.plan.goal
    return [cut(line, screen.width) for line in (title, cell(goal, "idle")) if line]


def _warning(screen: Screen, warning: Hint | None) -> list[Text]:
    return [*screen.wrap(warning.words, "warn"), pasteable(warning.command)] if warning else []


def requests(screen: Screen, overview: Overview, lines: int | None = _LONG_TEXT) -> list[Text]:
    """Draw the first requests, each cut to `lines`. With None, all of them in full."""
    wanted = overview.status.requests
    shown = wanted[:_REQUESTS] if lines else wanted
    parts = [_request(screen, overview, each, lines) for each in shown]
    if more := len(wanted) - len(shown):
        parts.append([toned(f"And {more:,} more, which `status --all` shows.", "warn")])
    return paragraphs(*parts)


def _request(screen: Screen, overview: Overview, request: Request, lines: int | None) -> list[Text]:
    shown = shown_request(overview.status.state, request)
    commands = answers(overview.status.plan, request)
    text = request_text(screen, shown)
    if lines and len(text) > lines:
        text[lines - 1 :] = [toned("  … Read the rest first: `status --all` shows it.", "warn")]
    return [
        *screen.wrap(f"Needs you: {shown.title}", "bad" if request.ask.blocks else "warn"),
        *text,
        *([toned("  Answer with:", "idle")] if commands else []),
        *(
            line
            for does, answer in zip(commands[::2], commands[1::2], strict=True)
            for line in (*screen.wrap(does, "idle", indent=4), pasteable(answer))
        ),
    ]


def request_text(screen: Screen, shown: ShownRequest) -> list[Text]:
    lines = screen.wrap(shown.lead, indent=2)
    if shown.findings:
        cells = [[*map(cell, each), Text()] for each in shown.findings]
        lines += screen.table([*map(Column, FINDING_COLUMNS), Column("")], cells, indent=2)
        lines += [Text(), *screen.wrap(shown.rest, indent=2)]
    output = shown.output.expandtabs().splitlines()
    return lines + [cut(toned(f"  | {line}", "idle"), screen.width) for line in output]


def _remarks(screen: Screen, overview: Overview, most: int | None) -> Iterator[list[Text]]:
    """The cautions and then the proofs, at most `most` of each."""
    state = overview.status.state
    parts: list[tuple[str, Tone, str, list[remarks.Remark]]] = [
        ("Cautions", "warn", "caution", remarks.plan_cautions(state)),
        ("What the checks show", "idle", "result", remarks.plan_proofs(state)),
    ]
    for title, tone, noun, found in parts:
        lines = remarks.at_most([each.line for each in found], most or len(found), noun)
        if lines:
            yield [toned(title, tone), *(part for line in lines for part in screen.item(line))]


def _how_to_see_changes(overview: Overview) -> list[Text]:
    return [toned("To see what changed:", "idle"), pasteable(command("diff", overview.status.plan))]


def _table(screen: Screen, overview: Overview, lines: Sequence[Row | Fold]) -> list[Text]:
    """The segments, without the columns that have nothing to say of any of them."""
    rows = [each for each in lines if isinstance(each, Row)]
    changed = any(row.size.files for row in rows)
    useful = {
        "Cost": any(row.usage.cost is not None for row in rows),
        "Files": changed,
        "Lines": any(row.size.plus_minus for row in rows),
    }
    kept = [useful.get(column.title, True) for column in _COLUMNS]
    table = []
    for each in lines:
        if isinstance(each, Fold):
            table.append([toned(f"… {each.summary}", "idle")])
            continue
        table.append(list(compress(_cells(overview, each), kept)))
        if each.items:
            # On a line of its own, since a narrow window drops the last column.
            bar = progress_bar(each.items, unicode=not screen.console.options.ascii_only)
            table.append([toned(f"  {bar}", TONES[each.label])])
    return screen.table(list(compress(_COLUMNS, kept)), table)


def _cells(overview: Overview, row: Row) -> list[Text]:
    flaky, size = toned(", flaky" if row.flaky else "", "warn"), row.size
    of_fixes = row.label in ("proven", "passed") and overview.status.state.has_fixes(row.id)
    return [
        cell(row.id),
        Text.assemble(
            toned(f"fixes {row.label}" if of_fixes else row.label, TONES[row.label]), flaky
        ),
        cell(str(row.attempts or "")),
        cell(duration(row.seconds) if row.attempts else ""),
        cell(row.usage.price, "idle" if row.usage.cost is None else ""),
        cell(f"{len(size.files):,}" if size.files else ""),
        cell(size.plus_minus),
        cell(sentences.detail(overview, row) or row.segment.title, "idle"),
    ]


def _totals(screen: Screen, overview: Overview, has_folds: bool) -> list[Text]:
    state = overview.status.state
    lines = screen.wrap(overview.tally + (". --all lists every segment." if has_folds else "."))
    if "suspended" in overview.counts:
        lines += screen.wrap(
            "What is suspended keeps its work, and goes on after the earlier step."
        )
    if overview.begun:
        lines += screen.wrap(sentences.spending(overview, usage.total(state)))
    if retries := sentences.retries(state):
        lines += screen.wrap(f"{retries} Lines are added up over the steps.")
    if seconds := SETUP_TIME.get(state):
        lines += screen.wrap(f"Set-up took {duration(seconds)}.")
    if limits := sentences.budget_use(state):
        lines += screen.wrap(f"Budget: {limits}.")
    if state.worktree:
        lines += screen.wrap(f"Branch: {state.worktree.branch}")
    return lines


def _whats_next(screen: Screen, overview: Overview) -> list[Text]:
    status = overview.status
    if stop := overview.stop:
        why = [line for each in stop.why.splitlines() for line in screen.wrap(each, "warn")]
        return [*why, toned("To go on:", "idle"), pasteable(stop.command)]
    if going_on := sentences.going_on(overview):
        return [line for each in going_on for line in screen.wrap(one_line(each), "live")]
    if status.name == "ready":
        return [toned("The next step:", "idle"), pasteable(command("next", status.plan))]
    if status.name == "complete" and (commands := branch_commands(status.plan, status.state)):
        return [toned("To take the work over and tidy up:", "idle"), *map(pasteable, commands)]
    return second_thoughts(overview)


def second_thoughts(overview: Overview) -> list[Text]:
    ways = way_back(overview.status, command)
    return [line for does, how in ways for line in (cell(does, "idle"), pasteable(how))]


def overviews(store: Store) -> Iterator[Overview]:
    """Yield one at once, then one for each change or slow poll, until the plan is complete."""
    with watching(store.plan.path) as sleep:
        while True:
            overview = read_overview(store)
            yield overview
            if overview.status.name == "complete":
                return
            sleep(None)
            if not store.plan.path.is_dir():
                raise NotNow(f"{store.plan.name} was archived or moved. `list --all` shows plans.")


def changes(store: Store) -> Iterator[Overview]:
    """Yield only those that differ by more than the passing of time, for a pipe."""
    last = None
    for overview in overviews(store):
        status = overview.status
        news = status.seq, status.name, status.requests, status.activities
        if news != last:
            yield overview
        last = news


def watch_board(
    store: Store, rows: int | None, warning: Callable[[PlanStatus], Hint | None]
) -> None:
    def warned(overview: Overview) -> Overview:
        return overview._replace(warning=warning(overview.status))

    screen = Screen()
    if not screen.console.is_terminal or screen.console.is_dumb_terminal:
        for overview in map(warned, changes(store)):
            screen.print([*board(screen, overview, rows), Text()])
        return
    last: Overview | None = None
    try:
        with screen.console.screen():
            for last in map(warned, overviews(store)):
                _draw(Screen(), last, rows)
    finally:
        # The live screen goes when it ends, and the last board stays.
        if last:
            screen.print(board(screen, last, rows))


def _draw(screen: Screen, overview: Overview, rows: int | None) -> None:
    """Fold the segments to the window. What still does not fit is left off at the bottom."""
    columns, height = screen.console.size

    def excess(lines: Sequence[Text]) -> int:
        return max(0, sum(_heights(lines, columns)) - height + 1)

    short = excess(board(screen, overview, _FEWEST_ROWS)) > 0
    lines = board(screen, overview, rows, short)
    if rows and excess(lines):
        fewer = max(_FEWEST_ROWS, min(rows, len(overview.rows)) - excess(lines) - 1)
        lines = board(screen, overview, fewer, short)
    fitting = sum(used < height for used in accumulate(_heights(lines, columns)))
    # One write, so that it does not flicker.
    with screen.console:
        screen.console.clear()
        screen.print(lines[:fitting])


def _heights(lines: Sequence[Text], columns: int) -> list[int]:
    return [max(1, ceil(line.cell_len / columns)) for line in lines]
