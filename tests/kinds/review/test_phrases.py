import json

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from task_shepherd.errors import BadInput
from task_shepherd.kinds.review.model.decisions import read_decisions
from task_shepherd.kinds.review.model.records import Advice, Decision, Entry, Finding, Round

ADVICE = {1: "accept", 2: "reject", 3: "modify", 4: "accept", 5: "accept"}


def rounds():
    """Round 2 has five findings to decide and the nit 2.6. Round 1 left the nit 1.2."""
    first, second = Round(1, "review.1.find@1", "", ""), Round(2, "review.2.find@1", "", "")
    first.closed = True
    first.entries = [entry("1.1", True), entry("1.2", False)]
    first.entries[0].decision = Decision("reject", "user")
    second.entries = [entry(f"2.{index}", index in ADVICE) for index in range(1, 7)]
    for index, action in ADVICE.items():
        second.entries[index - 1].recommendation = Advice(action, f"advice {index}")
    return [first, second]


def entry(finding_id, blocking):
    return Entry(Finding(finding_id, "t", "important" if blocking else "nit", "bug"), blocking)


def letters(phrase):
    """The first letter of the decision on each of round 2's findings."""
    decisions = read_decisions(phrase, rounds())["decisions"]
    return "".join(decisions.get(f"2.{index}", ["-"])[0][0] for index in range(1, 7))


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("accept all", "aaaaa-"),
        ("  Accept ALL.\r\n", "aaaaa-"),
        ("accept\u00a0all", "aaaaa-"),
        ("accept all recommended", "armaa-"),
        ("accept all as recommended", "armaa-"),
        ("accept the recommendations", "armaa-"),
        ("accept recommended except 3, 5", "ar-a--"),
        ("accept recommended, except 3 and 5", "ar-a--"),
        ("accept all recommended except #3,#5", "ar-a--"),
        ("accept all but 2.2", "a-aaa-"),
        ("accept 1, 2, and 4", "aa-a--"),
        ("accept 1 2", "aa----"),
        ("accept 2-4", "-aaa--"),
        ("accept 2 as recommended", "-r----"),
        ("defer 1", "d-----"),
        ("reject 2", "-r----"),
        ("reject all: out of scope", "rrrrr-"),
        ("accept 1, reject 2: no", "ar----"),
        ("accept 1 and defer 3", "a-d---"),
        ("reject 2: no; modify 4: so; defer 1", "dr-m--"),
        ("reject 2: too risky, modify 4: use a set", "-r-m--"),
        ("Reject 2: not needed. Accept the rest.", "araaa-"),
        ("- accept 1\n- reject 2: no\n", "ar----"),
        ("accept all; reject 2: no", "araaa-"),
        ("accept recommended except 3, 5; defer 3; reject 5: no", "ardar-"),
        ("accept all except 2; defer the rest", "adaaa-"),
        ("ask 2: why?; accept the rest", "a-aaa-"),
        ("promote 6", "-----a"),
    ],
)
def test_phrases_decide_what_they_say(phrase, expected):
    assert letters(phrase) == expected


@pytest.mark.parametrize(
    "reason",
    [
        "the caller checks it; see api.py: line 3, and the docs",
        "make the parser accept 3 digits",
        "first line\nsecond line",
        "why would we?",
        '"quoted" at the start',
        "日本語 $(rm -rf x) `y`",
    ],
)
def test_a_reason_is_kept_word_for_word(reason):
    decisions = read_decisions(f"modify 4: {reason}; defer 1", rounds())["decisions"]
    assert decisions == {"2.4": ["modify", reason], "2.1": ["defer", ""]}


@pytest.mark.parametrize(
    ("phrase", "question"),
    [
        ("ask 2: is it reachable", "About 2.2: is it reachable"),
        ("question about 2, 3: why?", "About 2.2, 2.3: why?"),
        ("2: what breaks?", "About 2.2: what breaks?"),
        ("Why is 2 needed?", "Why is 2 needed?"),
        ("should I accept 1?", "should I accept 1?"),
        ("ask: did you run it", "did you run it"),
    ],
)
def test_a_question_decides_nothing(phrase, question):
    assert read_decisions(phrase, rounds()) == {"decisions": {}, "questions": [question]}


@pytest.mark.parametrize(
    "phrase",
    [
        *["", "yes", "ok?", "looks good", "accept", "accept some", "accept most of them", "2"],
        *["don't accept 1", "accept 1?", "accept 1 or 2", "accept all except", "accept 1 maybe"],
        *["accept 9", "accept 1.1", "accept 3.1", "accept 4-2", "accept all except 9"],
        *["accept 1; reject 1", "accept all; reject all", "modify 4", "modify 4:", "promote 1"],
        *["reject recommended", "accept 6 as recommended", "accept all except 1-5", "ask 2"],
        "modify 4: throw on 0, accept 1",
        "reject 2: no; accept 3 if it is cheap",
        "reject 2: no; why is 3 needed?",
        "accept 1; fiddlesticks",
    ],
)
def test_a_doubtful_phrase_is_refused(phrase):
    with pytest.raises(BadInput, match=r"[Nn]othing was decided"):
        read_decisions(phrase, rounds())


def test_all_leaves_what_is_decided_and_a_number_changes_it():
    table = rounds()
    table[-1].entries[1].decision = Decision("reject", "user")
    assert "2.2" not in read_decisions("accept all", table)["decisions"]
    assert read_decisions("accept 2", table)["decisions"] == {"2.2": ["accept", ""]}


def test_a_nit_of_an_earlier_round_can_be_promoted():
    assert read_decisions("promote 1.2", rounds())["decisions"] == {"1.2": ["accept", ""]}


WORDS = "accept reject modify defer promote ask all recommended except but and the rest why"
SIGNS = [*' ,;:.?-#"\\\n', "1", "2", "6", "2.3", "999999", "\u0130", "\u017f", "\ud800"]
pieces = st.sampled_from([*WORDS.split(), *SIGNS]) | st.text(max_size=3)


@seed(3)
@settings(max_examples=500, deadline=None, database=None)
@given(st.lists(pieces, max_size=14), st.sampled_from(["", " "]), st.sampled_from(WORDS.split()))
def test_any_phrase_is_read_or_refused(words, gap, first):
    try:
        reading = read_decisions(f"{first} {gap.join(words)}", rounds())
    except BadInput:
        return
    assert reading["decisions"] or reading["questions"]
    assert set(reading["decisions"]) <= {"1.2", *(f"2.{index}" for index in range(1, 7))}
    for action, reason in reading["decisions"].values():
        assert action in ("accept", "reject", "defer") or (action == "modify" and reason)


@seed(3)
@settings(max_examples=150, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(list(ADVICE)), st.lists(pieces, max_size=8), min_size=1))
def test_a_quoted_reason_may_hold_anything(reasons):
    texts = {index: " ".join(words).replace("\ud800", "") for index, words in reasons.items()}
    phrase = "; ".join(f"reject {index}: {json.dumps(text)}" for index, text in texts.items())
    expected = {f"2.{index}": ["reject", text] for index, text in texts.items()}
    assert read_decisions(phrase, rounds())["decisions"] == expected


@pytest.mark.parametrize("unit", [" ", ";", ", ", "1, ", "\n1", " and", "? ", "1:", ", accept 1 x"])
def test_long_repetitive_phrases_end(unit):
    text = "x" + unit * (19_000 // len(unit)) + "x"
    assert list(read_decisions(f"reject 2: {text}", rounds())["decisions"]) == ["2.2"]
    with pytest.raises(BadInput, match="at most 20,000 characters"):
        read_decisions(f"reject 2: {text * 2}", rounds())
