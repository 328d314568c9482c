"""Every `say("file.block")` finds its block and fills it, and every block is used."""

import ast
import re
from functools import cache
from importlib import import_module
from string import Formatter

from package_source import PACKAGE, source_files
from task_shepherd.config.settings import SKILL_KEYS
from task_shepherd.engine.catalog import KINDS
from task_shepherd.wording import blocks_in

BLOCKS = {
    (file.parent, f"{file.stem}.{name}"): text
    for file in PACKAGE.glob("**/wording/*.md")
    for name, text in blocks_in(file).items()
}


def sayers(tree):
    """The wording folder of each way in which the module can call a `say`."""
    found = {}
    for node in ast.walk(tree):
        for alias in node.names if isinstance(node, ast.ImportFrom) else ():
            name = alias.asname or alias.name
            if alias.name == "say":
                found[name] = import_module(node.module).say.folder
            elif alias.name == "wording":
                found[f"{name}.say"] = import_module(f"{node.module}.wording").say.folder
    return found


def texts_in(node):
    constants = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
    return {each for each in constants if isinstance(each, str)}


def keys_of(key, tree, folder):
    """Every key that the expression can stand for."""
    if isinstance(key, ast.Constant):
        return {key.value}
    if isinstance(key, ast.IfExp):
        return keys_of(key.body, tree, folder) | keys_of(key.orelse, tree, folder)
    known = {name for place, name in BLOCKS if place == folder}
    if isinstance(key, ast.JoinedStr):
        # What is put in must be spelt out in the same module, or name a kind or a setting.
        hole = f"(?:{'|'.join(map(re.escape, {*texts_in(tree), *KINDS, *SKILL_KEYS}))})"
        parts = (re.escape(p.value) if isinstance(p, ast.Constant) else hole for p in key.values)
        pattern = re.compile("".join(parts))
        return set(filter(pattern.fullmatch, known)) or {ast.unparse(key)}
    values = [
        node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == ast.unparse(key)
    ]
    return {each for value in values for each in keys_of(value, tree, folder)} or {ast.unparse(key)}


@cache
def uses():
    """For each key of each call: where it is, its block's address, and the call."""
    found = []
    for file in source_files():
        tree = ast.parse(file.read_text())
        folders = sayers(tree)
        for call in ast.walk(tree) if folders else ():
            if isinstance(call, ast.Call) and (folder := folders.get(ast.unparse(call.func))):
                where = f"{file.relative_to(PACKAGE)}:{call.lineno}"
                found += [(where, (folder, k), call) for k in keys_of(call.args[0], tree, folder)]
    return found


def test_every_key_is_in_the_folder_that_it_is_looked_for_in():
    assert [(where, block[1]) for where, block, _ in uses() if block not in BLOCKS] == []


def test_every_block_is_used():
    assert BLOCKS
    assert sorted(key for _, key in set(BLOCKS) - {block for _, block, _ in uses()}) == []


def test_every_call_gives_the_values_that_its_block_needs():
    lacking = []
    for where, block, call in uses():
        given = {keyword.arg for keyword in call.keywords}
        fields = (field for _, field, _, _ in Formatter().parse(BLOCKS.get(block, "")) if field)
        # With `**values`, or a key that is put together, the source does not tell.
        if None not in given and not isinstance(call.args[0], ast.JoinedStr):
            lacking += [(where, each) for each in fields if each.partition(".")[0] not in given]
    assert lacking == []
