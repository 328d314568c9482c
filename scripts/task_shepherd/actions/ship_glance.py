"""See whether the branch has moved while the user is being asked about it."""

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.engine.kinds.ship import Ship
from task_shepherd.pulls.acting import checkout_of, remote_action
from task_shepherd.system.git import refs


@remote_action(Ship)
def perform(context: ActionContext, ship: Ship) -> Facts:
    assert ship.offer
    tip = refs.branch_tip(checkout_of(context), ship.offer.branch)
    return {"moved": True} if tip and tip != ship.offer.commit else {}
