"""Catching a worktree whose checks would import the user's checkout, and telling the user."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from task_shepherd.engine.guards import listed
from task_shepherd.engine.records import Workspace
from task_shepherd.errors import ShepherdError
from task_shepherd.runner import workdirs
from task_shepherd.runner.actions import ActionContext
from task_shepherd.system.installs import editable_folders, is_code_of, packages_in

_ISOLATED = re.compile(r"\bpython[\d.]* +(?:-\w+ +)*?-[a-zA-Z]*[IE]\b|\benv +-i\b|-u *PYTHONPATH")
_OWN_PATH = re.compile(r"""\bPYTHONPATH=((?:"[^"]*"|'[^']*'|[^\s;])*)""")
_NODE_MODULES = ("node_modules", "*/node_modules", "*/*/node_modules")


def keep_imports_inside(context: ActionContext, workspace: Workspace) -> list[str]:
    """Say what is redirected to a new worktree. Raises, once, if something cannot be."""
    plan, state = context.plan, context.state
    checkout, root = workdirs.repository(plan, state).root, Path(workspace.root)
    workdir = Path(workspace.workdir)
    checks = [*state.plan.checks, *(c for s in state.plan.segments.values() for c in s.checks)]
    commands = list(dict.fromkeys(each.run for each in checks))
    folders = editables(workdirs.environment_in(plan, workdir), commands, workdir, checkout)
    from_root = os.path.relpath(workdir, root)
    leaks = [why for each in commands if (why := leak(each, folders, from_root))]
    repointed, shared = _repoint_packages(root, checkout)
    if shared:
        leaks.append(f"{listed(shared)} is a link to it, in a node_modules that is shared")
    if leaks:
        text = f"The checks would test the code in {checkout}, not the worktree's: {leaks[0]}."
        if not context.resumed:
            raise ShepherdError(
                f"{text}\nHave `worktree.setup` in the plan install the project in the worktree, "
                "or change the check. If you resume without that, the task goes on as it is."
            )
        return [text]
    remarks = []
    if folders:
        remarks.append(
            f"An editable install points at {checkout}. Checks and agents that the runner starts "
            "import the worktree's code instead. A command of your own there does not, so test "
            "with `shepherd check`."
        )
    if repointed:
        remarks.append(f"{listed(repointed)} led to {checkout}, and now leads to the worktree.")
    return remarks


def editables(
    env: Mapping[str, str], commands: Sequence[str], workdir: Path, checkout: Path
) -> list[str]:
    """The checkout's folders, from its root, that the Pythons which a check may start import."""
    named = [each for run in commands for each in re.findall(r"([^\s'\"=;]+/bin)/", run)]
    programs = [*env.get("PATH", "").split(os.pathsep), *named, "~/.local/bin"]
    prefixes = [
        (workdir / re.sub(r"^(~|\$HOME)/", lambda _: f"{Path.home()}/", each)).parent
        for each in programs
        if each
    ]
    prefixes += [each.parent for each in workdir.glob("*/pyvenv.cfg")]
    return [str(each.relative_to(checkout)) for each in editable_folders(prefixes, checkout)]


def leak(command: str, folders: Sequence[str], workdir: str) -> str:
    """Why a command imports these folders of the checkout in spite of the redirect, if it does."""
    if strict := [each for each in folders if "__editable__" in each]:
        return f"a strict editable install imports it through {strict[0]}"
    if folders and _ISOLATED.search(command):
        return f"an editable install points there, and `{command}` ignores PYTHONPATH"
    for value in _OWN_PATH.findall(command):
        entries = re.sub(r"""["']|\$\{?PWD\}?/?|\$\(pwd\)/?""", "", value).split(os.pathsep)
        own = {os.path.normpath(Path(workdir, each)) for each in entries}
        if not own.issuperset(folders) and "PYTHONPATH" not in value:
            return f"an editable install points there, and `{command}` replaces PYTHONPATH"
    return ""


def _repoint_packages(root: Path, checkout: Path) -> tuple[list[str], list[str]]:
    """Turn linked npm packages to the worktree. Returns those, and those that are not its own."""
    repointed: list[str] = []
    shared: list[str] = []
    folders = [each for pattern in _NODE_MODULES for each in root.glob(pattern)]
    for package in (each for folder in folders for each in packages_in(folder)):
        target = Path(os.path.realpath(package))
        if not is_code_of(target, checkout):
            continue
        if not (twin := root / target.relative_to(checkout)).exists():
            continue
        if package.parent.resolve().is_relative_to(root.resolve()):
            package.unlink()
            package.symlink_to(os.path.relpath(twin, package.parent))
            repointed.append(str(package.relative_to(root)))
        else:
            shared.append(str(package.relative_to(root)))
    return repointed, shared
