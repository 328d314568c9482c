"""Qwen Code."""

import json
import os
import sys
from pathlib import Path

from task_shepherd.agents.acp.host import AcpHost, errand_for
from task_shepherd.agents.acp.settings_files import mapping, read_settings
from task_shepherd.agents.model_host import each_after
from task_shepherd.agents.protocol import Job, Launch

_DEFAULTS = "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
_SYSTEM = "/Library/Application Support/QwenCode" if sys.platform == "darwin" else "/etc/qwen-code"
_PROJECT_FILE = ".qwen/settings.json"
_READING = (
    "--core-tools=read_file,glob,grep_search,list_directory,run_shell_command",
    "--allowed-mcp-server-names=none",
    "--extensions=none",
)
_NOT_FOR_READERS = ("Edit", "agent", "skill", "tool_call", "tool_search", "enter_worktree")
# Nobody is there to answer, and a plan would wait for approval.
_NOT_FOR_ANYONE = ("ask_user_question", "enter_plan_mode")
# Like its suggestions of what to type next, these call the model after the step, unreported.
_MEMORY = ("enableManagedAutoMemory", "enableManagedAutoDream", "enableAutoSkill")


class Qwen(AcpHost):
    name = "qwen"
    sign_in_advice = "Start `qwen` once and sign in, or set OPENAI_API_KEY"
    oldest_versions = ((0, 24, 4),)
    project_settings = (".qwen", ".env", ".mcp.json")

    def warnings(self, project: Path, may_use_shell: bool) -> list[str]:
        settings = read_settings(project / _PROJECT_FILE)
        if settings.value is None or settings["$version"].value:
            return []
        return [
            f"qwen rewrites {_PROJECT_FILE} in its own format as it starts, which counts as the "
            "step's change. Start `qwen` here once, and commit that."
        ]

    def launch(self, job: Job) -> Launch:
        argv = [
            *("qwen", "--acp", "--approval-mode=default", *(() if job.writes else _READING)),
            *each_after("--include-directories", job.readable),
            *each_after("--model", [job.model]),
        ]
        file = job.scratch / "qwen-defaults.json"
        file.write_text(json.dumps(_defaults_for(job)))
        return self.through_client(job, errand_for(job, argv), {_DEFAULTS: str(file)})


def _defaults_for(job: Job) -> dict[str, object]:
    """The system's defaults with our rules. Rules of all files add up, and "ask" beats "allow"."""
    system = read_settings(Path(os.environ.get(_DEFAULTS) or f"{_SYSTEM}/system-defaults.json"))
    projects = [read_settings(folder / _PROJECT_FILE) for folder in job.project_folders]
    denied = [
        rule.text for each in (system, *projects) for rule in each["permissions"]["deny"].each()
    ]
    asked = [rule.text for rule in system["permissions"]["ask"].each()]
    rules = {
        "deny": [*denied, *_NOT_FOR_ANYONE, *(() if job.writes else _NOT_FOR_READERS)],
        "ask": [*asked, *(() if job.writes else ("Bash",))],
    }
    return {
        **mapping(system),
        "permissions": mapping(system["permissions"]) | rules,
        "ui": mapping(system["ui"]) | {"enableFollowupSuggestions": False},
        "memory": mapping(system["memory"]) | dict.fromkeys(_MEMORY, False),
        **({} if job.writes else {"disableAllHooks": True}),
    }
