"""opencode. It is never known to be signed out, since some of its models need no sign-in."""

from task_shepherd.agents.model_host import ModelHost, each_after
from task_shepherd.agents.opencode_config import READER, ask_opencode, environment
from task_shepherd.agents.output import Fields, ReportedUsage, token_count, tool_action
from task_shepherd.agents.protocol import AgentOutput, Exit, Job, Launch, Trouble
from task_shepherd.agents.versions import installed_version


class Opencode(ModelHost):
    name = "opencode"
    sign_in_advice = "Run `opencode auth login`"
    reports_cost = True
    project_settings = (".opencode", "opencode.json", "opencode.jsonc")
    oldest_versions = ((1, 18, 10), (2, 2, 5))

    def launch(self, job: Job) -> Launch:
        major = 2 if installed_version(self.name) >= (2,) else 1
        if major == 2 and job.session and not _export_of_second(job.session).value:
            # It would start an empty session under that id, for a brief that counts on the old one.
            return Launch(["sh", "-c", "echo 'The session was not found.' >&2; exit 1"])
        argv = [
            *("opencode", "run", "--format", "json"),
            # The service that version 2 shares would not see this job's environment.
            *(["--dir", str(job.workdir)] if major == 1 else ["--standalone"]),
            # It would ask a model for a title, and not report that cost.
            *("--title", job.brief.partition("\n")[0].strip("#- ")[:100] or "Task Shepherd"),
            *each_after("--model", [job.model]),
            *each_after("--session", [job.session]),
            *job.arguments,
            *([] if job.writes else ["--agent", READER]),
        ]
        return Launch(argv, {**environment(job, major), "PWD": str(job.workdir)})

    def read_event(self, output: AgentOutput, event: Fields) -> AgentOutput:
        output = output._replace(session=event["sessionID"].identifier or output.session)
        part = event["part"]
        match event["type"].text:
            case "text":
                return output._replace(reply=part["text"].text, action=part["text"].text)
            case "tool_use":
                action = tool_action(part["tool"], part["state"]["input"])
                usage = output.usage.plus(_usage_of_subagent(part))
                return output._replace(action=action, reply="", usage=usage)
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


def _export_of_second(session: str) -> Fields:
    return ask_opencode(["session", "export", "--standalone", session])


def _usage_of_subagent(call: Fields) -> ReportedUsage:
    """What a tool call spent in a session of its own, of which the events say nothing."""
    state, usage = call["state"], ReportedUsage()
    first, second = state["metadata"]["sessionId"], state["metadata"]["metadata"]["sessionID"]
    if call["tool"].text == "task" and first.identifier:
        exported = ask_opencode(["export", first.identifier])
        messages = [each["info"] for each in exported["messages"].each()]
    elif call["tool"].text == "subagent" and second.identifier:
        messages = _export_of_second(second.identifier)["messages"].each()
    else:
        return usage
    # The same subagent may have been called before, or since.
    began, ended = (state["time"][key].amount or 0 for key in ("start", "end"))
    for message in messages:
        if began <= (message["time"]["created"].amount or 0) <= ended:
            usage = usage.plus(_usage_of(message))
    return usage


def _usage_of(step: Fields) -> ReportedUsage:
    tokens = step["tokens"]
    counts = [tokens["input"], tokens["output"], tokens["reasoning"], *tokens["cache"].each()]
    # It reports 0 for a model whose price it does not know.
    return ReportedUsage(step["cost"].amount or None, token_count(*counts))


def _with_error(output: AgentOutput, error: Fields) -> AgentOutput:
    status = 401 if error["name"].text == "ProviderAuthError" else 0
    message = error["data"]["message"].text or error["message"].text
    return output._replace(
        error=message or error["name"].text or error["type"].text or "unknown error",
        http_status=status
        or int(error["data"]["statusCode"].amount or error["status"].amount or 0),
    )
