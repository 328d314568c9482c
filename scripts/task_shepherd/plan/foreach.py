"""A `foreach` segment as a template: the segments that its items become, and its faults.

The journal holds only the list, so an approved edit of the segment reaches every item.
"""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from zlib import crc32

from task_shepherd.errors import BadInput
from task_shepherd.plan.model import MOST_SEGMENTS, Document, Plan, Segment
from task_shepherd.plan.placeholders import filled, in_prose, unsafe_uses, uses
from task_shepherd.plan.problems import Problem, Route, excerpt

# The items of each step, by the id of its segment.
Batches = Mapping[str, Sequence[str]]

# They hold for the segment as a whole.
_NOT_COPIED = ("id", "needs", "names_needs", "gate", "foreach", "batch", "skip_passing")
_NOT_FILLED = ("id", "needs", "gate", "foreach", "references", "agent", "model")
_LONGEST_NAME = 100
# An item like this is never quoted or escaped, so it can take the place of another such item.
_PLAIN = re.compile(r"(?!\./)(?=.*[./_\d])[A-Za-z_./][\w./-]*", re.ASCII)
_STAND_IN = "item_5f0c9e7b41d2"


class Template:
    def __init__(self, entry: Document) -> None:
        self._id, self._paths = entry["id"], "files" in entry["foreach"]
        self._entry = {key: value for key, value in entry.items() if key not in _NOT_COPIED}
        # Every command fills every item again, and reading shell syntax for each would be slow.
        self._sample = json.dumps(filled(self._entry, {"item": _STAND_IN}))

    def entry(self, segment_id: str, items: Sequence[str]) -> Document:
        """For several items, prose names them all, and each has its own checks and globs."""
        entry, *others = map(self._filled, items)
        for key, value in self._entry.items() if others else ():
            if isinstance(value, list):
                every = (each for one in (entry, *others) for each in one[key])
                entry[key] = list({json.dumps(each): each for each in every}.values())
            else:
                entry[key] = filled(value, {"item": ", ".join(items)})
        return {**entry, "id": segment_id, "item_of": self._id, "items": items}

    def _filled(self, item: str) -> Document:
        entry: Document = (
            json.loads(self._sample.replace(_STAND_IN, item))
            if _PLAIN.fullmatch(item)
            else filled(self._entry, {"item": item}, paths=self._paths)
        )
        return entry


def batches(segment: Segment, items: Sequence[str], taken: Collection[str]) -> Batches:
    """The items in steps of `batch`, each under an id that is not one of `taken`."""
    found: dict[str, Sequence[str]] = {}
    for start in range(0, len(items), segment.batch):
        first, *rest = batch = items[start : start + segment.batch]
        name = re.sub(r"[@\s]", "_", first)
        name = "".join(each for each in name if each.isprintable())[-_LONGEST_NAME:]
        name = f"{segment.id}/{name}" + (f"+{len(rest)}" if rest else "")
        while name in found or name in taken:
            name += f"-{crc32(first.encode()):08x}"
        found[name] = batch
    return found


def check_room(segment: Segment, items: int, others: int) -> None:
    """Refuse a list that would take a plan with so many other segments past its limit."""
    room = max(1, MOST_SEGMENTS - others)
    if items > room * segment.batch:
        raise BadInput(
            f"{excerpt(segment.id)} has {items:,} items, and a plan's limit is {MOST_SEGMENTS:,} "
            f"segments. Narrow the list, or set `batch: {-(-items // room)}` or more."
        )


def has_separate_scopes(segment: Segment) -> bool:
    """Whether each item may write only files of its own."""
    globs = [glob for glob in segment.write or () if not glob.startswith("!")]
    return bool(globs) and all(
        in_prose(g, {"item": ""}) != in_prose(g, {"item": "a"}) for g in globs
    )


def foreach_problems(plan: Plan, entry: Document, route: Route) -> Iterator[Problem]:
    """What is wrong with one normalised entry's use of `foreach`."""
    segment = plan.segments[entry["id"]]
    if "foreach" not in entry:
        for key in entry.keys() & {"batch", "skip_passing"}:
            yield Problem((*route, key), f"`{key}` needs `foreach`. Add that, or remove this.")
        return
    here = (*route, "foreach")
    if len(segment.foreach) != 1:
        yield Problem(here, "`foreach` takes exactly one of `files`, `items` and `run`.")
    if segment.kind != "work":
        yield Problem(here, f"`foreach` is for `work` segments, and this is `{segment.kind}`.")
    used = [use.route for use in uses(entry) if use.name == "item"]
    for at in (each for each in used if each[0] in _NOT_FILLED):
        yield Problem((*route, *at), f"`{at[0]}` is the same for all items. Take `{{item}}` out.")
    if all(at[0] not in ("instructions", "title", "criteria") for at in used):
        message = "no agent would be told its item. Put `{item}` in the `instructions`."
        yield Problem(here, message)
    if segment.skip_passing and not (plan.proves(segment) and any(u[0] == "checks" for u in used)):
        message = "`skip_passing` needs `prove: true` and a check with `{item}` in it."
        yield Problem((*route, "skip_passing"), message)
    template = {key: value for key, value in entry.items() if key not in _NOT_FILLED}
    yield from (unsafe := unsafe_uses(template, ["item"], route))
    if (items := segment.foreach.get("items")) and not unsafe:
        try:
            check_room(segment, len(items), len(plan.segments))
            check_items(entry, items)
        except BadInput as error:
            yield Problem((*here, "items"), str(error))


def check_items(entry: Document, items: Sequence[str]) -> None:
    """Refuse an item that one of its places cannot hold."""
    template = Template(entry)
    for item in (each for each in items if not _PLAIN.fullmatch(each)):
        try:
            item.encode()
            template.entry("", [item])
        except UnicodeEncodeError:
            raise BadInput(f"The item {item!a} is not UTF-8. Rename it or leave it out.") from None
        except BadInput as error:
            raise BadInput(f"The item {item[:200]!r} cannot be used. {error}") from None
