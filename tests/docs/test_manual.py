"""The commands, plans and links that the top-level pages and docs/ show."""

import re
import shlex
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path
from tempfile import mkdtemp

import click
import pytest
from markdown_it import MarkdownIt

from harness import CHECKOUT, Project
from task_shepherd.cli import shepherd
from task_shepherd.plan.load import read_plan_text
from task_shepherd.plan.schema import bundled_schema

REFERENCE = CHECKOUT / "docs" / "commands.md"
TOP_PAGES = ("README.md", "SKILL.md", "CONTRIBUTING.md", "AGENTS.md")
PAGES = [*(CHECKOUT / name for name in TOP_PAGES), *sorted(CHECKOUT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize(
    "page", [page for page in PAGES if page != REFERENCE], ids=lambda page: page.name
)

LAUNCHERS = {
    "next_step": "next",
    "finish_step": "finish",
    "wait_step": "wait",
    "list_plans": "list",
}
COMMAND = re.compile(
    r"(?:^|&& |\| |\$\()(?:\$ )?(?:[A-Z_]+=\S+ )*(?:uv run (?:--project \S+ )?)?"
    rf"(?:(?:\S*bin/)?shepherd|({'|'.join(LAUNCHERS)})\.py)(?= |$)(?=(.*))"
)
# These wait, start an agent, call a forge or read a file of the reader's. Their own tests run them.
NOT_RUN = {
    *("wait", "selftest", "run", "init", "doctor", "follow", "pr-status", "review", "import"),
    *("authorize", "--follow", "--watch", "--issue", "--task-file", "--result", "--note-file"),
    "--label",
}
# Every other command must exit 0. These follow work that the page leaves to an agent, so here
# they must be refused, with this exit code and for this reason.
REFUSED = {
    "finish export exporter@1": (1, '"Done" was refused for exporter@1.'),
    "next export --segment csv": (3, "csv cannot begin yet"),
    "decide csv accept recommended except 3, 5": (3, "No open request"),
    "decide csv reject 3: the caller checks it; modify 5: use the csv module": (
        3,
        "No open request",
    ),
}


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page, *languages):
    return [t.content for t in tokens_of(page) if t.type == "fence" and t.info in languages]


def inline(page, kind):
    return [child for t in tokens_of(page) for child in t.children or () if child.type == kind]


def plans_on(page):
    return [text for text in blocks(page, "yaml") if re.search("^segments:", text, re.MULTILINE)]


def commands_in(texts):
    """The arguments of each `shepherd` command, up to a pipe or a redirection."""
    for line in "\n".join(texts).replace("\\\n", " ").splitlines():
        for launcher, rest in COMMAND.findall(line.strip()):
            words = shlex.split(re.sub(r'\)"?$', "", rest) if "$(" in line else rest, comments=True)
            ends = [at for at, word in enumerate(words) if re.match(r"[|&>]|<(?![a-zA-Z]+>)", word)]
            verb = [LAUNCHERS[launcher]] if launcher else []
            yield verb + words[: min(ends, default=None)]


def typed_commands(page):
    return list(commands_in(blocks(page, "sh", "bash", "shell", "console", "")))


def resolved(words):
    context = click.Context(shepherd, **shepherd.context_settings)
    while isinstance(context.command, click.Group) and words and words[0][0].islower():
        command = context.command.get_command(context, words[0])
        assert command, f"there is no command {words[0]}"
        context, words = click.Context(command, context), words[1:]
    return context, words


def check_flags(words):
    context, arguments = resolved(words)
    params = context.command.get_params(context)
    flags = {flag for param in params for flag in (*param.opts, *param.secondary_opts)}
    named = {m[1] for word in arguments if (m := re.fullmatch(r"\[?(--[a-z-]+)(=.*|\])?", word))}
    assert named <= flags, f"shepherd {shlex.join(words)}"


def check_arguments(words):
    context, arguments = resolved(words)
    if not isinstance(context.command, click.Group) and not any("[" in word for word in words):
        _, extra, _ = context.command.make_parser(context).parse_args(arguments)
        assert not extra or context.allow_extra_args, f"shepherd {shlex.join(words)}"


def can_run(words):
    placeholder = any(re.fullmatch(r"[A-Z]{2,}\S*|N|\[.*|<.*|\$.*", word) for word in words)
    return not placeholder and NOT_RUN.isdisjoint(words)


@each_page
def test_commands_and_flags_exist(page):
    for words in typed_commands(page):
        check_arguments(words)
        check_flags(words)
    for words in commands_in(token.content for token in inline(page, "code_inline")):
        check_flags(words)


@pytest.mark.parametrize(
    "line",
    ["shepherd nxt a", "$ bin/shepherd next a --jsn", "cd x && uv run next_step.py a b | cat"],
)
def test_a_wrong_command_would_be_noticed(line):
    [words] = commands_in([line])
    with pytest.raises((AssertionError, click.UsageError)):
        check_arguments(words)


@each_page
def test_commands_run_in_a_new_repository(page, project, tmp_path):
    """In the page's order. A plan or template that the page did not make is its first example."""
    example = next(iter(plans_on(page)), "segments: [{id: a, instructions: Do it.}]")
    for words in filter(can_run, typed_commands(page)):
        done = project.run(*words, code=None)
        if "that plan exists" in done.stderr:  # A second example under the same name.
            first, project = project, Project(mkdtemp(dir=tmp_path))
            first.git("clone", "-q", ".", project.root)
            done = project.run(*words, code=None)
        if missing := re.match(r"No plan '([\w-]+)'", done.stderr):
            project.plan(text=example, name=missing[1])
            done = project.run(*words, code=None)
        if missing := re.match(r"No template '([\w-]+)'", done.stderr):
            project.write(f".shepherd/templates/{missing[1]}.yaml", example)
            done = project.run(*words, code=None)
        code, reason = REFUSED.get(" ".join(words), (0, ""))
        assert "Usage:" not in done.stderr, (words, done.stderr)
        assert done.returncode == code and reason in done.stderr, (words, done.stderr)


def test_each_expected_refusal_is_of_a_command_that_a_page_shows():
    shown = {" ".join(words) for page in PAGES for words in typed_commands(page)}
    assert set(REFUSED) <= shown


@each_page
def test_plans_are_valid(page):
    for text in plans_on(page):
        assert read_plan_text(text, page.name, None).errors == []


def anchors_in(page):
    """As GitHub makes them from headings: a repeated one gets a number."""
    seen = Counter()
    for opening, heading in pairwise(tokens_of(page)):
        if opening.type == "heading_open":
            title = "".join(
                t.content for t in heading.children if t.type in ("text", "code_inline")
            )
            anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1


def broken_links(page):
    links = [token.attrs["href"] for token in inline(page, "link_open")]
    links += [token.attrs["src"] for token in inline(page, "image")]
    for link in (link for link in links if "://" not in link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_in(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert list(broken_links(page)) == []


def test_a_broken_link_would_be_noticed(tmp_path):
    (tmp_path / "b.md").write_text("# The `run` loop, again\n## Twice\n## Twice\n```\n# Code\n```")
    good = ["#here", "b.md", "b.md#the-run-loop-again", "b.md#twice-1"]
    bad = ["#twice", "c.md", "b.md#here", "b.md#twice-2", "b.md#code"]
    page = tmp_path / "a.md"
    page.write_text("# Here\n" + " ".join(f"[x]({link})" for link in good + bad))
    assert list(broken_links(page)) == bad


def test_the_page_on_plans_names_every_key_and_kind():
    def words_in(schema):
        yield from map(str, schema.get("enum", ()))
        for key, inner in schema.get("properties", {}).items():
            yield key
            yield from words_in(inner)
        yield from words_in(schema["items"]) if "items" in schema else ()

    code = " ".join(token.content for token in inline(CHECKOUT / "docs/plans.md", "code_inline"))
    assert set(words_in(bundled_schema("shepherd"))) - set(re.findall(r"[\w-]+", code)) == set()


def test_the_command_reference_is_current():
    # In a new process: click keeps a command's help option as another test may have left it.
    argv = [sys.executable, "-c", "import command_reference as c; print(c.reference(), end='')"]
    generated = subprocess.check_output(argv, cwd=CHECKOUT / "tools", encoding="utf-8")
    assert REFERENCE.read_text(encoding="utf-8") == generated, "run tools/command_reference.py"


def test_the_skill_is_valid_and_short(tmp_path):
    skill = (CHECKOUT / "SKILL.md").read_bytes()
    assert len(skill) <= 4000
    # The folder must bear the skill's name, as it does once installed.
    installed = tmp_path / "task-shepherd"
    installed.mkdir()
    (installed / "SKILL.md").write_bytes(skill)
    agentskills = Path(sys.executable).with_name("agentskills")
    done = subprocess.run([agentskills, "validate", installed], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
