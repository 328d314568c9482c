"""The grammar of `shepherd decide`: from words to clauses. Doubtful words are refused."""

import json
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

from task_shepherd.errors import BadInput
from task_shepherd.kinds.review.model.records import Resolution

# `follow` is "as recommended".
ClauseVerb = Resolution | Literal["promote", "ask", "follow"]
FORMS = (
    "`accept all`, `accept all recommended`, `accept recommended except 3, 5`, `accept 1, 2`, "
    "`reject 2: reason`, `modify 4: how`, `defer 1`, `promote 6` (a nit), `ask 2: question`"
)
_GAP = r"[^\S\n]"
_NUMBER = r"#?[0-9]{1,6}+(?:\.[0-9]{1,6}+)?+"
_ALL = r"(?:all(?: of them| findings| the rest| others)?|everything|(?:the )?(?:rest|others))\b"
_RECOMMENDED = r"(?:as |the )?recommend(?:ed|ations?)\b"
_LONGEST = 20_000
_SPAN = rf"{_NUMBER}(?:[-\u2013]{_NUMBER})?+"
_LIST = rf"{_SPAN}(?:(?:{_GAP}*+[,&]|{_GAP})(?:{_GAP}*+and\b)?{_GAP}*+{_SPAN})*+"
_HEAD = re.compile(
    (
        r"(?P<verb>accept|reject|modify|defer|promote) "
        rf"(?:(?:(?:findings?|nits?) )?(?P<numbers>{_LIST})(?P<follow_these> {_RECOMMENDED})?"
        rf"|(?:(?:all )?(?P<follow>{_RECOMMENDED})|{_ALL}(?P<follow_rest> {_RECOMMENDED})?)"
        rf"(?:,? (?:except(?: for)?|but(?: not)?) (?P<excepted>{_LIST}))?)"
    ).replace(" ", f"{_GAP}++"),
    re.IGNORECASE,
)
_ASK = re.compile(
    rf"(?:ask|question)\b(?:{_GAP}++(?:about|on))?(?:{_GAP}++(?P<numbers>{_LIST}))?{_GAP}*+:?"
    rf"|(?=(?P<about>{_NUMBER}):[^?;\n]*+\?)",
    re.IGNORECASE,
)
_QUESTION_WORD = re.compile(
    r"(?:wh(?:y|at|ich|ere|en|o)|how|is|are|was|were|do|does|did|can|could|would|should|will|won"
    r"|has|have)(?:n?['\u2019]t)?\b",
    re.IGNORECASE,
)
_JOINT = re.compile(r"(?:[\s;,.!]|(?:and|then|but)\b|[-*](?=\s))*+", re.IGNORECASE)
_END_OF_CLAUSE = re.compile(rf"{_GAP}*+(?:[;,.!\n]|$|(?:and|then|but)\b)", re.IGNORECASE)
_START_OF_REASON = re.compile(rf"{_GAP}*+(?::|[-\u2013\u2014]{_GAP}|(?=because\b)){_GAP}*+", re.I)
# Where another clause might begin inside free text.
_BREAK = re.compile(
    r"(?P<hard>[;\n])|(?P<sentence>(?<=[.!?])\s)|,|\s(?=(?:and|then|but)\s)", re.IGNORECASE
)
_LAST_QUESTION = re.compile(r"[^;\n?0-9]*+[0-9][^;\n?]*+\?")


class Clause(NamedTuple):
    verb: ClauseVerb
    # As typed, such as 3, 1.3 or 2-4. None stands for all that are left.
    numbers: tuple[str, ...] | None
    excepted: tuple[str, ...] = ()
    # The reason, the way to fix it, or the question.
    text: str = ""


def clauses(phrase: str) -> list[Clause]:
    if len(phrase) > _LONGEST:
        raise BadInput(f"A decision has at most {_LONGEST:,} characters. Give it in parts.")
    found = list(_scan(phrase.replace("\r\n", "\n").strip()))
    if not found:
        raise BadInput(f"Nothing was decided. Say, for example, {FORMS}.")
    return found


