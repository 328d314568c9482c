"""The tokens of Codex's subagents, which are only in their own recordings."""

from contextlib import suppress
from pathlib import Path

from task_shepherd.agents.codex_config import user_config
from task_shepherd.agents.output import Fields, token_count


def subagent_tokens(thread: str) -> int:
    """The running total of all that the thread has started, at any depth."""
    recordings = user_config().parent.glob("sessions/*/*/*/rollout-*.jsonl") if thread else ()
    # A name ends with the thread's id, and ids sort by time.
    return sum(
        _tokens_in(each, thread) for each in recordings if each.stem[-len(thread) :] > thread
    )


def _tokens_in(recording: Path, thread: str) -> int:
    tokens = 0
    with suppress(OSError), recording.open(encoding="utf-8", errors="replace") as lines:
        if Fields.parse(next(lines, ""))["payload"]["session_id"].text != thread:
            return 0
        for line in (line for line in lines if '"token_count"' in line):
            usage = Fields.parse(line)["payload"]["info"]["total_token_usage"]
            tokens = token_count(usage["input_tokens"], usage["output_tokens"]) or tokens
    return tokens
