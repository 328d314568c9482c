"""Open the pull request with the approved text, or adopt the one that is there."""

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.engine.kinds.ship import Ship
from task_shepherd.forges import posted
from task_shepherd.pulls.acting import remote_action
from task_shepherd.pulls.sites import forge_of


@remote_action(Ship)
def perform(context: ActionContext, ship: Ship) -> Facts:
    forge, approved = forge_of(ship.site), ship.approved
    key = ship.key(approved["commit"])
    for pull in forge.pulls_from(approved["branch"]):
        if pull.state == "open" or posted.key_in(pull.body) == key:
            break
    else:
        body = posted.signed(approved["body"], key)
        pull = forge.open_pull(approved["branch"], approved["into"], approved["title"], body)
    return {"pull": {"number": pull.number, "url": pull.url}}
