"""Codex."""

import os
import re
from collections.abc import Sequence

from task_shepherd.agents import codex_config
from task_shepherd.agents.codex_subagents import subagent_tokens
from task_shepherd.agents.model_host import ModelHost, ask_host, each_after
from task_shepherd.agents.output import Fields, ReportedUsage, token_count
from task_shepherd.agents.protocol import AgentOutput, Job, Launch

_PROVIDER_FLAG = re.compile(r"--oss|-p$|--profile|--remote|.*model_provider")


class Codex(ModelHost):
    name = "codex"
    sign_in_advice = "Run `codex login`, or set CODEX_API_KEY"
    has_own_sandbox = True
    reports_running_totals = True
    project_settings = (".codex",)
    oldest_versions = ((0, 150, 0),)

    def signed_out(self, arguments: Sequence[str]) -> bool:
        if _may_need_no_login(arguments):
            return False
        code, output = ask_host(["codex", "login", "status"])
        return code != 0 and "Not logged in" in output

    def launch(self, job: Job) -> Launch:
        # Options must come before `resume`, which restores neither the sandbox nor the directory.
        return Launch(
            [
                *("codex", "exec", "--json", "--skip-git-repo-check", "--cd", str(job.workdir)),
                *codex_config.sandbox_options(job),
                *(_caches() if job.writes else codex_config.reading_options(job)),
                *each_after("--add-dir", job.writable if job.writes else ()),
                *each_after("--model", [job.model]),
                *job.arguments,
                *each_after("resume", [job.session]),
                "-",
            ]
        )

    def read_event(self, output: AgentOutput, event: Fields) -> AgentOutput:
        match event["type"].text:
            case "thread.started":
                return output._replace(session=event["thread_id"].identifier)
            case "item.started" | "item.completed":
                return _with_item(output, event["item"])
            case "turn.completed":
                usage = event["usage"]
                tokens = token_count(usage["input_tokens"], usage["output_tokens"])
                tokens = tokens and tokens + subagent_tokens(output.session)
                return output._replace(usage=ReportedUsage(tokens=tokens), error="")
            case "error" | "turn.failed":
                message = event["message"].text or event["error"]["message"].text
                return output._replace(error=message or "unknown error")
        return output


def _caches() -> list[str]:
    return each_after("--add-dir", codex_config.tool_caches())


def _may_need_no_login(arguments: Sequence[str]) -> bool:
    """Whether a key or another provider is set, of which `codex login status` knows nothing."""
    config = codex_config.user_config()
    return (
        bool({"CODEX_API_KEY", "OPENAI_API_KEY", "CODEX_ACCESS_TOKEN"} & os.environ.keys())
        or any(map(_PROVIDER_FLAG.match, arguments))
        or (config.is_file() and b"model_provider" in config.read_bytes())
    )


def _with_item(output: AgentOutput, item: Fields) -> AgentOutput:
    match item["type"].text:
        case "agent_message":
            return output._replace(reply=item["text"].text, action=item["text"].text, error="")
        case "command_execution":
            return output._replace(action=item["command"].text, error="")
        case "file_change":
            paths = ", ".join(change["path"].text for change in item["changes"].each())
            return output._replace(action=f"edit: {paths}", error="")
    return output
