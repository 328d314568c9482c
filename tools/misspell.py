"""Measure how many misspelt keys, states and names strict mypy catches.

It works on a temporary copy of the package, and changes nothing in the checkout. A misspelling is
caught only if mypy reports a new error in the statement that holds it.
"""

import ast
import os
import random
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple, get_args

import click

PACKAGE = Path(__file__).resolve().parent.parent / "scripts" / "task_shepherd"
FOLDERS = ("engine", "runner", "briefs", "kinds")

Sort = Literal["dict keys", "compared values", "names passed", "wording keys"]
# The file, the line and mypy's error code.
Error = tuple[Path, int, str]

# One or two words in lower case, as in "timed out". Anything else is prose, a path or a flag.
_NAME = re.compile(r"[a-z][a-z_-]*( [a-z]+)?")
_KEY_METHODS = {"get", "pop", "setdefault"}
# Their first argument always names an event, an action, a request, a hold or an ending.
_TAKE_A_NAME = {"event", "Act", "Ask", "Hold", "End"}
# Their arguments declare a name, or are types.
_DECLARE = {"Action", "Question", "Brief", "Setting", "Step", "TypeVar", "cast"}
# Their arguments are git's words or prose, even if a state is spelt the same.
_NOT_OURS = re.compile(r"(\w+_)?git(_\w+)?|counted|fence")


class Place(NamedTuple):
    """A string literal to misspell."""

    file: Path
    line: int
    # Of its closing quote, in bytes.
    column: int
    text: str
    sort: Sort
    # The lines on which an error is this misspelling's.
    statement: frozenset[int]
    # The first line of the outermost function around it, or else of its statement.
    function: int


