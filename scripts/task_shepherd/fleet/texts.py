"""The text of the runner's posts. All that others wrote goes in as code, where nothing acts."""

import re
from textwrap import fill
from typing import Final

from task_shepherd.engine.choices import Choice, choices_of
from task_shepherd.engine.requests import Request
from task_shepherd.forges import posted
from task_shepherd.text import bullets, joined, one_line, plain

# A block of code does not wrap, and this is read on phones.
_WIDTH = 72
HOW: Final = (
    "Begin a new comment with `/shepherd` and one of `approve ID`, `decline ID`, "
    "`decide ID WORDS`, `resume ID NOTE` or `revise WORDS`."
)
_WHO = "Only people with write access are heard, and no comment that was edited."
_TAKES_A_NOTE = ("resume", "waive")


def block(text: str, room: int = posted.LONGEST * 2 // 3) -> str:
    shown = posted.fitted(plain(text).strip("\n"), room)
    fence = _ticks(shown, 3)
    return f"{fence}text\n{shown}\n{fence}"


def quoted(text: str) -> str:
    return block("\n".join(map(_wrapped, plain(text).splitlines())))


def code(text: str) -> str:
    line = one_line(text)
    ticks = _ticks(line, 1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _wrapped(line: str) -> str:
    indent = " " * min(len(line) - len(line.lstrip()), _WIDTH // 2)
    return fill(
        line, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def greeting(name: str) -> str:
    return f"CI works on the plan {code(name)}, and posts here what it needs from you. {_WHO}"


def request(name: str, asked: Request, remark: str = "") -> str:
    choices = [each for each in choices_of(asked) if each.verb != "diff"]
    answers = bullets(f"{code(_command(asked, each))}: {each.does}" for each in choices)
    if not asked.ask.verbs:
        answers = "- `/shepherd resume`: Tries again, once you have mended that."
    return joined(
        "\n\n",
        f"The plan {code(name)} needs you.",
        quoted(asked.ask.text),
        remark,
        f"Answer with a comment. {_WHO}",
        answers,
    )


def _command(asked: Request, choice: Choice) -> str:
    if choice.verb == "revise":
        return "/shepherd revise ..."
    words = choice.words if choice.verb == "decide" else "..." * (choice.verb in _TAKES_A_NOTE)
    return f"/shepherd {choice.verb} {asked.id} {words}"


def given_up(name: str, jobs: int, why: str) -> str:
    return joined(
        "\n\n",
        f"The plan {code(name)} has stopped: {jobs} jobs in a row finished no step of it.",
        quoted(why) if why else "Their logs say why.",
        "Once that is mended, comment `/shepherd resume`.",
    )


def complete(name: str, outcome: str, revisable: bool) -> str:
    more = " For more work, comment `/shepherd revise ...` within a week." if revisable else ""
    return f"The plan {code(name)} is complete: {outcome}.{more}"
