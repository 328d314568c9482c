"""Keeping the runner's files out of git, without editing any file of the user's."""

import re
from contextlib import suppress

from task_shepherd.plan.directory import JOURNAL_FILE, PlanDir
from task_shepherd.plan.find import ignored_folder
from task_shepherd.system.files import read_if_there


def keep_out_of_git(plan: PlanDir) -> None:
    plan.path.mkdir(parents=True, exist_ok=True)
    if plan.path.parent.match(".shepherd/plans"):
        ignored_folder(plan.path.parent)
    elif plan.checkout:
        own = plan.path / ".gitignore"
        # A checkout's top .gitignore is the user's even before it exists.
        if own.exists() or plan.path == plan.checkout.root:
            _exclude(plan)
        else:
            own.write_text(f"/{JOURNAL_FILE}*\n/.gitignore\n")
    ignored_folder(plan.run_dir)


def _exclude(plan: PlanDir) -> None:
    assert plan.checkout
    place = plan.journal.relative_to(plan.checkout.root).as_posix()
    rule = "\n/{}*\n".format(re.sub(r"[][*?\\]", r"\\\g<0>", place)).encode()
    exclude = plan.checkout.common_dir / "info" / "exclude"
    # .git may be read-only.
    with suppress(OSError):
        if rule not in (read_if_there(exclude) or b""):
            exclude.parent.mkdir(exist_ok=True)
            with exclude.open("ab") as file:
                file.write(rule)
