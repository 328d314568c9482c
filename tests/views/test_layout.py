from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from task_shepherd.engine.progress import SegmentProgress
from task_shepherd.plan.model import Segment
from task_shepherd.views.overview import TONES, Fold, Row, folded
from task_shepherd.views.page import charts
from task_shepherd.views.page.charts import timeline
from task_shepherd.views.report.data import read_report
from task_shepherd.views.usage import usage
from views_support import Clock, store_of


def row(name, label="pending", needs=()):
    progress = SegmentProgress(name, [], 0)
    return Row(Segment(name, needs), progress, "pending", "pending", label, 0, usage([], []))


@settings(max_examples=60)
@given(st.lists(st.sampled_from(list(TONES)), min_size=1, max_size=60), st.integers(3, 25))
def test_folding_loses_no_segment_and_keeps_to_its_height(labels, most):
    rows = [row(str(number), label) for number, label in enumerate(labels)]
    lines = folded(rows, most)
    assert len(lines) <= most
    assert [r for line in lines for r in (line.rows if isinstance(line, Fold) else [line])] == rows


@settings(max_examples=60)
@given(st.lists(st.sets(st.integers(0, 11), max_size=3), min_size=1, max_size=12))
def test_a_graph_is_drawn_left_to_right_with_no_node_on_another(wanted):
    rows = [row("first"), row("apart")] + [
        row(str(number), needs=[str(need) for need in needs if need < number])
        for number, needs in enumerate(wanted)
    ]
    drawing = charts.drawing(rows[::-1])
    lefts = {node.row.id: node.x for node in drawing.nodes}
    assert all(lefts[need] < lefts[each.id] for each in rows for need in each.segment.needs)
    assert all(0 <= node.y <= drawing.height - charts.NODE_HEIGHT for node in drawing.nodes)
    for one, other in combinations(drawing.nodes, 2):
        assert one.x != other.x or abs(one.y - other.y) >= charts.NODE_HEIGHT


def test_a_need_that_another_implies_gets_no_edge():
    rows = [row("a"), row("b", needs=["a"]), row("c", needs=["a"]), row("d", needs=["a", "b", "c"])]
    assert len(charts.drawing(rows).edges) == 4


def test_a_night_of_waiting_does_not_squash_the_work(plain_plan, monkeypatch):
    clock = Clock(monkeypatch)
    plain_plan.plan("a", "b")
    for seconds in (100, 300):
        plain_plan.next(), clock.wait(seconds), plain_plan.step(), clock.wait(12 * 3600)
    drawn = timeline(read_report(store_of(plain_plan)))
    spans = [span for lane in drawn.lanes for span in lane.spans]
    places = [(round(drawn.place(span.start)), round(drawn.place(span.end))) for span in spans]
    assert places == [(0, 24), (29, 100)]
    assert [round(until - since) for since, until in drawn.pauses] == [12 * 3600]
