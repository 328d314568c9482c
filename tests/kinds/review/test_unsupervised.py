import os

import pytest

from task_shepherd.kinds.review.sensitive import sensitive
from task_support import advice, finding

pytestmark = pytest.mark.long

TOUCHED = {
    "public-api": "a change to a public API",
    "migration": "a change to a schema or migration",
    "Permissions": "a change to auth or permissions",
    "security": "a change to a security boundary",
    "infrastructure": "a change to infrastructure",
    "dependencies": "a change to dependencies",
    "tests": "deleted or weakened tests",
    "scope": "wider scope than the task",
    "sign-in": "sign-ins or secrets",
    "product": "an unsettled product question",
    "billing": "a change to billing",
}
# The finding's pass, what the implementer adds, what the shepherd decides, and the reason given.
ESCALATIONS = [
    ("compliance", {}, {"action": "escalate"}, "the shepherd asks for your decision"),
    ("compliance", {"unsure": True}, {}, "low confidence"),
    ("compliance", {}, {"unsure": True}, "low confidence"),
    ("scope", {"action": "reject", "verified": False}, {}, "an unverified dispute"),
    ("bug", {}, {"action": "reject"}, "rejecting a bug finding"),
    ("security", {}, {"action": "defer"}, "deferring a security finding"),
    ("bug", {}, {"touches": ["schema"]}, TOUCHED["migration"]),
    *(("bug", {"touches": [word]}, {}, why) for word, why in TOUCHED.items()),
]
NOT_ESCALATED = [
    ("bug", {}, {}, None),
    ("scope", {}, {"action": "defer"}, None),
    ("compliance", {"touches": ["dependencies"]}, {"action": "reject"}, None),
]
TEST_FILE = "def test_a():\n    assert a()\n\n\ndef test_b():\n    assert b()\n    assert c()\n"


def decide(project, number, *decisions, attempt=1, **more):
    ticket = f"review.{number}.decide@{attempt}"
    return project.answer({"decisions": decisions, **more}, ticket)["brief"]


def accept_one(project, number=1, **recommended):
    project.find(finding(f"Finding {number}"), round=number)
    project.recommend(advice(f"{number}.1", **recommended), round=number)
    decide(project, number, advice(f"{number}.1"))


def test_each_escalation_reaches_the_user_while_the_rest_stands(task):
    cases = {f"1.{index}": case for index, case in enumerate([*ESCALATIONS, *NOT_ESCALATED], 1)}
    task.up_to_review(mode="unsupervised")
    task.find(*(finding(f"Case {each}", case[0]) for each, case in cases.items()), round=1)
    task.recommend(*(advice(each, **case[1]) for each, case in cases.items()), round=1)
    decide(task, 1, *(advice(each, **case[2]) for each, case in cases.items()))

    assert {each: (e["escalated"], e["decided_by"]) for each, e in task.ledger().items()} == {
        each: ([why], "") if why else ([], "shepherd") for each, (*_, why) in cases.items()
    }
    assert "Escalated for: rejecting a bug finding" in task.request()["text"]
    task.decide("accept 13; reject the rest: not now")
    task.fix({"package.json": "{}\n"}, round=1)

    # The user accepted 1.13 knowing that it changes dependencies, so its diff is not asked again.
    again = finding("Case 1.2", new_argument="It is worse now.")
    task.find(again, finding("Crashes", "bug", reverses="1.13"), round=2)
    task.recommend("2.1", "2.2", round=2)
    decide(task, 2, advice("2.1"), advice("2.2"))
    text = task.request()["text"]
    assert "reversing your decision on 1.2\n" in text and "reversing your decision on 1.13" in text


def test_the_real_diff_of_a_fix_is_read_for_what_nobody_declared(task):
    task.write("tests/test_app.py", TEST_FILE)
    task.commit()
    task.git("push", "-q", "origin", "main")
    task.up_to_review(mode="unsupervised")
    accept_one(task)
    undeclared = ["web/yarn.lock", "db/migrations/2.sql", ".github/workflows/ci.yml", "Dockerfile"]
    task.fix({**dict.fromkeys(undeclared, "x\n"), "tests/test_app.py": None}, round=1)
    request = task.request()
    assert all(path in request["text"] for path in [*undeclared, "tests/test_app.py (deleted)"])

    task.user("decline", request["id"], note="Keep the tests")
    brief = task.fix(
        {**dict.fromkeys(undeclared[1:]), "tests/test_app.py": TEST_FILE}, round=1, attempt=2
    )["brief"]
    assert "Keep the tests" in brief and "Dockerfile" in brief
    task.user("approve", request["id"], code=3)
    text = task.approve()["text"]
    assert "yarn.lock" in text and "Dockerfile" not in text
    task.begin("review.2.find@1")
    assert [each["answer"] for each in task.json("ledger")["escalations"]] == ["decline", "approve"]


