"""The briefs of a review's steps."""

from task_shepherd.kinds.review.briefs import find, learn, respond
from task_shepherd.kinds.review.model.learn import LEARN
from task_shepherd.kinds.review.model.results import DECIDE, FIND, FIX, RECOMMEND

BRIEFS = {
    FIND.name: find.find,
    RECOMMEND.name: respond.recommend,
    DECIDE.name: respond.decide,
    FIX.name: respond.fix,
    LEARN.name: learn.learn,
}
