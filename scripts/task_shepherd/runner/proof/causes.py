"""The likely cause of a check that could not start."""

import os
import re
import shutil
from pathlib import Path

from task_shepherd.engine.records import CheckRecord

_MISSING = re.compile(
    r"([^\s:'‘]+)['’]?: (?:command not found|not found|No such file or directory)$", re.M
)
_FORBIDDEN = re.compile(r"([^\s:'‘]+)['’]?: Permission denied$", re.M)
_INTERPRETER = re.compile(r"([^\s:]+): (?:\S+ bad interpreter|cannot execute: required file)")
# The version managers that a shell's start-up files define, and the line that loads each.
_SHELL_FUNCTIONS = {
    "nvm": '. "$HOME/.nvm/nvm.sh"',
    "sdk": '. "$HOME/.sdkman/bin/sdkman-init.sh"',
    "rvm": '. "$HOME/.rvm/scripts/rvm"',
    "conda": '. "$HOME/miniconda3/etc/profile.d/conda.sh"',
    "workon": ". virtualenvwrapper.sh",
}


def likely_cause(check: CheckRecord, workdir: Path) -> str:
    """A sentence or two on why a check exited 126 or 127, and the way on. Otherwise empty."""
    if check.exit_code not in (126, 127):
        return ""
    if found := _INTERPRETER.search(check.output):
        return (
            f"The interpreter on the first line of `{found[1]}` is missing, as when a virtual "
            "environment was moved or the file has Windows line ends."
        )
    if check.exit_code == 126:
        names = _FORBIDDEN.findall(check.output)
        what = f"`{names[-1]}`" if names else "A file that it runs"
        return f"{what} is not executable. Use `chmod +x`, or name its interpreter in the check."
    names = _MISSING.findall(check.output)
    return _not_found(names[-1], workdir) if names else ""


def _not_found(name: str, workdir: Path) -> str:
    if name in _SHELL_FUNCTIONS:
        return (
            f"`{name}` is a shell function, and a check reads no start-up file. Load it in the "
            f"check, with a line such as `{_SHELL_FUNCTIONS[name]}`."
        )
    if "/" in name:
        return (
            f"There is no `{name}` in {workdir}. A worktree starts without ignored files, such as "
            "a virtual environment; `setup` can make them."
        )
    for folder in (*sorted(workdir.glob("*/pyvenv.cfg")), workdir / "node_modules/.bin"):
        programs = folder.with_name("bin") if folder.name == "pyvenv.cfg" else folder
        if (programs / name).exists():
            what = "a virtual environment that is not active" if programs != folder else "off PATH"
            path = (programs / name).relative_to(workdir)
            return f"`{name}` is in {path.parent}, which is {what}. Write `{path}` in the check."
    # The runner's own PATH differs from a check's only by what a worktree takes off it.
    if program := shutil.which(name):
        return (
            f"`{name}` is in {os.path.dirname(program)}, which is taken off PATH in a worktree so "
            "that checks do not test the user's checkout. Have `setup` install it in the worktree."
        )
    if (workdir / "package.json").exists() and not (workdir / "node_modules").exists():
        return f"`{name}` is not on PATH, and there is no node_modules. Install the dependencies."
    return (
        f"`{name}` is not on PATH. It may be in a virtual environment that is not active, or be "
        "an alias or shell function, which a check does not see."
    )
