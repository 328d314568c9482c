"""What a fix's real diff holds that only the user may allow, whatever the agents declared."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from task_shepherd.globs import glob_fault, glob_problems, matcher
from task_shepherd.kinds.review.model.escalation import Category
from task_shepherd.runner.cautions.paths import TEST_GLOBS
from task_shepherd.system.git import diffs
from task_shepherd.system.git.files import file_at

# Gitignore globs by category. Those of `tests` say which files are tests.
GLOBS: dict[Category, str] = {
    "dependencies": """
        package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml
        bun.lockb deno.json .npmrc *.lock *.lockfile pyproject.toml setup.py setup.cfg Pipfile
        *requirements*.txt *requirements*.in **/requirements/*.txt constraints*.txt pylock*.toml
        environment.y*ml Cargo.toml go.mod go.sum go.work Gemfile *.gemspec composer.json pom.xml
        build.gradle* settings.gradle* libs.versions.toml build.sbt *.csproj *.fsproj
        packages.config packages.lock.json Directory.Packages.props mix.exs pubspec.yaml Podfile
        Package.swift Package.resolved conanfile.* vcpkg.json *.cabal stack.yaml .gitmodules""",
    "schema": """
        migrations/ migration/ migrate/ alembic/ *.prisma schema.sql schema.rb structure.sql
        *.ddl **/db/changelog/""",
    "infrastructure": """
        **/.github/workflows/ **/.github/actions/ .gitlab-ci.y*ml .gitlab/ci/ .circleci/ .ci/
        .buildkite/ .travis.yml .drone.yml Jenkinsfile azure-pipelines*.y*ml cloudbuild.y*ml
        bitbucket-pipelines.yml Dockerfile Dockerfile.* *.[Dd]ockerfile Containerfile
        .dockerignore docker-compose*.y*ml compose.y*ml compose.*.y*ml .devcontainer/ *.tf
        *.tfvars k8s/ helm/ Chart.yaml kustomization.y*ml serverless.y*ml Procfile fly.toml
        /.agents/task-shepherd-config.md""",
    "api": "openapi*.y*ml openapi*.json swagger*.y*ml swagger*.json *.proto schema.graphql",
    "auth": "CODEOWNERS",
    "secrets": ".env .env.* !.env.example !.env.sample !.env.template *.pem *.key *.p12 id_rsa",
    "tests": TEST_GLOBS,
}

_TEST = re.compile(
    r"\bdef test|\bfunc Test|\bfunction test|(?<![\w.])(?:it|test|specify)(?:\.each\b|\s*\(| ['\"])"
    r"|@Test\b|@test\b|#\[(?:\w+::)?test\b|\[(?:Test|Fact|Theory|TestMethod)\]|\bTEST(?:_[FP])?\("
)
_ASSERTION = re.compile(
    r"(?i:(?<![a-z])assert)|\bexpect\s*[({]|\b(?:EXPECT|REQUIRE|CHECK)\w*\(|\.should\b|\braises\("
    r"|\brequire\.[A-Z]|\bt\.(?:Error|Fatal)"
)
_SKIP = re.compile(
    r"\.(?:skip\w*|xfail|importorskip|only|todo|Skip(?:f|Now)?)\b|@skip|\bSkipTest\b"
    r"|\bexpectedFailure\b|\bx(?:it|test|describe)\s*[('\"]|@(?:Disabled|Ignore)\b|#\[ignore\b"
    r"|\[Ignore\b|\bSkip\s*=|\bskip:\s*true|^\s*(?:skip|pending)\b(?!\s*=)|\bDISABLED_"
    r"|\bcollect_ignore|--deselect|--ignore\b|\bassert\s+(?:True|1)\s*$"
)
_Counted = Literal["tests", "assertions", "skips"]
_PATTERNS: dict[_Counted, re.Pattern[str]] = {
    "tests": _TEST,
    "assertions": _ASSERTION,
    "skips": _SKIP,
}
_WANTED: tuple[_Counted, ...] = ("tests", "assertions")
_COMMENT = re.compile(r"\s*(?:#(?!\[)|//|/\*|\*\s)")


class _Changed(NamedTuple):
    # Empty where the file was not there, or is no longer.
    old: str
    new: str


def sensitive(
    root: Path, before: str, after: str, more_globs: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    """The sensitive files that differ, by category, and for tests what happened to them."""
    changed = [_Changed(*each) for each in diffs.old_and_new_paths(root, before, after)]
    paths = sorted({path for each in changed for path in each if path})
    built_in: dict[str, list[str]] = {name: globs.split() for name, globs in GLOBS.items()}
    found = {}
    for name in {**built_in, **more_globs}:
        sound = [glob for glob in more_globs.get(name, ()) if not glob_fault(glob)]
        found[name] = list(filter(matcher([*built_in.get(name, ()), *sound]), paths))
    tests: Category = "tests"
    found[tests] = list(_weakened(root, before, after, changed, set(found[tests])))
    # An older journal may hold a malformed glob. What it was to guard is unknown, so ask.
    for name, globs in more_globs.items():
        found[name] += glob_problems(globs)
    return {name: items for name, items in found.items() if items}


def _weakened(
    root: Path, before: str, after: str, changed: list[_Changed], tests: set[str]
) -> Iterator[str]:
    """Say how tests got weaker. Counts are over the whole fix, so moving a test is no loss."""
    # Rust keeps its tests in the same file, after the code.
    files = [e for e in changed if tests.intersection(e) or (e.old or e.new).endswith(".rs")]
    growth = {}
    for each in files:
        still_a_test = each.old not in tests or each.new in tests
        growth[each] = _counts(root, after, each.new if still_a_test else "")
        growth[each].subtract(_counts(root, before, each.old))
    for each, grown in growth.items():
        lost = [k for k in _WANTED if grown[k] < 0 and _total(growth, k) < 0]
        if each.old in tests and not each.new:
            yield f"{each.old} (deleted)"
        elif lost:
            yield f"{each.old} (fewer {' and '.join(lost)})"
        elif grown["skips"] > 0:
            yield f"{each.new} (tests skipped)"
        elif each.old in tests and _is_renamed_away(each, tests):
            yield f"{each.old} (renamed to {each.new})"


def _is_renamed_away(changed: _Changed, tests: set[str]) -> bool:
    """Whether no test runner would collect its new name, such as `test_a.py.off`."""
    old, new = Path(changed.old), Path(changed.new)
    was_named, is_named = (bool(re.search("(?i)test|spec", each.name)) for each in (old, new))
    return changed.new not in tests or old.suffix != new.suffix or (was_named and not is_named)


def _total(growth: Mapping[_Changed, Counter[_Counted]], what: _Counted) -> int:
    return sum(each[what] for each in growth.values())


def _counts(root: Path, commit: str, path: str) -> Counter[_Counted]:
    text = (file_at(root, commit, path) if path else None) or ""
    if path.endswith(".rs"):
        text = "".join(re.split(r"(#\[(?:cfg\(test\)|(?:\w+::)?test)\])", text, maxsplit=1)[1:])
    code = [line for line in text.splitlines() if not _COMMENT.match(line)]
    return Counter({k: sum(len(p.findall(line)) for line in code) for k, p in _PATTERNS.items()})