def _scan(phrase: str) -> Iterator[Clause]:
    at = _past_joint(phrase, 0)
    while at < len(phrase):
        head = _HEAD.match(phrase, at)
        clause, at = _decision(phrase, head) if head else _question(phrase, at)
        yield clause
        at = _past_joint(phrase, at)


def _decision(phrase: str, head: re.Match[str]) -> tuple[Clause, int]:
    verb = cast(ClauseVerb, head["verb"].casefold().replace("\u0131", "i").replace("\u0307", ""))
    if head["follow"] or head["follow_these"] or head["follow_rest"]:
        if verb != "accept":
            raise _unclear(head[0], "Only `accept` goes with `recommended`.")
        verb = "follow"
    text, end = "", head.end()
    if reason := _START_OF_REASON.match(phrase, end):
        text, end = _free_text(phrase, reason.end())
    elif not _END_OF_CLAUSE.match(phrase, end):
        raise _unclear(phrase[head.start() :])
    numbers = _numbers(head["numbers"]) if head["numbers"] else None
    return Clause(verb, numbers, _numbers(head["excepted"]), text), end


def _question(phrase: str, at: int) -> tuple[Clause, int]:
    ask = _ASK.match(phrase, at)
    text, end = _free_text(phrase, ask.end() if ask else at, asking=True)
    if not text or not (ask or (_QUESTION_WORD.match(text) and "?" in text)):
        raise _unclear(phrase[at:])
    if ask and ask["about"]:
        text = text.partition(":")[2].strip()
    return Clause("ask", _numbers(ask and (ask["numbers"] or ask["about"])), text=text), end


def _free_text(phrase: str, start: int, asking: bool = False) -> tuple[str, int]:
    """The text up to the next clause, and where it ends. In double quotes, it may hold anything."""
    start += len(phrase[start:]) - len(phrase[start:].lstrip(" "))
    if quoted := _quoted(phrase, start):
        return quoted
    searched = start
    for found in _BREAK.finditer(phrase, start):
        if found.start() >= searched or found["hard"]:
            searched = _past_joint(phrase, found.end()) if found.end() > searched else searched
            if _begins_clause(phrase, found, searched, asking):
                return phrase[start : found.start()].strip(" \n;,"), found.start()
    return phrase[start:].strip(), len(phrase)


def _quoted(phrase: str, start: int) -> tuple[str, int] | None:
    if not phrase.startswith('"', start):
        return None
    try:
        text, end = json.JSONDecoder(strict=False).raw_decode(phrase, start)
    except ValueError:
        return None
    alone = end == len(phrase) or phrase[end] in ";\n"
    return (text.encode(errors="replace").decode(), end) if alone else None


def _begins_clause(phrase: str, found: re.Match[str], at: int, asking: bool) -> bool:
    head, ask = _HEAD.match(phrase, at), _ASK.match(phrase, at)
    if ask and (ask["numbers"] or ask[0].endswith(":") or (ask["about"] and found["hard"])):
        return True
    if head and (found["hard"] or _START_OF_REASON.match(phrase, head.end())):
        return True
    if head and _END_OF_CLAUSE.match(phrase, head.end()):
        if found["sentence"]:
            return True
        raise _either(head[0], "a decision of its own")
    question = found["hard"] and not asking and _LAST_QUESTION.match(phrase, at)
    if question:
        raise _either(question[0], "a question, which starts with `ask`")
    return False


def _past_joint(phrase: str, at: int) -> int:
    joint = _JOINT.match(phrase, at)
    return joint.end() if joint else at


def _numbers(text: str | None) -> tuple[str, ...]:
    return tuple(each.replace("#", "") for each in re.findall(_SPAN, text or ""))


def _either(words: str, other: str) -> BadInput:
    advice = "Put `;` between decisions, or the reason in double quotes."
    return _unclear(words, f"It may be part of the reason before it, or {other}. {advice}")


def _unclear(words: str, advice: str = f"The forms are {FORMS}, joined by `;`.") -> BadInput:
    shown = words if len(words) <= 60 else words[:57] + "..."
    return BadInput(f"`{shown}` is ambiguous, so nothing was decided. {advice}")
