"""Reading source text in most languages, well enough to see past comments, strings and layout.

No parser is used, so that every language gets an answer and a broken file gets no error. Each
pattern here takes time in proportion to the text.
"""

import re
from functools import cached_property
from typing import NamedTuple

_HASH_SUFFIXES = "py pyi rb sh bash zsh bats pl t r ex exs"
_SLASH_SUFFIXES = """js jsx mjs cjs ts tsx mts cts vue svelte go rs java kt kts scala groovy gradle
    cs c h cc cpp cxx hpp m swift dart php"""
_SLASHED = frozenset(_SLASH_SUFFIXES.split())
_CODE = _SLASHED | frozenset(_HASH_SUFFIXES.split())
# One that is never closed runs to the end of its line or file, so nothing is searched twice.
_LONG = r'"""(?:[^\\]|\\.)*?(?:"""|\\?\Z)|' + r"'''(?:[^\\]|\\.)*?(?:'''|\\?\Z)"
_DOUBLE, _SINGLE = r'"(?:[^"\\\n]|\\.)*+"?', r"'(?:[^'\\\n]|\\.)*+'?"
_SLASH_COMMENT = r"(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))"
_JS_REGEX = r"(?:(?<=[(,=:!])|(?<=[,=:&|] ))/(?:[^/\\\n]|\\.){1,200}+/"
_HASH = re.compile(rf"(?P<comment>(?<![$\\{{])#[^\n]*)|{_LONG}|{_DOUBLE}|{_SINGLE}", re.S)
_SLASH = re.compile(
    rf"{_SLASH_COMMENT}|{_LONG}|{_DOUBLE}|{_SINGLE}|`(?:[^`\\]|\\.)*+`?|{_JS_REGEX}", re.S
)
# A lone quote starts a lifetime.
_RUST = re.compile(rf"""{_SLASH_COMMENT}|r#".*?(?:"#|\Z)|"(?:[^"\\]|\\.)*+"?|'\\?.'""", re.S)
_OPENS_BLOCK = re.compile(r"(?:\)|=>|\belse|\btry|\bdo)\s?\{$")
_GOES_ON = re.compile(r"\.\w|\?|:\s|&&|\|\||\+\s")
_DOCSTRING = re.compile(r'[rRuU]?""$')
_WIDEST = 500
# Stands on both sides of a string, whatever its quotes were.
STRING = "\0"


class Statement(NamedTuple):
    line: int
    indent: int
    # Without comments, and with its strings emptied.
    code: str
    # With its strings, and without all that a formatter may change.
    words: tuple[str, ...]


def suffix_of(path: str) -> str:
    return path.rpartition(".")[2].lower()


def is_code(path: str) -> bool:
    return suffix_of(path) in _CODE and ".min." not in path


def words_of(text: str) -> tuple[str, ...]:
    """Its names, values and operators. Brackets that only group, quotes and commas are layout."""
    return tuple(re.findall(rf"{STRING}[^{STRING}]*{STRING}|\w+|[^\w\s(),;'\"`\\]", text))


def _as_word(string: str) -> str:
    inside = string.strip(string[0]).replace("\\'", "'").replace('\\"', '"')
    return STRING + re.sub(r"\r?\n[ \t]*", "\r", inside) + STRING


class Source:
    """One version of a file. Its lists are by line."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text, self.suffix = path, text, suffix_of(path)

    @cached_property
    def _parts(self) -> list[list[str]]:
        lexer = _RUST if self.suffix == "rs" else _SLASH if self.suffix in _SLASHED else _HASH
        code, kept, comments, end = [], [], [], 0
        for found in lexer.finditer(self.text):
            between, ends = self.text[end : found.start()], "\n" * found[0].count("\n")
            comment = found["comment"]
            code += [between, ends if comment else f'""{ends}']
            kept += [between, ends if comment else _as_word(found[0]) + ends]
            comments += ["\n" * between.count("\n"), comment or ends]
            end = found.end()
        rest = self.text[end:]
        return ["".join([*each, rest]).split("\n") for each in (code, kept)] + [
            "".join(comments).split("\n")
        ]

    @property
    def comments(self) -> list[str]:
        return [line[:_WIDEST] for line in self._parts[2]]

    @cached_property
    def statements(self) -> list[Statement]:
        """Lines joined as far as their brackets reach. A `{` that opens a block ends one."""
        code = self._parts[0]
        spans: list[list[int]] = []
        opened: list[str] = []
        for number, line in enumerate(each.strip() for each in code):
            if not line:
                continue
            before = code[spans[-1][1]].rstrip() if spans else ""
            inside = opened and opened[-1] != "block"
            wrapped = before.endswith(("\\", "=", "=>", "&&", "||", "+")) or _GOES_ON.match(line)
            if spans and (inside or wrapped):
                spans[-1][1] = number
            else:
                spans.append([number, number])
            for bracket in re.findall(r"[][(){}]", line):
                if bracket in "([{":
                    opened.append(bracket)
                elif opened:
                    opened.pop()
            if line.endswith("{") and opened and self._opens_block(line, opened):
                opened[-1] = "block"
        found = (self._statement(first, last + 1) for first, last in spans)
        return [each for each in found if each.words and not _DOCSTRING.match(each.code)]

    def _opens_block(self, line: str, opened: list[str]) -> bool:
        if self.suffix not in _SLASHED:
            return False
        outermost = opened[-2:-1] in ([], ["block"])
        is_value = re.search(r"(?:[=:,]|\breturn|\bimport|\bdefault)\s?\{$|\S\{$", line[-12:])
        return bool(_OPENS_BLOCK.search(line[-12:]) or (outermost and not is_value))

    def _statement(self, start: int, end: int) -> Statement:
        code, kept, _ = self._parts
        indent = len(code[start]) - len(code[start].lstrip())
        joined = " ".join(" ".join(code[start:end]).split())[:_WIDEST]
        return Statement(start + 1, indent, joined, words_of("\n".join(kept[start:end])))
