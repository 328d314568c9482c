"""A review's steps, how their results are read, and the faults that a schema cannot see."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, Required, TypedDict

from task_shepherd.engine.names import Brief
from task_shepherd.errors import BadInput
from task_shepherd.kinds.review.model.records import (
    Advice,
    Finding,
    Lens,
    Resolution,
    ReviewVerdict,
    Severity,
)
from task_shepherd.text import joined

_Pass = TypedDict("_Pass", {"pass": Lens})


class ReportedFinding(_Pass, total=False):
    title: Required[str]
    severity: Required[Severity]
    body: str | None
    file: str | None
    line: int | None
    repeats: str | None
    reverses: str | None
    new_argument: str | None
    rule: str | None


class ReportedAdvice(TypedDict, total=False):
    id: Required[str]
    action: Required[Resolution | Literal["escalate"]]
    reason: Required[str]
    unsure: bool
    verified: bool
    touches: list[str]


class ReviewStepResult(TypedDict, total=False):
    summary: str
    evidence: list[object] | str
    risks: list[object] | str
    blockers: list[object] | str
    questions: list[str]


class FindResult(ReviewStepResult, total=False):
    """`schemas/find.schema.json`"""

    findings: Required[list[ReportedFinding]]
    verdict: ReviewVerdict


class RecommendResult(ReviewStepResult, total=False):
    """`schemas/recommend.schema.json`"""

    recommendations: list[ReportedAdvice]


class DecideResult(ReviewStepResult, total=False):
    """`schemas/decide.schema.json`"""

    decisions: list[ReportedAdvice]
    ask_implementer: list[str]


class RoundNumber(TypedDict):
    round: int


class RoundFindings(RoundNumber):
    findings: list[str]


FIND: Brief[RoundNumber, FindResult] = Brief("find", "find")
RECOMMEND: Brief[RoundFindings, RecommendResult] = Brief("recommend", "recommend")
DECIDE: Brief[RoundFindings, DecideResult] = Brief("decide", "decide")
FIX: Brief[RoundFindings, ReviewStepResult] = Brief("fix")
_REMARKS: tuple[Literal["evidence", "risks", "blockers"], ...] = ("evidence", "risks", "blockers")
_LINKS: tuple[Literal["repeats", "reverses"], ...] = ("repeats", "reverses")


def questions_in(result: ReviewStepResult) -> Sequence[str]:
    return result.get("questions", ())


def findings_from(result: FindResult, round_number: int) -> list[Finding]:
    """The findings, numbered in the reviewer's order."""
    return [
        Finding(
            f"{round_number}.{index}",
            _unwrapped(data["title"]),
            data["severity"],
            data["pass"],
            (data.get("body") or "").strip(),
            _unwrapped(data.get("file")),
            int(data.get("line") or 0),
            _unwrapped(data.get("repeats")),
            _unwrapped(data.get("reverses")),
            (data.get("new_argument") or "").strip(),
            _unwrapped(data.get("rule")),
        )
        for index, data in enumerate(result.get("findings", ()), 1)
    ]


def _unwrapped(text: str | None) -> str:
    return " ".join((text or "").split())


def summary_of(result: FindResult, note: str) -> str:
    lines = [(result.get("summary") or note).strip()]
    for key in _REMARKS:
        items = result.get(key) or ()
        listed = [items] if isinstance(items, str) else items
        lines += [f"{key.capitalize()}: {item}" for item in listed]
    return joined("\n", *lines)


def has_important(result: FindResult) -> bool:
    return any(data["severity"] == "important" for data in result.get("findings", ()))


def advice_from(
    items: Sequence[ReportedAdvice], touches: Mapping[str, Sequence[str]]
) -> dict[str, Advice]:
    """The advice by finding, with the categories that its words were ruled to mean."""
    return {
        item["id"]: Advice(
            item["action"],
            item["reason"].strip(),
            item.get("unsure", False),
            item.get("verified", True),
            touches.get(item["id"], ()),
        )
        for item in items
    }


def check_findings(result: FindResult, earlier: Collection[str]) -> None:
    for index, data in enumerate(result.get("findings", ()), 1):
        for key in _LINKS:
            named = (data.get(key) or "").strip()
            if named and named not in earlier:
                raise BadInput(
                    f"Finding {index} of the result `{key}` {named}, which is not an earlier "
                    f"finding. Those are: {', '.join(earlier) or 'none'}. Mend or drop `{key}`."
                )
    verdict: ReviewVerdict | None = result.get("verdict")
    contrary: ReviewVerdict = "PASS" if has_important(result) else "FAIL"
    if verdict == contrary:
        raise BadInput(
            f"The verdict {verdict} contradicts the findings: FAIL needs an important finding as "
            "its evidence, and PASS allows none. Mend one or the other."
        )


def check_advice(
    key: str,
    items: Sequence[ReportedAdvice],
    asks: Sequence[str],
    known: Collection[str],
    needed: Collection[str],
) -> None:
    """Require exactly one item for each needed finding, unless the result asks something first."""
    given = Counter(item["id"] for item in items)
    faults = {
        "names no finding of this round with": [each for each in given if each not in known],
        "has more than one entry for": [each for each, count in given.items() if count > 1],
        "has no entry for": [each for each in needed if each not in given and not asks],
    }
    for fault, ids in faults.items():
        if ids:
            raise BadInput(
                f"`{key}` in the result {fault} {', '.join(ids)}. "
                f"Give one entry for each of: {', '.join(needed or known)}."
            )
