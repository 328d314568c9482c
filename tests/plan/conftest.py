from textwrap import dedent

import pytest

from task_shepherd.plan.lint import all_remarks
from task_shepherd.plan.load import load_plan, read_plan


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "shepherd.yaml").write_text(dedent(text), encoding="utf-8")
        return tmp_path

    return save


@pytest.fixture
def document(saved):
    return lambda text: load_plan(saved(text)).document


@pytest.fixture
def errors(saved):
    return lambda text: [(e.line, e.message) for e in read_plan(saved(text)).errors]


@pytest.fixture
def warnings(saved):
    def warnings_of(text):
        remarks = all_remarks(read_plan(saved(text)))
        assert all(remark.warning for remark in remarks), remarks
        return [(remark.line, remark.message) for remark in remarks]

    return warnings_of
