"""The agent programs that `shepherd run` can start: one protocol, and one adapter per host."""

from task_shepherd.agents.claude import Claude
from task_shepherd.agents.codex import Codex
from task_shepherd.agents.gemini import Gemini
from task_shepherd.agents.opencode import Opencode
from task_shepherd.agents.protocol import Host

# In the order in which a default is looked for.
HOSTS: dict[str, Host] = {host.name: host for host in (Claude(), Codex(), Gemini(), Opencode())}
