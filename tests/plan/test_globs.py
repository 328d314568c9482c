from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from task_shepherd.plan.glob_overlap import common_paths, parse_glob
from task_shepherd.plan.model import plan_from
from task_shepherd.plan.overlap import overlaps

MEET = [
    ("src/**", "src/api/new.py"),
    ("*.py", "src/**"),
    ("*.py", "src"),
    ("*.py", "docs/"),
    ("*.py", "setup.py"),
    ("src", "src/a.py"),
    ("src/", "/src/a/b/**"),
    ("src/*", "src/api/deep/x.py"),
    ("src/a*.py", "src/*b.py"),
    ("src/*/models.py", "src/api/*.py"),
    ("src/**/test_*.py", "**/auth/*_login.py"),
    ("src/[a-m]*.py", "src/[k-z]*.py"),
    ("src/[!a].py", "src/[^b].py"),
    ("src/?.py", "src/é.py"),
    ("a.txt", "a.txt"),
    ("a.txt", "/a.txt"),
    ("a.py", "src/b/a.py"),
    ("build/", "app/build/out.js"),
    ("conf.d", "conf.d/site.ini"),
    ("lib/v1.2", "lib/v1.2/**"),
    (r"app/\[id\]/**", "app/*/page.tsx"),
    ("**", "Makefile"),
    ("**/*", "a/b"),
]
APART = [
    ("src/a/**", "src/b/**"),
    ("src/a/**", "src/ab/**"),
    ("a.txt", "b.txt"),
    ("a", "b"),
    ("a.py", "src/b/**"),
    ("README.md", "docs/*.md"),
    ("docs/", "src/"),
    ("*.py", "*.md"),
    ("*.py", "README.md"),
    ("*.py", "Makefile"),
    ("*.py", ".gitignore"),
    ("/*.py", "src/**"),
    ("src/*.py", "src/api/**"),
    ("src/**/*.py", "src/**/*.ts"),
    ("src/a*.py", "src/b*.py"),
    ("src/[a-m]*.py", "src/[n-z]*.py"),
    ("src/?.py", "src/ab.py"),
    ("src/**", "/src.py"),
]


def matches(glob, path):
    return GitIgnoreSpec.from_lines([glob]).match_file(path)


def reported(*scopes):
    segments = [{"id": str(n), "needs": [], "write": scope} for n, scope in enumerate(scopes)]
    return list(overlaps(plan_from({"segments": segments})))


@pytest.mark.parametrize(("first", "second"), MEET)
def test_an_overlap_comes_with_a_path_that_both_match(first, second):
    for one, other in ((first, second), (second, first)):
        [overlap] = reported([one], [other])
        assert matches(first, overlap.example)
        assert matches(second, overlap.example)


@pytest.mark.parametrize(("first", "second"), APART)
def test_scopes_that_people_mean_to_be_apart_are(first, second):
    assert reported([first], [second]) == reported([second], [first]) == []


FOLDERS = ["a", "b", "ab"]
PATHS = [
    "/".join((*folders, name))
    for depth in range(4)
    for folders in product(FOLDERS, repeat=depth)
    for name in [*FOLDERS, "a.c", "b.c", "ab.c", "a.h"]
]
folder = st.sampled_from([*FOLDERS, "*", "**", "a*", "*b", "?", "[ab]", "[!a]", "[a-b]?"])
last = folder | st.sampled_from(["a.c", "b.c", "*.c", "*.h", "a*.c", "?.*", "*b.c"])
globs = st.builds(
    lambda lead, folders, name, trail: lead + "/".join([*folders, name]) + trail,
    st.sampled_from(["", "/"]),
    st.lists(folder, max_size=2),
    last,
    st.sampled_from(["", "", "/"]),
).filter(lambda glob: not glob.endswith("**/"))


@settings(max_examples=300)
@given(globs, globs)
def test_agrees_with_pathspec(first, second):
    one, other = parse_glob(first), parse_glob(second)
    examples = common_paths(one, other)
    assert all(matches(first, path) and matches(second, path) for path in examples)
    # No folder here is named like a file, so only the reading of bare names departs from git's.
    specs = [GitIgnoreSpec.from_lines(["/" * bool(g.bare_name) + g.text]) for g in (one, other)]
    if any(all(spec.match_file(path) for spec in specs) for path in PATHS):
        assert examples


@settings(max_examples=60)
@given(st.lists(globs | st.sampled_from(sum(MEET + APART, ())), min_size=2, max_size=8))
def test_the_index_finds_what_trying_every_pair_finds(texts):
    expected = {
        (str(i), str(j))
        for (i, first), (j, second) in combinations(enumerate(texts), 2)
        if common_paths(parse_glob(first), parse_glob(second))
    }
    found = reported(*([text] for text in texts))
    assert sorted((overlap.first, overlap.second) for overlap in found) == sorted(expected)
