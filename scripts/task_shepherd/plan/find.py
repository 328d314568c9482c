"""From what the user typed to a plan directory."""

import os
import shlex
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from task_shepherd.bundle import bundled
from task_shepherd.errors import BadInput
from task_shepherd.plan.directory import JOURNAL_FILE, PlanDir, recovery_root
from task_shepherd.plan.model import PLAN_FILE
from task_shepherd.system.git.checkouts import Checkout, checkout_around

PLANS = Path(".shepherd", "plans")
ARCHIVES = Path(".shepherd", "archives")
HAND_WRITTEN = Path("shepherds")
_BUNDLED = bundled("shepherds", "archives").resolve()
# Its JSON parser does not ask for the pragma.
_FORMAT_NOTHING = "requirePragma: true\noverrides: [{files: '*.json', options: {parser: yaml}}]\n"


def project_root() -> Path:
    checkout = checkout_around(Path.cwd())
    return checkout.root if checkout else Path.cwd()


def find_plan(reference: str, *, reading: bool = False) -> PlanDir:
    """With `reading`, a bundled plan is not copied, and an archived one is found too."""
    for path in _candidates(reference, reading):
        if is_bundled(path) and (path / PLAN_FILE).is_file():
            return _own_copy(path, reading)
        plan = PlanDir.at(path).original()
        if (plan.path / PLAN_FILE).is_file() or plan.begun:
            return plan
    raise BadInput(_not_found(reference))


# One brief prints several commands, and each would search the folders again.
@lru_cache(maxsize=2)
def is_found_by_name(plan: PlanDir, folder: Path) -> bool:
    """Whether a command that is run in that folder needs no path for this plan."""
    plans = (PlanDir.at(folder / path).original() for path in _candidates(plan.name, True, folder))
    first = next((each for each in plans if (each.path / PLAN_FILE).is_file() or each.begun), None)
    return first is not None and first.path == plan.path and not plan.name.startswith(("-", "~"))


def project_plans(*, archived: bool = False) -> list[PlanDir]:
    """Those in the project's plan folders, and any other that is under way in its repository."""
    return _plans_under(_roots(), checkout_around(Path.cwd()), archived)


def plans_in(checkout: Checkout) -> list[PlanDir]:
    """Every plan of one checkout, archived ones too."""
    return [
        each for each in _plans_under([checkout.root], checkout, True) if each.checkout == checkout
    ]


def plans_under_way(checkout: Checkout) -> list[PlanDir]:
    """Those of one checkout that have begun and are not archived."""
    plans = _plans_under([checkout.root], checkout, False)
    return [each for each in plans if each.checkout == checkout and each.begun]


def _plans_under(roots: list[Path], checkout: Checkout | None, archived: bool) -> list[PlanDir]:
    folders = [PLANS, HAND_WRITTEN, *([ARCHIVES, HAND_WRITTEN / "archives"] if archived else [])]
    paths = [
        file.parent
        for root in roots
        for folder in folders
        for name in (PLAN_FILE, JOURNAL_FILE)
        for file in sorted((root / folder).glob(f"*/{name}"))
        if not is_bundled(file.parent)
    ]
    if checkout:
        copies = sorted(recovery_root(checkout).rglob(JOURNAL_FILE))
        paths += [checkout.root / c.parent.relative_to(recovery_root(checkout)) for c in copies]
    return list(dict.fromkeys(PlanDir.at(path).original() for path in paths))


def archived_as(plan: PlanDir, identity: os.stat_result) -> PlanDir | None:
    """Where a plan's folder went, told from earlier ones of that name by its inode."""
    folders = (plan.path.parent.parent / ARCHIVES.name).glob("*/")
    return next((PlanDir.at(f) for f in folders if os.path.samestat(f.stat(), identity)), None)


def bundled_plans() -> list[PlanDir]:
    return [PlanDir(file.parent, None) for file in sorted(_BUNDLED.glob(f"*/{PLAN_FILE}"))]


def is_bundled(path: Path) -> bool:
    return path.resolve().parent == _BUNDLED


def new_plan_dir(name: str) -> Path:
    """Where a new plan of this name belongs. Its parent is made; it is not."""
    if not name.isprintable() or not name.strip() or name[0] in ".-" or "/" in name:
        raise BadInput(f"{name!r} cannot name a plan. Use a plain name, such as csv-export.")
    for folder in (PLANS, HAND_WRITTEN):
        taken = PlanDir.at(project_root() / folder / name).original()
        if taken.path.exists() or taken.begun:
            archive = shlex.join(["shepherd", "archive", name])
            raise BadInput(
                f"{taken.path}: that plan exists. Choose another name, or put it away: {archive}"
            )
    return ignored_folder(project_root() / PLANS) / name


def ignored_folder(path: Path) -> Path:
    path.mkdir(parents=True, exist_ok=True)
    if not (path / ".gitignore").exists():
        (path / ".gitignore").write_text("*\n")
    # Prettier reads no inner .gitignore, so `prettier --check .` would fail on the runner's files.
    with suppress(OSError), (path / ".prettierrc").open("x") as file:
        file.write(_FORMAT_NOTHING)
    return path


def _roots(folder: Path | None = None) -> list[Path]:
    folder = folder or Path.cwd()
    checkout = checkout_around(folder)
    return list(dict.fromkeys([checkout.root, checkout.main_root])) if checkout else [folder]


def _candidates(reference: str, reading: bool, start: Path | None = None) -> list[Path]:
    path = Path(os.path.expanduser(reference))  # noqa: PTH111 (Path's raises for unknown users)
    as_path = path.parent if path.name == PLAN_FILE else path
    if "/" in reference or reference in (PLAN_FILE, ".", ".."):
        return [as_path]
    roots = _roots(start)
    named = [root / folder / reference for folder in (PLANS, HAND_WRITTEN) for root in roots]
    archives = (ARCHIVES, HAND_WRITTEN / "archives") if reading else ()
    archived = [root / folder / reference for folder in archives for root in roots]
    return [*named, as_path, _BUNDLED / reference, *archived] if reference else []


def _own_copy(source: Path, reading: bool) -> PlanDir:
    copy = PlanDir.at(project_root() / PLANS / source.name).original()
    if copy.path.exists() or copy.begun:
        return copy
    if reading:
        return PlanDir(source.resolve(), None)
    import shutil
    import tempfile

    # Copied aside and then renamed, so that a crash or a second process leaves no half plan.
    with tempfile.TemporaryDirectory(prefix=".", dir=ignored_folder(copy.path.parent)) as scratch:
        draft = Path(scratch, "plan")
        shutil.copytree(source, draft, ignore=shutil.ignore_patterns("__pycache__"))
        for path in (draft, *draft.rglob("*")):
            path.chmod(path.stat().st_mode | 0o200)
        try:
            draft.rename(copy.path)
        except OSError:
            if not copy.path.exists():
                raise
    return copy


def _not_found(reference: str) -> str:
    from difflib import get_close_matches

    if any(plan.name == reference for plan in project_plans(archived=True)):
        return f"{reference!r} is archived and has no more steps. `shepherd status` still shows it."
    names = [plan.name for plan in (*project_plans(), *bundled_plans())]
    close = get_close_matches(reference, names, n=1)
    hint = f"Did you mean {close[0]}?" if close else "`shepherd list` shows the plans."
    return (
        f"No plan {reference!r}: it is neither a plan's name nor a folder with {PLAN_FILE}. {hint}"
    )
