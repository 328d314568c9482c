import pytest

pytestmark = pytest.mark.long

AWKWARD = ["a b.txt", "it's.txt", "$(touch hit).txt", "[x]*.txt", "-n.txt", "me@é.txt"]
# It marks the file that its brief names, and spoils bad.txt.
AGENT = """\
file=$(sed -n 's/^Mark \\(.*\\)\\.$/\\1/p'); [ "$file" = bad.txt ] && mark=spoilt || mark=marked
echo "$mark" >> "./$file"; echo '{"status": "done"}'
"""


def marking(source=None, **keys):
    return {
        "id": "m",
        "foreach": source or {"files": "*.txt"},
        "instructions": "Mark {item}.",
        "checks": ['grep -q marked "{item}"'],
        "write": ["/{item}"],
        **keys,
    }


def with_files(project, *names):
    for name in names:
        project.write(name, "old\n")
    project.commit()


def mark(project, *names):
    ticket = project.next()["ticket"]
    for name in names:
        project.write(name, "marked\n")
    project.finish(ticket)
    return ticket


def test_awkward_names_stay_text_from_the_list_to_the_checks(project):
    with_files(project, *AWKWARD, "ignored.txt.bak")
    project.write(".gitignore", "ignored.txt\n")
    project.write("ignored.txt")
    project.plan(marking())
    project.run("run", "demo", "--agent-cmd", AGENT)
    rows = project.status()["segments"][1:]
    assert [(row["items"], row["standing"]) for row in rows] == [
        ([name], "verified") for name in sorted(AWKWARD)
    ]
    assert not (project.root / "hit").exists()


def test_a_failure_holds_up_no_other_and_one_command_retries_all(project):
    with_files(project, "a.txt", "b.txt", "c.txt")
    project.plan(marking(on_error="block"), "after", checks=["! grep -q spoilt *.txt"])
    ticket = project.next()["ticket"]
    project.write("a.txt", "spoilt\n")
    project.finish(ticket, code=None)
    project.step("--status", "blocked", "--note", "It is generated.", code=None)
    assert mark(project, "c.txt") == "m/c.txt@1"
    assert (project.root / "a.txt").read_text() == "old\n"

    [request] = project.json("next", code=None)["requests"]
    assert "3 items: 1 done, 2 failed" in request["text"] and "It is generated." in request["text"]
    board = project.run("status", "demo", code=None).stdout
    assert "███░░░░░░░ 1/3 items, 2 failed" in board and "m/c.txt " not in board
    assert "m/c.txt " in project.run("status", "demo", "--all", code=None).stdout

    project.user("resume", note="Edit it by hand.")
    assert "Edit it by hand." in project.run("next", "demo").stdout
    assert [mark(project, name) for name in ("a.txt", "b.txt")] == ["m/a.txt@2", "m/b.txt@2"]
    assert project.step() == "after@1"
    assert project.next()["outcome"] == "passed"


def test_the_list_is_made_when_reached_and_only_once(project):
    project.plan("first", marking({"run": "ls *.txt; ls *.txt"}))
    mark(project, "a.txt", "b.txt")
    mark(project)
    project.write("c.txt")
    mark(project)
    assert project.next()["outcome"] == "passed"
    assert list(project.states()) == ["first", "m", "m/a.txt", "m/b.txt"]


def test_jobs_give_each_item_a_worktree(project):
    with_files(project, "a.txt", "b.txt", "bad.txt")
    project.plan(marking(on_error="continue"))
    meet = 'p=$SHEPHERD_PLAN_DIR/.run; touch "$p/in-$$"; until [ $(ls "$p"/in-* | wc -l) = 3 ]'
    agent = f"{meet}; do sleep 0.02; done; {AGENT}"
    project.run("run", "demo", "--jobs", 3, "--agent-cmd", agent, code=None)
    states = {"m": "failed", "m/a.txt": "done", "m/b.txt": "done", "m/bad.txt": "failed"}
    assert project.states() == states
    branch = project.status()["branch"]
    assert project.git("diff", "--name-only", "HEAD", branch).split() == ["a.txt", "b.txt"]

    project.user("reopen", "m")
    assert project.states() == states | {"m": "pending", "m/bad.txt": "pending"}


