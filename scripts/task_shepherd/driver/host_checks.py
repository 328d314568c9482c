"""What `run` finds out about its hosts before the first agent starts."""

from collections.abc import Collection

from task_shepherd.agents.versions import Unsupported, unsupported
from task_shepherd.driver.options import AgentChoice
from task_shepherd.driver.turn import ALLOW_SHELL
from task_shepherd.errors import BadInput
from task_shepherd.runner.store import Store


def refuse_old_hosts(choices: Collection[AgentChoice]) -> None:
    if old := [f"{fault.text} {fault.mend}" for fault in _faults(choices) if fault.refused]:
        raise BadInput("\n".join([*old, "No agent was started."]))


def host_warnings(choices: Collection[AgentChoice], store: Store) -> list[str]:
    project, shell = store.plan.workdir(""), ALLOW_SHELL.get(store.read())
    writers = [one.host for choice in choices for one in choice.in_order if not one.read_only]
    said = [f"{fault.text} {fault.mend}" for fault in _faults(choices)]
    said += [each for host in dict.fromkeys(writers) for each in host.warnings(project, shell)]
    ones = [one for choice in choices for one in choice.in_order]
    said += dict.fromkeys(each for one in ones for each in one.host.limits_of(one.read_only))
    spare = {one.host: one.arguments for choice in choices for one in choice.fallbacks}
    said += [
        f"the fallback {host.name} is not signed in. {host.sign_in_advice}."
        for host, arguments in spare.items()
        if host.signed_out(arguments)
    ]
    return [f"warning: {each}" for each in said]


def _faults(choices: Collection[AgentChoice]) -> list[Unsupported]:
    hosts = dict.fromkeys(one.host for choice in choices for one in choice.in_order)
    return list(filter(None, map(unsupported, hosts)))
