"""The kept journals hold all that a release could write."""

import json

from released_support import JOURNALS, events_of
from task_shepherd.engine.events import event_shapes

EVENTS = """
    action_ended action_started agent_ran checks_ran journal_repaired note_added note_dropped
    plan_changed plan_started segment_ended segment_reopened segment_suspended setting_recorded
    ticket_begun ticket_claimed ticket_closed tree_seen user_answered user_notified work_undone
"""
ACTIONS = """
    branch_off check_base clean_up find_forge find_verify_skills follow_end follow_merge
    follow_place follow_poll follow_push follow_reply follow_retry follow_sync make_worktree
    merge pin_base publish_review put_back read_fix rebase recheck retire_worktree review_setup
    ship_glance ship_look ship_open ship_push survey_checkout tracker_apply tracker_read
    check_final check_start set_aside
"""
ANSWERS = """
    action:resume blocked:resume cleanup:approve cleanup:decline declined:resume
    declined-split:resume escalation:approve escalation:decide escalation:decline failed:resume
    findings:decide findings:stop follow-cap:resume forge:decide forge-down:resume gate:approve
    gate:decline merge:approve merge:decline merge-dropped:resume needs:resume
    needs-human:approve needs-human:decline plan-edit:approve plan-edit:decline
    preapprove:approve preapprove:decline protected:approve protected:decline publish:approve
    question:resume rebase-cap:resume red-base:approve red-base:decline red-base-declined:resume
    review-failed:resume review-skill:decide ship:approve ship:decide ship:decline skip:skip
    split:approve split:decline stale:approve stale:decide tracker:approve tracker:decide
    unasked:decide unasked:stop verify-cap:resume waiver:waive worktree-gone:resume
"""
REQUESTS = """
    action blocked budget cleanup declined declined-split escalation failed findings follow-cap
    follow-quiet forge forge-down gate merge merge-dropped merge-failed needs needs-human
    plan-edit policy preapprove protected publish question rebase-cap red-base red-base-declined
    review-failed review-skill ship split stale tracker verify-cap worktree-gone
"""


def kept(type_=None):
    events = [event for journal in JOURNALS for event in events_of(journal)]
    return [event for event in events if type_ in (None, event["type"])]


def recordings():
    return {path: json.loads(path.with_suffix(".shown.json").read_bytes()) for path in JOURNALS}


def test_every_type_of_event_is_kept():
    types = {event["type"] for event in kept()}
    assert types >= set(EVENTS.split())
    assert types == set(event_shapes()), "add a journal with the new event to tests/released/"


def test_every_action_is_kept():
    assert {event["name"] for event in kept("action_ended")} >= set(ACTIONS.split())


def test_every_request_and_the_listed_answers_are_kept():
    answers = kept("user_answered")
    assert {f"{each['reason']}:{each['verb']}" for each in answers} >= set(ANSWERS.split())
    reasons = {each["reason"] for each in answers}
    for recorded in recordings().values():
        for requests in (recorded["status"].get("requests", ()), *recorded["asked"].values()):
            reasons |= {request["reason"] for request in requests}
    assert reasons >= set(REQUESTS.split())


def test_every_ruling_of_a_review_is_kept():
    found = set()
    for journal, recorded in recordings().items():
        mode = events_of(journal)[0]["document"].get("mode", "supervised")
        ledger = recorded["ledger"]
        found |= {
            (mode, each[key]) for each in ledger["reviews"] for key in ("kind", "stop_reason")
        }
        found |= {(mode, "nit cap") for each in ledger["rounds"] if each["dropped_nits"]}
        found |= {(mode, "escalated") for each in ledger["findings"] if each["escalated"]}
    in_both = ("review", "clarity", "clean", "cap", "thrash", "nit cap")
    assert found >= {(mode, each) for mode in ("supervised", "unsupervised") for each in in_both}
    assert found >= {("supervised", "reviewer"), ("unsupervised", "escalated")}
