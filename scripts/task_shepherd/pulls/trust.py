"""Whose feedback goes straight to an agent."""

from collections.abc import Callable, Sequence
from functools import cache

from task_shepherd.forges.model import Author, Forge


def trust(forge: Forge, bots: Sequence[str]) -> Callable[[Author], bool]:
    """`name` in `bots` covers the app `name[bot]` too; `name[bot]` covers no person."""
    named = {name.lower().removeprefix("@") for name in bots}

    @cache
    def trusted(author: Author) -> bool:
        login = author.login.lower()
        return bool({login, login.removesuffix("[bot]")} & named) or forge.is_member(author)

    return trusted
