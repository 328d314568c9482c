"""What would stop a sandboxed run half-way, found before any agent starts."""

from pathlib import Path
from tempfile import TemporaryFile

from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.sandbox import bubblewrap, machine, private_git
from task_shepherd.runner.sandbox.box import Box
from task_shepherd.system.environment import user_environment
from task_shepherd.system.git.commit_setup import signs_commits
from task_shepherd.system.git.config import identity
from task_shepherd.system.git.confinement import Command
from task_shepherd.system.processes import ProcessGroup, shell
from task_shepherd.text import joined, plain

_SIGN = 'git commit-tree -S -m trial "$(git mktree </dev/null)"'
_SIGNER_SECONDS = 20


def require_ready(plan: PlanDir, state: State) -> None:
    bubblewrap.require(BadInput)
    machine.users_additions()
    workdir = plan.workdir(state.plan.workdir)
    box = Box.around(plan, state, workdir)
    if box.checkout:
        private_git.require_supported(box.checkout)
        if workdir.is_dir() and signs_commits(box.checkout.root):
            _require_signer(box, workdir)


def _require_signer(box: Box, workdir: Path) -> None:
    trial = Command(shell(_SIGN), {**user_environment(), **identity(workdir)})
    with TemporaryFile() as output, box.running(trial, writes=False) as (argv, env):
        with ProcessGroup(argv, workdir, env, stdout=output) as group:
            if group.wait(_SIGNER_SECONDS) == 0:
                return
        output.seek(0)
        said = plain(output.read(500).decode(errors="replace")).strip()
    cause = "Commits here are signed, and the signer fails in the sandbox, which hides keys."
    way_on = (
        f"Name a key that only signs, or gpg's folders, in {machine.WRITABLE_VARIABLE}. "
        "Or turn `commit.gpgSign` off for this repository."
    )
    raise ShepherdError(joined("\n", cause, said, way_on))
