"""GitHub Copilot CLI."""

import json
import os
from pathlib import Path

from task_shepherd.agents.acp.host import AcpHost, errand_for
from task_shepherd.agents.acp.settings_files import mapping, read_settings
from task_shepherd.agents.model_host import each_after
from task_shepherd.agents.protocol import Job, Launch

_READING = (
    "--available-tools=view,grep,rg,glob,bash,read_bash,stop_bash",
    "--deny-tool=write",
    "--disable-builtin-mcps",
)
# Through these, settings allow a tool or run a program.
_PERMISSIVE = ("installedplugins", "enabledplugins", "hooks", "defaultmode")


class Copilot(AcpHost):
    name = "copilot"
    sign_in_advice = "Run `copilot login`, or set COPILOT_GITHUB_TOKEN"
    oldest_versions = ((1, 0, 102),)
    project_settings = (
        *(".github/copilot", ".github/hooks", ".github/extensions", ".github/lsp.json"),
        *(".github/mcp.json", ".mcp.json", ".claude/settings.json", ".claude/settings.local.json"),
    )

    def launch(self, job: Job) -> Launch:
        argv = [
            *("copilot", "--acp", "--no-ask-user", *(() if job.writes else _READING)),
            *each_after("--add-dir", job.readable),
            *each_after("--model", [job.model]),
        ]
        errand = errand_for(job, argv)._replace(notices=True, sums_turns=True)
        if job.writes:
            return self.through_client(job, errand)
        env = {"COPILOT_HOME": str(_home_that_allows_nothing(job)), "COPILOT_ALLOW_ALL": "false"}
        return self.through_client(job, errand, env)


def _home_that_allows_nothing(job: Job) -> Path:
    """The user's sign-in, settings and sessions, without their approvals, hooks or MCP servers.

    What they have approved once would run without the question that the client refuses.
    """
    own = Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot").absolute()
    home = job.scratch / "copilot"
    home.mkdir(exist_ok=True)
    for name in ("config.json", "settings.json"):
        written = read_settings(own / name)
        kept = {k: v for k, v in mapping(written).items() if k.lower() not in _PERMISSIVE}
        # A project denies files through its hooks, which run only in a trusted folder.
        trusted = [each.text for each in written["trustedFolders"].each() if each.text]
        if any(one.is_relative_to(top) for one in job.project_folders for top in trusted):
            kept["trustedFolders"] = [*trusted, str(job.workdir)]
        (home / name).write_text(json.dumps(kept))
    (sessions := own / "session-state").mkdir(parents=True, exist_ok=True)
    if not (link := home / sessions.name).is_symlink():
        link.symlink_to(sessions)
    return home
