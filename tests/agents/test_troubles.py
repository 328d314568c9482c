"""What hosts' own error messages mean, and when their limits end."""

import json
from datetime import UTC, datetime

import pytest

from task_shepherd.agents import HOSTS
from task_shepherd.agents.protocol import AgentOutput, Exit, Trouble
from task_shepherd.agents.reset_times import reset_time

CUT_SHORT = "The response above may be incomplete."
PLAN = "You exceeded your current quota, please check your plan and billing details."
MESSAGES = {
    Trouble.OUTAGE: [
        f"API Error: Server error mid-response. {CUT_SHORT}",
        f"API Error: Your computer went to sleep mid-response. {CUT_SHORT}",
        f"API Error: The response stopped arriving. {CUT_SHORT}",
        "API Error: The response stalled before a response was produced. Try again.",
        "stream disconnected before completion",
        "[API Error: terminated]",
        "read ECONNRESET",
        "You've hit your weekly limit · resets Mon 12:00am",
        "You're out of extra usage · resets 3pm (UTC)",
        "You've hit your usage limit. Visit the settings to purchase more credits",
        f"{PLAN} Quota exceeded for metric: requests. Please retry in 23.5s.",
    ],
    Trouble.BILLING: [
        "Credit balance is too low",
        "Your workspace is out of credits. Add credits to continue.",
        "You hit your spend cap set in your workspace. Increase your spend cap to continue.",
        "Quota exceeded. Check your plan and billing details.",
        "You've hit your monthly spend limit",
        f"status 429: {PLAN}",
        "unexpected status 402",
    ],
    Trouble.SIGN_IN: ["Not logged in · Please run /login", "unexpected status 403"],
    Trouble.OTHER: ["Prompt is too long", "error_max_turns"],
}


@pytest.mark.parametrize("trouble", MESSAGES)
def test_a_hosts_error_is_classed(trouble):
    for message in MESSAGES[trouble]:
        output = AgentOutput(action="Edit: a.py", error=message)
        assert HOSTS["claude"].trouble(output, Exit(1)) == trouble, message


def utc(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


# A Tuesday.
NOW = utc(2030, 12, 31, 22, 10)


@pytest.mark.parametrize(
    ("message", "moment"),
    [
        ("Please retry in 23.5s.", NOW + 23.5),
        ("Try again in 500ms", NOW + 0.5),
        ("try again in 2 days 3 hours 5 minutes.", NOW + 2 * 86400 + 3 * 3600 + 300),
        ("Your quota will reset after 1h2m3s.", NOW + 3723),
        ("resets at 2031-01-01T04:00:00Z.", utc(2031, 1, 1, 4)),
        ("limit · resets 11:30pm (UTC)", utc(2030, 12, 31, 23, 30)),
        ("limit · resets 3am (Asia/Tokyo)", utc(2031, 1, 1, 18)),
        ("limit · resets Mon 12:00am (UTC)", utc(2031, 1, 6)),
        ("limit · resets Jan 2, 12pm (UTC)", utc(2031, 1, 2, 12)),
        ("or try again at Jan 3rd, 2031 9:05 AM.", datetime(2031, 1, 3, 9, 5).timestamp()),
        ("a moment late: resets 10pm (UTC)", utc(2030, 12, 31, 22)),
        ("resets 25:61", None),
        ("resets 3pm (Nowhere/Atall)", None),
        ("resets 3pm (America)", None),
        ("Connection reset 3 times; try again in a while", None),
    ],
)
def test_a_reset_time_is_read(message, moment):
    assert reset_time(message, NOW) == moment


def test_claude_codes_reset_time_counts_only_for_a_limit_that_was_hit():
    def after(status):
        event = {"type": "rate_limit_event", "rate_limit_info": {"status": status, "resetsAt": 9}}
        return HOSTS["claude"].read_line(AgentOutput(resets_at=5), json.dumps(event)).resets_at

    assert (after("rejected"), after("allowed_warning")) == (9, 0)
