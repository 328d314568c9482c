"""The briefs of a review's steps."""

from task_shepherd.kinds.review.briefs import find, respond

BRIEFS = {
    "find": find.find,
    "recommend": respond.recommend,
    "decide": respond.decide,
    "fix": respond.fix,
}
