"""The driver's side of an agent that speaks the protocol, and `acp:COMMAND` for any such agent."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from task_shepherd.agents.model_host import ModelHost
from task_shepherd.agents.output import Fields, ReportedUsage, token_count
from task_shepherd.agents.protocol import AgentOutput, Job, Launch

PREFIX = "acp:"
# As in "Internal error: 429 Slow down" or "failed (HTTP 401)".
_STATUS = re.compile(r"(?:^|: |HTTP )([45]\d\d)\b")


class Errand(NamedTuple):
    """What the client process is to do."""

    argv: Sequence[str]
    # The workdir, then the other folders that may be read.
    folders: Sequence[str]
    writes: bool
    may_use_shell: bool
    session: str = ""
    # To be chosen through the protocol.
    model: str = ""
    # The agent mixes its own `Info: ` and `Error: ` lines into the model's message.
    notices: bool = False
    # The tokens that it reports for a turn include the earlier turns of this process.
    sums_turns: bool = False


class AcpHost(ModelHost):
    asks_for_shell = True

    def through_client(
        self, job: Job, errand: Errand, env: Mapping[str, str] | None = None
    ) -> Launch:
        file = job.scratch / "acp-errand.json"
        file.write_text(json.dumps(errand._asdict()))
        module = f"{__package__}.client"
        return Launch([sys.executable, "-X", "utf8", "-P", "-m", module, str(file)], env or {})

    def read_event(self, output: AgentOutput, event: Fields) -> AgentOutput:
        error = event["error"].text or output.error
        status = int(found[1]) if (found := _STATUS.search(error)) else 0
        cost, tokens = event["cost"].amount, token_count(event["tokens"])
        return output._replace(
            session=event["session"].identifier or output.session,
            action=event["action"].text or output.action,
            reply=event["reply"].text or output.reply,
            # One that does not know a model's price says 0.
            usage=ReportedUsage(cost or output.usage.cost, tokens or output.usage.tokens),
            error=error,
            http_status=status or int(event["status"].amount or output.http_status),
        )


def errand_for(job: Job, argv: Sequence[str]) -> Errand:
    folders = [str(folder) for folder in (job.workdir, *job.readable)]
    return Errand([*argv, *job.arguments], folders, job.writes, job.may_use_shell, job.session)


class AnyAgent(AcpHost):
    """Nothing is known of it beyond the protocol."""

    sign_in_advice = "Start that agent yourself and sign in"
    # The protocol allows it, and `limits_of` says that it may not.
    reports_cost = True

    def __init__(self, name: str, argv: Sequence[str]) -> None:
        self.name, self.argv = name, argv

    def limits_of(self, read_only: bool) -> list[str]:
        unheld = (
            f"{self.name} cannot be held read-only: it is refused what it asks for, but it may "
            "not ask. A change that it makes in the workdir fails its step."
        )
        uncounted = f"{self.name} may report no cost and too few tokens. Limit time or steps too."
        return [unheld, uncounted] if read_only else [uncounted]

    def launch(self, job: Job) -> Launch:
        return self.through_client(job, errand_for(job, self.argv)._replace(model=job.model))
