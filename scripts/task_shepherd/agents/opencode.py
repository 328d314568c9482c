"""opencode."""

import json
import os
from collections.abc import Sequence

from task_shepherd.agents.fields import Fields, Usage, token_count, tool_action
from task_shepherd.agents.model_host import ModelHost, each_after
from task_shepherd.agents.protocol import READING_COMMANDS, Exit, Heard, Job, Launch, Trouble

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
    project_settings: tuple[str, ...] = (".opencode", "opencode.json", "opencode.jsonc")

    def signed_out(self, arguments: Sequence[str]) -> bool:
        """Never known: some of its models need no sign-in."""
        return False

    def launch(self, job: Job) -> Launch:
        argv = [
            *("opencode", "run", "--format", "json", "--dir", str(job.workdir)),
            *each_after("--model", [job.model]),
            *each_after("--session", [job.session]),
            *job.arguments,
        ]
        return Launch(argv, {"OPENCODE_PERMISSION": json.dumps(_permissions(job))})

    def hear_event(self, heard: Heard, event: Fields) -> Heard:
        heard = heard._replace(session=event["sessionID"].identifier or heard.session)
        part = event["part"]
        match event["type"].text:
            case "text":
                return heard._replace(reply=part["text"].text, action=part["text"].text)
            case "tool_use":
                action = tool_action(part["tool"], part["state"]["input"])
                return heard._replace(action=action, reply="")
            case "step_finish":
                return heard._replace(usage=heard.usage.plus(_usage_of(part)))
            case "error":
                return _with_error(heard, event["error"])
        return heard

    def trouble(self, heard: Heard, ended: Exit) -> Trouble:
        # It retries a rate limit without a word, until it is ended.
        if ended.code < 0 and heard == Heard():
            return Trouble.OUTAGE
        return super().trouble(heard, ended)


def _permissions(job: Job) -> dict[str, object]:
    own = Fields.parse(os.environ.get("OPENCODE_PERMISSION", "")).value
    # Left to ask, it refuses the access and then ends the whole run as if all were well.
    folders = {"*": "deny", **{f"{folder}/*": "allow" for folder in job.readable}}
    rules = {"external_directory": folders, **(own if isinstance(own, dict) else {})}
    return rules if job.writes else {**rules, **_READING}


def _usage_of(step: Fields) -> Usage:
    tokens = step["tokens"]
    counts = [tokens["input"], tokens["output"], tokens["reasoning"], *tokens["cache"].each()]
    # It reports 0 for a model whose price it does not know.
    return Usage(step["cost"].amount or None, token_count(*counts))


def _with_error(heard: Heard, error: Fields) -> Heard:
    status = 401 if error["name"].text == "ProviderAuthError" else 0
    return heard._replace(
        error=error["data"]["message"].text or error["name"].text or "unknown error",
        http_status=status or int(error["data"]["statusCode"].amount or 0),
    )
