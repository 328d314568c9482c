"""Before a tool call: the user is asked for their own commands, and journals stay the runner's."""

from task_shepherd.hooks.calls import calls_in
from task_shepherd.hooks.journals import files_changed_by, is_journal
from task_shepherd.hooks.payload import Payload
from task_shepherd.hooks.wording import say


def respond(payload: Payload) -> dict[str, object]:
    edited = [payload.cwd / payload.file] if payload.file and payload.tool != "Read" else []
    for path in (*edited, *files_changed_by(payload.command, payload.cwd)):
        if is_journal(path):
            return _decision("deny", say("hooks.journal", path=path))
    for call in calls_in(payload.command):
        if call.is_the_users:
            return _decision("ask", say("hooks.users-command", verb=call.verb))
    return {}


def _decision(decision: str, reason: str) -> dict[str, object]:
    answer = {"permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **answer}}
