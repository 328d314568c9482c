import shutil
import subprocess
import sys

import pytest


def refused(project, code=1):
    return project.finish(project.next()["ticket"], code=code).stdout


@pytest.fixture(params=["git", "no git", "ignored by an outer repository"])
def anywhere(request, folder):
    if request.param != "no git":
        outer = folder.root if request.param == "git" else folder.root.parent
        folder.git("init", "-q", cwd=outer)
        (outer / ".gitignore").write_text("a project/\n")
    for path in ("src/app.py", "tests/test_app.py", "notes.txt"):
        folder.write(path, "x = 1\n")
    segment = {"id": "one", "write": ["src/**", "tests/**"], "protect": ["tests/**"]}
    folder.name = str(folder.plan(segment | {"on_error": {"retries": 9}}, "two", workdir="../.."))
    if request.param != "no git":
        folder.commit(cwd=outer)
    return folder


def test_guards_see_edits_additions_deletions_and_renames_through_retries(anywhere):
    anywhere.next()
    anywhere.write("tests/test_app.py", "x = 2\n")
    anywhere.write("elsewhere/new é.txt")
    (anywhere.root / "notes.txt").rename(anywhere.root / "src/notes.txt")
    for _ in range(2):
        said = refused(anywhere)
        assert "Protected, but changed: tests/test_app.py\n" in said
        assert "Outside `write`, but changed: elsewhere/new é.txt, notes.txt\n" in said
    anywhere.write("tests/test_app.py", "x = 1\n")
    anywhere.write("notes.txt", "x = 1\n")
    shutil.rmtree(anywhere.root / "elsewhere")
    assert anywhere.step() == "one@3"


def test_guards_need_nothing_but_the_journal(anywhere):
    anywhere.next()
    shutil.rmtree(anywhere.root / "shepherds/demo/.run")
    anywhere.write("notes.txt", "changed\n")
    assert "notes.txt" in refused(anywhere)


def test_honest_work_passes_with_bytecode_caches_and_what_was_dirty(project):
    project.write(".gitignore", "build/\n")
    project.write("tests/helper.py", "x = 1\n")
    check = (
        f"cd tests && '{sys.executable}' -c 'import helper' && mkdir ../build && touch ../build/a"
    )
    project.plan({"id": "one", "write": ["src/**"], "protect": ["tests/**"], "checks": check})
    project.commit()
    project.write("README.md", "dirty before\n")
    project.write("scratch.txt")
    project.next()
    project.write("src/app.py")
    project.write(".pytest_cache/v/cache")
    project.commit("all of it, the dirty files too")
    project.finish("one@1")
    assert list(project.root.glob("tests/__pycache__/*.pyc"))


@pytest.mark.parametrize(
    "script",
    [
        "echo x > README.md; git commit -qam sneak",
        "echo x > README.md; git commit -qam sneak; git show HEAD~:README.md > README.md",
        "git update-index --assume-unchanged README.md; echo x > README.md",
        "cp -p README.md ../was; echo 'A pr0ject.' > README.md; touch -r ../was README.md",
        "chmod +x README.md",
        "mkdir -p .git/info; echo README.x >> .git/info/exclude; touch README.x",
        "mkdir README.d; echo '*' > README.d/.gitignore",
    ],
)
def test_git_cannot_hide_a_change(project, script):
    project.plan({"id": "one", "write": ["src/**"]})
    project.next()
    subprocess.run(["bash", "-ec", script], cwd=project.root, check=True)
    assert "Outside `write`, but changed: README." in refused(project)


def test_an_ignored_file_counts_only_where_protect_names_it(project):
    project.write(".gitignore", ".env*\n")
    project.write(".env", "A=1\n")
    project.plan({"id": "one", "write": []}, {"id": "two", "protect": [".env", ".env.*"]})
    project.next()
    project.write(".env", "A=2\n")
    project.finish("one")
    project.next()
    project.write(".env.local")
    project.write(".env", "A=3\n")
    assert "Protected, but changed: .env\n" in refused(project)


def test_globs_are_from_the_workdir_and_outside_it_is_outside_write(project):
    project.write("app/main.py")
    project.plan({"id": "one", "write": ["*.py"]}, workdir="../../app")
    project.next()
    project.write("app/main.py", "changed\n")
    project.write("lib.py")
    assert "Outside `write`, but changed: ../lib.py\n" in refused(project)


def test_a_protected_file_changed_while_blocked_is_a_request_and_spends_nothing(project):
    project.write("target.txt", "99\n")
    project.plan({"id": "one", "protect": ["target.txt"], "checks": "grep -x 90 target.txt"})
    project.step("--status", "blocked", "--note", "Out of reach.")
    project.write("target.txt", "95\n")
    stale = project.next()["requests"][0]
    assert "95" in stale["text"]
    project.write("target.txt", "90\n")
    project.user("approve", stale["id"], code=3)
    project.user("resume")
    assert project.next()["reason"] == "protected"
    project.approve()
    assert "attempt 2 of 4" in project.next()["brief"]
    project.finish("one@2")


def test_a_change_between_segments_waits_until_it_is_put_back(project):
    project.plan("one", "two", protect=["README.md"])
    project.step()
    project.write("README.md", "changed\n")
    assert project.next()["state"] == "waiting"
    project.user("decline")
    assert project.next()["state"] == "blocked"
    project.git("checkout", "README.md")
    assert project.next()["ticket"] == "two@1"


def test_a_failed_segment_does_not_hand_its_tampering_on(project):
    project.plan({"id": "one", "on_error": "continue"}, "two", protect=["README.md"])
    project.next()
    project.write("README.md", "changed\n")
    project.finish("one", code=1)
    assert project.next()["reason"] == "protected"
