import pytest

from task_shepherd.plan.graph import graph_problems, side_by_side
from task_shepherd.plan.model import plan_from
from task_shepherd.plan.order import waves


def plan(*segments, **keys):
    return plan_from({"segments": list(segments), **keys})


def segment(name, needs=(), **keys):
    return {"id": name, "needs": list(needs), "criteria": ["it works"], **keys}


def messages(*segments, **keys):
    return [problem.message for problem in graph_problems(plan(*segments, **keys))]


DIAMOND = [
    segment("top", write=["**"]),
    segment("left", ["top"], write=["left/**"]),
    segment("right", ["top"], write=["right/**"]),
    segment("bottom", ["left", "right"], write=["**"]),
]


def test_each_cycle_is_named_without_bystanders():
    found = messages(
        segment("a", ["c"]),
        segment("b", ["a"]),
        segment("c", ["b"]),
        segment("after", ["a"]),
        segment("own", ["own"]),
    )
    assert sorted(text.split(": ")[1].split(".")[0] for text in found) == [
        "a -> c -> b -> a",
        "own -> own",
    ]


def test_a_cycle_through_the_default_need_says_so():
    [message] = messages(segment("a", ["b"]), {"id": "b", "criteria": ["x"]})
    assert "'b' needs the segment before it" in message


def test_an_unknown_need_gets_the_nearest_spelling():
    [problem] = graph_problems(plan(segment("export"), segment("docs", ["exprot"])))
    assert (problem.segment, problem.key, problem.warning) == ("docs", "needs", False)
    assert "Did you mean 'export'?" in problem.message


def test_scopes_may_overlap_along_the_order():
    assert messages(*DIAMOND) == []


def test_an_overlap_names_both_segments_and_a_file():
    [message] = messages(*DIAMOND, segment("extra", ["left"], write=["right/new.py"]))[:1]
    assert "'extra'" in message
    assert "right/new.py" in message


@pytest.mark.parametrize(
    "first",
    [
        {},
        {"write": []},
        {"write": ["src/**", "!src/api/**"]},
        {"write": ["src/**"], "protect": ["src/api/"]},
        {"write": ["src/**"], "imported_done": True},
    ],
)
def test_no_overlap_where_one_cannot_write_beside_the_other(first):
    assert messages(segment("a", **first), segment("b", write=["src/api/**"])) == []


def test_a_partial_exclusion_leaves_the_overlap():
    first = segment("a", write=["src/**", "!*.md"], protect=["src/api/old.py"])
    assert len(messages(first, segment("b", write=["src/api/**"]))) == 1


def test_reports_are_bounded():
    found = messages(*(segment(f"s{n}", write=["src/**"]) for n in range(2000)))
    assert len(found) == 21
    assert found[-1].endswith("not listed.")


def test_only_work_that_nothing_judges_is_warned_of():
    segments = [{"id": "a"}, {"id": "b", "write": []}, {"id": "c", "kind": "review"}]
    assert [(p.segment, p.warning) for p in graph_problems(plan(*segments))] == [
        ("a", True),
        ("b", True),
    ]
    assert [p.segment for p in graph_problems(plan(*segments, checks=[{"run": "true"}]))] == ["b"]


def test_a_reviewer_that_means_to_write_is_warned_of():
    [problem] = graph_problems(plan(segment("judge", role="reviewer", write=["a/**"])))
    assert (problem.key, problem.warning) == ("write", True)


def test_worktrees_are_for_plans_with_parallel_writers():
    reader = segment("reader", ["top"], role="reviewer")
    assert side_by_side(plan(*DIAMOND, reader, segment("alone"))) == [
        "left",
        "right",
        "bottom",
        "reader",
    ]
    assert side_by_side(plan(*DIAMOND[:2], reader)) == []


def test_waves_leave_out_what_is_done():
    assert waves(plan(*DIAMOND)) == [["top"], ["left", "right"], ["bottom"]]
    done = segment("top", imported_done=True)
    assert waves(plan(done, *DIAMOND[1:])) == [["left", "right"], ["bottom"]]
