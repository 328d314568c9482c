"""Claude Code."""

import json
from collections.abc import Sequence
from pathlib import Path

from task_shepherd.agents.claude_settings import ignores_allow_rules, settings_that_allow_nothing
from task_shepherd.agents.model_host import ModelHost, ask_host, each_after
from task_shepherd.agents.output import Fields, ReportedUsage, token_count, tool_action
from task_shepherd.agents.protocol import AFTER_THE_BRIEF, AgentOutput, Job, Launch

_TOKEN_KINDS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class Claude(ModelHost):
    name = "claude"
    sign_in_advice = "Run `claude auth login`, or set ANTHROPIC_API_KEY"
    asks_for_shell = True
    reports_running_totals = True
    reports_cost = True
    # Before it, a resumed session's totals began again at zero.
    oldest_versions = ((2, 1, 277),)

    def warnings(self, project: Path, may_use_shell: bool) -> list[str]:
        if may_use_shell or not ignores_allow_rules(project):
            return []
        return [
            "claude ignores this project's allow rules until you trust it, so it may be unable to "
            f"test or commit. Start `claude` in {project} once, or pass --allow-shell."
        ]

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
                *("--input-format", "stream-json"),
                *(_writing(job) if job.writes else _reading(job)),
                *each_after("--add-dir", job.readable),
                *each_after("--model", [job.model]),
                *each_after("--resume", [job.session]),
                *job.arguments,
            ],
            stdin=_message(job),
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


def _message(job: Job) -> Path:
    """The brief, and a line after it: Claude Code attaches each `@FILE` of the last block."""
    blocks = [{"type": "text", "text": text} for text in (job.brief, AFTER_THE_BRIEF)]
    message = {"type": "user", "message": {"role": "user", "content": blocks}}
    path = job.scratch / "claude-message.jsonl"
    path.write_text(f"{json.dumps(message)}\n")
    return path


def _writing(job: Job) -> list[str]:
    shell = ["--allowedTools", "Bash"] if job.may_use_shell else []
    return ["--permission-mode", "acceptEdits", *shell]


def _reading(job: Job) -> list[str]:
    # One allow rule in any settings file would let a reviewer write, so none is loaded.
    settings = job.scratch / "claude-settings.json"
    settings.write_text(json.dumps(settings_that_allow_nothing(job)))
    return [
        *("--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob,Bash"),
        *("--setting-sources", "", "--strict-mcp-config", "--settings", str(settings)),
    ]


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