def test_a_batch_has_each_items_checks_and_leaves_out_what_passes(project):
    with_files(project, "a.txt", "c.txt", "d.txt")
    project.write("b.txt", "marked\n")
    project.plan(marking(batch=2, skip_passing=True), prove=True)
    assert "Mark a.txt, c.txt." in project.run("next", "demo").stdout
    project.write("a.txt", "marked\n")
    assert "c.txt" in project.finish("m/a.txt+1@1", code=1).stdout
    mark(project, "c.txt")
    assert mark(project, "d.txt") == "m/d.txt@1"
    assert project.next()["outcome"] == "passed"
    assert (
        project.status()["segments"][0]["note"] == "4 items: 3 done, 1 left out as already passing."
    )


@pytest.mark.parametrize("source", [{"files": "*.txt"}, {"run": "grep -ls x *.txt || exit 1"}])
def test_an_empty_list_is_said(project, source):
    project.plan(marking(source))
    assert "m has no items" in project.json("next", code=None)["requests"][0]["text"]
    project.write("a.txt")
    project.user("resume")
    assert project.next()["ticket"] == "m/a.txt@1"


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("seq 20000", "20,000 items, and a plan's limit is 10,000 segments"),
        ("yes", "over 5 MB"),
        ("echo a; echo no access >&2; exit 1", "no access"),
        ("echo -rf", "would read it as an option"),
    ],
)
def test_a_list_that_cannot_be_used_is_refused(project, command, said):
    project.plan(marking({"run": command}))
    assert said in project.json("next", code=None)["requests"][0]["text"]
    assert list(project.states()) == ["m"]


def test_an_edit_reaches_the_items_and_keeps_those_that_are_done(project):
    with_files(project, "a.txt", "b.txt", "c.txt")
    project.plan(marking())
    mark(project, "a.txt")
    project.plan(marking({"items": ["c.txt"]}, title="Only {item}"))
    project.user("approve", project.json("next", code=None)["requests"][0]["id"])
    assert "Only c.txt" in project.run("next", "demo").stdout
    assert project.states() == {"m": "pending", "m/a.txt": "done", "m/c.txt": "active"}


def test_diff_undo_and_skip_take_in_the_items(project):
    with_files(project, "a.txt", "b.txt")
    project.plan(marking())
    mark(project, "a.txt")
    assert "+marked" in project.run("diff", "demo", "m").stdout
    project.user("undo", "m")
    assert (project.root / "a.txt").read_text() == "old\n"
    project.user("skip", "m")
    assert set(project.states().values()) == {"skipped"}


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"checks": ["sh -c 'cat {item}'"]}, "might not stay text"),
        ({"foreach": {"files": "a", "run": "ls"}}, "exactly one of"),
        ({"foreach": {}}, "exactly one of"),
        ({"instructions": "Mark it."}, "no agent would be told its item"),
        ({"gate": "Go on with {item}?"}, "the same for all items"),
        ({"skip_passing": True}, "needs `prove: true`"),
        ({"kind": "review"}, "is for `work` segments"),
        ({"foreach": {"items": ["-a"]}}, "as an option"),
    ],
)
def test_validate_refuses(project, keys, said):
    project.plan(marking(**keys))
    done = project.run("validate", "demo", code=2)
    assert said in done.stdout + done.stderr


def test_validate_warns_of_an_item_that_nothing_fills(project):
    project.plan(marking(), checks=["wc {item}"])
    done = project.run("validate", "demo")
    assert (done.stdout + done.stderr).count("only in a segment that has `foreach`") == 1


def block_a_batch(project, **keys):
    """The batch has finished a.txt and spoilt b.txt. Returns its brief and what closing it said."""
    with_files(project, "a.txt", "b.txt", "c.txt")
    project.plan(marking(batch=2, **keys), prove=True)
    brief = project.run("next", "demo").stdout
    project.write("a.txt", "marked\n")
    project.write("b.txt", "spoilt\n")
    closed = project.finish("m/a.txt+1@1", "--status", "blocked", "--note", "Not b.", code=None)
    return brief, closed.stdout + project.run("next", "demo").stdout


