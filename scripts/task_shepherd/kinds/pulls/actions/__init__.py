"""What the runner does on a remote and its forge."""

from task_shepherd.kinds.pulls.actions import follow, follow_round, posts, ship
from task_shepherd.kinds.pulls.actions.remote import find_forge, performs_remotely
from task_shepherd.kinds.pulls.model import follow_names
from task_shepherd.kinds.pulls.model.follow import Follow
from task_shepherd.kinds.pulls.model.publish import PUBLISH, Publish
from task_shepherd.kinds.pulls.model.remote import FIND_FORGE
from task_shepherd.kinds.pulls.model.ship import FIND_OFFER, OPEN_PULL, PUSH, WATCH_BRANCH, Ship
from task_shepherd.kinds.pulls.model.tracker import APPLY, READ_ISSUES, Tracker
from task_shepherd.runner.actions import performs

ACTIONS = dict(
    [
        performs(FIND_FORGE, find_forge),
        performs_remotely(FIND_OFFER, Ship, ship.find_offer),
        performs_remotely(WATCH_BRANCH, Ship, ship.watch_branch),
        performs_remotely(PUSH, Ship, ship.push),
        performs_remotely(OPEN_PULL, Ship, ship.open_pull),
        performs_remotely(follow_names.POLL, Follow, follow.poll),
        performs_remotely(follow_names.RETRY, Follow, follow.retry),
        performs_remotely(follow_names.MERGE, Follow, follow.merge),
        performs_remotely(follow_names.WIND_UP, Follow, follow.wind_up),
        performs_remotely(follow_names.PLACE, Follow, follow_round.place),
        performs_remotely(follow_names.SYNC, Follow, follow_round.sync),
        performs_remotely(follow_names.PUSH_FIXES, Follow, follow_round.push),
        performs_remotely(follow_names.REPLY, Follow, follow_round.reply),
        performs_remotely(READ_ISSUES, Tracker, posts.read_issues),
        performs_remotely(APPLY, Tracker, posts.apply),
        performs_remotely(PUBLISH, Publish, posts.publish_review),
    ]
)
