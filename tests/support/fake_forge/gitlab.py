"""GitLab's REST API, with its paging headers and its quick actions."""

import re
import zlib
from urllib.parse import quote

from fake_forge.world import ACCOUNT, Note, Refusal

_STATUSES = {"passed": "success"}
_PROJECT_ID, _FORK_ID = 7, 8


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
            "GET": lambda: {"default_branch": "main", "path_with_namespace": self.path},
            f"GET projects/{_FORK_ID}": lambda: {"path_with_namespace": "stranger/shop"},
            "GET user": lambda: _user(ACCOUNT),
            "GET members/all/#": self._member,
            "GET merge_requests": lambda: self._pulls(**query),
            "POST merge_requests": lambda: self._create_pull(**body),
            "GET merge_requests/#": lambda n: self._pull(pull(n)),
            "GET merge_requests/#/discussions": lambda n: self._discussions(pull(n)),
            "GET merge_requests/#/reviewers": lambda n: self._reviewers(pull(n)),
            "GET merge_requests/#/approvals": lambda n: self._approvals(pull(n)),
            "POST merge_requests/#/notes": lambda n: self._comment(pull(n), **body),
            "POST merge_requests/#/discussions/#/notes": lambda n, t: self._reply(n, t, **body),
            "PUT merge_requests/#/discussions/#": lambda n, t: self._resolve(n, t, **body),
            "PUT merge_requests/#/merge": lambda n: self._merge(pull(n), **body),
            "GET pipelines/#/jobs": lambda n: [
                self._job(j) for j in [*world.jobs.values()][int(n)]
            ],
            "GET jobs/#/trace": lambda job: world.job(job).log,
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

    def _member(self, user_id):
        members = (_user(login) for login in self.world.members)
        return self._found(next((user for user in members if user["id"] == int(user_id)), None))

    def _create_pull(self, source_branch, target_branch, title, description):
        text = self._acted_on(description)
        return self._pull(self.world.open_pull(source_branch, target_branch, title, text))

    def _comment(self, subject, body):
        verdict = "changes" if subject.number in self._objections else ""
        text = self._acted_on(body)
        return self._note(self.world.post("comment", subject.notes, subject.number, text, verdict))

    def _reply(self, number, thread_id, body):
        thread = self._find_thread(number, thread_id)
        return self._note(self.world.post("reply", thread.notes, thread.id, self._acted_on(body)))

    def _resolve(self, number, thread_id, resolved):
        assert resolved is True
        self.world.resolve(self._find_thread(number, thread_id))
        return {"id": thread_id}

    def _request_changes(self, variables):
        own = self._find_pull(variables["iid"]).author == ACCOUNT
        if not own:
            self._objections.add(int(variables["iid"]))
        return {"data": {"mergeRequestRequestChanges": {"errors": ["Reviewer not found"] * own}}}

    def _merge(self, pull, sha, squash):
        self.world.merge(pull, sha, "squash" if squash else "merge")
        return self._pull(pull)

    def _retry(self, job_id):
        job = self.world.job(job_id)
        self.world.retry(next(jobs for jobs in self.world.jobs.values() if job in jobs), [job])
        return {}

    def _edit_issue(self, issue, title, description):
        self.world.edit_issue(issue, title, self._acted_on(description))
        return self._issue(issue)

    def _pulls(self, state=None, source_branch=None, sort="desc", **_page):
        pulls = [*self.world.pulls.values()][:: 1 if sort == "asc" else -1]
        records = [self._pull(pull) for pull in pulls if source_branch in (None, pull.branch)]
        return [record for record in records if state in (None, record["state"])]

    def _issues(self, state=None, scope=None, sort="desc", **_page):
        issues = [*self.world.issues.values()][:: 1 if sort == "asc" else -1]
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
        }

    def _pull(self, pull):
        return {
            **self._issue(pull, "merge_requests"),
            "sha": pull.head,
            "source_branch": pull.branch,
            "target_branch": pull.base,
            "source_project_id": _FORK_ID if pull.fork else _PROJECT_ID,
            "target_project_id": _PROJECT_ID,
            "draft": pull.draft,
            "has_conflicts": pull.conflict,
            "merge_when_pipeline_succeeds": pull.queued,
            "reviewers": [
                _user(login) for login, said in pull.verdicts.items() if said == "changes"
            ],
            "head_pipeline": self._pipeline(self.pipeline_commit or pull.head, pull),
            "detailed_merge_status": self._merge_status(pull),
        }

    def _merge_status(self, pull):
        obstacles = {
            "not_open": pull.state != "open",
            "draft_status": pull.draft,
            "not_approved": self.world.blocked(pull),
            "conflict": pull.conflict,
            "need_rebase": pull.behind,
        }
        return next((name for name, holds in obstacles.items() if holds), "mergeable")

    def _pipeline(self, commit, pull):
        if not (jobs := self.world.jobs[commit]):
            return None
        states = {job.state for job in jobs if not job.optional}
        return {
            "id": list(self.world.jobs).index(commit),
            "project_id": _PROJECT_ID,
            "sha": commit,
            "ref": self.head_ref.format(pull.number),
            "status": next((s for s in ("running", "failed", "manual") if s in states), "success"),
            "web_url": f"http://{self.host}/pipelines",
        }

    def _job(self, job):
        return {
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
        return {"approved_by": [{"user": _user(login)} for login in approvers]}

    def _note(self, note, **fields):
        common = {"id": note.id, "body": note.body, "author": _user(note.author)}
        return {**common, "system": False, "resolvable": False, **fields}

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