@pytest.mark.parametrize("verb", ["approve", "decline"])
def test_preapprove_lifts_a_category_once_the_user_confirms_it(local, verb):
    implement = {"id": "implement", "kind": "implement", "instructions": "Add the exporter."}
    review = {"id": "review", "kind": "review", "options": {"skill": "builtin"}}
    local.plan(implement, review, mode="unsupervised", preapprove=["schema"])
    local.user(verb, local.request()["id"])
    local.change("implement@1", {"app.py": "0\n"})
    accept_one(local, touches=["schema"])
    if verb == "decline":
        assert "Escalated for: a change to a schema" in local.request()["text"]
        return
    local.fix({"migrations/1.sql": "x\n", "go.mod": "x\n"}, round=1)
    text = local.request()["text"]
    assert "go.mod" in text and "1.sql" not in text


def test_the_globs_are_configurable_and_the_last_fix_is_read_too(local):
    globs = "escalate:\n  api: src/public/**\n  dependencies: ['!setup.cfg']\n"
    local.write(".agents/task-shepherd-config.md", f"---\n{globs}---\n")
    local.up_to_review(mode="unsupervised", review={"max_rounds": 1})
    accept_one(local)
    local.fix({"src/public/a.py": "x\n", "setup.cfg": "x\n"}, round=1)
    text = local.approve()["text"]
    assert "src/public/a.py" in text and "setup.cfg" not in text
    assert local.stopped() == (1, "cap")


def test_the_shepherd_may_ask_for_evidence_twice(local):
    local.up_to_review(mode="unsupervised")
    local.find(finding("Disputed"), finding("Plain"), round=1)
    local.recommend(advice("1.1", "reject"), "1.2", round=1)
    decide(local, 1, advice("1.2"), ask_implementer=["Show it."])
    for attempt in (2, 3):
        assert (
            "Show it."
            in local.answer({"summary": "I ran it."}, f"review.1.recommend@{attempt}")["brief"]
        )
        assert "I ran it." in decide(local, 1, attempt=attempt, ask_implementer=["Show it."])
    assert "Escalated for: an unverified dispute" in local.request()["text"]


def test_the_shepherd_cannot_decide_as_the_user_or_over_an_escalation(local):
    local.up_to_review(mode="unsupervised")
    local.find(finding("Crash", "bug"), finding("Other"), round=1)
    local.recommend("1.1", "1.2", round=1)
    decide(local, 1, advice("1.1", "reject"), ask_implementer=["And 1.2?"])
    local.answer({"recommendations": []}, "review.1.recommend@2")
    decide(local, 1, advice("1.1", "accept"), advice("1.2"), attempt=2)
    local.run("decide", local.name, "reject 1", code=3, env={**os.environ, "SHEPHERD_AGENT": "1"})
    assert local.ledger()["1.1"]["decision"] == ""


def test_a_later_recommendation_cannot_take_back_what_was_declared(local):
    local.up_to_review(mode="unsupervised")
    local.find(finding("Needs a library"), round=1)
    local.recommend(advice("1.1", touches=["dependencies"]), round=1)
    decide(local, 1, ask_implementer=["Must you say that?"])
    local.answer({"recommendations": [advice("1.1")]}, "review.1.recommend@2")
    decide(local, 1, advice("1.1"), attempt=2)
    assert "Escalated for: a change to dependencies" in local.request()["text"]


JS = "it('adds', () => { expect(add(1)).toBe(2) })\n"
RUST = (
    "fn a() { assert!(x); v.skip(1); }\n#[cfg(test)]\nmod t {\n#[test]\nfn b() { assert!(a()) }}\n"
)
BEFORE = {"tests/test_a.py": TEST_FILE, "a.spec.ts": JS, "src/lib.rs": RUST}


@pytest.mark.parametrize(
    ("files", "seen"),
    [
        ({"tests/test_a.py": TEST_FILE.replace("    assert c()\n", "")}, "fewer assertions"),
        ({"tests/test_a.py": TEST_FILE.replace("assert c", "# assert c")}, "fewer assertions"),
        ({"tests/test_a.py": TEST_FILE.replace("def test_b", "def off_b")}, "fewer tests"),
        ({"tests/test_a.py": TEST_FILE.replace("assert c()", "assert True")}, "tests skipped"),
        ({"tests/test_a.py": "@pytest.mark.skip\n" + TEST_FILE}, "tests skipped"),
        ({"tests/test_a.py": None, "tests/old_a.py": TEST_FILE}, "renamed to"),
        ({"a.spec.ts": JS.replace("it(", "it.skip(")}, "a.spec.ts"),
        ({"src/lib.rs": RUST.replace("#[test]", "#[test]\n#[ignore]")}, "tests skipped"),
        ({"src/lib.rs": RUST.replace("assert!(x); v", "w.skip(2); v")}, None),
        ({"tests/test_a.py": TEST_FILE + "\n\ndef test_c():\n    assert d()\n"}, None),
        ({"tests/test_a.py": None, "tests/test_b.py": TEST_FILE}, None),
        ({"tests/test_a.py": TEST_FILE[:29], "tests/test_b.py": TEST_FILE[29:]}, None),
        ({"docs/requirements.md": "x", "src/contest.py": "a.skip(1)", ".env.example": ""}, None),
    ],
)
def test_weakened_tests_are_told_from_honest_changes(local, files, seen):
    local.workdir = local.root
    local.edit(BEFORE)
    before = local.commit()
    local.edit(files)
    found = sensitive(local.root, before, local.commit(), {})
    assert seen in found["tests"][0] if seen else found == {}
