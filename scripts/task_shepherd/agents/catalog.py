"""Every host that `--agent` can name."""

import shlex
from functools import cache
from os.path import expanduser

from task_shepherd.agents import HOSTS
from task_shepherd.agents.acp.copilot import Copilot
from task_shepherd.agents.acp.host import PREFIX, AnyAgent
from task_shepherd.agents.acp.qwen import Qwen
from task_shepherd.agents.protocol import Host
from task_shepherd.errors import BadInput

# In the order in which a default is looked for.
NAMED_HOSTS: dict[str, Host] = {**HOSTS, **{host.name: host for host in (Copilot(), Qwen())}}


def host_named(name: str) -> Host | None:
    return _any_agent(name) if name.startswith(PREFIX) else NAMED_HOSTS.get(name)


def program_of(host: Host) -> str:
    return host.argv[0] if isinstance(host, AnyAgent) else host.name


@cache
def _any_agent(name: str) -> AnyAgent:
    try:
        argv = shlex.split(name.removeprefix(PREFIX))
    except ValueError as error:
        raise BadInput(f"The agent `{name}` is no command: {error}.") from None
    if not argv:
        raise BadInput(f"Give a command after `{PREFIX}`, as in `{PREFIX}goose acp`.")
    return AnyAgent(name, [expanduser(argv[0]), *argv[1:]])  # noqa: PTH111
