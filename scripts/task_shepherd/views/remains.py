"""What `gc` prints, and the line about it in `archive` and `doctor`."""

from collections import Counter
from collections.abc import Iterable, Sequence

from task_shepherd.runner.gc.remains import Remnant
from task_shepherd.runner.gc.survey import Left
from task_shepherd.text import counted, joined, one_line

ADVICE = "`shepherd gc` lists that, and removes what exists elsewhere too."


def size(remnants: Iterable[Remnant]) -> str:
    amount = float(sum(each.size for each in remnants))
    for unit in ("B", "kB", "MB"):
        if amount < 999.5:
            return (
                f"{amount:.1f} {unit}" if unit == "MB" and amount < 10 else f"{amount:.0f} {unit}"
            )
        amount /= 1000
    return f"{amount:,.1f} GB"


def in_words(remnants: Sequence[Remnant]) -> str:
    """As in: 2 worktrees, 1 branch, checkpoints and logs (267 MB)."""
    counts = Counter(each.kind for each in remnants)
    branches = counts["branch"]
    words = {
        "worktree": counted(counts["worktree"], "worktree"),
        "branch": f"{branches:,} {'branch' if branches == 1 else 'branches'}",
        "checkpoints": "checkpoints",
        "set aside": "work that was set aside",
        "logs": "logs",
    }
    *first, last = [text for kind, text in words.items() if kind in counts]
    return f"{joined(' and ', ', '.join(first), last)} ({size(remnants)})"


def removable(plans: Iterable[Left]) -> list[Remnant]:
    return [each for left in plans for each in left.removable]


def kept(plans: Iterable[Left]) -> list[Remnant]:
    return [each for left in plans for each in left.remnants if each.kept]


def listing(left: Left, verb: str) -> str:
    """Never wrapped or cut, since the user decides by these paths and names."""
    lines = [f"{one_line(left.plan.name)} ({left.why})"]
    for each in left.remnants:
        fate = "keep" if each.kept else verb
        lines.append(f"  {fate:7} {size([each]):>7}  {each.kind:11}  {one_line(each.name)}")
        lines += [f"{'':32}{one_line(each.kept)}"] if each.kept else []
    return joined("\n", *lines, left.error and f"  Left as it is. {left.error}")


def remains_json(plans: Sequence[Left], *, removed: bool) -> dict[str, object]:
    return {
        "removed": removed,
        "bytes": sum(each.size for each in removable(plans)),
        "plans": [
            {
                "name": left.plan.name,
                "plan": str(left.plan.path),
                "why": left.why,
                "error": left.error or None,
                "left": list(map(remnant_json, left.remnants)),
            }
            for left in plans
        ],
    }


def remnant_json(each: Remnant) -> dict[str, object]:
    return {"kind": each.kind, "name": each.name, "bytes": each.size, "kept": each.kept or None}


def mention(remnants: Sequence[Remnant]) -> str:
    return f"It leaves {in_words(remnants)}. {ADVICE}" if remnants else ""
