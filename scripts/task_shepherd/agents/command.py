"""Any program as the agent: `--agent-cmd`."""

from collections.abc import Sequence

from task_shepherd.agents.closing import Closing, closing_line
from task_shepherd.agents.fields import Fields, Usage, token_count
from task_shepherd.agents.protocol import Exit, Heard, Job, Launch, Trouble

# EX_TEMPFAIL and EX_NOPERM of sysexits.h, and the shell's "cannot run" and "not found".
_TROUBLE_BY_EXIT = {
    75: Trouble.OUTAGE,
    77: Trouble.SIGN_IN,
    126: Trouble.CANNOT_START,
    127: Trouble.CANNOT_START,
}


class Command:
    name = "command"
    sign_in_advice = "Sign in as the agent command requires"
    asks_for_shell = False
    reports_running_totals = False
    reports_cost = True
    project_settings: tuple[str, ...] = ()

    def __init__(self, shell_command: str) -> None:
        self._shell_command = shell_command

    def signed_out(self, arguments: Sequence[str]) -> bool:
        return False

    def launch(self, job: Job) -> Launch:
        script = f'{self._shell_command} "$@"' if job.arguments else self._shell_command
        env = {"SHEPHERD_MODEL": job.model, "SHEPHERD_READ_ONLY": "" if job.writes else "1"}
        return Launch(["bash", "-c", script, "agent", *job.arguments], env)

    def hear(self, heard: Heard, line: str) -> Heard:
        if not line.strip():
            return heard
        usage = Fields.parse(line)["usage"]
        spent = Usage(usage["cost"].amount, token_count(usage["tokens"]))
        return Heard(action=line, reply=line, usage=spent)

    def trouble(self, heard: Heard, ended: Exit) -> Trouble:
        return _TROUBLE_BY_EXIT.get(ended.code, Trouble.OTHER)

    def closing(self, heard: Heard) -> Closing:
        return closing_line(heard.reply)
