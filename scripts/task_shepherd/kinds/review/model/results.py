"""From agents' results to records, and what is wrong with a result that its schema cannot see."""

from collections import Counter
from collections.abc import Collection, Sequence

from task_shepherd.engine.due import Facts
from task_shepherd.errors import BadInput
from task_shepherd.kinds.review.model.records import IMPORTANT, Advice, Finding, Round

NITS_KEPT = 5


def findings_from(result: Facts, round_number: int) -> list[Finding]:
    """Numbered in the reviewer's order."""
    listed = enumerate(result.get("findings", ()), 1)
    return [_finding(f"{round_number}.{index}", data) for index, data in listed]


def _finding(finding_id: str, data: Facts) -> Finding:
    one_line = ("title", "file", "repeats", "reverses", "rule")
    texts = {name: " ".join((data.get(name) or "").split()) for name in one_line}
    texts |= {name: (data.get(name) or "").strip() for name in ("body", "new_argument")}
    line = int(data.get("line") or 0)
    return Finding(finding_id, severity=data["severity"], lens=data["pass"], line=line, **texts)


def summary_of(result: Facts, note: str) -> str:
    lines = [(result.get("summary") or note).strip()]
    for key in ("evidence", "risks", "blockers"):
        items = result.get(key) or ()
        lines += [
            f"{key.capitalize()}: {e}" for e in ([items] if isinstance(items, str) else items)
        ]
    return "\n".join(filter(None, lines))


def cap_nits(found: Round) -> None:
    """Bug and security nits all stay, and the first of the others fill what room is left."""
    nits = [each for each in found.entries if not each.blocking and not each.decision]
    lesser = [each for each in nits if not each.finding.is_defect]
    room = max(0, NITS_KEPT - (len(nits) - len(lesser)))
    dropped = set(lesser[room:])
    found.entries = [entry for entry in found.entries if entry not in dropped]
    found.dropped_nits = len(dropped)


def has_important(result: Facts) -> bool:
    return any(data["severity"] == IMPORTANT for data in result.get("findings", ()))


def advice_from(items: Sequence[Facts]) -> dict[str, Advice]:
    return {
        item["id"]: Advice(
            item["action"],
            item["reason"].strip(),
            bool(item.get("unsure")),
            item.get("verified") is not False,
            tuple(item.get("touches") or ()),
        )
        for item in items
    }


def check_findings(result: Facts, earlier: Collection[str]) -> None:
    for index, data in enumerate(result.get("findings", ()), 1):
        for key in ("repeats", "reverses"):
            named = (data.get(key) or "").strip()
            if named and named not in earlier:
                raise BadInput(
                    f"Finding {index} of the result `{key}` {named}, which is not an earlier "
                    f"finding. Those are: {', '.join(earlier) or 'none'}. Mend or drop `{key}`."
                )
    verdict = result.get("verdict")
    if verdict in ("PASS", "FAIL") and (verdict == "FAIL") != has_important(result):
        raise BadInput(
            f"The verdict {verdict} contradicts the findings: FAIL needs an important finding as "
            "its evidence, and PASS allows none. Mend one or the other."
        )


def check_advice(result: Facts, key: str, known: Collection[str], needed: Collection[str]) -> None:
    """Each needed finding has exactly one item, unless the result asks something first."""
    given = Counter(item["id"] for item in result.get(key, ()))
    asks = result.get("questions") or result.get("ask_implementer")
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
