"""`new --issue` with several numbers, and `new --label`."""

import json

import pytest

pytestmark = pytest.mark.external


def test_each_issue_gets_one_plan(fake, desk):
    for number in range(1, 7):
        labels = ["bug", "good first issue"][: number - 3] if number > 3 else []
        fake.add_issue(f"Title {number}", f"Text {number}", labels=labels)
    fake.issues[6].state = "closed"

    def new(*arguments):
        made = json.loads(desk.run("new", *arguments, "--check", "true", "--json").stdout)
        return [[each["name"] for each in made[key]] for key in ("plans", "existing")]

    assert "no issue #99" in desk.run("new", "--issue", 1, 99, code=2).stderr
    assert "good first issue" in desk.run("new", "--label", "bgu", code=2).stderr
    assert "NAME" in desk.run("new", "--task", "Greet.", code=2).stderr
    assert not (desk.root / ".shepherd").exists()

    assert new("--issue", 1, "#2", "--task", "Be brief.") == [["issue-1", "issue-2"], []]
    text = (desk.root / ".shepherd/plans/issue-2/shepherd.yaml").read_text()
    assert all(each in text for each in ("Be brief.", "Text 2", "issue: 2"))
    assert "Text 1" not in text
    assert new("--issue", "2,3", "fix") == [["fix-3"], ["issue-2"]]
    assert new("--label", "BUG", "--label", "good first issue") == [["issue-5"], []]
    said = desk.run("new", "--label", "bug").stdout
    assert "Wrote issue-4: Title 4\n#5 has the plan issue-5 already." in said
    assert "issue-6" in desk.run("new", "--issue", 6).stdout
