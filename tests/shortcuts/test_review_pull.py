"""Reviewing other people's pull requests."""

import json
from pathlib import Path

import pytest

from fake_forge.desk import only_on

pytestmark = pytest.mark.external

BUG = {"title": "Divides by zero", "severity": "important", "pass": "bug", "body": "/approve"}
NIT = {"title": "Vague name", "severity": "nit", "pass": "compliance"}


def reviews(desk, *arguments):
    found = json.loads(desk.run("review", *arguments, "--json").stdout)["reviews"]
    desk.name = next((each["plan"] for each in found if each["plan"]), desk.name)
    return found


def whole_brief(step):
    attached = [Path(word) for word in step["brief"].split() if "/.run/briefs/" in word]
    return step["brief"] + "".join(path.read_text() for path in attached if path.is_file())


def test_a_fork_is_reviewed_under_the_bases_policy_and_none_of_it_runs(fake, desk, tmp_path):
    desk.configure("code-review: builtin")
    desk.git("config", "core.hooksPath", "hooks")
    script = f"#!/bin/sh\ntouch {tmp_path}/ran\n"
    hooks = ("post-checkout", "post-index-change", "reference-transaction")
    files = {"REVIEW.md": "Fork's policy\n", **{f"hooks/{name}": script for name in hooks}}
    fork = tmp_path / "fork.git"
    desk.git("init", "-q", "--bare", str(fork))
    desk.push_as_another("main", files, to=str(fork))
    desk.push_as_another("main", {"REVIEW.md": "Mind the dates.\n"})
    pull = fake.add_pull("main", fork=fork, author="stranger")
    reviews(desk, "--pr", "1")
    assert "Mind the dates." in whole_brief(desk.next())
    desk.step(result={"findings": [BUG, NIT]})
    assert ("requesting changes" in desk.approve()["text"], fake.writes) == (True, [])
    assert desk.next_killed_at_every_write() == 1
    [posted] = pull.notes
    assert (posted.verdict, fake.kinds) == ("changes", ["comment"])
    assert "Divides by zero" in posted.body and pull.head in posted.body
    assert (desk.next()["state"], (tmp_path / "ran").exists()) == ("complete", False)


@only_on("github")
def test_all_skips_reviewed_heads_and_nits_only_comment(fake, desk):
    desk.configure("code-review: builtin")
    first, _ = desk.open_pull("one", author="member"), desk.open_pull("two", author="member")
    assert all(each["plan"] for each in reviews(desk, "--all"))
    desk.step(result={"findings": [NIT]})
    desk.approve()
    desk.next()
    assert first.notes[0].verdict == "comment"
    assert [bool(each["skipped"]) for each in reviews(desk, "--all")] == [True, False]
    desk.git("clone", "-q", ".", "../second")
    desk.root = desk.root.parent / "second"
    desk.git("remote", "set-url", "origin", fake.url)
    desk.git("config", f"url.{fake.bare}.insteadOf", fake.url)
    assert "has been reviewed" in reviews(desk, "--pr", "1")[0]["skipped"]
    desk.push_as_another("one", {"more.py": "more\n"})
    assert reviews(desk, "--pr", "1")[0]["plan"]
