"""Wording the runner's commits in the way of the repository's own."""

import re
from collections.abc import Sequence
from pathlib import Path
from textwrap import fill

from task_shepherd.plan.model import Segment
from task_shepherd.system.git.commit_setup import recent_subjects
from task_shepherd.text import joined, one_line

REWRITES = "Apply the changes that the checks made"
_SUBJECTS_READ, _LONGEST_SUBJECT = 20, 72
_CLEAR_SHARE = 0.6
_TYPED = re.compile(
    r"(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(\([^)]*\))?!?: (?=\S)"
)
# The first that matches a subject gives its conventional-commit type.
_TYPES = {
    "fix": r"(fix|repair|correct|mend|resolve|prevent)\b",
    "docs": r"document\b|(\S+ ){1,2}(docs|documentation|readme|changelog)\b",
    "test": r"test\b|(add|write) (\S+ ){0,2}tests?\b",
    "refactor": r"(refactor|rename|move|extract|simplify|split)\b",
    "perf": r"(speed up|optimi[sz]e)\b",
    "feat": r"(add|implement|create|write|support|introduce|build|make|allow)\b",
}


def for_segment(root: Path, segment: Segment, given: str, ticket_id: str) -> list[str]:
    """The messages to try for a segment's work. One that somebody gave comes first, as it is."""
    for message in (given, segment.commit_message):
        if message.strip() not in ("", segment.id, ticket_id):
            return with_mended(message)
    lines = (segment.title, *segment.instructions.splitlines())
    texts = (one_line(line).lstrip("#*->` ") for line in lines)
    subject = next((text for text in texts if text not in ("", segment.id)), "")
    first_sentence = re.split(r"(?<=\w\w)\. (?=[A-Z])", subject)[0].rstrip(".:")
    return in_style(root, first_sentence or f"Complete the step {segment.id}")


def with_mended(message: str) -> list[str]:
    """A message, and then the same words in the form that commitlint's usual rules want."""
    subject, _, body = message.strip().partition("\n")
    typed = re.match(_TYPED.pattern, subject, re.I)
    words = _lowered(subject[typed.end() if typed else 0 :].rstrip(". ") or subject)
    whole = f"{typed[0].lower() if typed else f'{_type_of(words)}: '}{words}"
    lines = [*([whole, ""] if _cut(whole) != whole else []), *body.strip().splitlines()]
    wrapped = (
        fill(line, _LONGEST_SUBJECT, break_long_words=False, break_on_hyphens=False)
        for line in lines
    )
    mended = joined("\n\n", _cut(whole), "\n".join(wrapped).strip())
    return list(dict.fromkeys([message, mended]))


def in_style(root: Path, subject: str) -> list[str]:
    """The subject as the log would have it, and then typed, should a hook insist on that."""
    return fitted(subject, recent_subjects(root, _SUBJECTS_READ))


def fitted(subject: str, log: Sequence[str]) -> list[str]:
    if _TYPED.match(subject):
        return [_cut(subject)]
    typed = [each[found.end() :] for each in log if (found := _TYPED.match(each))]
    capitals = _most([each for each in typed if each[0].isupper()], typed)
    with_type = _cut(f"{_type_of(subject)}: {subject if capitals else _lowered(subject)}")
    if _most(typed, log):
        return [with_type]
    lower = _most([each for each in log if each[0].islower()], log)
    return [_cut(_lowered(subject) if lower else subject), with_type]


def _type_of(subject: str) -> str:
    return next((k for k, words in _TYPES.items() if re.match(words, subject, re.I)), "chore")


def _most(some: Sequence[str], of: Sequence[str]) -> bool:
    return bool(some) and len(some) >= len(of) * _CLEAR_SHARE


def _lowered(subject: str) -> str:
    """A name such as `API` or `GitHub` keeps its capitals."""
    return subject[0].lower() + subject[1:] if subject.split()[0].istitle() else subject


def _cut(subject: str) -> str:
    if len(subject) <= _LONGEST_SUBJECT:
        return subject
    words = subject[: _LONGEST_SUBJECT + 1].rpartition(" ")[0].rstrip(",;:. ")
    return words if len(words) > _LONGEST_SUBJECT // 2 else subject[:_LONGEST_SUBJECT]
