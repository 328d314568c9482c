"""Gemini CLI."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from task_shepherd.agents.gemini_session import session_options, user_folder
from task_shepherd.agents.model_host import ModelHost, ask_host, each_after
from task_shepherd.agents.output import Fields, ReportedUsage, token_count, tool_action
from task_shepherd.agents.protocol import (
    AFTER_THE_BRIEF,
    READING_COMMANDS,
    REFUSED_OPTIONS,
    AgentOutput,
    Exit,
    Job,
    Launch,
    Trouble,
)
from task_shepherd.system.git.config import commit_hooks

_NOT_SIGNED_IN = 41
# After an API error it exits with the HTTP status, of which the system keeps the low byte.
_STATUS_BY_EXIT = {status % 256: status for status in (401, 403, 429, 500, 502, 503, 504)}

_SHELL_POLICY = """
[[rule]]
toolName = "run_shell_command"
decision = "allow"
priority = 0
allowRedirection = true
allowCommandSubstitution = true
"""
_READING_POLICY = f"""
[[rule]]
toolName = ["write_file", "replace", "run_shell_command", "save_memory"]
decision = "deny"
priority = 997

[[rule]]
toolName = "*"
mcpName = "*"
decision = "deny"
priority = 997

[[rule]]
toolName = "run_shell_command"
commandPrefix = {json.dumps(READING_COMMANDS)}
decision = "allow"
priority = 998

[[rule]]
toolName = "run_shell_command"
commandRegex = ".*(?:{"|".join(REFUSED_OPTIONS)})"
decision = "deny"
priority = 999
denyMessage = "This step is read-only, and git may only read what it tracks."
"""


class Gemini(ModelHost):
    name = "gemini"
    sign_in_advice = "Start `gemini` once and sign in, or set GEMINI_API_KEY"
    asks_for_shell = True
    project_settings = (".gemini", ".env")
    oldest_versions = ((0, 55, 1),)

    def warnings(self, project: Path, may_use_shell: bool) -> list[str]:
        if not (hooks := commit_hooks(project)):
            return []
        return [
            f"gemini turns git's hooks off, so its commits skip {' and '.join(hooks)}. "
            "Make what must pass a check."
        ]

    def signed_out(self, arguments: Sequence[str]) -> bool:
        # It looks for credentials first, and only then refuses the empty prompt.
        return ask_host(["gemini", "--skip-trust", *arguments])[0] == _NOT_SIGNED_IN

    def launch(self, job: Job) -> Launch:
        return Launch(
            [
                *("gemini", "--output-format", "stream-json", "--skip-trust"),
                *("--approval-mode", "auto_edit" if job.writes else "default"),
                *_policy_options(job),
                *each_after("--include-directories", job.readable),
                *each_after("--model", [job.model]),
                *session_options(job),
                *("--prompt", AFTER_THE_BRIEF),
                *job.arguments,
            ],
            stdin=Path(os.devnull),
        )

    def read_event(self, output: AgentOutput, event: Fields) -> AgentOutput:
        match event["type"].text:
            case "init":
                return output._replace(session=event["session_id"].identifier)
            case "message" if event["role"].text == "assistant":
                reply = output.reply + event["content"].text
                return output._replace(reply=reply, action=reply)
            case "tool_use":
                action = tool_action(event["tool_name"], event["parameters"])
                return output._replace(action=action, reply="")
            case "result":
                usage = ReportedUsage(tokens=token_count(event["stats"]["total_tokens"]))
                return output._replace(usage=usage, error=event["error"]["message"].text)
        return output

    def trouble(self, output: AgentOutput, ended: Exit) -> Trouble:
        if ended.code == _NOT_SIGNED_IN:
            return Trouble.SIGN_IN
        status = _STATUS_BY_EXIT.get(ended.code, 0)
        return super().trouble(output._replace(http_status=status), ended)


def _policy_options(job: Job) -> list[str]:
    if job.writes and not job.may_use_shell:
        return []
    ours = job.scratch / "gemini-policy.toml"
    ours.write_text(_SHELL_POLICY if job.writes else _READING_POLICY)
    # Naming any policy hides the user's own, whose deny rules must still hold.
    own = user_folder() / "policies"
    policies = each_after("--policy", [own, ours] if own.is_dir() else [ours])
    # This outranks all that the user allows, but is ignored where the machine has such policies.
    return policies if job.writes else [*policies, "--admin-policy", str(ours)]
