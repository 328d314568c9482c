"""One step that proposes house rules from the project's past, of which the user picks some."""

import re
from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import Required, TypedDict, cast

from task_shepherd.engine.due import Ask, Due, End, Facts, Step, Verb
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.names import Action, Attempts, Brief, Nothing, Question
from task_shepherd.engine.records import Answer, Attempt, Outcome
from task_shepherd.errors import BadInput
from task_shepherd.globs import glob_problems
from task_shepherd.plan.model import RULES_FILE, Segment
from task_shepherd.text import bullets, first_of, one_line


class KnownRule(TypedDict):
    id: str
    text: str
    # Its paths, and how it has fared.
    record: str


class LearnOptions(TypedDict, total=False):
    """`schemas/options/learn.schema.json`"""

    evidence: Sequence[str]
    rules: Sequence[KnownRule]


class NewRule(TypedDict, total=False):
    """`schemas/learn.schema.json`"""

    text: Required[str]
    paths: Sequence[str]
    # Places in the list of evidence, from 1.
    evidence: Required[Sequence[int]]


class Retirement(TypedDict):
    """`schemas/learn.schema.json`"""

    rule: str
    reason: str


class LearnResult(TypedDict, total=False):
    """`schemas/learn.schema.json`"""

    add: Sequence[NewRule]
    retire: Sequence[Retirement]


class Picked(TypedDict, total=False):
    add: Sequence[NewRule]
    retire: Sequence[KnownRule]


class Changed(TypedDict):
    lines: list[str]


LEARN: Brief[Nothing, LearnResult] = Brief("learn", "learn")
PICK: Question[Attempts, Picked] = Question("rules", ("decide", "approve", "decline"), "1, 2")
CHANGE_RULES: Action[Picked, Changed] = Action("change_rules", needs_worktree=False)
_EVIDENCE_SHOWN = 3


def options_of(segment: Segment) -> LearnOptions:
    return cast(LearnOptions, segment.options)


class Learn(Kind):
    def start(self) -> None:
        self.proposed: LearnResult | None = None
        # The options as the agent saw them, which its numbers point into.
        self.seen: LearnOptions = {}
        self.picked: Picked | None = None
        self.changes: list[str] | None = None

    def due(self) -> Due:
        if self.proposed is None:
            return LEARN(Step(self.id, role=self.segment.role, writes=False), {})
        if not (proposals := list(self._described(self.proposed))):
            return End(note="No change to the house rules was proposed.")
        if self.picked is None:
            ask = (
                "Which of these changes to the house rules do you want? Decide with their "
                "numbers, approve for all, or decline for none."
            )
            numbered = (f"{number}. {each}" for number, each in enumerate(proposals, 1))
            return PICK("\n".join([ask, *numbered]), {"attempts": len(self.progress.attempts)})
        if not any(self.picked.values()):
            return End(note="The house rules are as they were.")
        if self.changes is None:
            return CHANGE_RULES(self.picked, f"changing {RULES_FILE}")
        return End(note="\n".join([*self.changes, f"Commit {RULES_FILE} to put them in force."]))

    def _described(self, result: LearnResult) -> Iterator[str]:
        evidence = self.seen.get("evidence", ())
        for rule in result.get("add", ()):
            where = ", ".join(rule.get("paths", ())) or "every file"
            cited = [one_line(text) for n, text in enumerate(evidence, 1) if n in rule["evidence"]]
            reasons = indent(bullets(first_of(cited, _EVIDENCE_SHOWN)), "   ")
            yield f"Add: {one_line(rule['text'])} (in {one_line(where)})\n{reasons}"
        for known, reason in self._retired(result):
            why = indent(bullets([one_line(reason), one_line(known["record"])]), "   ")
            yield f"Retire {known['id']}: {one_line(known['text'])}\n{why}"

    def _retired(self, result: LearnResult) -> list[tuple[KnownRule, str]]:
        reasons = {each["rule"]: each["reason"] for each in result.get("retire", ())}
        known = self.seen.get("rules", ())
        return [(each, reasons[each["id"]]) for each in known if each["id"] in reasons]

    def check_result(self, step: Step, result: Facts) -> None:
        if faults := list(_faults(LEARN.result(result), options_of(self.segment))):
            raise BadInput("\n".join(["Mend the proposal and finish again.", *faults]))

    def step_done(self, attempt: Attempt) -> None:
        self.proposed, self.seen = LEARN.result(attempt), options_of(self.segment)

    def read_answer(self, ask: Ask, verb: Verb, text: str) -> Picked:
        added = list((self.proposed or {}).get("add", ()))
        retired = [known for known, _ in self._retired(self.proposed or {})]
        words = text if verb == "decide" else "all" if verb == "approve" else "none"
        chosen = _numbers(words, len(added) + len(retired))
        return {
            "add": [each for n, each in enumerate(added, 1) if n in chosen],
            "retire": [each for n, each in enumerate(retired, len(added) + 1) if n in chosen],
        }

    def answered(self, answer: Answer) -> None:
        self.picked = PICK.reading(answer)

    def acted(self, outcome: Outcome) -> None:
        if (changed := CHANGE_RULES.result(outcome)) is not None:
            self.changes = changed["lines"]


def _faults(result: LearnResult, options: LearnOptions) -> Iterator[str]:
    pieces, known = len(options.get("evidence", ())), options.get("rules", ())
    for rule in result.get("add", ()):
        if not rule["text"].isprintable():
            yield f"A rule is one line of plain text: {rule['text']!r}"
        if any(number > pieces for number in rule["evidence"]):
            yield f"The evidence goes up to {pieces}. Cite only that for: {rule['text']}"
        yield from glob_problems(rule.get("paths", ()))
    ids = [each["id"] for each in known]
    for each in result.get("retire", ()):
        if each["rule"] not in ids:
            yield f"There is no rule {each['rule']}. In force: {', '.join(ids) or 'none'}."


def _numbers(words: str, count: int) -> set[int]:
    """Those meant by `1, 3`, `2-4`, `all`, `all except 2` or `none`."""
    every = set(range(1, count + 1))
    said = words.strip().lower().rstrip(".").removeprefix("accept").strip()
    if said in ("all", "none"):
        return every if said == "all" else set()
    listed = re.sub(r"^all,? (?:except|but) ", "", said)
    chosen: set[int] = set()
    for part in re.split(r"(?:[\s,]|and)+", listed):
        found = re.fullmatch(r"([0-9]{1,3})(?:-([0-9]{1,3}))?", part)
        span = set(range(int(found[1]), int(found[2] or found[1]) + 1)) if found else set()
        if not span or not span <= every:
            raise BadInput(f"Give numbers from 1 to {count}, or `all`, `all except 1` or `none`.")
        chosen |= span
    return chosen if listed == said else every - chosen
