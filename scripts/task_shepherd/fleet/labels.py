"""Making a plan of each issue on which someone with write access has put the label."""

from collections.abc import Callable, Collection
from itertools import islice

from task_shepherd.errors import BadInput, NotNow
from task_shepherd.fleet import github, texts, threads
from task_shepherd.fleet.github import Labelled
from task_shepherd.fleet.posts import Poster
from task_shepherd.fleet.record import THE_JOB
from task_shepherd.fleet.threads import Thread
from task_shepherd.forges import posted
from task_shepherd.forges.model import Forge
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.sandbox import SANDBOX
from task_shepherd.runner.steering import record_setting
from task_shepherd.runner.store import Store
from task_shepherd.shortcuts.choices import Choices
from task_shepherd.shortcuts.issues import task_text
from task_shepherd.shortcuts.new import Task, new_task
from task_shepherd.text import joined
from task_shepherd.travel.push import push_plan

_AGAIN = "take the label off and put it on again"


def make_plans(
    forge: Forge, label: str, taken: Collection[str], most: int, say: Callable[[str], None]
) -> int:
    """Push a plan for at most so many whose names are not `taken`, and say how many.

    None of a plan's commands runs here.
    """
    wanted = [
        each
        for each in github.labelled(forge.repository, label)
        if name_for(each.issue.number) not in taken and not each.by.bot and forge.can_write(each.by)
    ]
    said = threads.read(forge, (Thread(False, each.issue.number) for each in wanted))
    done = posted.keys_posted(comment for comments in said.values() for comment in comments)
    # One labelling makes one plan, even if that plan is later deleted.
    new = (each for each in wanted if not any(key.endswith(_mark(each)) for key in done))
    return sum(_make(forge, each, say) for each in islice(new, most))


def name_for(issue: int) -> str:
    return f"issue-{issue}"


def _mark(labelled: Labelled) -> str:
    return f".{threads.digest(labelled.event)}"


def _make(forge: Forge, labelled: Labelled, say: Callable[[str], None]) -> bool:
    issue, login = labelled.issue, labelled.by.login
    name = name_for(issue.number)

    def refuse(text: str) -> bool:
        say(f"{name}: no plan was made. See {issue.url}")
        forge.comment_on_issue(issue, posted.unread(text, f"ci.label{_mark(labelled)}"))
        return False

    if labelled.edited:
        return refuse(f"This issue was edited after it was labelled. Read it, then {_AGAIN}.")
    try:
        task = Task(task_text(issue), issue.number, issue.title)
        made = new_task(name, task, follow=False, choices=Choices(prove=True))
        store = Store(PlanDir.at(made.path))
        record_setting(store, SANDBOX, True, THE_JOB._replace(note=f"{login} labelled the issue."))
        push_plan(store.plan)
    except BadInput as error:
        why = texts.quoted(str(error))
        return refuse(f"No plan could be made of this issue. Mend this, then {_AGAIN}.\n\n{why}")
    except NotNow as error:
        say(f"{name}: left to the next run. {error}")
        return False
    say(f"{name}: made, since {login} labelled {issue.url}")
    poster, remarks = Poster(forge, store, name), "\n".join(made.remarks)
    text = joined("\n\n", texts.greeting(name), remarks and texts.quoted(remarks))
    poster.post(poster.key("made") + _mark(labelled), text)
    return True
