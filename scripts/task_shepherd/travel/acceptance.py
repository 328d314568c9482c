"""Showing a plan from elsewhere before it enters this clone, where its commands could run."""

import json
from collections.abc import Mapping
from hashlib import sha256

from task_shepherd.engine.state import State
from task_shepherd.errors import NotNow
from task_shepherd.plan.yaml_io import write_yaml
from task_shepherd.text import joined, one_line
from task_shepherd.travel.contents import File
from task_shepherd.travel.remote import FILES, Pushed


class NotAccepted(NotNow):
    """The user has yet to accept the plan. `id` names exactly what `shown` shows."""

    def __init__(self, shown: str, id: str) -> None:
        super().__init__(shown)
        self.shown, self.id = shown, id


def terms(state: State, files: Mapping[str, File]) -> str:
    """An id of all that says which commands a plan runs. A sender's name is no part: it is free."""
    digests = {name: sha256(file.data).hexdigest() for name, file in files.items()}
    text = json.dumps([state.document, state.expansions, digests], sort_keys=True)
    return sha256(text.encode()).hexdigest()[:20]


def shown(pushed: Pushed, state: State, files: Mapping[str, File], *, again: bool) -> str:
    manifest = pushed.manifest
    what = "has changed since this clone had it" if again else "is new to this clone"
    added = [entry for entries in state.expansions.values() for entry in entries]
    branches = [f"{e['name']} at {e['commit'][:12]}" for e in manifest["branches"].values()]
    follows = any(state.traits(each).follows for each in state.plan.segments)
    return joined(
        "\n\n",
        f"The plan {manifest['name']} {what}. It says that {one_line(manifest['by'])} pushed it.",
        _section("The plan:", write_yaml(state.document)),
        _section("Segments that a split added:", write_yaml(added) if added else ""),
        _section("Notes for its agents:", "\n".join(one_line(each.text) for each in state.notes)),
        _section(
            f"Other files, which `git show {pushed.commit[:12]}:{FILES}NAME` shows:",
            "\n".join(files),
        ),
        _section("Its branches:", "\n".join(map(one_line, branches))),
        "Once it goes on here, its commands and its branch's code run with your rights."
        + (" While it follows a pull request, it pushes fixes and replies there." * follows),
    )


def _section(title: str, text: str) -> str:
    """Indented, so that nothing in it can pass for the runner's words."""
    return "\n    ".join([title, *text.splitlines()]) if text else ""
