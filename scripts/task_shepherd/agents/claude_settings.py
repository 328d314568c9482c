"""What a read-only Claude Code keeps of the settings that it is told not to load."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from task_shepherd.agents.output import Fields
from task_shepherd.agents.protocol import REFUSED_OPTIONS, Job

_MODEL_KEYS = ("model", "modelOverrides")
# Most of these run a program, so a project, which may be a stranger's branch, cannot set them.
_SIGN_IN_KEYS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")
_PROVIDER_VARIABLE = re.compile(
    r"CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY)|AWS_(REGION|PROFILE)|CLOUD_ML_REGION"
    r"|VERTEX_REGION_\w+|ANTHROPIC_(VERTEX_PROJECT_ID|\w*MODEL)"
)
_PROJECT_FILES = (".claude/settings.json", ".claude/settings.local.json")
_READ_RULE = re.compile(r"Read\((?!//|~)(?P<anchor>/|\./|)(?P<path>.+)\)")


def settings_that_allow_nothing(job: Job) -> dict[str, object]:
    """The settings that reach the model, and every rule that denies or would ask."""
    own = _read(_user_folder() / "settings.json")
    kept = {key: own[key].value for key in (*_SIGN_IN_KEYS, *_MODEL_KEYS) if own[key].value}
    env = _variables(own)
    denied = list(_refusals(own, _user_folder(), job))
    for folder in job.project_folders:
        for name in _PROJECT_FILES:
            theirs = _read(folder / name)
            kept |= {key: theirs[key].value for key in _MODEL_KEYS if theirs[key].value}
            env |= {k: v for k, v in _variables(theirs).items() if _PROVIDER_VARIABLE.fullmatch(k)}
            denied += _refusals(theirs, folder, job)
    denied += [f"Bash(git *{option}*)" for option in REFUSED_OPTIONS]
    return {**kept, "env": env, "permissions": {"deny": list(dict.fromkeys(denied))}}


def ignores_allow_rules(project: Path) -> bool:
    """Whether the project has allow rules that do not hold, since it was never trusted."""
    state = _read(Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json"))
    folders = (state["projects"][str(each)] for each in (project, *project.parents))
    allowed = _read(project / _PROJECT_FILES[0])["permissions"]["allow"].each()
    return bool(allowed) and not any(each["hasTrustDialogAccepted"].value for each in folders)


def _refusals(settings: Fields, source: Path, job: Job) -> Iterator[str]:
    """Each rule, and a relative path once more for every folder where the file may be."""
    rules = [*settings["permissions"]["deny"].each(), *settings["permissions"]["ask"].each()]
    for rule in filter(None, (each.text for each in rules)):
        yield rule
        if relative := _READ_RULE.fullmatch(rule):
            path = relative["path"]
            at_any_depth = relative["anchor"] != "/" and "/" not in path.rstrip("/")
            is_the_users = relative["anchor"] == "/" and source == _user_folder()
            for folder in [source] if is_the_users else [job.workdir, *job.project_folders]:
                literal = re.sub(r"[][*?\\]", r"\\\g<0>", str(folder))
                yield f"Read(/{literal}/{'**/' if at_any_depth else ''}{path})"


def _variables(settings: Fields) -> dict[str, object]:
    env = settings["env"].value
    return dict(env) if isinstance(env, dict) else {}


def _user_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _read(path: Path) -> Fields:
    return Fields.parse(path.read_text("utf-8-sig", "replace") if path.is_file() else "")
