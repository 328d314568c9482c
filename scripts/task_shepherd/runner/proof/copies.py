"""Running a check on other code than the workdir's, in a temporary copy with its dependencies."""

import os
import shutil
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from task_shepherd.engine.events import Files
from task_shepherd.plan.directory import JOURNAL_FILE, RUN_DIR
from task_shepherd.plan.model import Check
from task_shepherd.runner import workdirs
from task_shepherd.runner.check_locks import turn_at
from task_shepherd.runner.checkpoints.model import Checkpoint
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_shepherd.runner.proof.counts import reading
from task_shepherd.runner.sandbox import confined
from task_shepherd.runner.worktrees import ports
from task_shepherd.system.environment import activated, agent_environment, is_python_environment
from task_shepherd.system.files import file_name
from task_shepherd.system.ignores import CACHES
from task_shepherd.system.logs import CappedLog
from task_shepherd.system.processes import ProcessGroup, shell
from task_shepherd.text import plain

# The most that is copied of any one ignored file or folder. Without it the control may fail.
_MOST_BYTES = 200_000_000
_OUTPUT_BYTES = 200_000
_QUIET_SECONDS = 2
_LEFT_OUT = CACHES | {".tox", ".nox", ".shepherd", RUN_DIR}
# The environments are shared with the workdir, so nothing may be installed in them.
_NO_INSTALLS = {"UV_NO_SYNC": "1", "PIP_DRY_RUN": "1"}


class Trial(NamedTuple):
    # None if it timed out.
    exit_code: int | None
    output: str
    # The names of the tests that failed. None if the output is not understood.
    failing: Sequence[str] | None


