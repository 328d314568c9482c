"""Finding code that gives an answer without working it out: the blunt forms of hard-coding.

`if month == 2: return 28` has the shape of a special case too, and is right. So an input counts
only if it is as particular as a test's example.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from task_shepherd.runner.cautions.source import STRING, Source, Statement

_NUMBER = r"-?\d[\d_]*+(?:\.\d++)?"
_SCALAR = rf'(?:{_NUMBER}|"")'
_SEQUENCE = rf"[\[(] ?{_SCALAR}(?:, ?{_SCALAR})++,? ?[\])]"
_LITERAL = rf"(?:{_SCALAR}|{_SEQUENCE}|\[{_SCALAR}\])"
_EQUALS = re.compile(rf"(?<![!=<>])===? ?({_LITERAL})")
_CONDITION = re.compile(r"(?:\} )?(?:el|else )?if\b(.*?)(?:\breturn\b(.*))?$")
_CHOICE = re.compile(rf"return ({_LITERAL}) if (.*?) else |return (.*?) \? ({_LITERAL}) :")
_ANSWER = re.compile(rf" ?({_LITERAL});?(?: ?\}})?$")
_TABLE = re.compile(rf"[{{,] ?\({_NUMBER}(?:, ?{_NUMBER})++\): ?{_NUMBER} ?[,}}]")
_CONSTANT = re.compile(rf"return (?:{_LITERAL}|[Tt]rue|[Ff]alse|None|null|\[\]|\{{\}});?$")
_FUNCTION = re.compile(
    r"(?:(?:export|default|async|pub) )*+"
    r"(?:(?:def|function|func|fn) (\w+)|const (\w+) = (?:async )?)"
    r" ?\(([^)]*)\).*[:{]$"
)
# A handler or a method is given these whether it needs them or not.
_GIVEN_ANYWAY = re.compile(r"(?:_|\*|\.\.\.|(?:self|cls|req|request|res|ctx|context|event)\b|$)")


def fixed_answers(source: Source, old: Source) -> Iterator[tuple[int, str]]:
    """Each one's line, and what it is. `old` is the file as it was before the step."""
    statements = source.statements
    old_code = {each.code for each in old.statements}
    for index, each in enumerate(statements):
        following = statements[index + 1 : index + 3]
        if _is_special_case(each, following) or _TABLE.search(each.code):
            yield each.line, "a fixed answer for one particular input"
        elif name := _constant_function(each, following):
            decorated = index and statements[index - 1].code.startswith("@")
            # A new method or handler may well be a default for others to override.
            if each.code in old_code or not (each.indent or decorated):
                yield following[0].line, f"{name} ignores its arguments and returns a constant"


def _is_special_case(statement: Statement, following: Sequence[Statement]) -> bool:
    if choice := _CHOICE.match(statement.code):
        condition, answer = choice[2] or choice[3] or "", choice[1] or choice[4]
    elif branch := _CONDITION.match(statement.code):
        below = following[0].code if following else ""
        returned = branch[2] or (below[6:] if below.startswith("return ") else "")
        literal = _ANSWER.match(returned)
        condition, answer = branch[1], literal[1] if literal else ""
    else:
        return False
    if re.fullmatch(r"(?:-?[01](?:\.0)?)?", answer) or re.search(r"\bor\b|\|\||version", condition):
        return False
    inputs = _EQUALS.findall(condition)
    numbers = [each for each in inputs if re.fullmatch(_NUMBER, each) and each not in ("0", "1")]
    phrases = (
        word
        for before, word in pairwise(statement.words)
        if before == "=" and word.startswith(STRING)
    )
    return (
        len(numbers) > 1
        or any(re.fullmatch(_SEQUENCE, each) for each in inputs)
        or (answer != '""' and any(len(each.lstrip("-")) > 2 for each in numbers))
        or any(re.search(r"\w\W* \W*\w", each) for each in phrases)
    )


def _constant_function(head: Statement, following: Sequence[Statement]) -> str:
    """Its name, if this starts a function that takes something and only returns a constant."""
    found = _FUNCTION.match(head.code)
    if not (found and following and _CONSTANT.match(following[0].code)):
        return ""
    if following[1:] and following[1].indent > head.indent:
        return ""
    needless = all(_GIVEN_ANYWAY.match(each.strip()) for each in found[3].split(","))
    return "" if needless else found[1] or found[2]
