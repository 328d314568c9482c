"""The GraphQL that we send about one repository, with every connection read to its end."""

from typing import Any

from task_shepherd.forges.client import Client
from task_shepherd.forges.github.reading import Node
from task_shepherd.forges.model import ForgeError, Repository

PULL = """id number url title body state isDraft isCrossRepository
    headRefOid headRefName baseRefName author { login }"""
ISSUE = "id number url title body"
_COMMENT = """id body isMinimized lastEditedAt viewerDidAuthor authorAssociation
    author { __typename login }"""
_REQUIRED = "isRequired(pullRequestNumber: $number)"
_RUN = "workflowRun { databaseId event url workflow { id name } }"


def connection(field: str, selection: str, filters: str = "", after: str = "null") -> str:
    page = "pageInfo { hasNextPage endCursor }"
    return f"{field}(first: 100, after: {after} {filters}) {{ {page} nodes {{ {selection} }} }}"


SELECTIONS = {
    "comments": _COMMENT,
    "reviews": f"{_COMMENT} state authorCanPushToRepository",
    "reviewThreads": "id isResolved isOutdated path line originalLine "
    + connection("comments", f"{_COMMENT} state"),
    "checkSuites": f"id status conclusion {_RUN}",
    "contexts": f"""__typename
        ... on CheckRun {{
            id databaseId name status conclusion detailsUrl title {_REQUIRED}
            checkSuite {{ conclusion {_RUN} }}
        }}
        ... on StatusContext {{ id context state targetUrl description createdAt {_REQUIRED} }}""",
}


def first_page(field: str) -> str:
    return connection(field, SELECTIONS[field])


TALK = f"""{PULL} mergeable mergeStateStatus reviewDecision isInMergeQueue isMergeQueueEnabled
    repository {{
        viewerPermission viewerDefaultMergeMethod
        squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed
    }}
    {first_page("comments")} {first_page("reviews")} {first_page("reviewThreads")}"""
PROGRESS = f"""{TALK} commits(last: 1) {{ nodes {{ commit {{
    id oid {first_page("checkSuites")} statusCheckRollup {{ id {first_page("contexts")} }}
}} }} }}"""
TRUNK_CHECKS = """defaultBranchRef { target { ... on Commit {
    checkSuites(first: 1) { nodes { id } }
    statusCheckRollup { contexts(first: 1) { nodes { __typename } } }
} } }"""


def _in_repository(selection: str, variables: str = "") -> str:
    return f"""query($owner: String!, $name: String! {variables}) {{
        repository(owner: $owner, name: $name) {{ {selection} }}
    }}"""


def _next_page(type_name: str, field: str) -> str:
    draft_state = " state" if type_name == "PullRequestReviewThread" else ""
    page = connection(field, SELECTIONS[field] + draft_state, after="$after")
    number = "$number: Int!" if "$number" in page else ""
    return f"""query($id: ID!, $after: String {number}) {{
        node(id: $id) {{ ... on {type_name} {{ {page} }} }}
    }}"""


def _mutation(name: str, selection: str) -> str:
    input_type = f"{name[0].upper()}{name[1:]}Input"
    return f"mutation($input: {input_type}!) {{ {name}(input: $input) {{ {selection} }} }}"


class Api:
    def __init__(self, repository: Repository) -> None:
        self.client = Client("gh", {"GH_HOST": repository.host})
        owner, _, name = repository.path.partition("/")
        self._names = {"owner": owner, "name": name}

    def query(self, text: str, **variables: object) -> Any:
        body = {"query": text, "variables": variables}
        answer = self.client.send("POST", "graphql", body).json()
        if answer.get("errors") or not answer.get("data"):
            raise ForgeError(f"GitHub answered only in part: {answer.get('errors')}")
        return answer["data"]

    def mutate(self, name: str, selection: str = "clientMutationId", **fields: object) -> Any:
        return self.query(_mutation(name, selection), input=fields)[name]

    def repository(self, selection: str, declared: str = "", **variables: object) -> Any:
        text = _in_repository(selection, declared)
        return _present(self.query(text, **self._names, **variables)["repository"], "repository")

    def numbered(self, field: str, number: int, selection: str) -> Node:
        found = self.repository(
            f"{field}(number: $number) {{ {selection} }}", "$number: Int!", number=number
        )
        return _present(found[field], f"{field} {number}")

    def listing(
        self, field: str, selection: str, filters: str, declared: str = "", **variables: object
    ) -> list[Node]:
        text = connection(field, selection, filters, after="$after")
        nodes: list[Node] = []
        after = None
        while True:
            page = self.repository(text, f"$after: String {declared}", after=after, **variables)
            nodes += page[field]["nodes"]
            if not (after := _cursor(page[field], after)):
                return nodes

    def whole(self, parent: Node, type_name: str, field: str, **variables: object) -> list[Node]:
        """The nodes of a connection whose first page `parent` holds."""
        page, after = parent[field], None
        nodes = list(page["nodes"])
        while after := _cursor(page, after):
            text = _next_page(type_name, field)
            found = self.query(text, id=parent["id"], after=after, **variables)
            page = _present(found["node"], field)[field]
            nodes += page["nodes"]
        return nodes


def _cursor(page: Node, previous: str | None) -> str | None:
    if not page["pageInfo"]["hasNextPage"]:
        return None
    cursor: str | None = page["pageInfo"]["endCursor"]
    if cursor in (None, previous):
        raise ForgeError("GitHub announced another page, but gave no way to it.")
    return cursor


def _present(node: Node | None, what: str) -> Node:
    if node is None:
        raise ForgeError(f"GitHub has no such {what}, or this account may not see it.", 404)
    return node
