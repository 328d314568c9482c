"""The briefs of a review's steps."""

from task_shepherd.kinds.review.briefs import find, respond
from task_shepherd.kinds.review.model.results import DECIDE, FIND, FIX, RECOMMEND

BRIEFS = {
    FIND.name: find.find,
    RECOMMEND.name: respond.recommend,
    DECIDE.name: respond.decide,
    FIX.name: respond.fix,
}
