"""Posting on a plan's threads. Each post has a key, so no job repeats what another has said."""

from collections.abc import Iterable

from task_shepherd.engine.events import StoredEvent
from task_shepherd.engine.requests import Request
from task_shepherd.engine.state import State
from task_shepherd.fleet import texts, threads
from task_shepherd.fleet.record import OWN_ISSUE, THE_JOB
from task_shepherd.fleet.threads import Talk, Thread, key_for
from task_shepherd.forges import posted
from task_shepherd.forges.model import Author, Comment, Forge
from task_shepherd.runner.steering import record_setting
from task_shepherd.runner.store import Store
from task_shepherd.text import one_line


def request_key(state: State, events: Iterable[StoredEvent], request_id: str) -> str:
    """A request that comes back after an answer has its old id, and is posted anew."""
    answers = sum(e["type"] == "user_answered" and e.get("request") == request_id for e in events)
    return key_for(state, "request", request_id, answers)


class Poster:
    """It reads the threads once. Make another to see what has been said since."""

    def __init__(self, forge: Forge, store: Store, name: str) -> None:
        self.forge, self.store, self.name = forge, store, name
        state = store.read()
        self.talk = Talk(state, threads.read(forge, threads.threads_of(state)))

    def key(self, *parts: object) -> str:
        return key_for(self.store.read(), *parts)

    def keys_of(self, requests: Iterable[Request]) -> dict[str, str]:
        state, events = self.store.read(), self.store.events()
        return {each.id: request_key(state, events, each.id) for each in requests}

    def ask(self, requests: Iterable[Request], remark: str = "") -> None:
        by_id = {each.id: each for each in requests}
        for request_id, key in self.keys_of(by_id.values()).items():
            self.post(key, texts.request(self.name, by_id[request_id], remark))

    def greet(self) -> None:
        """Only comments below one of the plan's posts are heard."""
        own = Thread(False, OWN_ISSUE.get(self.store.read()))
        for thread in list(self.talk.said):
            if thread != own and not self.talk.own_keys(thread):
                self.post(self.key("greeting", *thread), texts.greeting(self.name), thread)

    def post(self, key: str, text: str, thread: Thread | None = None) -> None:
        if key in self.talk.own_keys():
            return
        thread = thread or next(reversed(self.talk.said), None) or self._open_issue()
        body = posted.unread(text, key)
        if thread.is_pull:
            self.forge.comment(self.forge.pull(thread.number), body)
        else:
            self.forge.comment_on_issue(self.forge.issue(thread.number), body)
        self.talk.said[thread].append(Comment(key, Author(""), body, own_account=True))

    def _open_issue(self) -> Thread:
        key = self.key("issue", OWN_ISSUE.get(self.store.read()))
        # A job may have been lost between opening it and pushing its number.
        earlier = (e for e in self.forge.own_latest_issues() if posted.key_in(e.body) == key)
        title = posted.inert(f"Task Shepherd: {one_line(self.name)}")[: posted.LONGEST_DRAFT_TITLE]
        issue = next(earlier, None) or self.forge.open_issue(
            title, posted.unread(texts.greeting(self.name), key)
        )
        record_setting(self.store, OWN_ISSUE, issue.number, THE_JOB)
        self.talk = Talk(self.store.read(), {**self.talk.said, Thread(False, issue.number): []})
        return Thread(False, issue.number)