class Copies:
    """Copies of one checkpoint. Each run gets a new one, so none sees what another built."""

    def __init__(self, checkpoints: Checkpoints, end: Checkpoint, label: str) -> None:
        assert checkpoints.trees
        self.checkpoints, self.end, self.label = checkpoints, end, label
        self.plan, self.root, self.trees = checkpoints.plan, checkpoints.root, checkpoints.trees
        self.files = self.trees.digests(end.tree, ["."])
        home = workdirs.repository(self.plan, checkpoints.state).root
        self.sources = list(dict.fromkeys([self.root, home]))

    def run(self, check: Check, what: str, digests: Files, texts: Mapping[str, str]) -> Trial:
        """Run a check with these files in place of the checkpoint's. `what` names that code."""
        with TemporaryDirectory(prefix="shepherd-", ignore_cleanup_errors=True) as scratch:
            copy = Path(scratch).resolve() / self.root.name
            self._fill(copy, digests)
            for path, text in texts.items():
                if not (copy / path).is_symlink():
                    (copy / path).write_bytes(os.fsencode(text))
            return self._run_in(copy, check, what)

    def _fill(self, copy: Path, digests: Files) -> None:
        (copy / self.checkpoints.from_root(self.checkpoints.workdir)).mkdir(parents=True)
        files = {path: digest for path, digest in {**self.files, **digests}.items() if digest}
        self.trees.check_out(files, copy)
        submodules = [path for path, digest in files.items() if digest.endswith("s")]
        folders = {str(each) for path in (*self.files, *digests) for each in Path(path).parents}
        stored = {*self.files, *digests} - {*submodules}
        self._bring_missing(".", copy, stored, folders)
        for link in (copy / path for path, digest in files.items() if digest.endswith("l")):
            target = self._inside(link.readlink(), copy)
            link.unlink()
            link.symlink_to(target)

    def _bring_missing(self, folder: str, copy: Path, stored: set[str], folders: set[str]) -> None:
        """Bring all that no checkpoint holds. `folders` are those with a stored file in them."""
        for name in (each.name for each in (self.root / folder).iterdir()):
            path = os.path.normpath(f"{folder}/{name}")
            if path in stored or name in _LEFT_OUT or name.startswith(JOURNAL_FILE):
                continue
            if path in folders:
                self._bring_missing(path, copy, stored, folders)
            elif _is_small(self.root / path):
                self._bring(self.root / path, copy / path, copy)

    def _bring(self, source: Path, target: Path, copy: Path) -> None:
        """Link to dependencies, and copy the rest, since a check may write to it."""
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.name == "node_modules" and source.is_dir():
            self._link_packages(source, target, copy)
        elif is_python_environment(source):
            target.symlink_to(source)
        elif source.is_symlink():
            target.symlink_to(self._inside(source.resolve(), copy))
        elif source.is_file() and os.access(source, os.R_OK):
            shutil.copy2(source, target)
        elif source.is_dir() and not _is_cache(source):
            target.mkdir(exist_ok=True)
            for entry in source.iterdir():
                self._bring(entry, target / entry.name, copy)

    def _link_packages(self, source: Path, target: Path, copy: Path) -> None:
        """A link for each package. One of the project's own leads to the copy's code."""
        target.mkdir(exist_ok=True)
        for entry in source.iterdir():
            if entry.name.startswith("@") or entry.name == ".bin":
                self._link_packages(entry, target / entry.name, copy)
            elif not entry.name.startswith((".cache", ".vite", ".tmp")):
                real = entry.resolve()
                own = "node_modules" not in real.parts
                (target / entry.name).symlink_to(self._inside(real, copy) if own else real)

    def _inside(self, path: Path, copy: Path) -> Path:
        source = next((each for each in self.sources if path.is_relative_to(each)), None)
        return copy / path.relative_to(source) if source else path

    def _run_in(self, copy: Path, check: Check, what: str) -> Trial:
        workdir = copy / self.checkpoints.from_root(self.checkpoints.workdir)
        env = agent_environment(self.plan.path, workdir, self.sources, copy) | _NO_INSTALLS
        env = activated(env, [copy / each for each in workdirs.own_environments(self.root)])
        for shared in ("CARGO_TARGET_DIR", "VIRTUAL_ENV"):
            env.pop(shared, None)
        state, name = self.checkpoints.state, file_name(f"{self.label} on {what}")
        log = self.plan.run_dir / "logs" / f"{name}-{time.time_ns()}.log"
        log.parent.mkdir(parents=True, exist_ok=True)
        env[ports.VARIABLE] = str(ports.first_port(self.root))
        with (
            turn_at(check.lock, self.plan, self.checkpoints.workdir, self.label),
            CappedLog(log) as out,
            confined(self.plan, state, workdir, shell(check.run), env, copy) as command,
            ProcessGroup(command.argv, workdir, command.env, stdout=out.inlet) as run,
        ):
            code = self._await(run, check, what)
        with log.open("rb") as file:
            file.seek(max(0, log.stat().st_size - _OUTPUT_BYTES))
            output = plain(file.read().decode("utf-8", "replace"))
        report = workdir / check.junit
        tally = reading.of_run(log, report if check.junit and report.is_file() else None, workdir)
        return Trial(code, output, tally.failing if tally else None)

    def _await(self, run: ProcessGroup, check: Check, what: str) -> int | None:
        started = time.monotonic()

        def tell() -> None:
            seconds = time.monotonic() - started
            doing = f"running a check on {what}, in a copy, to see what it proves"
            print(f"{self.label}: {doing} ({seconds:.0f} s)", file=sys.stderr, flush=True)

        return run.wait_telling(check.timeout, _QUIET_SECONDS, tell)


def _is_cache(folder: Path) -> bool:
    return folder.name in _LEFT_OUT or os.access(folder / "CACHEDIR.TAG", os.F_OK)


def _is_small(path: Path) -> bool:
    """Whether what would be copied of it is within the limit."""
    left, waiting = _MOST_BYTES, [path]
    while waiting and left >= 0:
        each = waiting.pop()
        # Many small files take as long as a large one.
        left -= max(each.lstat().st_size, 4096)
        linked = each.is_symlink() or each.name == "node_modules" or is_python_environment(each)
        if each.is_dir() and not (linked or _is_cache(each)):
            waiting += each.iterdir()
    return left >= 0
