"""The walk-through shows what the commands print today, and the recording shows the same."""

import re
from xml.etree import ElementTree

import pytest

from harness import CHECKOUT

AGAIN = "run tools/walkthrough.py"


@pytest.fixture
def tool(monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT / "tools")
    import walkthrough

    return walkthrough


def steady(block):
    """Without what differs from run to run: times, and ids that hash a path or a commit."""
    block = re.sub(r"\b[0-9a-f]{7,}\b", "ID", block)
    block = re.sub(r" \([^()]* of work\)", "", block)
    block = re.sub(r"(\d+m )?<?\d+(\.\d+ )?s\b", "TIME", block)
    return [" ".join(line.split()) for line in block.splitlines()]


@pytest.mark.process
def test_the_page_has_the_real_output(tool, tmp_path):
    shown = tool.blocks(tool.PAGE.read_text(encoding="utf-8"))
    for page, played in zip(shown, tool.play(tmp_path), strict=True):
        assert steady(page) == steady(played), AGAIN


def test_the_recording_is_drawn_from_the_page(tool):
    drawn = tool.RECORDING.read_text(encoding="utf-8")
    assert drawn == tool.recording(tool.PAGE.read_text(encoding="utf-8")), AGAIN
    assert "$ shepherd revise export" in "".join(ElementTree.fromstring(drawn).itertext())
