"""Telling tests, and the files that set up tests or lint, from other files by their paths alone."""

import re
from collections.abc import Callable
from functools import cache

from task_shepherd.globs import matcher

# Gitignore globs. The first also decide which fixes of a review need the user, so they are fixed.
TEST_GLOBS = """
    test/ tests/ __tests__/ spec/ test_*.* *_test.* *.test.* *.spec.* *_spec.* *Test.*
    *Tests.* tests.py test.* conftest.py *.bats pytest.ini"""
_MORE_TESTS = """
    e2e/ cypress/ *.cy.* *.test-d.* *_tests.* tests.rs *.Tests/ androidTest/ *.feature
    testutil/ testutils/ test-utils/ test_utils/ test-helpers/ test_helpers/ __mocks__/"""
_TEST_DATA = """
    testdata/ test_data/ test-data/ __fixtures__/ __snapshots__/ *.snap *.ambr *.golden
    **/test*/**/fixtures/ **/__tests__/**/fixtures/ **/spec/**/fixtures/ **/test*/**/snapshots/"""
# Named like tests, but they only run them or describe something.
_NOT_TESTS = """
    !pytest.ini !**/.github/workflows/* !**/requirements/*.txt !**/requirements/*.in
    !*requirements*.txt !tsconfig*.json !/spec/**/*.md !/docs/**/*.md !/docs/**/*.rst"""

# Files that do nothing but set up tests or lint.
_OWN_SETUP = """
    conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml noxfile.py .coveragerc .flake8
    ruff.toml .ruff.toml mypy.ini .mypy.ini pyrightconfig.json pylintrc .pylintrc .importlinter
    sitecustomize.py usercustomize.py .pre-commit-config.y*ml lefthook.y*ml .husky/ .githooks/
    jest.config.* jest.setup.* vitest.config.* vitest.setup.* vitest.workspace.* setupTests.*
    .mocharc* mocha.opts karma.conf.* ava.config.* playwright.config.* cypress.config.*
    .c8rc* .nycrc* nyc.config.* .taprc eslint.config.* .eslintrc* .eslintignore
    eslint-suppressions.json biome.json biome.jsonc .oxlintrc.json .stylelintrc*
    stylelint.config.* .prettierignore .golangci.* staticcheck.conf clippy.toml .clippy.toml
    nextest.toml .rspec .rubocop*.yml phpunit.xml* phpstan*.neon* psalm.xml checkstyle*.xml
    detekt.yml junit-platform.properties *.runsettings .swiftlint.yml .clang-tidy .shellcheckrc
    codecov.y*ml .codecov.y*ml run[-_]tests.* runtests.* /test.sh **/scripts/test.sh
    **/scripts/test **/scripts/lint **/scripts/lint.sh"""
# Files that do so among other things.
_SHARED_SETUP = """
    pyproject.toml setup.cfg tox.ini tox.toml hatch.toml package.json deno.json deno.jsonc
    bunfig.toml tsconfig*.json vite.config.* Cargo.toml **/.cargo/config.toml composer.json
    [Mm]akefile GNUmakefile *.mk [Jj]ustfile Taskfile.y*ml Rakefile CMakeLists.txt pom.xml
    build.gradle build.gradle.kts **/.github/workflows/*.y*ml .gitlab-ci.y*ml"""


def is_test(path: str) -> bool:
    """Whether this is a test, or a helper, fixture or snapshot of one. A conftest.py is."""
    return _matches(path, TEST_GLOBS, _MORE_TESTS, _TEST_DATA, _NOT_TESTS)


def is_test_data(path: str) -> bool:
    """Whether this is a fixture or a snapshot: read by tests, whatever it looks like."""
    return _matches(path, _TEST_DATA)


def is_test_setup(path: str) -> bool:
    """Whether this file can configure tests or lint. It may do other things too."""
    return _matches(path, _OWN_SETUP, _SHARED_SETUP) and not is_test_data(path)


def is_shared_setup(path: str) -> bool:
    """Whether only parts of this file concern tests or lint, as in a pyproject.toml."""
    return _matches(path, _SHARED_SETUP) and not is_test_data(path)


def _matches(path: str, *globs: str) -> bool:
    # Compiling every glob would take a quarter of a turn, and few have their text in the path.
    possible = tuple(glob for glob, parts in _literals(globs) if all(p in path for p in parts))
    return bool(possible) and _matcher(possible)(path)


@cache
def _literals(globs: tuple[str, ...]) -> list[tuple[str, list[str]]]:
    """Each glob, with the pieces of text that any path it matches must hold."""
    return [(glob, re.split(r"\[[^]]*]|[*?/!]", glob)) for glob in " ".join(globs).split()]


@cache
def _matcher(globs: tuple[str, ...]) -> Callable[[str], bool]:
    return matcher(globs)
