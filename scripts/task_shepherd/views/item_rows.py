"""The items of a `foreach` segment, folded into that segment's line on the board."""

from collections import defaultdict
from collections.abc import Sequence

from task_shepherd.views import usage
from task_shepherd.views.overview import Overview, Row

_BAR_WIDTH = 10
_ITEMS_SHOWN = 5


def with_items_folded(overview: Overview) -> list[Row]:
    """The rows, with only those items that go on now or went wrong."""
    items: dict[str, list[Row]] = defaultdict(list)
    for row in overview.rows:
        items[row.segment.item_of].append(row)
    rows = []
    for row in items[""]:
        own = items.get(row.id, [])
        notable = sorted((e for e in own if e.remarkable), key=lambda each: each.progress.finished)
        rows += [_summed(overview, row, own), *notable[:_ITEMS_SHOWN]] if own else [row]
    return rows


def progress_bar(rows: Sequence[Row], *, unicode: bool) -> str:
    """How many of the items are done, as in `████░░░░░░ 9/23 items, 1 failed`."""
    total = sum(len(row.segment.items) for row in rows)
    done, failed = (
        sum(len(row.segment.items) for row in rows if row.state == state)
        for state in ("done", "failed")
    )
    full, empty = "█░" if unicode else "#-"
    bar = (full * (_BAR_WIDTH * done // total)).ljust(_BAR_WIDTH, empty)
    return f"{bar} {done:,}/{total:,} items" + (f", {failed:,} failed" if failed else "")


def _summed(overview: Overview, row: Row, items: list[Row]) -> Row:
    state = overview.status.state
    ids = {each.id for each in items}
    ids.update(batch for batch, owner in state.split_batches.items() if owner == row.id)
    tickets = [ticket for each in ids for ticket in state.progress[each].all_tickets().values()]
    runs = [each for each in state.agent_runs if each.segment in ids]
    return row._replace(
        label="active" if row.label == "pending" and tickets else row.label,
        seconds=sum(each.seconds for each in items),
        usage=usage.usage(tickets, runs),
        items=items,
    )
