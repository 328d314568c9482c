"""How an edited plan differs in meaning from the accepted one."""

from collections.abc import Iterator
from difflib import unified_diff

from task_shepherd.plan.create import render_plan
from task_shepherd.plan.model import Document

# What a finished segment was finished against.
_THE_WORK = ("instructions", "references", "criteria", "checks", "kind")


def only_adds_checks(accepted: Document, edited: Document) -> bool:
    if len(accepted["segments"]) != len(edited["segments"]):
        return False
    pairs = [(accepted, edited), *zip(accepted["segments"], edited["segments"], strict=True)]
    return all(_rest(old) == _rest(new) and _keeps_checks(old, new) for old, new in pairs)


def reworked_segments(accepted: Document, edited: Document) -> list[str]:
    before = {entry["id"]: entry for entry in accepted["segments"]}
    return [
        entry["id"]
        for entry in edited["segments"]
        if entry["id"] in before
        and any(entry.get(k) != before[entry["id"]].get(k) for k in _THE_WORK)
    ]


def difference(accepted: Document, edited: Document) -> str:
    old, new = render_plan(accepted).splitlines(), render_plan(edited).splitlines()
    return "\n".join(
        _with_segment_ids(unified_diff(old, new, "accepted", "edited", lineterm=""), old)
    )


def _with_segment_ids(diff: Iterator[str], old: list[str]) -> Iterator[str]:
    """Line numbers of the normalised text would mislead, so a hunk is headed by its segment."""
    for line in diff:
        if line.startswith("@@ -"):
            start = int(line[4:].split()[0].split(",")[0])
            ids = [each.strip() for each in old[:start] if each.startswith(("- id:", "  - id:"))]
            yield f"@@ {ids[-1][2:]}" if ids else "@@"
        else:
            yield line


def _rest(entry: Document) -> Document:
    return {key: value for key, value in entry.items() if key not in ("checks", "segments")}


def _keeps_checks(old: Document, new: Document) -> bool:
    remaining = iter(new.get("checks", ()))
    added = [check for check in new.get("checks", ()) if check not in old.get("checks", ())]
    # Results are shared by command, so a lenient twin would weaken the check that is there.
    lenient = any(check.get("known_failures") or check.get("junit") for check in added)
    return not lenient and all(check in remaining for check in old.get("checks", ()))
