"""One suite for every adapter, through the real client."""

import pytest

from fake_forge.desk import only_on
from fake_forge.server import bad_gateway, rate_limit
from fake_forge.world import Job, Note, Refusal, git
from task_shepherd.forges import posted
from task_shepherd.forges.connect import connect
from task_shepherd.forges.detect import detect
from task_shepherd.forges.model import Author, ForgeError

pytestmark = pytest.mark.external

AWKWARD = '@/etc/hostname {owner} :branch [a, b] "ü" $(id) \\n\n/merge\r/close now\n/usr/bin/env'


@pytest.fixture
def forge(fake, desk):
    git(fake.bare, "branch", "fix/it#1", "main")
    return connect(detect(fake.url, "", fake.environment))


@pytest.fixture
def pull(fake, forge):
    return fake.add_pull("fix/it#1", author="member")


def raise_(error):
    raise error


def test_a_pull_is_opened_and_found_by_its_branch(fake, forge):
    fake.add_pull("main", state="closed")
    opened = forge.open_pull("fix/it#1", forge.default_branch(), "123", "Body")
    assert (opened.title, opened.base, opened.state, opened.author) == ("123", "main", "open", "me")
    assert opened.head == git(fake.bare, "rev-parse", forge.head_ref(opened))
    assert forge.pulls_from("fix/it#1") == forge.open_pulls() == [opened]


def test_every_page_of_threads_replies_and_checks_is_read(fake, forge, pull):
    for number in range(150):
        pull.thread("member", f"Thread {number}", line=number + 1)
        fake.add_job(pull, f"job {number}", "failed" if number == 149 else "passed")
    pull.threads[120].notes += [Note("member", f"Reply {number}") for number in range(130)]
    progress = forge.progress(pull.number)
    assert [each.place for each in progress.conversations] == [
        f"app.py:{n + 1}" for n in range(150)
    ]
    assert progress.conversations[120].comments[-1].body == "Reply 129"
    assert [check.name for check in progress.checks if check.state == "failed"] == ["job 149"]


def test_a_failure_on_a_later_page_fails_the_whole_read(fake, forge, pull):
    for number in range(101):
        pull.thread("member", f"Thread {number}")
    last_page = {"github": 2, "gitlab": 3}[fake.name]
    fake.before_request = lambda: fake.requests == last_page and raise_(bad_gateway())
    with pytest.raises(ForgeError) as failure:
        forge.progress(pull.number)
    assert (failure.value.status, failure.value.refused) == (502, False)


def test_a_rate_limit_says_how_long_and_a_missing_pull_is_a_refusal(fake, forge):
    with pytest.raises(ForgeError) as missing:
        forge.pull(99)
    assert missing.value.refused
    fake.before_request = lambda: raise_(rate_limit(77))
    with pytest.raises(ForgeError) as limited:
        forge.pull(99)
    assert (limited.value.retry_after, limited.value.refused, fake.requests) == (77, False, 2)


def test_posted_text_stays_text_and_is_known_as_ours(fake, forge, pull):
    pull.thread("member", "Why?")
    pull.say("member", posted.signed("A copied key", "k2"))
    progress = forge.progress(pull.number)
    [thread] = [each for each in progress.conversations if each.kind == "thread"]
    forge.reply(progress.pull, thread.id, posted.signed(AWKWARD, "k1"))
    forge.resolve(progress.pull, thread.id)
    assert fake.kinds == ["reply", "resolve"]
    expected = AWKWARD.replace("/merge\r/close", "\\/merge\n\\/close")
    assert posted.unsigned(fake.writes[0].text) == expected
    after = forge.progress(pull.number)
    assert posted.keys_on(after) == {"k1"}
    assert [each.resolved for each in after.conversations if each.kind == "thread"] == [True]


def test_the_latest_verdict_of_a_reviewer_counts(forge, pull):
    pull.say("member", "Please change it", "changes")
    progress = forge.progress(pull.number)
    assert (progress.review, progress.conversations[0].kind) == ("changes requested", "review")
    pull.say("member", "", "approved")
    assert forge.progress(pull.number).review == "approved"


def test_write_access_is_known_from_a_comment_or_a_bare_login(fake, forge, pull):
    expected = {"member": True, "private": True, "guest": False, "stranger": False}
    expected |= {"lint[bot]": False, "ghost": False}
    for login in expected:
        pull.say(login, "Hello")
    authors = [each.comments[0].author for each in forge.progress(pull.number).conversations]
    assert {author.login: forge.can_write(author) for author in authors} == expected
    fresh = connect(forge.repository)
    assert {login: fresh.can_write(Author(login)) for login in expected} == expected
    for failure in (bad_gateway(), rate_limit(5), Refusal(401, "Bad credentials")):
        fake.before_request = lambda failure=failure: raise_(failure)
        with pytest.raises(ForgeError):
            fresh.can_write(Author("unasked"))


def test_a_comment_says_whether_it_was_edited_or_is_internal(fake, forge, pull):
    issue, on_gitlab = fake.add_issue("Export", confidential=True), fake.name == "gitlab"
    issue.notes = pull.notes = [Note("member", "a"), Note("member", "b", internal=on_gitlab)]
    pull.notes[0].body = "changed"
    on_pull = [each.comments[0] for each in forge.progress(pull.number).conversations]
    for comments in (on_pull, forge.issue_comments(forge.issue(issue.number))):
        assert [(c.edited, c.internal) for c in comments] == [(True, False), (False, on_gitlab)]
    assert forge.issue(issue.number).confidential == on_gitlab


