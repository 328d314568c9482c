"""Reading the flags of `run`."""

import math
import re
import shlex
import time
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from typing import Final

import click
from click.core import ParameterSource

from task_shepherd.agents.acp.host import PREFIX
from task_shepherd.agents.catalog import NAMED_HOSTS
from task_shepherd.driver.options import DEFAULT
from task_shepherd.errors import BadInput
from task_shepherd.plan.model import EXECUTOR, PRIMARY, REVIEWER, SYNTHESIZER
from task_shepherd.plan.normalise import parse_duration

ROLES: Final = (DEFAULT, PRIMARY, EXECUTOR, REVIEWER, SYNTHESIZER)
NO_LIMIT: Final = "none"
_LONGEST_RUN = 365 * 24 * 3600


def by_role(flag: str, values: Iterable[str]) -> dict[str, str]:
    """Read the values of a flag that takes NAME or ROLE=NAME."""
    chosen = dict(_scoped(value, ROLES) for value in values)
    for name in chosen.values():
        if not name or ("=" in name and not name.startswith(PREFIX)):
            raise BadInput(f"{flag} takes NAME or ROLE=NAME. The roles: {', '.join(ROLES[1:])}.")
    return chosen


def extra_arguments(values: Iterable[str]) -> dict[str, list[str]]:
    """Read `--agent-args`, by the role or the agent that they are for."""
    arguments: dict[str, list[str]] = {}
    for scope, words in (_scoped(value, (*ROLES, *NAMED_HOSTS)) for value in values):
        try:
            arguments.setdefault(scope, []).extend(shlex.split(words))
        except ValueError as error:
            raise BadInput(f"--agent-args {words}: {error}.") from None
    return arguments


def read_limit(key: str, written: str) -> float | None:
    """Read a limit of the budget, as in 5, $2.50, 2_000_000 or 90m. `none` lifts it."""
    if written.strip().lower() == NO_LIMIT:
        return None
    if key.endswith("time"):
        return parse_duration(written)
    try:
        amount = float(written.removeprefix("$")) if key == "cost" else int(written)
    except ValueError:
        amount = math.nan
    if not 0 <= amount < 1e15:
        kind = "dollars, as in 2.50" if key == "cost" else "a whole number"
        raise BadInput(f"`{written}` is no limit for {key}. Give {kind}, or `{NO_LIMIT}`.")
    return amount


def read_until(written: str) -> float:
    """The next such time of day, as in 07:00 or 7am, or the end of a time from now, as in 8h."""
    text, now = written.strip().lower(), datetime.now()
    if re.fullmatch(r"([0-9.]+ ?[smhd] ?)+", text):
        return time.time() + min(parse_duration(text), _LONGEST_RUN)
    found = re.fullmatch(r"([0-9]{1,2})(?::([0-5][0-9]))? ?(am|pm)?", text)
    if not (found and (found[2] or found[3]) and int(found[1]) <= (12 if found[3] else 23)):
        raise BadInput(f"--until takes a time of day, as in 07:00, or 8h. `{written}` is neither.")
    hour = int(found[1]) % 12 + 12 * (found[3] == "pm") if found[3] else int(found[1])
    then = now.replace(hour=hour, minute=int(found[2] or 0), second=0, microsecond=0)
    return (then if then > now else then + timedelta(days=1)).timestamp()


def flags_given(context: click.Context) -> list[str]:
    """The options of this `run`, as words that would give them again."""
    words = []
    for option in context.command.params:
        name = option.name or ""
        typed = context.get_parameter_source(name) == ParameterSource.COMMANDLINE
        if not (typed and isinstance(option, click.Option)) or name == "as_json":
            continue
        value = context.params[name]
        if option.is_flag:
            words.append((option.opts if value else option.secondary_opts)[0])
        else:
            for each in value if option.multiple else [value]:
                words += [option.opts[0], str(each)]
    return words


def _scoped(value: str, scopes: Collection[str]) -> tuple[str, str]:
    scope, equals, rest = value.partition("=")
    return (scope, rest) if equals and scope in scopes else (DEFAULT, value)
