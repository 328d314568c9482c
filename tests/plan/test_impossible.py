"""`validate` finds segments that no attempt can pass."""

import pytest

MUST_FAIL = 'status=0\npytest -q tests/test_x.py || status=$?\ntest "$status" -eq 1'
TESTS = {"protect": ["tests/**"]}


def warnings(folder, segment, keys):
    folder.plan({"id": "a", "criteria": ["It is done."], **segment}, **keys)
    return " ".join(each["message"] for each in folder.json("validate")["warnings"])


@pytest.mark.parametrize(
    ("segment", "keys", "advice"),
    [
        ({"write": ["tests/test_compat.py"]}, TESTS, "allow_new"),
        ({"write": ["tests/unit/"], **TESTS}, {}, "allow_new"),
        ({"write": ["/tests/*.py", "tests/a/**"]}, TESTS, "allow_new"),
        ({"checks": [MUST_FAIL]}, {"checks": ["pytest -q"]}, "plan_checks: false"),
        ({"checks": ["! npm test"]}, {"checks": ["npm test"]}, "plan_checks: false"),
        ({"checks": ["! pytest tests/x.py"]}, {"checks": ["python -m pytest"]}, "plan_checks"),
        ({"checks": ["./run.sh", "! ./run.sh"], "write": ["a"]}, {}, "to fail"),
        ({"kind": "implement", "instructions": "x", "write": []}, {}, "must commit"),
    ],
)
def test_it_says_that_no_attempt_can_pass(folder, segment, keys, advice):
    said = warnings(folder, segment, keys)
    assert "no attempt can pass" in said
    assert advice in said


def test_a_test_that_must_fail_cannot_hold_on_the_final_tree(folder):
    assert "this_step_only" in warnings(folder, {"checks": [MUST_FAIL]}, {"prove": True})


@pytest.mark.parametrize(
    ("segment", "keys"),
    [
        ({"write": ["tests/test_compat.py"], "allow_new": ["tests/**"]}, TESTS),
        ({"write": ["**"]}, TESTS),
        ({"write": ["tests/**"]}, {"protect": ["tests/contract/**"]}),
        ({"write": ["tests/**"]}, {"protect": ["tests/**", "!tests/new.py"]}),
        ({"write": ["tests/**"]}, {"protect": ["*.py"]}),
        ({"checks": [MUST_FAIL], "plan_checks": False}, {"checks": ["pytest -q"]}),
        ({"checks": [MUST_FAIL]}, {"checks": ["pytest -q tests/test_other.py", "ruff check ."]}),
        ({"checks": ["! grep -r pytest src"]}, {"checks": ["pytest"], "prove": True}),
        ({"checks": [{"run": MUST_FAIL, "this_step_only": True}]}, {"prove": True}),
    ],
)
def test_it_leaves_possible_segments_alone(folder, segment, keys):
    assert warnings(folder, segment, keys) == ""
