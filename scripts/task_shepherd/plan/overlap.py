"""Segments that could run at once and may write the same file, found without trying every pair."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple, TypeVar

from task_shepherd.globs import matcher
from task_shepherd.plan.glob_overlap import ANY_FOLDERS, Glob, common_paths, is_literal, parse_glob
from task_shepherd.plan.model import Plan, Segment
from task_shepherd.plan.order import unordered

_INDEXED_LEVELS = 8
_Key = TypeVar("_Key")


class Overlap(NamedTuple):
    first: str
    first_glob: str
    second: str
    second_glob: str
    example: str


class _Claim(NamedTuple):
    """One glob of one writer. Two claims can meet only if, key by key, one begins the other."""

    writer: int
    glob: Glob
    keys: Sequence[str]


_Claims = Sequence[_Claim]


def overlaps(plan: Plan) -> Iterator[Overlap]:
    """Each pair of segments once, the earlier in the file first. The plan must have no cycle."""
    writers = [each for each in plan.segments.values() if each.write and not each.imported_done]
    beside = unordered(plan, [writer.id for writer in writers])
    claims = [
        _Claim(index, glob, _keys(glob))
        for index, writer in enumerate(writers)
        for glob in map(parse_glob, writer.write or ())
        if glob and beside[index]
    ]
    reported = set()
    for one, other in _suspects(claims, beside):
        pair = (one.writer, other.writer)
        if pair in reported:
            continue
        first, second = writers[one.writer], writers[other.writer]
        for path in common_paths(one.glob, other.glob):
            if _left_open(plan, first, path) and _left_open(plan, second, path):
                reported.add(pair)
                yield Overlap(first.id, one.glob.text, second.id, other.glob.text, path)
                break


def _left_open(plan: Plan, writer: Segment, path: str) -> bool:
    """Whether a path that one of its globs matches is taken back by neither `!` nor `protect`."""
    protected = matcher(plan.protect)(path) or matcher(writer.protect)(path)
    return matcher(writer.write or ())(path) and (
        not protected or matcher([*plan.allow_new, *writer.allow_new])(path)
    )


def _suspects(claims: _Claims, beside: Sequence[int]) -> Iterator[tuple[_Claim, _Claim]]:
    for left, right in _groups(claims):
        by_writer = _grouped((claim.writer, claim) for claim in right)
        present = sum(1 << writer for writer in by_writer)
        for one in left:
            earlier = present & beside[one.writer] & ((1 << one.writer) - 1)
            while earlier:
                writer = earlier.bit_length() - 1
                earlier ^= 1 << writer
                yield from ((other, one) for other in by_writer[writer])


def _groups(claims: _Claims) -> Iterator[tuple[_Claims, _Claims]]:
    yield from _join(claims, claims, 0)
    # A bare name also meets every glob that spells it out, at any depth.
    spelling = _grouped((part, claim) for claim in claims for part in set(claim.glob.parts))
    bare = _grouped((claim.glob.bare_name, claim) for claim in claims if claim.glob.bare_name)
    for name, group in bare.items():
        yield from ((group, spelling[name]), (spelling[name], group))


def _join(left: _Claims, right: _Claims, slot: int) -> Iterator[tuple[_Claims, _Claims]]:
    """Smaller groups that still hold every pair whose keys agree, from `slot` on."""
    if not left or not right:
        return
    if len(left) * len(right) == 1 or slot == len(left[0].keys):
        yield left, right
        return
    for short, longer in _beginnings(left, right, slot, ""):
        yield from _join(short, longer, slot + 1)
    for short, longer in _beginnings(right, left, slot, "\0"):
        yield from _join(longer, short, slot + 1)


def _beginnings(
    these: _Claims, those: _Claims, slot: int, at_least: str
) -> Iterator[tuple[_Claims, _Claims]]:
    """For each key of `these`, the claims of `those` whose key goes on from it."""
    ordered = sorted(those, key=lambda claim: claim.keys[slot])
    keys = [claim.keys[slot] for claim in ordered]
    for key, group in _grouped((claim.keys[slot], claim) for claim in these).items():
        start, end = bisect_left(keys, key + at_least), bisect_left(keys, key + "\U0010ffff")
        yield group, ordered[start:end]


def _keys(glob: Glob) -> list[str]:
    """The fixed start and end of the name at each level, and of the file's own name."""
    levels = list(takewhile(lambda part: part != ANY_FOLDERS, glob.parts[:_INDEXED_LEVELS]))
    levels += ["*"] * (_INDEXED_LEVELS - len(levels))
    name = glob.parts[-1] if glob.names_file and not glob.folders_named_like_files else "*"
    return [key for part in (*levels, name) for key in _fixed_ends(part)]


def _fixed_ends(part: str) -> tuple[str, str]:
    if is_literal(part):
        return f"{part}/", f"{part[::-1]}/"
    pieces = re.split(r"[*?[\]\\]", part)
    return pieces[0], pieces[-1][::-1]


def _grouped(pairs: Iterable[tuple[_Key, _Claim]]) -> dict[_Key, list[_Claim]]:
    groups = defaultdict(list)
    for key, claim in pairs:
        groups[key].append(claim)
    return groups
