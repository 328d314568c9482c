"""The board of `shepherd status`: what needs the user, then the segments, then the totals."""

from rich.text import Text

from task_shepherd.engine.requests import Request
from task_shepherd.views import commands, telling, usage
from task_shepherd.views.folding import Fold, folded
from task_shepherd.views.progress import TONES, Progress, Row
from task_shepherd.views.terminal import Column, Screen, cell, cut, paragraphs, pasteable, toned
from task_shepherd.views.units import duration, one_line

_REQUESTS = 5
_COLUMNS = (
    Column("Segment", 26),
    Column("State", 20),
    Column("Attempts", 8, right=True),
    Column("Time", 8, right=True),
    Column("Cost", 10, right=True),
    Column(""),
)


def board(screen: Screen, found: Progress, rows: int | None) -> list[Text]:
    """With `rows` None, nothing is folded."""
    lines = folded(found.rows, rows or len(found.rows))
    table = [[_fold(each)] if isinstance(each, Fold) else _cells(found, each) for each in lines]
    return paragraphs(
        heading(screen, found),
        requests(screen, found, _REQUESTS if rows else None),
        screen.table(_COLUMNS, table),
        _totals(screen, found, has_folds=len(lines) < len(found.rows)),
        _whats_next(screen, found),
    )


def heading(screen: Screen, found: Progress) -> list[Text]:
    _, tone = found.verdict
    name = cut(cell(found.situation.plan.name, "strong"), screen.width // 2)
    title = Text.assemble(name, ": ", toned(telling.headline(found), tone))
    goal = found.situation.state.plan.goal
    return [cut(line, screen.width) for line in (title, cell(goal, "idle")) if line]


def requests(screen: Screen, found: Progress, most: int | None = None) -> list[Text]:
    asked = found.situation.requests
    lines = [line for each in asked[:most] for line in (Text(), *_request(screen, found, each))]
    if most and len(asked) > most:
        lines += [Text(), toned(f"{len(asked) - most} more requests: --all shows them.", "warn")]
    return lines[1:]


def _request(screen: Screen, found: Progress, request: Request) -> list[Text]:
    answers = commands.answers(found.situation.plan, request)
    title = f"Needs you: {telling.request_title(request)}"
    return [
        *screen.wrap(title, "bad" if request.ask.blocks else "warn"),
        *screen.wrap(request.ask.text, indent=2),
        *([toned("  Answer with:", "idle")] if answers else []),
        *map(pasteable, answers),
    ]


def _cells(found: Progress, row: Row) -> list[Text]:
    flaky = toned(", flaky" * row.flaky, "warn")
    return [
        cell(row.id),
        Text.assemble(toned(row.standing, TONES[row.standing]), flaky),
        cell(str(row.attempts or "")),
        cell(duration(row.seconds) if row.attempts else ""),
        cell(row.usage.price, "idle" if row.usage.cost is None else ""),
        cell(telling.detail(found, row) or row.segment.title, "idle"),
    ]


def _fold(fold: Fold) -> Text:
    return toned(f"… {fold.summary}", "idle")


def _totals(screen: Screen, found: Progress, has_folds: bool) -> list[Text]:
    state = found.situation.state
    lines = screen.wrap(f"{found.tally}.{' --all lists every segment.' * has_folds}")
    if found.begun:
        lines += screen.wrap(telling.spending(found, usage.total(state)))
    if limits := telling.budget_use(state):
        lines += screen.wrap(f"Budget: {limits}.")
    if state.worktree:
        lines += screen.wrap(f"Branch: {state.worktree.branch}")
    return lines


def _whats_next(screen: Screen, found: Progress) -> list[Text]:
    situation = found.situation
    if going_on := telling.going_on(found):
        return [line for each in going_on for line in screen.wrap(one_line(each), "live")]
    if situation.name == "ready":
        return [
            toned("The next step:", "idle"),
            pasteable(commands.command("next", situation.plan)),
        ]
    return []
