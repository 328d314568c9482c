"""Telling a test that needs new code to work from one that only needs it to exist.

Any test that imports a new function fails on the old code, even if it asserts nothing. So such
tests run once more, on code in which the new functions do nothing.
"""

import ast
import re
from collections.abc import Iterator, Mapping

_Function = ast.FunctionDef | ast.AsyncFunctionDef

MISSING = re.compile(
    r"^.*(?:ImportError|No module named|has no attribute|NameError|unexpected keyword"
    r"|Cannot find (?:module|package|name)|Failed to (?:load|resolve)|provide an export"
    r"|Named export|no exported member|is not (?:a function|a constructor|defined)|undefined: "
    r"|undefined \(|cannot find|unresolved import|no method named|undefined reference).*",
    re.M,
)
_ASSERTION = re.compile(r"AssertionError|DID NOT RAISE|^E +assert |^\s*Expected:", re.M)
_WORD = re.compile(r"[A-Za-z_]\w*")
_MESSAGE_WORDS = {*_WORD.findall(MISSING.pattern), "object", "from", "in", "this", "TypeError"}
_SCRIPTS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
_SCRIPT_FUNCTION = re.compile(
    r"(?:\bfunction\b\*? *(\w+) *|(\w+) *[=:] *(?:async *)?(?:function *)?"
    r"|^[ \t]+(?:async |static )*(\w+))"
    r"\([^()]*\)(?: *:[^={;\n]+)?(?: *=> *\{?| *\{)",
    re.M,
)
_PROSE = (".md", ".rst", ".adoc")
_PYTHON_EXPORT = re.compile(r"import |from \S+ import |__all__\b")
_SCRIPT_EXPORT = re.compile(
    r"""^(?:(?:import|export|module\.exports =)\s+(?:type )?(?:\{[\w\s,]*\}|\*(?: as \w+)?)"""
    r"""(?:\s+from\s+["'][^"']+["'])?|(?:module\.)?exports\.(\w+) = \1);?$""",
    re.M,
)
_KEYWORDS = ("if", "for", "while", "switch", "catch", "constructor")


def lacked_name(output: str, texts: Mapping[str, tuple[str, str]]) -> str:
    """A name added by the step, if a run failed only for lack of such. `texts`: old and new."""
    if _ASSERTION.search(output):
        return ""
    added: set[str] = set()
    for path, (old, new) in texts.items():
        named = "" if old else path.rpartition(".")[0]
        added |= set(_WORD.findall(f"{new} {named}")) - set(_WORD.findall(old))
    for line in MISSING.findall(output):
        quoted = " ".join(re.findall(r"""['"`]([^'"`]+)['"`]""", line))
        for word in (*reversed(_WORD.findall(quoted)), *_WORD.findall(line)):
            if word in added and (word in quoted or word not in _MESSAGE_WORDS):
                return str(word)
    return ""


def only_exports(texts: Mapping[str, tuple[str, str]]) -> bool:
    """Whether the source has changed only in what it imports and exports.

    No behaviour is new then, so a test that needs the name to be there tests all of the change.
    """
    sources = {path: each for path, each in texts.items() if not path.endswith(_PROSE)}
    try:
        return bool(sources) and all(
            _without_exports(path, old) == _without_exports(path, new)
            for path, (old, new) in sources.items()
        )
    except (SyntaxError, ValueError, RecursionError):
        return False


def _without_exports(path: str, text: str) -> list[str]:
    if path.endswith((".py", ".pyi")):
        statements = map(ast.unparse, ast.parse(text).body)
        return [each for each in statements if not _PYTHON_EXPORT.match(each)]
    return (_SCRIPT_EXPORT.sub("", text) if path.endswith(_SCRIPTS) else text).split()


def stubbed(path: str, old: str, new: str) -> str | None:
    """The new file, with its new functions doing nothing. None if it has nothing to stub."""
    if path.endswith(".py"):
        return _stubbed_python(old, new)
    if not path.endswith(_SCRIPTS):
        return None
    known = {*_KEYWORDS, *(_name(each) for each in _SCRIPT_FUNCTION.finditer(old))}

    def stub(found: re.Match[str]) -> str:
        if _name(found) in known:
            return found[0]
        return found[0] + (" return;" if found[0].endswith("{") else " undefined && ")

    text = _SCRIPT_FUNCTION.sub(stub, new)
    return None if text == new else text


def _name(found: re.Match[str]) -> str:
    return found[1] or found[2] or found[3]


def _stubbed_python(old: str, new: str) -> str | None:
    """Functions that were there before get their old bodies back."""
    try:
        before, tree = dict(_functions(ast.parse(old))), ast.parse(new)
    except (SyntaxError, ValueError, RecursionError):
        return None
    functions = list(_functions(tree))
    for name, function in functions:
        function.body = before[name].body if name in before else [ast.Pass()]
    return ast.unparse(tree) if functions else None


def _functions(
    scope: ast.Module | ast.ClassDef, within: str = ""
) -> Iterator[tuple[str, _Function]]:
    for node in scope.body:
        if isinstance(node, ast.ClassDef):
            yield from _functions(node, f"{within}{node.name}.")
        elif isinstance(node, _Function):
            # A property's getter and setter differ only by their decorators.
            yield f"{within}{node.name}{[ast.unparse(each) for each in node.decorator_list]}", node
