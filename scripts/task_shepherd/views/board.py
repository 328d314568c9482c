"""The board of `shepherd status`: what needs the user, then the segments, then the totals."""

from rich.text import Text

from task_shepherd.briefs.branch import branch_commands
from task_shepherd.engine.requests import Request
from task_shepherd.text import one_line
from task_shepherd.views import commands, sentences, usage
from task_shepherd.views.asked import FINDING_COLUMNS, Asked, asked
from task_shepherd.views.folding import Fold, folded
from task_shepherd.views.progress import TONES, Progress, Row
from task_shepherd.views.terminal import Column, Screen, cell, cut, paragraphs, pasteable, toned
from task_shepherd.views.units import duration

_REQUESTS = 5
# Lines of a request's text.
_SHORT_TEXT, _LONG_TEXT = 6, 300
_COLUMNS = (
    Column("Segment"),
    Column("State"),
    Column("Attempts", right=True),
    Column("Time", right=True),
    Column("Cost", right=True),
    Column(""),
)


def board(screen: Screen, found: Progress, rows: int | None, short: bool = False) -> list[Text]:
    """With `rows` None, nothing is folded. `short` cuts the requests' texts, for a small window."""
    lines = folded(found.rows, rows or len(found.rows))
    table = [[_fold(each)] if isinstance(each, Fold) else _cells(found, each) for each in lines]
    return paragraphs(
        heading(screen, found),
        requests(screen, found, _SHORT_TEXT if short else _LONG_TEXT if rows else None),
        screen.table(_COLUMNS, table),
        _totals(screen, found, has_folds=len(lines) < len(found.rows)),
        _whats_next(screen, found),
    )


def heading(screen: Screen, found: Progress) -> list[Text]:
    _, tone = found.verdict
    name = cut(cell(found.situation.plan.name, "strong"), screen.width // 2)
    title = Text.assemble(name, ": ", toned(sentences.headline(found), tone))
    goal = found.situation.state.plan.goal
    return [cut(line, screen.width) for line in (title, cell(goal, "idle")) if line]


def requests(screen: Screen, found: Progress, lines: int | None = _LONG_TEXT) -> list[Text]:
    """With `lines` None, all of them in full."""
    wanted = found.situation.requests
    shown = wanted[:_REQUESTS] if lines else wanted
    parts = [_request(screen, found, each, lines) for each in shown]
    if more := len(wanted) - len(shown):
        parts.append([toned(f"And {more:,} more, which `status --all` shows.", "warn")])
    return paragraphs(*parts)


def _request(screen: Screen, found: Progress, request: Request, lines: int | None) -> list[Text]:
    shown = asked(found.situation.state, request)
    answers = commands.answers(found.situation.plan, request)
    text = _request_text(screen, shown)
    if lines and len(text) > lines:
        text[lines - 1 :] = [toned("  … Read the rest first: `status --all` shows it.", "warn")]
    return [
        *screen.wrap(f"Needs you: {shown.title}", "bad" if request.ask.blocks else "warn"),
        *text,
        *([toned("  Answer with:", "idle")] if answers else []),
        *map(pasteable, answers),
    ]


def _request_text(screen: Screen, shown: Asked) -> list[Text]:
    lines = screen.wrap(shown.lead, indent=2)
    if shown.findings:
        cells = [[*map(cell, each), Text()] for each in shown.findings]
        lines += screen.table([*map(Column, FINDING_COLUMNS), Column("")], cells, indent=2)
        lines += [Text(), *screen.wrap(shown.rest, indent=2)]
    output = shown.output.expandtabs().splitlines()
    return lines + [cut(toned(f"  | {line}", "idle"), screen.width) for line in output]


def _cells(found: Progress, row: Row) -> list[Text]:
    flaky = toned(", flaky" * row.flaky, "warn")
    return [
        cell(row.id),
        Text.assemble(toned(row.standing, TONES[row.standing]), flaky),
        cell(str(row.attempts or "")),
        cell(duration(row.seconds) if row.attempts else ""),
        cell(row.usage.price, "idle" if row.usage.cost is None else ""),
        cell(sentences.detail(found, row) or row.segment.title, "idle"),
    ]


def _fold(fold: Fold) -> Text:
    return toned(f"… {fold.summary}", "idle")


def _totals(screen: Screen, found: Progress, has_folds: bool) -> list[Text]:
    state = found.situation.state
    lines = screen.wrap(f"{found.tally}.{' --all lists every segment.' * has_folds}")
    if found.begun:
        lines += screen.wrap(sentences.spending(found, usage.total(state)))
    if limits := sentences.budget_use(state):
        lines += screen.wrap(f"Budget: {limits}.")
    if state.worktree:
        lines += screen.wrap(f"Branch: {state.worktree.branch}")
    return lines


def _whats_next(screen: Screen, found: Progress) -> list[Text]:
    status = found.situation
    if going_on := sentences.going_on(found):
        return [line for each in going_on for line in screen.wrap(one_line(each), "live")]
    if status.name == "ready":
        return [
            toned("The next step:", "idle"),
            pasteable(commands.command("next", status.plan)),
        ]
    complete = status.name == "complete"
    if taking := complete and branch_commands(status.plan, status.state):
        return [toned("To take the work over and tidy up:", "idle"), *map(pasteable, taking)]
    return []
