"""Whatever the file holds, an import is refused with a message or gives a valid plan."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from import_samples import SAMPLES
from task_shepherd.errors import BadInput
from task_shepherd.plan.create import render_plan
from task_shepherd.plan.importers.convert import FORMATS, convert
from task_shepherd.plan.importers.source import Source
from task_shepherd.plan.load import read_plan_text

pytestmark = pytest.mark.long

thorough = settings(max_examples=150)
formats = st.sampled_from(["", "", "", "", *FORMATS])
LINES = [line for text, *_ in SAMPLES.values() for line in text.splitlines()]
MARKDOWN = [x for name in SAMPLES if name.endswith(".md") for x in SAMPLES[name][0].splitlines()]
WORDS = ["1", "2", "1.1", "a@b", "-", "(start)", "done", "reviewer", "null", "\0", "\ud800", " "]
GLOBS = ["**", "src/", "*.py", "!a", "[z-a]", "../x", "a\\", "{a,b}", "#", ".", "./", "./a", "/"]
KEYS = [
    *("id", "title", "description", "status", "passes", "priority", "dependencies", "depends_on"),
    *("subtasks", "role", "files_in_scope", "files_out_of_scope", "success_criteria"),
]
scalars = st.sampled_from([*WORDS, *GLOBS, 1, 2.5, True, None]) | st.text(max_size=8)
flat = scalars | st.lists(scalars, max_size=3)
values = flat | st.lists(st.dictionaries(st.sampled_from(KEYS), flat, max_size=3), max_size=2)
tasks = st.lists(st.dictionaries(st.sampled_from(KEYS), values, max_size=7) | scalars, max_size=5)
tops = st.sampled_from(["goal", "budget", "policy_ref", "checkpoint_ref", "metadata", "project"])


def import_or_refuse(text, format_name=""):
    try:
        converted = convert(Source(Path("tasks"), text), format_name)
    except BadInput as error:
        assert str(error).strip()
        return
    written = render_plan(converted.data, "\n".join(converted.notes)).encode()
    reading = read_plan_text(written.decode(), "shepherd.yaml", None)
    assert reading.errors == []
    assert len(reading.plan.document["segments"]) == converted.counts["tasks"]


@thorough
@given(st.lists(st.sampled_from(MARKDOWN) | st.text(max_size=10), max_size=30), formats)
def test_shuffled_markdown(lines, format_name):
    import_or_refuse("\n".join(lines), format_name)


@thorough
@given(st.sampled_from(list(SAMPLES)), st.data(), formats)
def test_damaged_files(name, data, format_name):
    text = SAMPLES[name][0]
    start = data.draw(st.integers(0, len(text)))
    patch = data.draw(st.text(max_size=5) | st.sampled_from(LINES))
    import_or_refuse(
        text[:start] + patch + text[start + data.draw(st.integers(0, 40)) :], format_name
    )


@thorough
@given(tasks, st.dictionaries(tops, values), st.sampled_from(["coord", "ralph", "taskmaster", ""]))
def test_records_of_any_shape(entries, top, format_name):
    import_or_refuse(json.dumps({**top, "tasks": entries}), format_name)


@pytest.mark.parametrize(
    "piece", [" ", "*", "`", "1.", "T1-", "_a", "(depends on T1", "[P] ", "run `", "> superpower"]
)
def test_long_lines_do_not_hang(piece):
    line = piece * 20_000
    for text in (f"- [ ] T1 {line}\n{line}\n- [ ] {line}", f"{line}\n## Task 1{line}\n{line}"):
        import_or_refuse(text)
