"""What people type, what jobs print and what we post."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from task_shepherd.errors import BadInput
from task_shepherd.forges import posted
from task_shepherd.kinds.pulls.actions.follow_round import excerpt
from task_shepherd.kinds.pulls.model.proposals import choose
from task_shepherd.kinds.pulls.model.remote import Site
from task_shepherd.kinds.pulls.targets import number_in

SITE = Site(path="acme/shop")


@pytest.mark.parametrize(
    "typed",
    [
        "12",
        " #12,",
        "!012",
        "https://github.com/Acme/shop/pull/12/files#diff",
        "https://git.corp/acme/shop/-/merge_requests/12",
    ],
)
def test_a_number_may_be_typed_or_pasted(typed):
    assert number_in(typed, SITE) == 12


@pytest.mark.parametrize(
    "typed", ["", "0", "1e3", "9" * 12, "https://github.com/other/shop/pull/12"]
)
def test_what_names_nothing_here_is_refused(typed):
    with pytest.raises(BadInput, match="acme/shop"):
        number_in(typed, SITE)


@pytest.mark.parametrize(
    ("said", "chosen"),
    [("3, 1", [1, 3]), ("Approve 1 and 2.", [1, 2]), ("all but 2", [1, 3]), ("none", [])],
)
def test_proposals_are_chosen_by_number(said, chosen):
    assert choose(said, 3) == chosen


@pytest.mark.parametrize("said", ["", "4", "not 2", "1-3", "all except", "the first"])
def test_an_unclear_choice_is_refused(said):
    with pytest.raises(BadInput):
        choose(said, 3)


def test_an_excerpt_ends_at_the_failure_and_not_in_the_clean_up():
    lines = [*(f"line {n}" for n in range(500)), "##[error]exit 1", *["Cleaning up"] * 200]
    shown = excerpt("".join(f"2026-01-01T00:00:00.0Z \x1b[31m{line}\r\n" for line in lines))
    assert shown.startswith("[440 earlier lines left out]\nline 440\n")
    assert "line 499\n##[error]exit 1\n" in shown and shown.count("Cleaning") < 5


@given(
    st.lists(
        st.sampled_from(["/", "merge", "close x", "\n", "\r", " ", "<!-- task-shepherd:x -->"])
    )
)
def test_no_text_becomes_a_quick_action_or_hides_its_key(pieces):
    text = posted.signed("".join(pieces), "key")
    assert not re.search(r"(?m)^ */(merge|close)( .*)?$", text.replace("\r", ""))
    assert posted.key_in(text) == "key"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@all, (@a/team) _@b_", "@|all, (@|a/team) _@|b_"),
        ("a@b.c and `@fixture` and ``a ` @b``", None),
        ("```py\n@fixture\n```\n@bors r+", "```py\n@fixture\n```\n@|bors r+"),
        ("```\n@bors r+", "```\n@|bors r+"),
        ("\\` @all ` and `` @all `", "\\` @|all ` and `` @all `"),
        ("` @all ``", "` @|all ``"),
        ("Closes: a/b#3, see #4", "Closes: `a/b#3`, see #4"),
        ("resolved https://x.test/a/-/issues/3", "resolved `https://x.test/a/-/issues/3`"),
    ],
)
def test_inert_text_calls_nobody_and_closes_nothing_and_keeps_its_code(text, expected):
    assert posted.inert(text).replace("\u200b", "|") == (expected or text)
