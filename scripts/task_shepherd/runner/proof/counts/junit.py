"""Reading a JUnit report."""

from pathlib import Path
from xml.etree import ElementTree

from task_shepherd.runner.proof.counts.tally import Tally


def junit(report: Path) -> Tally | None:
    """None if the file is no such report. Its cases are counted, since writers differ on totals."""
    passed = skipped = 0
    failing: list[str] = []
    tag = ""
    try:
        for _, element in ElementTree.iterparse(report):
            if (tag := element.tag) != "testcase":
                continue
            inside = {child.tag for child in element}
            if inside & {"failure", "error"}:
                parts = element.get("classname"), element.get("name")
                failing.append("::".join(filter(None, parts)))
            elif "skipped" in inside:
                skipped += 1
            else:
                passed += 1
            element.clear()
    except (ElementTree.ParseError, OSError, LookupError, ValueError):
        return None
    # The root is the last element to end.
    is_report = tag in ("testsuite", "testsuites")
    return Tally(passed, len(failing), skipped, failing) if is_report else None
