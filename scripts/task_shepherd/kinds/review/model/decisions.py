"""What the user's clauses mean for the findings on the table."""

import re
from collections.abc import Iterator, Sequence

from task_shepherd.errors import BadInput
from task_shepherd.kinds.review.model.messages import as_recommended
from task_shepherd.kinds.review.model.phrases import Clause, ClauseVerb, clauses
from task_shepherd.kinds.review.model.records import Entry, Round
from task_shepherd.kinds.review.model.review import UserDecisions


def read_decisions(phrase: str, rounds: Sequence[Round]) -> UserDecisions:
    table = _Table(rounds)
    said = clauses(phrase)
    decisions: dict[str, list[str]] = {}
    for clause, entries in _covered(said, table):
        for entry in entries if clause.verb != "ask" else ():
            decision = _decision(clause, entry)
            if decisions.setdefault(entry.finding.id, decision) != decision:
                raise _refusal(f"Finding {entry.finding.id} is decided twice, in different ways.")
    questions = [_question(each, table) for each in said if each.verb == "ask"]
    if not decisions and not questions:
        raise _refusal("That covers none of the undecided findings.")
    return {"decisions": decisions, "questions": questions}


def read_promotions(phrase: str, rounds: Sequence[Round]) -> UserDecisions | None:
    """Read a phrase that only has nits fixed, as the user may at any time. None for any other."""
    fixing: tuple[ClauseVerb, ...] = ("promote", "accept", "modify")
    if all(clause.verb in fixing and clause.numbers for clause in clauses(phrase)):
        reading = read_decisions(phrase, rounds)
        nits = {e.finding.id for each in rounds for e in each.entries if not e.blocking}
        return reading if set(reading["decisions"]) <= nits else None
    return None


def _covered(said: Sequence[Clause], table: "_Table") -> list[tuple[Clause, list[Entry]]]:
    """Each clause with its findings. `all` covers those that no other clause has."""
    covered = [(each, table.entries(each.numbers)) for each in said if each.numbers is not None]
    for position, clause in enumerate(each for each in said if each.numbers is None):
        rest = table.rest(clause, {entry for _, entries in covered for entry in entries})
        if position and not rest:
            raise _refusal("The same findings are decided twice.")
        covered.append((clause, rest))
    return covered


def _decision(clause: Clause, entry: Entry) -> list[str]:
    finding_id = entry.finding.id
    if clause.verb == "follow":
        if entry.recommendation is None:
            raise _refusal(f"Finding {finding_id} has no recommendation to follow.")
        return [entry.recommendation.action, as_recommended(entry.recommendation, clause.text)]
    if clause.verb == "modify" and not clause.text:
        raise _refusal(f"Say how to fix {finding_id}, as in `modify {finding_id}: how`.")
    if clause.verb == "promote" and (entry.blocking or clause.numbers is None):
        raise _refusal(f"Finding {finding_id} is not a nit. Name the nit to promote.")
    return ["accept" if clause.verb == "promote" else clause.verb, clause.text]


def _question(clause: Clause, table: "_Table") -> str:
    about = ", ".join(entry.finding.id for entry in table.entries(clause.numbers or ()))
    return f"About {about}: {clause.text}" if about else clause.text


class _Table:
    """The last round's findings, and the nits that earlier rounds left."""

    def __init__(self, rounds: Sequence[Round]) -> None:
        self._round = rounds[-1]
        self._known = {
            entry.finding.id: entry
            for each in rounds
            for entry in each.entries
            if not entry.fixed and (not each.closed or not entry.blocking)
        }

    def entries(self, numbers: Sequence[str]) -> list[Entry]:
        return [entry for span in numbers for entry in self._span(span)]

    def rest(self, clause: Clause, spoken_for: set[Entry]) -> list[Entry]:
        left_out = spoken_for | set(self.entries(clause.excepted))
        return [entry for entry in self._round.undecided if entry not in left_out]

    def _span(self, span: str) -> Iterator[Entry]:
        ends = [self._position(number) for number in re.split("[-\u2013]", span)]
        (round_number, first), (last_round, last) = ends[0], ends[-1]
        if round_number != last_round or first > last:
            raise _refusal(f"`{span}` is not a range of one round's findings.")
        for index in range(first, last + 1):
            entry = self._known.get(f"{round_number}.{index}")
            if entry is None:
                choices = ", ".join(self._known) or "none"
                raise _refusal(f"There is no finding {round_number}.{index} among {choices}.")
            yield entry

    def _position(self, number: str) -> tuple[int, int]:
        round_number, _, index = number.rpartition(".")
        return int(round_number or self._round.number), int(index)


def _refusal(why: str) -> BadInput:
    return BadInput(f"{why} Nothing was decided.")
