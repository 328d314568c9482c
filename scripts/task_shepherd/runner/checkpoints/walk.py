"""Taking a checkpoint without git, by reading every file. It holds digests, and no content.

The first release took all its snapshots this way, so its open steps are judged with this too.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from task_shepherd.plan.directory import JOURNAL_FILE, RUN_DIR, PlanDir
from task_shepherd.plan.model import PLAN_FILE
from task_shepherd.runner.checkpoints.digests import Digests
from task_shepherd.runner.checkpoints.model import Checkpoint
from task_shepherd.system import ignores
from task_shepherd.system.files import file_name
from task_shepherd.system.git import refs
from task_shepherd.system.git.checkouts import Checkout
from task_shepherd.system.git.files import tree_entries

_PLAN_FOLDERS = (".shepherd/plans", ".shepherd/archives")
_MODE_MARKS = {"100644": "", "100755": "x", "120000": "l"}


def walk(
    plan: PlanDir, root: Path, checkout: Checkout | None, rules: Mapping[str, str] | None
) -> Checkpoint:
    """With `rules`, what those ignore is left out, whatever the folder's own now say."""
    head = refs.head(root) if checkout else ""
    found = dict(rules or {})
    if rules is None and checkout:
        found[ignores.OUTSIDE] = ignores.rules_outside(checkout)
    tracked = committed_digests(plan, root, head)

    def files_in(folder: str) -> Iterator[str]:
        entries = _entries(root / folder)
        own = entries.get(".gitignore") if rules is None else None
        if own and own.is_file():
            found[folder] = ignores.rules_in(Path(own.path))
        holds_plan = PLAN_FILE in entries or root / folder == plan.path
        for name, entry in entries.items():
            path, is_folder = folder + name, entry.is_dir(follow_symlinks=False)
            runners = holds_plan and (name == RUN_DIR or name.startswith(JOURNAL_FILE))
            if runners or name in ignores.CACHES or path.endswith(_PLAN_FOLDERS):
                continue
            if is_folder and not ignores.is_ignored(f"{path}/", found):
                yield from files_in(f"{path}/")
            elif not is_folder and not ignores.is_ignored(path, found):
                yield path

    # Tracked files count even in an ignored folder, which the walk does not enter.
    paths = {*tracked, *files_in("")}
    # What seems to lie under a link is elsewhere: the folder itself is gone.
    links = tuple(f"{path}/" for path in paths - tracked.keys() if (root / path).is_symlink())
    digests = Digests(plan.run_dir / "cache" / f"{file_name(str(root))}.json")
    files = {path: digests.of(f"{root}/{path}") for path in paths if not path.startswith(links)}
    digests.save()
    return Checkpoint(head, "", {path: digest for path, digest in files.items() if digest}, found)


def committed_digests(plan: PlanDir, root: Path, commit: str) -> dict[str, str]:
    journal = os.path.relpath(plan.journal, root)
    return {
        path: blob + _MODE_MARKS[mode]
        for path, mode, blob in (tree_entries(root, commit) if commit else ())
        if mode in _MODE_MARKS and not ignores.is_cache(path) and not path.startswith(journal)
    }


def _entries(folder: Path) -> dict[str, os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry for entry in entries}
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return {}
