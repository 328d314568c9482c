"""From what the user typed to pull requests."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from task_shepherd.errors import BadInput
from task_shepherd.forges.model import Forge, ForgeError, Pull
from task_shepherd.kinds.pulls.model.remote import Site
from task_shepherd.kinds.pulls.sites import forge_of, forge_site, forks_for
from task_shepherd.system.git.refs import current_branch

_NUMBER = r"0*([1-9][0-9]{0,8})"
_PAGE = r"(?:/-)?/(?:pull|merge_requests|issues|work_items)/"


class Targets(NamedTuple):
    site: Site
    forge: Forge
    pulls: Sequence[Pull]
    checkout: Path

    @property
    def open_numbers(self) -> list[int]:
        return [pull.number for pull in self.pulls if pull.state == "open"]


def find_targets(checkout: Path, remote: str, references: Sequence[str]) -> Targets:
    site = forge_site(checkout, remote)
    forge = forge_of(site)
    return Targets(
        site, forge, named(forge, site, references) or _own(forge, site, checkout), checkout
    )


def number_in(reference: str, site: Site) -> int:
    """`12`, `#12`, `!12`, or the address of its page in this repository."""
    address = rf"https?://.+/{re.escape(site.path)}{_PAGE}{_NUMBER}(?:[/?#].*)?"
    typed = reference.strip().rstrip(",")
    if found := re.fullmatch(rf"[#!]?{_NUMBER}", typed) or re.fullmatch(address, typed, re.I):
        return int(found[1])
    raise BadInput(f"{reference!r} is neither a number nor an address in {site.path}.")


def named(forge: Forge, site: Site, references: Sequence[str]) -> list[Pull]:
    numbers = dict.fromkeys(number_in(reference, site) for reference in references)
    return [_pull(forge, site, number) for number in numbers]


def _pull(forge: Forge, site: Site, number: int) -> Pull:
    try:
        return forge.pull(number)
    except ForgeError as error:
        if error.status != 404:
            raise
        raise BadInput(f"Found no {site.name_of(number)} in {site.path}: {error}") from None


def _own(forge: Forge, site: Site, checkout: Path) -> list[Pull]:
    """The checked-out branch's pull request, open or not, or else all the user's open ones."""
    branch = current_branch(checkout)
    pulls = forge.pulls_from(branch) if branch and branch != forge.default_branch() else []
    for fork in forks_for(checkout, site, branch) if branch else ():
        theirs = forge.pulls_from(branch, fork)
        # The default branch stands for no particular work, unless a request from it is open.
        pulls += [e for e in theirs if e.state == "open" or branch != forge.default_branch()]
    if pulls:
        return [pull for pull in pulls if pull.state == "open"] or pulls[:1]
    return [pull for pull in forge.open_pulls() if pull.author == forge.account()]