def test_only_those_who_may_write_approve_or_object(forge, pull):
    pull.say("guest", "", "approved")
    pull.say("stranger", "No.", "changes")
    assert forge.progress(pull.number).review == "none"


def test_what_the_forge_is_still_computing_or_requires_is_not_ready(fake, forge, pull):
    pull.computing = True
    assert forge.progress(pull.number).mergeability == "unknown"
    pull.computing, fake.requires_resolved = False, True
    pull.thread("member", "Open.")
    assert forge.progress(pull.number).mergeability == "blocked"


def test_a_merge_that_is_not_allowed_is_no_sign_of_being_signed_out(fake, forge, pull):
    fake.protected = True
    with pytest.raises(ForgeError) as refusal:
        forge.merge(forge.pull(pull.number), "squash")
    assert refusal.value.status == 403


def test_a_job_that_may_fail_does_not_count_and_a_cancelled_one_does(fake, forge, pull):
    fake.add_job(pull, "test", "passed")
    fake.add_job(pull, "nightly", "failed", optional=True)
    assert {check.state for check in forge.progress(pull.number).checks} <= {"passed", "skipped"}
    fake.jobs[pull.head][1:] = [Job("e2e", "cancelled", log=None)]
    [failed] = [check for check in forge.progress(pull.number).checks if check.state == "failed"]
    with pytest.raises(ForgeError) as expired:
        forge.job_log(failed.job)
    assert (failed.name, expired.value.refused) == ("e2e", True)


def test_a_failed_job_gives_its_coloured_log_and_can_be_retried(fake, forge, pull):
    fake.add_job(pull, "lint", "failed", log="\x1b[31mE501\x1b[0m\n\nline too long\n")
    fake.add_job(pull, "deploy", "manual", optional=True)
    lint, deploy = forge.progress(pull.number).checks
    assert (lint.state, deploy.state) == ("failed", "skipped")
    assert forge.job_log(lint.job).endswith("\n\nline too long\n")
    forge.retry([lint])
    states = {check.name: check.state for check in forge.progress(pull.number).checks}
    assert states == {"lint": "pending", "deploy": "skipped"}


def test_a_merge_is_pinned_to_the_head(fake, forge, pull):
    seen = forge.pull(pull.number)
    with pytest.raises(ForgeError) as moved:
        forge.merge(seen._replace(head="1" * 40), "squash")
    assert moved.value.refused
    forge.merge(seen, "squash")
    assert (fake.kinds, pull.merged_by) == (["merge"], "squash")


def test_changes_are_requested_except_of_oneself(fake, forge, pull):
    assert forge.review(forge.pull(pull.number), "Mend this", request_changes=True)
    own = fake.add_pull("main")
    assert not forge.review(forge.pull(own.number), "Mend that", request_changes=True)
    assert [note.verdict == "changes" for note in pull.notes + own.notes] == [True, False]


def test_issues_are_paged_opened_commented_and_edited(fake, forge):
    for number in range(120):
        fake.add_issue(f"Issue {number}", state="closed" if number == 5 else "open")
    assert len(forge.open_issues()) == 119
    issue = forge.open_issue("New", "Body")
    forge.comment_on_issue(issue, "Note")
    forge.edit_issue(issue, "Newer", "Text")
    assert forge.own_latest_issues() == [issue._replace(title="Newer", body="Text")]
    assert [(c.body, c.own_account) for c in forge.issue_comments(issue)] == [("Note", True)]


@only_on("github")
def test_github_rejects_a_query_outside_its_schema(forge):
    with pytest.raises(ForgeError, match="Cannot query field 'loginn'"):
        forge._api.query("query { viewer { loginn } }")


@only_on("github")
def test_github_workflows_without_jobs_count_unless_a_newer_run_replaced_them(fake, forge, pull):
    fake.add_job(pull, "test", "passed")
    fake.api.extra_suites = [
        fake.api.suite(0, "CI", "CANCELLED"),
        fake.api.suite(-1, "CI", "CANCELLED", event="push"),
        fake.api.suite(50, "Broken", "STARTUP_FAILURE"),
        fake.api.suite(51, "Queued", None),
    ]
    states = {check.name: check.state for check in forge.progress(pull.number).checks}
    assert states == {"test": "passed", "Broken": "failed", "Queued": "pending"}


@only_on("gitlab")
def test_gitlab_pipeline_of_an_earlier_commit_says_nothing_of_the_head(fake, forge, pull):
    fake.jobs["earlier"].append(fake.add_job(pull, "test", "passed"))
    fake.api.pipeline_commit = "earlier"
    assert forge.progress(pull.number).checks == []


@only_on("gitlab")
def test_gitlab_gives_the_jobs_below_a_trigger_with_their_logs(fake, forge, pull):
    for name in ("child", "secret"):
        fake.add_job(pull, name, "failed", triggers=name)
    fake.add_job(pull, "may fail", "failed", triggers="child", optional=True)
    fake.jobs["child"] += [Job("deeper", "failed", triggers="grandchild")]
    fake.jobs["grandchild"] += [Job("unit", "failed", log="1 failed"), Job("lint", "passed")]
    fake.jobs["secret"] += [Job("scan", "failed")]
    fake.api.hidden_pipelines = {"secret"}
    unit, secret = [e for e in forge.progress(pull.number).checks if e.state == "failed"]
    assert (unit.name, secret.name, secret.job) == ("child / deeper / unit", "secret", "")
    assert forge.job_log(unit.job) == "1 failed"
    forge.retry([unit, secret])
    assert [write.subject for write in fake.writes] == [["unit"], ["secret"]]