@pytest.mark.parametrize("write", [["/{item}"], ["*.txt"]])
def test_a_blocked_batch_goes_on_item_by_item_and_keeps_what_passes(project, write):
    first, second = block_a_batch(project, write=write)
    assert "Segment 1 of 1, items 1-2 of 3," in first and "each item then goes on alone" in first
    assert "Segment 1 of 1, item 1 of 3," in second and "asks the user after the last" in second
    assert "was kept, and passed its checks: a.txt" in second and "Not b." in second
    assert list(project.states()) == ["m", "m/a.txt", "m/b.txt", "m/c.txt"]
    project.finish("m/a.txt@1")
    assert "+marked" in project.run("diff", "demo", "m/a.txt").stdout
    assert (project.root / "b.txt").read_text() == "old\n"
    project.step("--status", "blocked", "--note", "It is generated.", code=None)
    mark(project, "c.txt")
    assert "3 items: 2 done, 1 failed" in project.json("next", code=None)["requests"][0]["text"]
    assert "(0 of 1 finished)" in project.run("status", "demo", code=None).stdout
    for view in ("log", "report", "diff"):
        assert "a.txt" in project.run(view, "demo").stdout
    project.user("skip", "m/b.txt")
    assert project.next()["outcome"] == "partial"
    assert project.states()["m"] == "done" and project.states()["m/b.txt"] == "skipped"
    project.user("undo", "m")
    assert (project.root / "a.txt").read_text() == "old\n"


def test_a_batchs_work_never_replaces_a_later_edit(project):
    with_files(project, "a.txt", "b.txt")
    project.plan(marking(batch=2, on_error="block"))
    ticket = project.next()["ticket"]
    assert "in the batch m/a.txt+1" in project.user("skip", "m/b.txt", code=2).stderr
    project.write("b.txt", "marked\n")
    project.finish(ticket, code=None)
    project.user("skip", project.next()["ticket"].partition("@")[0])
    project.write("b.txt", "mine\n")
    assert "None of the batch's work" in project.run("next", "demo").stdout
    assert (project.root / "b.txt").read_text() == "mine\n"


@pytest.mark.parametrize(("jobs", "keys"), [(1, {"worktree": {}}), (2, {})])
def test_run_commits_what_a_failed_batch_did_for_an_item(project, jobs, keys):
    with_files(project, "a.txt", "bad.txt")
    project.plan(marking(batch=2, on_error="continue"), **keys)
    agent = """if grep -q '^Mark a.txt, bad.txt'; then echo marked > a.txt; echo no > bad.txt; fi
    echo '{"status": "done"}'"""
    project.run("run", "demo", "--jobs", jobs, "--agent-cmd", agent, code=None)
    assert project.states() == {"m": "failed", "m/a.txt": "done", "m/bad.txt": "failed"}
    branch = project.status()["branch"]
    assert project.git("diff", "--name-only", "HEAD", branch).split() == ["a.txt"]


def test_a_retried_item_is_not_told_of_work_that_was_set_aside(project):
    with_files(project, "a.txt")
    project.plan(marking())
    ticket = project.next()["ticket"]
    project.write("a.txt", "spoilt\n")
    project.finish(ticket, "--status", "blocked", "--note", "No.", code=None)
    said = project.user("resume").stdout + project.run("next", "demo").stdout
    assert "were taken out" in said and "under way" not in said


@pytest.mark.parametrize("key", [{"batch": 2}, {"skip_passing": True}])
def test_a_key_one_level_too_deep_is_told_where_it_goes(project, key):
    project.plan(marking({"files": "*.txt", **key}))
    done = project.run("validate", "demo", code=2)
    said = done.stdout + done.stderr
    assert "one level up, beside `foreach`" in said and "filled in only" not in said


def test_a_retried_item_is_told_why_it_was_blocked_and_ends_without_that(project):
    with_files(project, "a.txt")
    project.plan(marking(), "after")
    ticket = project.next()["ticket"]
    project.write("a.txt", "spoilt\n")
    project.finish(ticket, "--status", "blocked", "--note", "It is generated.", code=None)
    project.user("resume")
    for step in (project.next(), project.next()):
        assert "It is generated." in step["brief"] and "under way" not in step["brief"]
    project.write("a.txt", "marked\n")
    said = project.finish(step["ticket"]).stdout + project.run("list").stdout
    said += project.run("status", "demo", "--all", "--json").stdout
    assert not [each for each in ("set aside", "1 caution", "It is generated.") if each in said]
