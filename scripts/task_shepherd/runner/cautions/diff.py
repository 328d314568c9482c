"""The cautions that a set of changed files draws, within limits on how much is read."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from task_shepherd.engine.events import Caution
from task_shepherd.runner.cautions.changed_tests import changed_tests
from task_shepherd.runner.cautions.markers import new_markers
from task_shepherd.runner.cautions.model import Edit, Hit
from task_shepherd.runner.cautions.paths import is_test, is_test_data, is_test_setup
from task_shepherd.runner.cautions.source import Source, is_code, suffix_of
from task_shepherd.runner.checkpoints.model import Change, Changes
from task_shepherd.system.git.trees import Trees
from task_shepherd.text import counted, one_line

MOST_FILES = 200
LARGEST_FILE = 512 * 1024
MOST_BYTES = 4 * 1024 * 1024
_MOST_OF_A_KIND = 5
_LONGEST_TEXT = 140
_OTHERS_CODE = {"node_modules", "vendor", "third_party", "dist"}


def cautions_in(changes: Changes, trees: Trees | None, root: Path) -> list[Caution]:
    """Without `trees` no earlier version is kept, so only new files are read."""
    wanted = _of_interest(changes)
    edits = {edit.path: edit for edit in _read(wanted, trees, root)}
    code = [edit for edit in edits.values() if is_code(edit.path) and not is_test_data(edit.path)]
    hits = [*changed_tests(code), *new_markers(code)]
    for path, change in wanted.items():
        edit = edits.get(path)
        if edit is None:
            hits += _by_name(path, change, has_git=trees is not None)
        elif is_test_setup(path):
            from task_shepherd.runner.cautions.setup import changed_setup

            hits += changed_setup(edit)
        elif is_test_data(path) or not is_code(path):
            hits += _changed_data(edit)
    return list(_worded(hits))


def _of_interest(changes: Changes) -> dict[str, Change]:
    """Set-up first and then tests, since those matter most if not all can be read."""
    gone = {(each.old, *_role(path)) for path, each in changes.items() if not each.new}
    come = {(each.new, *_role(path)) for path, each in changes.items() if not each.old}
    moved = gone & come
    ranks = {}
    for path, (old, new) in changes.items():
        if old.rstrip("x") == new.rstrip("x") or _OTHERS_CODE.intersection(path.split("/")):
            continue
        if is_test_setup(path):
            ranks[path] = 0
        elif not (old and new) and (old or new, *_role(path)) in moved:
            continue
        elif is_test(path) and old and not path.endswith(("README.md", ".gitignore")):
            ranks[path] = 1
        elif is_code(path) and not is_test_data(path):
            ranks[path] = 2
    return {path: changes[path] for path in sorted(ranks, key=ranks.__getitem__)}


def _role(path: str) -> tuple[bool, bool, str]:
    """What a rename must keep for a test to be run as before."""
    return is_test(path), is_test(path.rpartition("/")[2]), suffix_of(path)


def _read(changes: Changes, trees: Trees | None, root: Path) -> Iterator[Edit]:
    some = dict(list(changes.items())[:MOST_FILES])
    sizes = {"": 0, **(trees.sizes(d for each in some.values() for d in each) if trees else {})}
    room, readable = MOST_BYTES, {}
    for path, change in some.items():
        file = root / path
        if not trees and not change.old and file.is_file() and not file.is_symlink():
            sizes[change.new] = file.stat().st_size
        needed = [sizes.get(digest, LARGEST_FILE + 1) for digest in change]
        is_submodule = any(digest.endswith("s") for digest in change)
        if max(needed) > LARGEST_FILE or sum(needed) > room or is_submodule:
            continue
        room -= sum(needed)
        readable[path] = change
    texts = trees.contents(d for each in readable.values() for d in each if d) if trees else {}
    for path, change in readable.items():
        if trees:
            old, new = (texts.get(digest, "") for digest in change)
        elif change.old:
            continue
        else:
            try:
                old, new = "", (root / path).read_text("utf-8", errors="replace")
            except OSError:
                continue
        if "\0" not in old and "\0" not in new:
            yield Edit(path, Source(path, old), Source(path, new))


def _by_name(path: str, change: Change, *, has_git: bool) -> Iterator[Hit]:
    """What can be said of a file that was not read."""
    why = "binary, or too much to read" if has_git else "without git, how is not known"
    what = f"was changed ({why})" if change.new else "was deleted"
    if is_test_setup(path):
        yield Hit("setup-changed", path, 0, f"can set up tests or lint, and {what}")
    elif is_test(path) and change.old:
        yield Hit("tests-changed", path, 0, f"an existing test file {what}")
    elif has_git and change.new:
        yield Hit("not-stored", path, 0, f"not searched for skips or stubs ({why})")


def _changed_data(edit: Edit) -> Iterator[Hit]:
    """A fixture or a snapshot that lost a line. One that has only grown serves new tests."""
    spare = Counter(line.strip().rstrip(",") for line in edit.new.text.split("\n"))
    for number, line in enumerate(edit.old.text.split("\n"), 1):
        spare[content := line.strip().rstrip(",")] -= 1
        if content and spare[content] < 0:
            what = f"existing test data was {'changed' if edit.new.text else 'deleted'}"
            yield Hit("tests-changed", edit.path, number if edit.new.text else 0, what)
            return


def _worded(hits: Iterable[Hit]) -> Iterator[Caution]:
    """One caution for each kind and file. Its text starts with the path and a colon."""
    grouped: dict[str, dict[str, list[Hit]]] = defaultdict(lambda: defaultdict(list))
    for hit in hits:
        grouped[hit.kind][hit.path].append(hit)
    for files in grouped.values():
        for index, (first, *more) in enumerate(files.values()):
            if index == _MOST_OF_A_KIND:
                rest = counted(len(files) - index, "more file")
                yield {"kind": first.kind, "text": f"The same in {rest} ({first.kind})."}
                break
            place = f"{first.path}:{first.line}" if first.line else first.path
            others = f", and {len(more)} more in this file" if more else ""
            text = one_line(f"{place}: {first.what[:_LONGEST_TEXT]}{others}.")
            yield {"kind": first.kind, "text": text.encode(errors="replace").decode()}
