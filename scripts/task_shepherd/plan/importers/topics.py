"""Tells from a heading's words what its section is about: work, criteria or background."""

import re
from functools import lru_cache

_NUMBERING = re.compile(
    r"^[\W_]*(?:(?:\d+(?:\.\d+)*[.)]?|[A-Z][.)]|[IVX]+\.)\s+|[一二三四五六七八九十\d]+、)?"
)
_QUALIFIERS = (
    r"(?:(?:final|manual|automated|overall|global|end-to-end|e2e|post-\w+|pre-\w+|qa|review|release"
    r"|completion|quality|technical|functional|how to|smoke|build) )*"
)
_CRITERIA = re.compile(
    r"(?:\w+ ){0,2}criteria|acceptance|definition of done|done when|dod|ac"
    r"|crit[eéè]r\w+ d\S+ ?(?:ace|acc|éxito|suc)\w+|\w*kriterien|критерии [\w ]+"
    r"|(?:验收|完成|成功)(?:标准|条件)?|(?:受け入れ|完了)(?:基準|条件)|(?:완료|수용) (?:기준|조건)"
)
_TESTING = r"(?:verification|verify|validation|testing|tests?|acceptance|qa)"
_TEST_LIST = re.compile(
    rf"{_QUALIFIERS}(?:verification|verify|validation|how to test|verifica\w+|vérification"
    rf"|{_TESTING}(?:(?: and | ?[&/] ?){_TESTING})+(?: plan| strategy)?"
    rf"|(?:{_TESTING} )+(?:plan|checklist|steps|cases|scenarios|harness|commands)"
    r"|проверка|验证(?:方式|方法|方案|计划|步骤|清单)?"
    r"|测试(?:计划|清单)|検証(?:方法)?|검증(?: 방법)?)"
    rf"|(?=\w+ ){_QUALIFIERS}(?:checklist|checks|testing|tests)"
)
_TESTS = re.compile(r"testing(?: strategy| approach)?|tests|test strategy|checklist")
_LATER = re.compile(
    r"\b(?:future|out of scope|non-goals|not doing|not in scope|open questions|deferred"
    r"|nice to have|(?:potential|possible) (?:enhancements"
    r"|improvements)|alternatives|rollback (?:plan|strategy))\b"
    r"|后续|今後"
)
_OPTIONAL = re.compile(r"(?i:next steps|다음 단계) \((?i:optional|선택)")
_BACKGROUND = re.compile(
    r"(?:[\w-]+ ){0,2}(?:overview|context|background|summary|goals?|objectives?|purpose|scope"
    r"|problems?|motivation|introduction|architecture|principles|assumptions|risks?|decisions"
    r"|references|notes|findings|analysis|requirements|constraints|considerations|trade-?offs"
    r"|tech stack|current state|root causes?|appendix|estimates?"
    r"|timeline|prerequisites|flows?|follow-ups?)"
    r"|(?:critical|key|affected|relevant) files|files(?: to \w+| \w+ed)?|dependencies"
    r"|.{0,4}(?:概述|背景|目标|风险|概要|目的|개요|배경|목표)|contexto|objetivos?|контекст|цель"
)
_STEPS = re.compile(
    r"\b(?:steps|phases|milestones|stages|tasks|to-?dos?|roadmap|breakdown|work items|action items"
    r"|(?:implementation|execution|build|work) (?:order|sequence|plan)|plan of work"
    r"|order of \w+|pasos|passos|etapas|fases|tareas|tarefas|étapes|schritte|шаги|этапы|задачи)\b"
    r"|步骤|阶段|任务|手順|ステップ|단계|순서"
)
_WORK = re.compile(
    r"\b(?:implementation|changes?|plan|approach|fix(?:es)?|solution|work|execution|modifications"
    r"|improvements"
    r"|files to (?:modify|change|create|edit)|what to do|cambios|implementa\w+|umsetzung"
    r"|план|изменения|реализация)\b|实现|实施|改动|修改|变更|方案|计划|実装|変更|구현|변경|작업|수정"
)


@lru_cache(maxsize=4096)
def words(heading: str) -> str:
    """In lower case, without numbering, emphasis and a remark in brackets or after a dash."""
    bare = _NUMBERING.sub("", re.sub(r"[*_`]", "", heading[:200]))
    return re.split(r" ?[(\uff08]| [\u2013\u2014-] ", bare)[0].rstrip(" :.#\uff1a").lower()


def names_criteria(heading: str) -> bool:
    """Whether it says that it lists acceptance criteria."""
    return bool(_CRITERIA.fullmatch(words(heading)))


@lru_cache(maxsize=4096)
def names_checking(heading: str) -> bool:
    """Whether it lists criteria, or ways to try the finished work."""
    return names_criteria(heading) or bool(_TEST_LIST.fullmatch(words(heading)))


def names_tests(heading: str) -> bool:
    """Also a bare `Testing`, which after the tasks is a test list and among them is work."""
    return names_checking(heading) or bool(_TESTS.fullmatch(words(heading)))


def names_later(heading: str) -> bool:
    """Whether it lists what is not to be done now."""
    said = words(heading)
    # `Phase 4: Rollback` and `Add future dates` are work.
    is_topic = len(said.split()) <= 7 and not re.match(r"\w+ ?\d|(?:add|implement|fix) ", said)
    return bool((is_topic and _LATER.search(said)) or _OPTIONAL.search(heading[:200]))


def names_background(heading: str) -> bool:
    return names_later(heading) or bool(_BACKGROUND.fullmatch(words(heading)))


def work_weight(heading: str) -> int:
    """2 if it announces steps, 1 if it announces the work in looser words, and else 0."""
    if names_checking(heading) or names_later(heading):
        return 0
    said = words(heading)
    # A long heading is a sentence that happens to hold one of the words.
    if len(said.split()) > 6 or re.search(
        r"\b(?:notes|decisions|risks|considerations|principles|status)$", said
    ):
        return 0
    return 2 if _STEPS.search(said) else 1 if _WORK.search(said) else 0
