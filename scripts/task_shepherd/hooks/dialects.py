"""The guard's answer as each host reads it. Copilot CLI and opencode 2 read Claude Code's."""

import os
from collections.abc import Mapping

from task_shepherd.hooks.payload import HookAnswer
from task_shepherd.hooks.wording import say
from task_shepherd.system.environment import AGENT_MARK

HOST_VARIABLE = "SHEPHERD_HOOK_HOST"
# These would run a command about which a hook asks, or are not known to hold it back.
CANNOT_ASK = ("codex", "cursor", "opencode")


def answer_for(host: str, answer: HookAnswer) -> Mapping[str, object]:
    said = answer.get("hookSpecificOutput", {})
    if not (host and "permissionDecision" in said):
        return answer
    decision, reason = said["permissionDecision"], said["permissionDecisionReason"]
    # With nobody to ask, Gemini CLI would end the step.
    if decision == "ask" and (host in CANNOT_ASK or os.environ.get(AGENT_MARK)):
        decision, reason = "deny", say("hooks.run-it-yourself")
    if host == "gemini":
        return {"decision": decision, "reason": reason, "systemMessage": reason}
    if host == "cursor":
        return {"permission": decision, "user_message": reason, "agent_message": reason}
    changed = {"permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {**said, **changed}}
