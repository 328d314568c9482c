"""The GraphQL that we send. Each connection is a template, to be asked again from a cursor."""

PULL = """id number url title body state isDraft isCrossRepository
    headRefOid headRefName baseRefName author { login }"""
ISSUE = "id number url title body"
_COMMENT = "id body viewerDidAuthor authorAssociation author { __typename login }"
_RUN = "workflowRun { databaseId event url workflow { id name } }"


def connection(field: str, selection: str, filters: str = "", after: str = "null") -> str:
    page = "pageInfo { hasNextPage endCursor }"
    return f"{field}(first: 100, after: {after} {filters}) {{ {page} nodes {{ {selection} }} }}"


SELECTIONS = {
    "comments": f"{_COMMENT} isMinimized",
    "reviews": f"{_COMMENT} isMinimized state",
    "reviewThreads": "id isResolved isOutdated path line originalLine "
    + connection("comments", f"{_COMMENT} isMinimized"),
    "checkSuites": f"id status conclusion {_RUN}",
    "contexts": f"""__typename
        ... on CheckRun {{
            id databaseId name status conclusion detailsUrl title checkSuite {{ {_RUN} }}
        }}
        ... on StatusContext {{ id context state targetUrl description createdAt }}""",
}


def first_page(field: str) -> str:
    return connection(field, SELECTIONS[field])


PROGRESS = f"""{PULL} mergeable mergeStateStatus reviewDecision isInMergeQueue
    {first_page("comments")} {first_page("reviews")} {first_page("reviewThreads")}
    commits(last: 1) {{ nodes {{ commit {{
        id oid {first_page("checkSuites")} statusCheckRollup {{ id {first_page("contexts")} }}
    }} }} }}"""


def in_repository(selection: str, variables: str = "") -> str:
    return f"""query($owner: String!, $name: String! {variables}) {{
        repository(owner: $owner, name: $name) {{ {selection} }}
    }}"""


def next_page(type_name: str, field: str) -> str:
    page = connection(field, SELECTIONS[field], after="$after")
    return (
        f"query($id: ID!, $after: String) {{ node(id: $id) {{ ... on {type_name} {{ {page} }} }} }}"
    )


def mutation(name: str, selection: str) -> str:
    input_type = f"{name[0].upper()}{name[1:]}Input"
    return f"mutation($input: {input_type}!) {{ {name}(input: $input) {{ {selection} }} }}"
