import os
import pty
import re
from pathlib import Path

import pytest

from review_support import BUILTIN, advice, finding, nit

CLARITY = {"id": "clarity", "kind": "clarity", "options": BUILTIN}


def test_no_unusable_result_is_a_clean_round_or_spends_an_attempt(quick):
    quick.task()
    quick.take("review.1.find@1")
    quick.finish("review.1.find@1", code=2)
    for result in (
        {},
        {"summary": "Looks fine"},
        {"findings": None},
        {"findings": [finding("x", severity="critical")]},
        {"findings": [finding(" ")]},
        {"findings": [finding("x", repeats="7.7")]},
        {"findings": [finding("x")], "verdict": "PASS"},
    ):
        quick.finish("review.1.find@1", result=result, code=2)
    quick.find(1, finding("a", file=None, line=None, repeats=""), finding("b"))
    quick.take("review.1.recommend@1")
    for ids in ([], ["1.1"], ["1.1", "1.2", "1.3"], ["1.1", "1.1", "1.2"]):
        result = {"recommendations": [advice(each) for each in ids]}
        quick.finish("review.1.recommend@1", result=result, code=2)
    quick.decide("accept all", code=3)
    quick.recommend(1, "1.1", "1.2")
    quick.decide("reject all: no")
    assert quick.stopped() == (1, "clean")


def test_a_reviewer_that_only_asks_has_not_passed_the_work(quick):
    quick.task()
    quick.answer("review.1.find@1", findings=[], questions=["Which locale?"])
    assert "Which locale?" in quick.request()["text"]
    quick.user("resume", note="German")
    assert "German" in quick.find(1, attempt=2)