class Module:
    """A source file's syntax tree, with each node's parent."""

    def __init__(self, file: Path) -> None:
        self.file, self.lines = file, file.read_bytes().splitlines()
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
        self.parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        self.strings = [
            (node, node.value)
            for node in nodes
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def user(self, node: ast.AST) -> ast.AST:
        """What uses the value, looking through tuples, sets, keywords and conditional values."""
        passing = (ast.Tuple, ast.Set, ast.keyword, ast.IfExp, ast.BoolOp)
        return next(each for each in self.ancestors(node) if not isinstance(each, passing))

    def declares_literal(self, node: ast.AST) -> bool:
        user = self.user(node)
        return isinstance(user, ast.Subscript) and _last_name(user.value) == "Literal"

    def is_key(self, node: ast.AST) -> bool:
        match self.parents[node]:
            case ast.Subscript(value=ast.Name(id=name)) if re.match("[A-Z][a-z]|list|type$", name):
                return False  # A type's parameter.
            case ast.Subscript():
                return True
            case ast.Dict(keys=keys) | ast.MatchMapping(keys=keys):
                return node in keys
            case ast.Call(func=ast.Attribute(attr=method), args=[first, *_]):
                return method in _KEY_METHODS and node is first
            case ast.Compare(left=left, ops=[ast.In() | ast.NotIn()]):
                return node is left
        return False

    def is_compared(self, node: ast.AST) -> bool:
        return isinstance(self.user(node), ast.Compare | ast.MatchValue) and not self.is_key(node)

    def is_passed_name(self, node: ast.Constant, known: set[str]) -> bool:
        """Whether it is a name given to a call, as a dict's value or in a constant's tuple."""
        user, alone = self.user(node), not isinstance(self.parents[node], ast.Tuple | ast.Set)
        if not isinstance(user, ast.Call):
            constant = isinstance(user, ast.Assign | ast.AnnAssign) and not alone
            return node.value in known and (constant or isinstance(user, ast.Dict))
        called = _last_name(user.func)
        if called in _TAKE_A_NAME and node in user.args[:1]:
            return True
        if _NOT_OURS.fullmatch(called) or (called in _DECLARE and node in user.args):
            return False
        return node.value in known

    def places(self, known: set[str], wording: set[str]) -> Iterator[Place]:
        for node, text in self.strings:
            written = self.lines[node.lineno - 1][node.col_offset : node.end_col_offset]
            if written[1:-1] != text.encode() or not (sort := self._sort(node, known, wording)):
                continue
            around = list(self.ancestors(node))
            statement = next(each for each in around if isinstance(each, ast.stmt))
            functions = [each for each in around if isinstance(each, ast.FunctionDef)]
            first = (functions[-1] if functions else statement).lineno
            column = node.col_offset + len(written) - 1
            yield Place(self.file, node.lineno, column, text, sort, _own_lines(statement), first)

    def _sort(self, node: ast.Constant, known: set[str], wording: set[str]) -> Sort | None:
        if node.value in wording:
            return "wording keys"
        if not _NAME.fullmatch(str(node.value)) or self.declares_literal(node):
            return None
        if self.is_key(node):
            return "dict keys"
        if self.is_compared(node):
            return "compared values"
        return "names passed" if self.is_passed_name(node, known) else None


def _last_name(node: ast.expr) -> str:
    return ast.unparse(node).rpartition(".")[2]


def _lines(node: ast.stmt) -> set[int]:
    return set(range(node.lineno, (node.end_lineno or node.lineno) + 1))


def _own_lines(statement: ast.stmt) -> frozenset[int]:
    """Without the statements inside it, except the `assert_never` that reports a wrong case."""
    lines = _lines(statement)
    for inner in ast.walk(statement):
        if isinstance(inner, ast.stmt) and inner is not statement:
            lines -= _lines(inner)
    if isinstance(statement, ast.Match):
        last = statement.cases[-1].body[-1]
        if "assert_never(" in ast.unparse(last):
            lines |= _lines(last)
    return frozenset(lines)


def find_places(package: Path) -> list[Place]:
    modules = [Module(file) for file in sorted(package.rglob("*.py"))]
    # A word is a name if a `Literal` lists it, or anything is compared with it.
    known = {
        text
        for module in modules
        for node, text in module.strings
        if module.declares_literal(node) or module.is_compared(node)
    }
    wording = {
        f"{file.stem}.{block}"
        for file in package.rglob("*.md")
        for block in re.findall(r"^\[\[(.+)\]\]$", file.read_text("utf-8"), re.MULTILINE)
    }
    chosen = [each for each in modules if each.file.relative_to(package).parts[0] in FOLDERS]
    return [place for module in chosen for place in module.places(known, wording)]


def _interfere(one: Place, other: Place) -> bool:
    """Whether mypy's answer for one place in a function could depend on the other.

    After a comparison that cannot hold, mypy may take code to be unreachable and not check it.
    """
    if one.statement & other.statement:
        return True
    return min(one, other, key=lambda place: place.line).sort == "compared values"


def in_batches(places: Sequence[Place], most: int) -> list[list[Place]]:
    """Groups that can be misspelt together. What fits in none is left out, by a seeded draw."""
    batches: list[dict[tuple[Path, int], list[Place]]] = [defaultdict(list) for _ in range(most)]
    for place in random.Random(0).sample(places, len(places)):
        for batch in batches:
            neighbours = batch[place.file, place.function]
            if not any(_interfere(place, each) for each in neighbours):
                neighbours.append(place)
                break
    return [[place for each in batch.values() for place in each] for batch in batches if batch]


def mypy_errors(package: Path) -> set[Error]:
    argv = [sys.executable, "-m", "mypy", "--strict", "--config-file=", "-p", package.name]
    done = subprocess.run(argv, cwd=package.parent, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1) or done.stderr:
        raise click.ClickException(f"mypy could not check the copy:\n{done.stdout}{done.stderr}")
    found = re.findall(r"^(.+?):(\d+): error: .*\[([\w-]+)\]$", done.stdout, re.MULTILINE)
    return {(package.parent / file, int(line), code) for file, line, code in found}


def errors_with(batch: Sequence[Place], package: Path, number: int) -> set[Error]:
    """Misspell the batch, run mypy and put the files back."""
    originals = {place.file: place.file.read_bytes() for place in batch}
    for file, original in originals.items():
        lines = original.splitlines(keepends=True)
        for place in (each for each in batch if each.file == file):
            line = lines[place.line - 1]
            lines[place.line - 1] = line[: place.column] + b"q" + line[place.column :]
        file.write_bytes(b"".join(lines))
        # mypy's cache trusts a file with the same size and the same second.
        os.utime(file, (number, number))
    errors = mypy_errors(package)
    for file, original in originals.items():
        file.write_bytes(original)
    return errors


def measure(package: Path, batches: Sequence[Sequence[Place]], old: set[Error]) -> set[Place]:
    """The places whose misspelling mypy catches."""
    caught = set()
    for number, batch in enumerate(batches, start=1):
        new = {(file, line) for file, line, _ in errors_with(batch, package, number) - old}
        caught |= {
            place for place in batch if any((place.file, line) in new for line in place.statement)
        }
    return caught


def _row(label: str, tried: Sequence[Place], caught: set[Place]) -> str:
    hits = len(caught.intersection(tried))
    share = f"{hits / len(tried):.1%}" if tried else "-"
    return f"{label:22}{hits:5} of {len(tried):4}{share:>8}"


@click.command(help=__doc__)
@click.option(
    "--package",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    default=PACKAGE,
    metavar="DIR",
    help="The package's folder. Default: this checkout's scripts/task_shepherd.",
)
@click.option("--batches", "most", type=click.IntRange(1), default=12, help="At most. Default: 12.")
@click.option("--missed", is_flag=True, help="List the misspellings that mypy did not catch.")
def main(package: Path, most: int, missed: bool) -> None:
    if not any((package / folder).is_dir() for folder in FOLDERS):
        raise click.UsageError(f"{package} has none of the folders {', '.join(FOLDERS)}.")
    with TemporaryDirectory() as folder:
        copy = Path(folder, package.name)
        shutil.copytree(package, copy, ignore=shutil.ignore_patterns("__pycache__"))
        places, old = find_places(copy), mypy_errors(copy)
        batches = in_batches(places, most)
        caught = measure(copy, batches, old)
    tried = sorted(place for batch in batches for place in batch)
    if missed:
        for place in (each for each in tried if each not in caught):
            click.echo(f'{place.file.relative_to(copy)}:{place.line}: "{place.text}", {place.sort}')
    for sort in get_args(Sort):
        click.echo(_row(sort, [each for each in tried if each.sort == sort], caught))
    click.echo(_row("all", tried, caught))
    click.echo(_row("all but wording keys", [e for e in tried if e.sort != "wording keys"], caught))
    click.echo(f"Batches: {len(batches)}. Places that fitted in none: {len(places) - len(tried)}.")
    if old:
        click.echo(f"mypy reports {len(old)} errors without misspellings. Those do not count.")


if __name__ == "__main__":
    main()
