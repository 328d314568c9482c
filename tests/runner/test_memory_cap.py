"""Large files and many jobs, with the address space capped."""

import os
import resource
import sys
import threading
import tracemalloc

import pytest

from task_shepherd.driver.threads import start_thread
from task_shepherd.errors import BadInput
from task_shepherd.system.git import diffs, patches

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")


def capped(project, *args):
    """The exit code and the output."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))

    process = project.start(*args, preexec_fn=cap)
    output = "".join(process.communicate(timeout=200))
    return process.returncode, output


@on_linux
@pytest.mark.process
@pytest.mark.parametrize("name", ["shepherd.yaml", "one.md"])
def test_a_file_that_outgrows_the_limit_under_way_is_refused_unread(folder, name):
    folder.write("shepherds/demo/one.md")
    folder.plan({"id": "one", "instructions_file": "one.md"})
    folder.next()
    os.truncate(folder.plan_dir / name, 3 * 2**30)
    code, output = capped(folder, "next", "demo")
    assert code == 2
    assert "limit of 5 MB" in output


@on_linux
@pytest.mark.process
def test_eight_agents_run_at_once(folder, tmp_path):
    folder.plan(*({"id": f"s{n}", "needs": [], "write": []} for n in range(8)))
    (here := tmp_path / "here").mkdir()
    agent = (
        f'cd "{here}"; touch "$SHEPHERD_TICKET"; until [ $(ls | wc -l) = 8 ]; do sleep 0.1; done; '
        """echo '{"status": "done"}'"""
    )
    code, output = capped(folder, "run", "demo", "--jobs", "8", "--agent-cmd", agent)
    assert code == 0, output


def test_a_refused_thread_names_the_limits(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    with pytest.raises(BadInput, match=r"--jobs.*ulimit -v"):
        start_thread(print)


@pytest.mark.parametrize("where", ["committed", "checkout", "untracked"])
def test_a_patch_names_large_files_without_holding_them(project, monkeypatch, where):
    monkeypatch.setattr(patches, "LARGEST_COMPARED", 3 * 2**20)
    monkeypatch.setattr(patches, "MOST_OF_A_FILE", 2**12)
    contents = {
        "huge.bin": "\0" * 2**22,
        "huge.txt": "x" * 2**22,
        "late.bin": "x" * 2**21 + "\0",
        "long.txt": "y" * 2**21,
        "small.txt": "in plain sight\n",
    }
    project.write(".gitattributes", "* binary\n")
    for name in contents if where != "untracked" else ():
        project.write(name, "before\n")
    before = project.commit()
    for name, content in contents.items():
        project.write(name, content)
    after = project.commit() if where == "committed" else None
    tracemalloc.start()
    if where == "untracked":
        patch = "\n".join(diffs.new_file_patch(project.root, name) for name in contents)
    else:
        patch = diffs.text_patch(project.root, before, after, [])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20
    assert "b/huge.bin\n(binary)" in patch
    assert "b/late.bin\n(binary)" in patch
    assert "b/huge.txt\n(text of 4 MB: too large to compare" in patch
    assert "+yyy" in patch
    assert "more bytes of this file's diff are not shown" in patch
    assert "+in plain sight" in patch


def test_large_files_cannot_crowd_a_small_one_out_of_a_patch(project, monkeypatch):
    monkeypatch.setattr(patches, "MOST_OF_A_PATCH", 2**14)
    before = project.commit()
    for name in "abc":
        project.write(name, f"{name}\n" * 2**14)
    project.write("z", "in plain sight\n")
    after = project.commit()
    for patch in (
        diffs.text_patch(project.root, before, after, []),
        diffs.display_patch(project.root, before, after),
    ):
        assert len(patch) < 2**15
        assert "+in plain sight" in patch