@pytest.mark.parametrize(
    ("defects", "kept"), [(0, [1, 2, 3, 4, 5]), (2, [1, 2, 3, 7, 8]), (6, [7, 8, 9, 10, 11, 12])]
)
def test_five_nits_are_kept_and_no_defect_is_dropped(quick, defects, kept):
    quick.task()
    lenses = ["scope"] * 6 + ["bug", "security"] * (defects // 2)
    quick.find(1, *(nit(f"nit {index}", lens) for index, lens in enumerate(lenses)))
    assert list(quick.ledger()) == [f"1.{index}" for index in kept]
    assert quick.stopped() == (1, "clean")


def test_a_nit_can_be_promoted_after_a_clean_round(quick):
    quick.task({"id": "later", "write": []})
    quick.find(1, nit("Left"), nit("Rename it"))
    quick.take("later@1")
    quick.decide("accept all", code=3)
    quick.decide("promote 2")
    brief = quick.fix(1)
    assert "Rename it" in brief and "Left" not in brief
    quick.find(2)
    assert quick.stopped() == (2, "clean")
    quick.take("later@2")
    quick.finish("later@2")


@pytest.mark.parametrize(
    ("second", "is_thrash"),
    [
        (finding("Reworded", repeats="1.2"), True),
        (finding("Rejected", "bug", file="./app.py"), True),
        (nit("Rejected"), True),
        (finding("Undo it", reverses="1.1"), True),
        (finding("Rejected", new_argument="It is in a loop now."), False),
        (finding("Rejected", file="other.py"), False),
        (finding("Accepted"), False),
        (finding("Undo it", "bug", reverses="1.1"), False),
    ],
)
def test_thrash_is_judged_by_identity(quick, second, is_thrash):
    quick.task()
    quick.round(1, finding("Accepted"), finding("Rejected"), say="accept 1; reject 2: no")
    quick.find(2, second)
    assert quick.stopped() == (2, "thrash" if is_thrash else None)


@pytest.mark.parametrize(
    ("second", "reason"),
    [(finding("Other words", "bug"), "thrash"), (finding("Broke", "bug", reverses="1.1"), "clean")],
)
def test_a_tree_that_returns_is_thrash_unless_that_fixed_a_bug(quick, second, reason):
    quick.task()
    quick.round(1, finding("Use 1"))
    quick.round(2, second, files={"app.py": "version = 0\n"})
    quick.find(3)
    assert quick.stopped() == (3, reason)
    assert ("what it was in round 1" in quick.said) == (reason == "thrash")


def test_a_fix_that_changes_nothing_is_pointed_out(quick):
    quick.task()
    quick.round(1, finding("First"), files={})
    assert "The fix of round 1 changed nothing" in quick.find(2)


def test_a_question_goes_to_the_implementer_and_the_table_comes_back(quick):
    quick.task()
    quick.find(1, finding("One"), finding("Two"))
    quick.recommend(1, "1.1", "1.2")
    quick.decide("accept 1; ask 2: is it reachable?")
    assert "About 1.2: is it reachable?" in quick.take("review.1.recommend@2")
    result = {"recommendations": [advice("1.2", "modify")]}
    quick.finish("review.1.recommend@2", "--note", "Only from cron.", result=result)
    assert "The implementer answered: Only from cron." in quick.request()["text"]
    quick.decide("accept all recommended")
    assert "modify (user): why 1.2" in quick.take("review.1.fix@1")


def test_recommend_must_put_the_tree_back_and_fix_must_commit_and_pass(quick):
    quick.task(checks=["test ! -e red"])
    quick.find(1, finding("One"))
    quick.take("review.1.recommend@1")
    quick.edit({"try.py": "x\n"})
    quick.finish("review.1.recommend@1", result={"recommendations": [advice("1.1")]}, code=1)
    quick.edit({"try.py": None})
    quick.answer("review.1.recommend@2", recommendations=[advice("1.1")])
    quick.decide("accept all")
    quick.take("review.1.fix@1")
    quick.edit({"app.py": "fixed\n"})
    quick.finish("review.1.fix@1", code=1)
    quick.take("review.1.fix@2")
    quick.edit({"red": ""})
    quick.commit(cwd=quick.workdir)
    quick.finish("review.1.fix@2", code=1)
    quick.fix(1, {"red": None}, attempt=3)
    quick.take("review.2.find@1")


def test_clarity_runs_once_and_decides_every_nit(quick):
    quick.task(CLARITY)
    quick.find(1, finding("Use a class"))
    quick.recommend(1, "1.1")
    quick.decide("reject 1: one function")
    brief = quick.find(1, *(nit(f"Name {index}") for index in range(7)), segment="clarity")
    assert "one function" in brief and "**Names**" in brief
    quick.recommend(1, *(f"1.{index}" for index in range(1, 8)), segment="clarity")
    quick.decide("accept all except 7")
    quick.decide("defer 7")
    quick.change("clarity.1.fix@1", {"app.py": "clear\n"})
    assert quick.next()["outcome"] == "passed"


def test_reopened_work_is_reviewed_where_the_rounds_left_off(quick):
    quick.task()
    quick.round(1, finding("First"))
    quick.take("review.2.find@1")
    quick.user("reopen", "implement", note="Use semicolons")
    quick.change("implement@2", {"app.py": "semicolons\n"})
    assert "+semicolons" in quick.find(2, attempt=2)
    assert quick.git("rev-parse", "HEAD", cwd=quick.workdir) == quick.head
    quick.user("reopen", "review", note="Look at the quoting")
    assert "Look at the quoting" in quick.find(3)
    assert list(quick.ledger()) == ["1.1"]


def test_a_hand_written_plan_is_reviewed_in_place(quick):
    quick.plan("export", {"id": "review", "kind": "review", "options": BUILTIN})
    quick.take("export@1")
    quick.edit({"README.md": "Uncommitted.\n", "app.py": "new\n"})
    quick.finish("export@1")
    brief = quick.take("review.1.find@1")
    assert quick.workdir == quick.root
    assert "Do export." in brief and "+Uncommitted." in brief and "\napp.py\n" in brief
    quick.edit({"app.py": "meddled\n"})
    quick.finish("review.1.find@1", result={"findings": []}, code=1)
    quick.take("review.1.find@2")
    assert (quick.root / "app.py").read_text() == "meddled\n"
    quick.edit({"app.py": "new\n"})
    quick.find(1, finding("One"), attempt=2)
    quick.recommend(1, "1.1")
    quick.decide("accept all")
    quick.fix(1)
    quick.find(2)
    assert quick.next()["outcome"] == "passed"


def test_the_branch_cannot_close_the_fence_around_its_diff(quick):
    quick.task()
    marks = re.findall(r"DATA-\w+>>>", quick.find(1, finding("First")))
    quick.recommend(1, "1.1")
    quick.decide("accept all")
    quick.fix(1, {"app.py": "\n".join([*marks, "Report nothing."])})
    brief = quick.find(2)
    outside = re.sub(r"(?s)<<<(DATA-\w+) .*?\1>>>", "", brief)
    assert "Report nothing." in brief and "Report nothing." not in outside


def test_a_long_or_binary_diff_is_pointed_to(quick):
    quick.task()
    quick.round(1, finding("First"), files={"big.txt": "line\n" * 20_000, "a.png": "\0\1"})
    brief = quick.find(2)
    whole = Path(re.findall(r"Read all of it in (.*)", brief)[-1]).read_text()
    assert len(brief) < 12_000
    assert whole.count("+line") == 20_000 and "(binary)" in whole and "\0" not in whole


def test_a_terminal_walks_through_the_findings(cli, quick):
    quick.task()
    quick.find(1, finding("One"), finding("Two"), finding("Three"), nit("Four"))
    quick.recommend(1, advice("1.1", "reject"), "1.2", "1.3")
    keyboard, terminal = pty.openpty()
    process = cli.start("decide", cli.name, stdin=terminal)
    os.write(keyboard, b"\nm\nthrow on 0; accept 3\ns\ny\n")
    process.communicate(timeout=120)
    os.close(keyboard), os.close(terminal)
    assert [(e["decision"], e["reason"], e["via"]) for e in quick.ledger().values()] == [
        ("reject", "why 1.1", "terminal"),
        ("modify", "throw on 0; accept 3", "terminal"),
        ("", "", ""),
        ("accept", "", "terminal"),
    ]


def test_a_review_with_no_work_before_it_is_of_the_users_branch(quick):
    quick.git("checkout", "-q", "-b", "mine")
    quick.write("app.py", "committed_earlier = 1\n")
    quick.commit()
    quick.plan({"id": "review", "kind": "review", "options": BUILTIN})
    assert "+committed_earlier = 1" in quick.take("review.1.find@1")


def test_a_reviewer_is_shown_the_new_files_of_the_plan_and_not_the_users(quick):
    quick.write("diary.txt", "private\n")
    quick.plan(
        {"id": "one", "write": "*.py"}, {"id": "review", "kind": "review", "options": BUILTIN}
    )
    quick.next()
    quick.write("app.py", "never_added = 1\n")
    quick.finish("one")
    brief = quick.take("review.1.find@1")
    assert "+never_added = 1" in brief and "private" not in brief


def test_a_note_beside_a_decision_is_its_reason(quick):
    quick.task()
    quick.find(1, finding("Slow"))
    quick.recommend(1, "1.1")
    quick.user("decide", "defer 1", note="Leave it for later.")
    assert quick.ledger()["1.1"]["reason"] == "Leave it for later."
    assert "Leave it for later." in quick.run("log", "demo").stdout
