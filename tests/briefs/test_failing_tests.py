"""A brief and a refusal name the tests that fail, wherever in the output those are."""

import sys

import pytest

SUITE = """import unittest
class Cases(unittest.TestCase):
    def test_old(self):
        self.assertEqual("what it gave", "what it should")
"""
# As in a workspace, where later packages' output follows the failure.
CHECK = f"'{sys.executable}' -S -m unittest -q || failed=1; seq 2000; test -z \"$failed\""


@pytest.fixture
def red(project):
    project.write("test_cases.py", SUITE)
    project.plan({"id": "a", "checks": [CHECK]}, prove=True)
    return project


def test_the_first_brief_names_the_tests_that_fail_already(red):
    brief = red.next()["brief"]
    assert "These tests failed before the work began" in brief
    assert "test_old" in brief
    assert "known_failures" in brief


def test_a_refusal_shows_a_failure_that_later_output_pushed_out(red):
    said = red.finish(red.next()["ticket"], code=1).stdout
    assert "(failed before the step too)" in said
    assert "what it should" in said
    assert "`waive`" in said


def test_the_brief_says_where_earlier_failures_are_allowed(red):
    red.plan({"id": "a", "checks": [{"run": "true", "known_failures": True}]})
    assert "may go on failing" in red.next()["brief"]
