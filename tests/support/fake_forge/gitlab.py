"""GitLab's REST API, with its paging headers and its quick actions."""

import re
import zlib
from urllib.parse import quote

from fake_forge.world import ACCOUNT, FORK, Note, Refusal

_STATUSES = {"passed": "success", "cancelled": "canceled"}
_PROJECT_ID, _STRANGERS_ID, _FORK_ID = 7, 8, 9
_OWN_FORK = f"projects/(?:{quote(FORK, safe='')}|{_FORK_ID})"


def _user(login):
    return {"id": zlib.crc32(login.encode()), "username": login}


class GitLab:
    name = "gitlab"
    program = "glab"
    path = "acme/tools/shop"
    head_ref = "refs/merge-requests/{}/head"

    def __init__(self, world, port):
        self.world, self.host = world, f"127.0.0.1:{port}"
        self.settings = {
            "GITLAB_HOST": self.host,
            "API_PROTOCOL": "http",
            "GITLAB_TOKEN": "made-up",
            "GLAB_SEND_TELEMETRY": "false",
        }
        # The commit on which the pipeline shown ran, if that is not the head.
        self.pipeline_commit = None
        # Downstream pipelines that this account may not read, by their keys in `World.jobs`.
        self.hidden_pipelines = set()
        self._objections = set()

    def answer(self, method, path, query, body):
        if path.rstrip("/") == "/api/graphql":
            return self._request_changes(body["variables"]), {}
        rest = re.sub(
            f"^/api/v4/(projects/({quote(self.path, safe='')}|{_PROJECT_ID})/?)?", "", path
        )
        for pattern, respond in self._routes(query, body).items():
            if found := re.fullmatch(pattern.replace("#", r"(\w+)"), f"{method} {rest}".strip()):
                answer = respond(*found.groups())
                return self._page(answer, query) if isinstance(answer, list) else (answer, {})
        raise Refusal(404, "404 Not Found")

    def _page(self, records, query):
        size, page = min(100, int(query.get("per_page", 20))), int(query.get("page", 1))
        more = page * size < len(records)
        return records[(page - 1) * size : page * size], {"X-Next-Page": page + 1 if more else ""}

    def _routes(self, query, body):
        world, pull, issue = self.world, self._find_pull, self._find_issue
        return {
            "GET": self._project,
            f"GET projects/{_STRANGERS_ID}": lambda: {"path_with_namespace": "stranger/shop"},
            f"GET {_OWN_FORK}": self._fork,
            f"GET {_OWN_FORK}/(?:merge_requests|issues)": list,
            f"POST {_OWN_FORK}/merge_requests": lambda: self._create_pull(world.fork, **body),
            "GET users": lambda: [
                _user(login)
                for login in (*world.members, *world.guests, "stranger")
                if query.get("username", login).lower() == login
            ],
            "GET user": lambda: _user(ACCOUNT),
            "GET members/all/#": self._member,
            "GET merge_requests": lambda: self._pulls(**query),
            "POST merge_requests": lambda: self._create_pull(None, **body),
            "GET merge_requests/#": lambda n: self._pull(pull(n)),
            "GET merge_requests/#/discussions": lambda n: self._discussions(pull(n)),
            "GET merge_requests/#/reviewers": lambda n: self._reviewers(pull(n)),
            "GET merge_requests/#/approvals": lambda n: self._approvals(pull(n)),
            "POST merge_requests/#/notes": lambda n: self._comment(pull(n), **body),
            "POST merge_requests/#/discussions/#/notes": lambda n, t: self._reply(n, t, **body),
            "PUT merge_requests/#/discussions/#": lambda n, t: self._resolve(n, t, **body),
            "PUT merge_requests/#": lambda n: self._retarget(pull(n), **body),
            "PUT merge_requests/#/merge": lambda n: self._merge(pull(n), **body),
            "GET merge_trains/merge_requests/#": lambda n: self._car(pull(n)),
            "POST merge_trains/merge_requests/#": lambda n: self._join_train(pull(n), **body),
            "GET pipelines/#/jobs": lambda n: self._jobs(n, triggers=False),
            "GET pipelines/#/bridges": lambda n: self._jobs(n, triggers=True),
            "GET jobs/#/trace": lambda n: self._found(
                None if world.job(n).triggers else world.job(n).log
            ),
            "POST jobs/#/retry": self._retry,
            "GET issues": lambda: self._issues(**query),
            "POST issues": lambda: self._issue(
                world.open_issue(
                    body["title"],
                    self._acted_on(body["description"]),
                    filter(None, body.get("labels", "").split(",")),
                )
            ),
            "GET labels": lambda: [{"name": n, "description": d} for n, d in world.labels.items()],
            "GET issues/#": lambda n: self._issue(issue(n)),
            "PUT issues/#": lambda n: self._edit_issue(issue(n), **body),
            "GET issues/#/notes": lambda n: [self._note(note) for note in issue(n).notes],
            "POST issues/#/notes": lambda n: self._comment(issue(n), **body),
        }

    def _acted_on(self, text):
        for action in re.findall(r"^/([a-z_]+)(?: .*)?$", text.replace("\r", ""), re.M | re.I):
            self.world.wrote("quick action", action)
        return text

    def _find_pull(self, number):
        return self._found(self.world.pulls.get(int(number)))

    def _find_issue(self, number):
        return self._found(self.world.issues.get(int(number)))

    def _find_thread(self, number, thread_id):
        threads = self._find_pull(number).threads
        return self._found(next((each for each in threads if f"d{each.id}" == thread_id), None))

    def _found(self, record):
        if record is None:
            raise Refusal(404, "404 Not found")
        return record

    def _project(self):
        methods, trains = self.world.methods, self.world.merge_queue
        squash = "always" if methods == ["squash"] else "default_off"
        return {
            "id": _PROJECT_ID,
            "default_branch": "main",
            "path_with_namespace": self.path,
            "squash_option": squash if "squash" in methods else "never",
            "merge_pipelines_enabled": trains,
            "merge_trains_enabled": trains,
        }

    def _fork(self):
        self._found(self.world.fork)
        own = {"id": _FORK_ID, "path_with_namespace": FORK, "default_branch": "main"}
        return {**own, "forked_from_project": self._project()}

    def _member(self, user_id):
        levels = dict.fromkeys(self.world.guests, 10) | dict.fromkeys(self.world.members, 30)
        members = (
            {**_user(who), "state": "active", "access_level": n} for who, n in levels.items()
        )
        return self._found(next((user for user in members if user["id"] == int(user_id)), None))

    def _create_pull(self, fork, source_branch, target_branch, title, description, **more):
        if fork and more.get("target_project_id") != _PROJECT_ID:
            raise Refusal(422, "That would be a merge request within the fork")
        text, draft = self._acted_on(description), title.startswith("Draft:")
        pull = self.world.open_pull(source_branch, target_branch, title, text, fork, draft)
        return self._pull(pull)

    def _comment(self, subject, body, internal=False):
        verdict = "changes" if subject.number in self._objections else ""
        post = ("comment", subject.notes, subject.number, self._acted_on(body), verdict)
        return self._note(self.world.post(*post, internal=internal))

    def _reply(self, number, thread_id, body):
        thread = self._find_thread(number, thread_id)
        post = ("reply", thread.notes, thread.id, self._acted_on(body))
        return self._note(self.world.post(*post, internal=thread.notes[0].internal))

    def _resolve(self, number, thread_id, resolved):
        assert resolved is True
        self.world.resolve(self._find_thread(number, thread_id))
        return {"id": thread_id}

    def _request_changes(self, variables):
        own = self._find_pull(variables["iid"]).author == ACCOUNT
        if not own:
            self._objections.add(int(variables["iid"]))
        return {"data": {"mergeRequestRequestChanges": {"errors": ["Reviewer not found"] * own}}}

    def _merge(self, pull, sha, squash, queue=False):
        """It merges at once, whether or not the project has a merge train."""
        if not self.world.may_merge:
            raise Refusal(401, "401 Unauthorized")
        if self._project()["squash_option"] == ("never" if squash else "always"):
            raise Refusal(422, "The project's squash option does not allow that")
        self.world.merge(pull, sha, "squash" if squash else "merge", queue)
        return self._pull(pull)

    def _join_train(self, pull, sha, squash):
        if not self.world.merge_queue:
            raise Refusal(400, "Failed to merge")
        self._merge(pull, sha, squash, queue=True)
        return [self._car(pull)]

    def _car(self, pull):
        self._found(pull.queued or None)
        return {"status": "merged" if pull.state == "merged" else "fresh"}

    def _retry(self, job_id):
        job = self.world.job(job_id)
        self.world.retry(next(jobs for jobs in self.world.jobs.values() if job in jobs), [job])
        return {}

    def _retarget(self, pull, target_branch):
        self.world.retarget(pull, target_branch)
        return self._pull(pull)

    def _edit_issue(self, issue, title, description=None):
        self.world.edit_issue(issue, title, description and self._acted_on(description))
        return self._issue(issue)

    def _pulls(self, state=None, source_branch=None, sort="desc", **_page):
        pulls = [*self.world.pulls.values()][:: 1 if sort == "asc" else -1]
        records = [self._pull(pull) for pull in pulls if source_branch in (None, pull.branch)]
        return [record for record in records if state in (None, record["state"])]

    def _issues(self, state=None, scope=None, sort="desc", labels="", **_page):
        issues = [*self.world.issues.values()][:: 1 if sort == "asc" else -1]
        issues = [each for each in issues if not labels or {*labels.split(",")} <= {*each.labels}]
        records = [self._issue(each) for each in issues if not scope or each.author == ACCOUNT]
        return [record for record in records if state in (None, record["state"])]

    def _issue(self, record, folder="issues"):
        return {
            "id": 5000 + record.number,
            "iid": record.number,
            "web_url": f"http://{self.host}/{self.path}/-/{folder}/{record.number}",
            "title": record.title,
            "description": record.body or None,
            "state": "opened" if record.state == "open" else record.state,
            "author": _user(record.author),
            "confidential": getattr(record, "confidential", False),
        }

    def _pull(self, pull):
        fork = _FORK_ID if pull.fork == self.world.fork else _STRANGERS_ID
        return {
            **self._issue(pull, "merge_requests"),
            "sha": pull.head,
            "source_branch": pull.branch,
            "target_branch": pull.base,
            "source_project_id": fork if pull.fork else _PROJECT_ID,
            "target_project_id": _PROJECT_ID,
            "draft": pull.draft,
            "has_conflicts": pull.conflict,
            "merge_when_pipeline_succeeds": False,
            "user": {"can_merge": self.world.may_merge},
            "reviewers": [
                _user(login) for login, said in pull.verdicts.items() if said == "changes"
            ],
            "head_pipeline": self._pipeline(
                self.pipeline_commit or pull.head, self.head_ref.format(pull.number)
            ),
            "detailed_merge_status": self._merge_status(pull),
        }

    def _merge_status(self, pull):
        obstacles = {
            "not_open": pull.state != "open",
            "checking": pull.computing,
            "draft_status": pull.draft,
            "ci_must_pass": self.world.lacks_required_check(pull),
            "discussions_not_resolved": self.world.unresolved(pull),
            "not_approved": self.world.blocked(pull),
            "conflict": pull.conflict,
            "need_rebase": pull.behind,
        }
        return next((name for name, holds in obstacles.items() if holds), "mergeable")

    def _pipeline(self, commit, ref):
        if not (jobs := self.world.jobs[commit]):
            return None
        states = {job.state for job in jobs if not job.optional}
        worst = next(
            (s for s in ("running", "failed", "cancelled", "manual") if s in states), "passed"
        )
        return {
            "id": list(self.world.jobs).index(commit),
            "project_id": _PROJECT_ID,
            "sha": commit,
            "ref": ref,
            "status": _STATUSES.get(worst, worst),
            "web_url": f"http://{self.host}/pipelines",
        }

    def _jobs(self, pipeline, triggers):
        key, jobs = [*self.world.jobs.items()][int(pipeline)]
        if key in self.hidden_pipelines:
            raise Refusal(403, "403 Forbidden")
        return [self._job(job) for job in jobs if bool(job.triggers) == triggers]

    def _job(self, job):
        return {
            **(
                {"downstream_pipeline": self._pipeline(job.triggers, "child")}
                if job.triggers
                else {}
            ),
            "id": job.id,
            "name": job.name,
            "status": _STATUSES.get(job.state, job.state),
            "allow_failure": job.optional,
            "web_url": f"http://{self.host}/jobs/{job.id}",
        }

    def _reviewers(self, pull):
        states = {"changes": "requested_changes", "approved": "approved"}
        return [{"user": _user(who), "state": states[said]} for who, said in pull.verdicts.items()]

    def _approvals(self, pull):
        approvers = [who for who, said in pull.verdicts.items() if said == "approved"]
        return {
            "approved_by": [{"user": _user(login)} for login in approvers],
            "approvals_required": int(self.world.requires_approval),
            "approvals_left": int(self.world.blocked(pull)),
        }

    def _note(self, note, **fields):
        common = {"id": note.id, "body": note.body, "author": _user(note.author)}
        times = {
            "created_at": "2026-01-01T00:00:00.000Z",
            "updated_at": f"2026-01-0{1 + note.edited}T00:00:00.000Z",
        }
        kind = {"system": False, "resolvable": False, "internal": note.internal}
        return {**common, **times, **kind, **fields}

    def _discussions(self, pull):
        lone = [self._note(Note(pull.author, "added 1 commit", id=1), system=True)]
        lone += [self._note(note) for note in pull.notes if note.body]
        found = [
            {"id": f"d{note['id']}", "individual_note": True, "notes": [note]} for note in lone
        ]
        for thread in pull.threads:
            position = {"new_path": thread.path, "new_line": thread.line}
            state = {"resolvable": True, "resolved": thread.resolved, "position": position}
            notes = [self._note(note, **state) for note in thread.notes]
            found.append({"id": f"d{thread.id}", "individual_note": False, "notes": notes})
        return found
