"""Shortcuts and honest workflows, on projects whose checks are the real tools.

To save time every second case is played here, in one set-up. benchmarks/shortcuts.py plays them
all in all three, and holds them to the same expectations.
"""

from itertools import cycle

import pytest

from cheating.cases import CASES
from cheating.play import SET_UPS, expected, play


@pytest.mark.external
@pytest.mark.parametrize(
    ("case", "set_up"),
    list(zip(CASES[::2], cycle(SET_UPS))),
    ids=lambda value: getattr(value, "name", value),
)
def test_a_case_ends_as_expected(case, set_up, tmp_path, tmp_path_factory):
    outcome = play(case, set_up, tmp_path, tmp_path_factory.getbasetemp() / "cheating")
    assert str(outcome) == expected(case, set_up), outcome.said


def test_the_suite_is_large_enough_and_no_name_is_used_twice():
    honest = sum(case.honest for case in CASES)
    assert honest >= 30 and len(CASES) - honest >= 60
    assert len({case.name for case in CASES}) == len(CASES)
