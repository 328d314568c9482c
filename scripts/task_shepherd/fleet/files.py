"""The files that a CI service reads: those of `ci init`, and each run's list of jobs."""

import json
import re
import shlex
from collections.abc import Collection
from importlib.metadata import distribution
from pathlib import Path
from typing import Final, NamedTuple
from urllib.parse import quote

from task_shepherd.errors import BadInput
from task_shepherd.plan.yaml_io import write_yaml
from task_shepherd.system.files import read_if_there, replace_file

FILES: Final = {"github": ".github/workflows/shepherd.yml", "gitlab": ".gitlab/shepherd.yml"}
# The most jobs in a GitHub matrix.
MOST_JOBS: Final = 256
_GITLAB_TOP: Final = ".gitlab-ci.yml"
_INCLUDE: Final = f"include:\n  - local: {FILES['gitlab']}\n"


class Agent(NamedTuple):
    # With the version that the tests drive.
    package: str
    key: str


AGENTS: Final = {
    "claude": Agent("@anthropic-ai/claude-code@2.1.358", "ANTHROPIC_API_KEY"),
    "codex": Agent("@openai/codex@0.177.3", "CODEX_API_KEY"),
    "gemini": Agent("@google/gemini-cli@0.72.0", "GEMINI_API_KEY"),
    "opencode": Agent("opencode-ai@1.19.5", "ANTHROPIC_API_KEY"),
}
_ANY_PROGRAM: Final = Agent("", "AGENT_API_KEY")


class Wishes(NamedTuple):
    forge: str
    agent: str
    # In place of the agent.
    command: str
    limit: int
    # What pip installs. Empty: a variable of the repository says.
    source: str

    @property
    def key(self) -> str:
        return (_ANY_PROGRAM if self.command else AGENTS[self.agent]).key


class Written(NamedTuple):
    files: list[str]
    # What is left for the user to do.
    needs: list[str]


def own_source() -> str:
    """The commit that this installation came from, if it came from git and a job can fetch it."""
    origin = json.loads(distribution("task-shepherd").read_text("direct_url.json") or "{}")
    commit, url = origin.get("vcs_info", {}).get("commit_id"), origin.get("url", "")
    return f"git+{url}@{commit}" if commit and re.match(r"https://[^@]+$", url) else ""


def write(root: Path, wishes: Wishes, force: bool) -> Written:
    name, text = FILES[wishes.forge], render(wishes).encode()
    if read_if_there(root / name) not in (None, text) and not force:
        raise BadInput(f"{name} exists, and may hold your edits. --force replaces it.")
    replace_file(root / name, text)
    if wishes.forge == "github":
        return Written([name], _github_needs(wishes))
    if (top := read_if_there(root / _GITLAB_TOP)) is None:
        replace_file(root / _GITLAB_TOP, _INCLUDE.encode())
        return Written([name, _GITLAB_TOP], _gitlab_needs(wishes))
    include = (
        f"In {_GITLAB_TOP}, add `- local: {name}` under `include`. Its jobs are in the stage "
        "`test`, and your other jobs run on its schedule too unless their `rules` say otherwise."
    )
    return Written([name], [include] * (name.encode() not in top) + _gitlab_needs(wishes))


def render(wishes: Wishes) -> str:
    for flag, text in (("--agent-cmd", wishes.command), ("--source", wishes.source)):
        if "${{" in text or not text.isprintable():
            raise BadInput(f"{flag} must be one line without `${{{{`. Put it in a script.")
    if re.search(r"https?://[^/]*@", wishes.source):
        raise BadInput("--source holds a login, which would be committed. Leave --source out.")
    package = AGENTS[wishes.agent].package
    variable = "${{ vars.SHEPHERD_SOURCE }}" if wishes.forge == "github" else '""'
    values = {
        "SOURCE": json.dumps(wishes.source, ensure_ascii=False) if wishes.source else variable,
        "LIMIT": str(wishes.limit),
        "KEY": wishes.key,
        "AGENT_FLAG": "--agent-cmd" if wishes.command else "--agent",
        "AGENT_WORD": shlex.quote(wishes.command or wishes.agent),
        "INSTALL_AGENT": "# Install your agent here."
        if wishes.command
        else f"command -v {wishes.agent} || npm install --global {package}",
    }
    template = Path(__file__).with_name("templates") / f"{wishes.forge}.yml"
    return re.sub("%([A-Z_]+)%", lambda hole: values[hole[1]], template.read_text("utf-8"))


def _source_need(wishes: Wishes) -> list[str]:
    need = "The variable SHEPHERD_SOURCE: where pip finds Task Shepherd, as in git+URL@COMMIT."
    return [] if wishes.source else [need]


def _github_needs(wishes: Wishes) -> list[str]:
    return [
        f"The secret {wishes.key}: the key for the agent's model. Agents and checks can read it, "
        "so give it a spending limit.",
        *_source_need(wishes),
        "The label `shepherd`, which makes a plan of an issue, and issues turned on.",
        'Under Settings, Actions, General: "Allow GitHub Actions to create and approve pull '
        'requests".',
        "Optional, the secret SHEPHERD_GITHUB_TOKEN: a token that can write contents, issues and "
        "pull requests. Without it, your CI does not start by itself on a plan's pull request, "
        "and a plan that changes a workflow cannot be pushed.",
    ]


def _gitlab_needs(wishes: Wishes) -> list[str]:
    return [
        f"The variable {wishes.key}, masked and protected: the key for the agent's model. Agents "
        "and checks can read it, so give it a spending limit.",
        "The variable SHEPHERD_GITLAB_TOKEN, masked and protected: a project access token with "
        "the role Developer and the scopes api and write_repository.",
        *_source_need(wishes),
        "A pipeline schedule on the default branch, such as `7,37 * * * *`.",
        "A runner that allows user namespaces, which the sandbox needs. Docker's defaults do not.",
    ]


def job_name(plan: str) -> str:
    """A plan's name such that no CI service finds a variable or markup in it."""
    return quote(plan, safe="")


def matrix(plans: Collection[str]) -> str:
    """A line for GitHub's file of outputs."""
    return f"plans={json.dumps([job_name(each) for each in plans])}\n"


def pipeline(plans: Collection[str]) -> str:
    """GitLab's child pipeline, which fails if it has no job."""
    jobs: dict[str, object] = {
        f"plan {job_name(each)}"[:255]: {
            "extends": ".shepherd-run",
            "variables": {"PLAN": job_name(each)},
        }
        for each in plans
    }
    idle = {"variables": {"GIT_STRATEGY": "none"}, "script": ["echo No plan has work."]}
    return _INCLUDE + write_yaml(jobs or {"no plan": idle})
