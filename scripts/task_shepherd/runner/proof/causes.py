"""The likely causes of a check's failure that its own output does not spell out."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from task_shepherd.engine.records import CheckRecord

_MISSING = re.compile(
    r"([^\s:'\u2018]+)['\u2019]?: (?:command not found|not found|No such file or directory)$", re.M
)
_FORBIDDEN = re.compile(r"([^\s:'\u2018]+)['\u2019]?: Permission denied$", re.M)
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
    """A sentence or two on why a check exited 126 or 127, and the way on.

    Empty for other exit codes, and where the record already gives its cause.
    """
    if check.exit_code not in (126, 127) or check.objection:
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


def closed_pipe(check: CheckRecord) -> str:
    """For programs that report a closed pipe themselves. Exit 141 is explained with the code."""
    broken = re.search(r"BrokenPipeError|EPIPE|Broken pipe", check.output) or check.exit_code == 120
    if check.exit_code == 141 or not broken or not re.search(r"\|\s*(head|grep)\b", check.run):
        return ""
    return (
        "A reader such as `head` or `grep -q` closed a pipe early, which fails under pipefail. "
        "Use one that reads to the end, such as `tail`."
    )


def flakiness(check: CheckRecord, same_tree: Iterable[CheckRecord]) -> str:
    """For a failure that other runs on the identical tree contradict."""
    for other in same_tree:
        if other.exit_code == 0:
            sign = "It passed earlier on the identical tree"
        elif (names := _failing(other)) and _failing(check) not in (set(), names):
            sign = "Other tests failed in an earlier run on the identical tree"
        else:
            continue
        return (
            f"{sign}, so a test may be flaky, or depend on something outside the tree. `reruns` "
            "on the check repeats a failure without spending an attempt."
        )
    return ""


def _failing(check: CheckRecord) -> set[str]:
    """The failing tests, if the record names them all."""
    counts = check.counts
    whole = counts and len(counts["failing"]) >= counts["failed"]
    return set(counts["failing"]) if counts and whole else set()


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
            f"`{name}` is in {Path(program).parent}, which is taken off PATH in a worktree so "
            "that checks do not test the user's checkout. Have `setup` install it in the worktree."
        )
    if (workdir / "package.json").exists() and not (workdir / "node_modules").exists():
        return f"`{name}` is not on PATH, and there is no node_modules. Install the dependencies."
    return (
        f"`{name}` is not on PATH. It may be in a virtual environment that is not active, or be "
        "an alias or shell function, which a check does not see."
    )
