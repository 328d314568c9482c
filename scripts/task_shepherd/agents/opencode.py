"""opencode. It is never known to be signed out, since some of its models need no sign-in."""

import json
import os

from task_shepherd.agents.model_host import ModelHost, each_after
from task_shepherd.agents.output import Fields, ReportedUsage, token_count, tool_action
from task_shepherd.agents.protocol import READING_COMMANDS, AgentOutput, Exit, Job, Launch, Trouble

# The last rule that matches wins. Its `plan` agent will not do: there the shell still writes.
_READING = {
    "edit": "deny",
    "task": "deny",
    "bash": {
        "*": "deny",
        **{f"{command} *": "allow" for command in READING_COMMANDS},
        "*--ou*": "deny",
        "*>*": "deny",
    },
}


class Opencode(ModelHost):
    name = "opencode"
    sign_in_advice = "Run `opencode auth login`"
    reports_cost = True
    project_settings = (".opencode", "opencode.json", "opencode.jsonc")

    def launch(self, job: Job) -> Launch:
        argv = [
            *("opencode", "run", "--format", "json", "--dir", str(job.workdir)),
            *each_after("--model", [job.model]),
            *each_after("--session", [job.session]),
            *job.arguments,
        ]
        return Launch(argv, {"OPENCODE_PERMISSION": json.dumps(_permissions(job))})

    def read_event(self, output: AgentOutput, event: Fields) -> AgentOutput:
        output = output._replace(session=event["sessionID"].identifier or output.session)
        part = event["part"]
        match event["type"].text:
            case "text":
                return output._replace(reply=part["text"].text, action=part["text"].text)
            case "tool_use":
                action = tool_action(part["tool"], part["state"]["input"])
                return output._replace(action=action, reply="")
            case "step_finish":
                return output._replace(usage=output.usage.plus(_usage_of(part)))
            case "error":
                return _with_error(output, event["error"])
        return output

    def trouble(self, output: AgentOutput, ended: Exit) -> Trouble:
        # It retries a rate limit without a word, until it is ended.
        if ended.code < 0 and output == AgentOutput():
            return Trouble.OUTAGE
        return super().trouble(output, ended)


def _permissions(job: Job) -> dict[str, object]:
    own = Fields.parse(os.environ.get("OPENCODE_PERMISSION", "")).value
    # Left to ask, it refuses the access and then exits as if all were well.
    folders = {"*": "deny", **{f"{folder}/*": "allow" for folder in job.readable}}
    rules = {"external_directory": folders, **(own if isinstance(own, dict) else {})}
    return rules if job.writes else {**rules, **_READING}


def _usage_of(step: Fields) -> ReportedUsage:
    tokens = step["tokens"]
    counts = [tokens["input"], tokens["output"], tokens["reasoning"], *tokens["cache"].each()]
    # It reports 0 for a model whose price it does not know.
    return ReportedUsage(step["cost"].amount or None, token_count(*counts))


def _with_error(output: AgentOutput, error: Fields) -> AgentOutput:
    status = 401 if error["name"].text == "ProviderAuthError" else 0
    return output._replace(
        error=error["data"]["message"].text or error["name"].text or "unknown error",
        http_status=status or int(error["data"]["statusCode"].amount or 0),
    )
