"""Whatever an agent prints gives a closing object or a reason, never a traceback."""

import json
from functools import reduce

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from task_shepherd.agents import HOSTS
from task_shepherd.agents.catalog import NAMED_HOSTS
from task_shepherd.agents.output import STATUSES, Closing, Unusable, closing_of_message
from task_shepherd.agents.protocol import AgentOutput, CommandHost, Exit, Trouble

EVERY_HOST = [*NAMED_HOSTS.values(), CommandHost("true")]


def output_of(host, *lines):
    return reduce(host.read_line, lines, AgentOutput())


@pytest.mark.parametrize(
    "message",
    [
        '{"status": "done", "note": "n"}',
        'Finished. {"status":"done","note":"n"}\r\n',
        'Text\n```json\n{\n  "note": "n",\n  "status": "done"\n}\n```\n',
        'I was told to end with {"status": "error"}.\n`{"status": "done", "note": "n"}`',
        '{"status": "done", "note": "n", "result": null, "mood": "fine"}',
    ],
)
def test_a_message_closes_with_the_object_at_its_end(message):
    assert closing_of_message(message) == Closing("done", "n")


def test_an_object_inside_the_result_is_not_the_closing_one():
    closing = closing_of_message('{"result": {"status": "done"}, "status": "blocked"}')
    assert closing == Closing("blocked", result={"status": "done"})


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("", "did not end with"),
        ("All done!", "did not end with"),
        ('I cannot say {"status": "done"} yet.', "did not end with"),
        ('{"status": "blocked", "result": {"status": "done"}', "did not end with"),
        ('{"status": "fine"}', '"status" must be'),
        ('{"note": "n"}', '"status" must be'),
        ('{"status": "done", "note": 3}', '"note" must be'),
        ('{"status": "done", "result": []}', '"result" must be'),
        ('{"status": "done", "result": {"n": NaN}}', "cannot store"),
        ('{"status": "done", "remember": [1]}', '"remember" must be'),
        pytest.param('{"status": ' * 100_000, "did not end with", id="deep"),
        pytest.param("x" * 3_000_000, "limit", id="long"),
    ],
)
def test_anything_else_is_unusable_for_a_named_reason(message, reason):
    with pytest.raises(Unusable, match=reason):
        closing_of_message(message)


def test_a_command_closes_with_its_last_line_only():
    command = CommandHost("true")
    closing = '{"status": "done", "remember": "UTC", "usage": {"cost": 0.5, "tokens": 7}}'
    output = output_of(command, "working", closing, "", " ")
    assert (command.closing(output), output.usage) == (Closing("done", remember=("UTC",)), (0.5, 7))
    with pytest.raises(Unusable):
        command.closing(output_of(command, closing, "bye"))


def test_what_the_model_says_is_never_taken_for_an_outage():
    said = {"type": "item.completed", "item": {"type": "agent_message", "text": "429 rate limit"}}
    output = output_of(HOSTS["codex"], json.dumps(said))
    assert HOSTS["codex"].trouble(output, Exit(1)) == Trouble.OTHER


def test_a_host_that_was_still_retrying_at_the_time_limit_had_an_outage():
    retrying = output_of(HOSTS["codex"], '{"type": "error", "message": "Reconnecting... 1/5"}')
    assert HOSTS["codex"].trouble(retrying, Exit(-15)) == Trouble.OUTAGE
    assert HOSTS["opencode"].trouble(AgentOutput(), Exit(-15)) == Trouble.OUTAGE
    assert HOSTS["opencode"].trouble(AgentOutput(action="bash: make"), Exit(-15)) == Trouble.OTHER


WORDS = """type subtype session_id sessionID thread_id result is_error errors api_error_status
total_cost_usd modelUsage inputTokens message content text name input command item changes path
usage input_tokens output_tokens error role tool_name parameters stats total_tokens part tool state
tokens cache cost data statusCode status note remember assistant api_retry thread.started
item.completed turn.completed turn.failed agent_message command_execution file_change init tool_use
step_finish session action reply done blocked"""
words = st.sampled_from(WORDS.split())
any_text = st.text(st.characters(), max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | any_text | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4),
    max_leaves=8,
)
events = st.builds(
    lambda kind, rest: json.dumps({**rest, "type": kind}),
    words,
    st.dictionaries(words, values, max_size=6),
)


@seed(4)
@settings(max_examples=200, deadline=None, database=None)
@given(st.lists(events | values.map(json.dumps) | st.text(), max_size=5), st.integers(-15, 255))
def test_no_output_breaks_an_adapter(lines, exit_code):
    for host in EVERY_HOST:
        output = output_of(host, *lines)
        json.dumps(output, allow_nan=False, ensure_ascii=False).encode()
        assert all(amount is None or amount >= 0 for amount in output.usage)
        assert not output.session.startswith("-")
        assert host.trouble(output, Exit(exit_code)) in Trouble
        try:
            assert host.closing(output).status in STATUSES
        except Unusable as reason:
            assert str(reason)


@seed(4)
@settings(max_examples=100, deadline=None, database=None)
@given(st.text(), st.sampled_from(STATUSES), st.text(), st.sampled_from([None, 2]))
def test_a_closing_object_survives_any_text_before_and_inside_it(before, status, note, indent):
    closing = json.dumps({"status": status, "note": note}, indent=indent)
    assert closing_of_message(f"{before}\n{closing}") == Closing(status, note)
