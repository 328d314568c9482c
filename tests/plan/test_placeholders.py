import random
import subprocess

import pytest

from task_shepherd.errors import BadInput
from task_shepherd.globs import matcher
from task_shepherd.plan.placeholders import filled, in_command, in_glob, unsafe_uses, uses

PIECES = [*"'\"`$\\ \t\n*?[]{}(),;&|<>#!~=-%é2", "$(touch hit)", "`touch hit`", "{item}", "a", "in"]
# A word of a command, and what bash makes of it with @ for the value.
WORDS = [
    ("{item}", "@"),
    ("'{item}'", "@"),
    ('"{item}"', "@"),
    ('"it\'s {item}."', "it's @."),
    ("'say \"{item}\"'", 'say "@"'),
    ("$v{item}", "V@"),
    ('"$v{item}"', "V@"),
    ('"${v}{item}"', "V@"),
    ("\\'{item}\\\"", "'@\""),
    ("\\\\{item}", "\\@"),
    ('"\\"{item}"', '"@'),
    ("{item}/{item}", "@/@"),
    ('"$(printf %s. {item})"', "@."),
    ('"$(printf %s. "$(printf %s. \'{item}\')")"', "@.."),
    ('"$(cat <<< {item}.)"', "@."),
    ("$'\\''{item}", "'@"),
    ("a#{item}", "a#@"),
    ("$((1 + (2))){item}", "3@"),
    ("x{a,{item}}", "xa\0x@"),
    ("${item}.'{{item}}'.'\\{item}'", ".{{item}}.{item}"),
]
BEFORE = ["", "# it's {item}\n", ": <<'E'\nit's\nE\n", "[[ {item} == a && -n b ]] || true; "]


def value_from(dice, pieces=PIECES):
    return "".join(dice.choices(pieces, k=dice.randint(1, 5)))


def test_bash_reads_any_value_as_text_in_any_quotes(tmp_path):
    dice, script, expected = random.Random(17), ["v=V"], []
    for _ in range(400):
        value, words = value_from(dice).lstrip("-"), dice.choices(WORDS, k=3)
        command = dice.choice(BEFORE) + "printf '%s\\0' " + " ".join(word for word, _ in words)
        script.append(in_command(command, {"item": value}))
        expected += [each.replace("@", value) for _, read in words for each in read.split("\0")]
    ran = subprocess.run(
        ["bash", "-e"], input="\n".join(script), cwd=tmp_path, capture_output=True, text=True
    )
    assert (ran.stdout.split("\0")[:-1], ran.stderr) == (expected, "")
    assert not list(tmp_path.iterdir())


def test_a_glob_matches_its_value_and_nothing_else():
    dice = random.Random(17)
    for _ in range(300):
        value = value_from(dice, [each for each in PIECES if each != "\n"])
        matches = matcher([in_glob(dice.choice(["/{item}", "{item}"]), {"item": value})])
        assert matches(value), value
        assert not any(map(matches, {"b", "ab", value + "b", value[1:] or "b"} - {value})), value


@pytest.mark.parametrize(
    "command",
    [
        "cat <<E\n{item}\nE",
        "cat <<-'E'\n\t{item}\n\tE",
        "echo `cat {item}`",
        'echo "`cat {item}`"',
        "eval cat {item}",
        "f={item}; eval cat $f",
        "sh -c 'cat {item}'",
        'find . -exec /bin/bash -eo pipefail -c "cat $(echo {item})" \\;',
        "echo cat {item} | sh",
        "ssh host cat {item}",
        "uv run python -c 'import {item}'",
        "node -e \"require('{item}')\"",
        "awk '/{item}/' x",
        "sed -n -e p -e 's/{item}//' x",
        "echo $(( {item} ))",
        "(( {item} ))",
        "[[ -n a && {item} -eq 1 ]]",
        "a[{item}]=1",
        "echo ${x:-{item}}",
        "echo $'{item}'",
        "printf {item}",
        "A=1 {item} x",
        'echo "$(case a in a) echo {item};; esac)"',
    ],
)
def test_a_use_that_cannot_stay_text_is_listed_and_refused(command):
    data = {"instructions": command, "checks": ["true", {"run": command}]}
    assert [problem.route for problem in unsafe_uses(data, ["item"])] == [("checks", 1, "run")]
    with pytest.raises(BadInput, match="might not stay text"):
        filled(data, {"item": "a"})


@pytest.mark.parametrize(
    "command",
    [
        "mypy {item}",
        "python -m pytest -c x.ini {item}",
        "python -c 'import sys' {item}",
        "sh -c 'wc \"$1\"' sh {item}",
        "bash -e {item}",
        "./{item}",
        "grep -q sed {item}",
        "! grep -q 'x' \"{item}\"",
        "awk -v f={item} '{print}' {item}",
        "sed -n 1p {item} > {item}.out",
        "diff <(sort {item}) {item}",
    ],
)
def test_a_plain_value_reads_as_if_it_had_been_typed(command):
    assert in_command(command, {"item": "src/a.py"}) == command.replace("{item}", "src/a.py")


def test_a_value_is_never_read_as_an_option():
    dash = {"item": "-rf"}
    with pytest.raises(BadInput, match="Put `--` before"):
        in_command('ls "{item}"', dash)
    assert in_command("ls a/{item} -- {item}", dash) == "ls a/'-rf' -- '-rf'"
    assert in_command("ls {item}", dash, paths=True) == "ls ./-rf"
    assert in_command("ls -- $(ls {item})", dash, paths=True) == "ls -- $(ls ./-rf)"


def test_each_key_is_filled_in_its_own_way_and_only_once():
    data = {"title": "{a} {b} {c}", "checks": ["ls {a}"], "write": ["/{a}"], "max_rounds": 2}
    assert filled(data, {"a": "{b} *", "b": "B"}) == {
        "title": "{b} * B {c}",
        "checks": ["ls '{b} *'"],
        "write": ["/{b}\\ \\*"],
        "max_rounds": 2,
    }
    assert [use.name for use in uses(data)] == ["a", "b", "c", "a", "a"]
    assert [each.route for each in unsafe_uses({"write": ["[{a}]"]}, ["a"])] == [("write", 0)]
