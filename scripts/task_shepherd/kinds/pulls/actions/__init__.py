"""What the runner does on a remote and its forge."""

from task_shepherd.kinds.pulls.actions import follow, follow_round, publish, remote, ship, tracker

ACTIONS = {
    "find_forge": remote.find_forge,
    "ship_look": ship.look,
    "ship_glance": ship.glance,
    "ship_push": ship.push,
    "ship_open": ship.open_pull,
    "follow_poll": follow.poll,
    "follow_retry": follow.retry,
    "follow_merge": follow.merge,
    "follow_end": follow.end,
    "follow_place": follow_round.place,
    "follow_sync": follow_round.sync,
    "follow_push": follow_round.push,
    "follow_reply": follow_round.reply,
    "tracker_read": tracker.read,
    "tracker_apply": tracker.apply,
    "publish_review": publish.publish_review,
}
