"""Claude Code."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from task_shepherd.agents.model_host import ModelHost, ask_host, each_after
from task_shepherd.agents.output import Fields, ReportedUsage, token_count, tool_action
from task_shepherd.agents.protocol import AgentOutput, Job, Launch

_TOKEN_KINDS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_SETTINGS_FOR_SIGN_IN = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "env", "model")


class Claude(ModelHost):
    name = "claude"
    sign_in_advice = "Run `claude auth login`, or set ANTHROPIC_API_KEY"
    asks_for_shell = True
    reports_running_totals = True
    reports_cost = True

    def signed_out(self, arguments: Sequence[str]) -> bool:
        if any(argument.startswith("--settings") for argument in arguments):
            return False
        _, text = ask_host(["claude", "auth", "status"])
        return Fields.parse(text)["loggedIn"].value is False

    def launch(self, job: Job) -> Launch:
        # Permissions are not restored on resume, so they are always passed.
        return Launch(
            [
                *("claude", "-p", "--output-format", "stream-json", "--verbose"),
                *(_writing(job) if job.writes else _reading(job)),
                *each_after("--add-dir", job.readable),
                *each_after("--model", [job.model]),
                *each_after("--resume", [job.session]),
                *job.arguments,
            ]
        )

    def read_event(self, output: AgentOutput, event: Fields) -> AgentOutput:
        output = output._replace(session=event["session_id"].identifier or output.session)
        if event["type"].text == "result":
            return _with_result(output, event)
        if (limit := event["rate_limit_info"])["status"].text:
            resets_at = limit["resetsAt"].amount if limit["status"].text == "rejected" else 0
            return output._replace(resets_at=resets_at or 0)
        if event["subtype"].text == "api_retry":
            return output._replace(error=f"Reconnecting after status {event['error_status'].value}")
        if event["type"].text == "assistant" and not event["is_api_error_message"].value:
            for block in event["message"]["content"].each():
                action = block["text"].text or tool_action(block["name"], block["input"])
                output = output._replace(action=action or output.action, error="")
        return output


def _writing(job: Job) -> list[str]:
    shell = ["--allowedTools", "Bash"] if job.may_use_shell else []
    return ["--permission-mode", "acceptEdits", *shell]


def _reading(job: Job) -> list[str]:
    # One allow rule in any settings file would let a reviewer write, so none is loaded.
    settings = job.scratch / "claude-settings.json"
    settings.write_text(json.dumps(_settings_that_allow_nothing()))
    return [
        *("--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob,Bash"),
        *("--setting-sources", "", "--strict-mcp-config", "--settings", str(settings)),
    ]


def _settings_that_allow_nothing() -> dict[str, object]:
    """Of the user's settings, those that reach the model and the deny rules."""
    path = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "settings.json")
    own = Fields.parse(path.read_text("utf-8-sig", "replace") if path.is_file() else "")
    kept = {key: own[key].value for key in _SETTINGS_FOR_SIGN_IN if own[key].value}
    return {**kept, "permissions": {"deny": own["permissions"]["deny"].value or []}}


def _with_result(output: AgentOutput, result: Fields) -> AgentOutput:
    counts = [model[kind] for model in result["modelUsage"].each() for kind in _TOKEN_KINDS]
    output = output._replace(
        usage=ReportedUsage(result["total_cost_usd"].amount, token_count(*counts))
    )
    if not result["is_error"].value:
        return output._replace(reply=result["result"].text, error="", http_status=0)
    errors = "; ".join(error.text for error in result["errors"].each())
    return output._replace(
        error=result["result"].text or errors or result["subtype"].text or "unknown error",
        http_status=int(result["api_error_status"].amount or 0),
    )
