"""The closing object in ordinary messages, and slips in its result."""

import pytest

from task_shepherd.agents.output import Closing, Unusable, closing_of_message
from task_shepherd.errors import BadInput
from task_shepherd.runner.results import validate_result, without_slips

DONE = '{"status": "done", "note": "n"}'


@pytest.mark.parametrize(
    "message",
    [
        f"All tests pass.\n\n    {DONE}\n",
        f"All tests pass.\n~~~json\n{DONE}\n~~~",
        f"All tests pass.\n**{DONE}**",
        f"Closing: `{DONE}`",
        f"All tests pass.\n{DONE}\nLet me know if you want anything else!",
        f"Here is the result:\n```json\n{DONE}\n```\n\nThe review is complete.",
        f'The API returns {{"status": "error"}} for those.\n\n{DONE}\n\nDone.',
        f'It printed {{"status": 5, ...\n{DONE}',
        '{"status": " Done", "note": "n", "result": null}',
    ],
)
def test_it_is_found(message):
    assert closing_of_message(message) == Closing("done", "n")


@pytest.mark.parametrize(
    "message",
    [
        f"I was told to end with {DONE}",
        f"If the tests passed I would say: `{DONE}`",
        f"The log has:\n> {DONE}",
        f"The brief asks for:\n```\n{DONE}\n```\nThe tests fail.",
        f"Here:\n{DONE}\nis what I cannot say.",
        f"{DONE}\nActually, the build is broken.",
        f"{DONE}\nNow I will run the tests.",
        f"{DONE}\nOne.\nTwo.\nThree.",
        f'{DONE}\nThe server gives {{"status": "error"}} there.',
        f'{{"status": "blocked", "result":\n{DONE}',
        f'{{"status": "blocked", "note": "a "b"", "result":\n{DONE}\n}}',
        f'{DONE}\n{{"status": "error", "note": "cut sho',
    ],
)
def test_a_quoted_or_broken_one_is_not_taken(message):
    with pytest.raises(Unusable, match="did not end with"):
        closing_of_message(message)


def test_a_raw_line_break_and_a_result_written_as_text_have_one_reading():
    closing = closing_of_message('{"status": "done", "note": "a\nb", "result": "{\\"n\\": 1}"}')
    assert closing == Closing("done", "a\nb", {"n": 1})


def test_slips_are_mended():
    finding = {"title": "T", "severity": "IMPORTANT ", "pass": "Bug", "line": "12", "body": None}
    written = {
        "summary": None,
        "verdict": "Needs human",
        "findings": [finding, {**finding, "line": ""}],
        "questions": "Is 12 right?",
        "follow_ups": [{"title": "12", "line": "7", "file": None}],
    }
    mended = {**finding, "severity": "important", "pass": "bug"}
    result = without_slips(written, "find")
    assert result == {
        "verdict": "NEEDS_HUMAN",
        "findings": [{**mended, "line": 12}, {**mended, "line": None}],
        "questions": ["Is 12 right?"],
        "follow_ups": [{"title": "12", "line": 7}],
    }
    validate_result(result, "find")


FINDING = {"title": "T", "severity": "nit", "pass": "bug"}


@pytest.mark.parametrize(
    ("schema", "result"),
    [
        ("find", {"findings": None}),
        ("find", {"findings": "none"}),
        ("find", {"findings": [], "questions": "None so far"}),
        ("find", {"findings": [{**FINDING, "severity": "high"}]}),
        ("find", {"findings": [{**FINDING, "line": "12-15"}]}),
        ("find", {"findings": [{**FINDING, "title": None}]}),
        ("decide", {"decisions": [{"id": 1.10, "action": "accept", "reason": "r"}]}),
    ],
)
def test_what_has_two_readings_stays_invalid(schema, result):
    with pytest.raises(BadInput):
        validate_result(without_slips(result, schema), schema)
