"""The inbox as a page, with each plan's report in a folder beside it."""

import os
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.model import PLAN_FILE
from task_shepherd.runner.store import Store
from task_shepherd.system.files import file_name
from task_shepherd.views.inbox import words
from task_shepherd.views.inbox.entries import Inbox
from task_shepherd.views.page import render
from task_shepherd.views.report.data import read_report


def inbox_page(inbox: Inbox, links: Mapping[PlanDir, str]) -> str:
    now = time.time()
    return render.filled(
        "inbox.html",
        inbox=inbox,
        words=words,
        links=links,
        anchors={entry.plan: f"p{number}" for number, entry in enumerate(inbox.entries, 1)},
        now=now,
        zone=time.strftime("%Z", time.localtime(now)),
    )


def save_inbox(inbox: Inbox, path: Path) -> Path:
    """Write the page. Returns the folder of the reports that it links to."""
    for listed in inbox.plans:
        files = listed.overview.status.state.files if listed.overview else [PLAN_FILE]
        render.refuse_plans_file(path, listed.plan, files)
    folder, links = path.with_name(f"{path.stem}-reports"), dict[PlanDir, str]()
    taken = Counter[str]()
    for listed in (each for each in inbox.plans if each.overview):
        name = file_name(listed.plan.name)
        # An archived plan may have the name of a current one.
        taken[name] += 1
        file = folder / (f"{name}.{taken[name]}.html" if taken[name] > 1 else f"{name}.html")
        report = read_report(Store(listed.plan))
        render.write(file, render.render(report, home=f"../{quote(os.fsencode(path.name))}"))
        links[listed.plan] = quote(os.fsencode(file.relative_to(path.parent)))
    render.write(path, inbox_page(inbox, links))
    return folder
