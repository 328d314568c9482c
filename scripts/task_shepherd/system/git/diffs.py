"""What differs between commits, or between a commit and the checkout."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from task_shepherd.system.git import patches
from task_shepherd.system.git.run import git, git_names

# As text, since a branch's `.gitattributes` could call any file binary and so hide it.
_PATCH = ("--patch", "--text", "--find-renames", "--no-ext-diff", "--no-textconv")
# Git calls a larger file binary, and so does not load it.
_SPARING = ("-c", f"core.bigFileThreshold={patches.LARGEST_COMPARED}")
_DIFF = (
    *_SPARING,
    "diff",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-renames",
    "--no-relative",
)
_NAMES = ("diff", "--name-only", "--no-renames", "-z")


def changed_between(root: Path, before: str, after: str) -> list[str]:
    """The paths that differ between two commits."""
    return git_names(root, "diff-tree", "-r", "-z", "--name-only", before, after)


def changed_since(cwd: Path, commit: str, among: Sequence[str]) -> list[str]:
    """Those of the paths in which the checkout differs from a commit, quoted for showing.

    In any case of letters, which some disks do not tell apart.
    """
    paths = [f":(icase){path}" for path in among]
    return git(cwd, "diff", "--name-only", commit, "--", *paths).splitlines()


def incoming(root: Path, ours: str, theirs: str) -> list[str]:
    """The paths that merging `theirs` into `ours` would bring."""
    return git_names(root, *_NAMES, f"{ours}...{theirs}", "--")


def conflicted(root: Path) -> list[str]:
    """The paths that a merge or rebase has left in conflict."""
    return list(dict.fromkeys(git_names(root, *_NAMES, "--diff-filter=U", "--")))


def old_and_new_paths(root: Path, before: str, after: str) -> Iterator[tuple[str, str]]:
    """Each changed file's path in two commits, following renames. Empty where it is absent."""
    listing = ("diff-tree", "-r", "-z", "--name-status", "--find-renames", before, after)
    fields = iter(git_names(root, *listing))
    for status in fields:
        path = next(fields)
        new = next(fields) if status.startswith("R") else "" if status == "D" else path
        yield "" if status == "A" else path, new


def text_patch(root: Path, before: str, after: str | None, without: Sequence[str]) -> str:
    """The patch up to a commit, or for None the checkout. No setting or attribute alters it."""
    command, *sides = (
        ("diff-index", before) if after is None else ("diff-tree", "-r", before, after)
    )
    listing = git_names(root, command, "--raw", "-z", *sides, "--", *_excluding(without))
    large = _too_large(root, listing)
    left_out = _excluding([*without, *large])
    patch = patches.read_patch(root, [command], *_PATCH, *sides, "--", *left_out)
    return "\n".join(filter(None, [patch, *large.values()]))


def _excluding(paths: Sequence[str]) -> list[str]:
    return [f":(exclude,literal){path}" for path in paths]


def _too_large(root: Path, raw: Sequence[str]) -> dict[str, str]:
    """What stands in a patch for each file of a `--raw` listing that is too large to compare."""
    entries = {path: about.split() for about, path in zip(raw[::2], raw[1::2], strict=True)}
    asked = "".join(f"{blob}\n" for words in entries.values() for blob in words[2:4])
    told = map(str.split, git(root, "cat-file", "--batch-check", stdin=asked).splitlines())
    sizes = {words[0]: int(words[2]) for words in told if words[1] == "blob"}
    found = {}
    for path, (_, mode, old, new, _) in entries.items():
        # Git gives no hash for a file that it has yet to read from the checkout.
        on_disk = mode.startswith("100") and not new.strip("0")
        size = (root / path).lstat().st_size if on_disk else sizes.get(new, 0)
        if (largest := max(size, sizes.get(old, 0))) <= patches.LARGEST_COMPARED:
            continue
        if on_disk:
            sample = patches.start_of_file(root / path)
        else:
            sample = patches.start_of_blob(root, new if new in sizes else old)
        found[path] = patches.stand_in(path, largest, sample)
    return found


def new_file_patch(root: Path, path: str) -> str:
    """The patch that adds an untracked file."""
    if (size := (root / path).lstat().st_size) > patches.LARGEST_COMPARED:
        return patches.stand_in(path, size, patches.start_of_file(root / path))
    options = ("--no-color", *_PATCH, "--", "/dev/null", path)
    return patches.read_patch(root, ["diff", "--no-index"], *options, fine=(0, 1))


def display_patch(cwd: Path, before: str, after: str) -> str:
    """The patch between two commits for a person to read, without binary files' content."""
    command = ("-c", "core.quotePath=false", *_DIFF)
    return patches.read_patch(cwd, command, "--end-of-options", before, after, "--")


def line_counts(cwd: Path, before: str, after: str) -> dict[str, tuple[int, int] | None]:
    """The lines added and removed in each file between two commits. None for a binary file."""
    stats = git_names(cwd, *_DIFF, "--numstat", "-z", "--end-of-options", before, after, "--")
    return {
        path: None if added == "-" else (int(added), int(removed))
        for added, removed, path in (entry.split("\t", 2) for entry in stats)
    }
