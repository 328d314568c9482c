"""`shepherd run --jobs N`."""

import pytest

pytestmark = pytest.mark.long

WRITES = 'echo "$SHEPHERD_TICKET" > "${SHEPHERD_TICKET%@*}.txt"'


def writer(name, *needs, **keys):
    return {"id": name, "needs": list(needs), "write": [f"{name}.txt"], **keys}


def all_have_started(count):
    return f'until test "$(wc -l < "$OUT/started")" -ge {count}; do sleep 0.05; done'


def test_a_diamond_runs_its_branches_at_once_and_merges_them(project, agent):
    both = ["test -f left.txt", "test -f right.txt"]
    left, right = writer("left", "top"), writer("right", "top")
    project.plan(writer("top"), left, right, writer("end", "left", "right", checks=both))
    project.commit()
    script = f"test $SHEPHERD_TICKET = top@1 || {all_have_started(3)}; {WRITES}; say done"

    branch = project.json("run", "--jobs", "4", *agent(script))["branch"]

    assert sorted(agent.started[1:3]) == ["left@1", "right@1"]
    merged = project.git("diff", "--name-only", "main", branch).split()
    assert merged == ["end.txt", "left.txt", "right.txt", "top.txt"]
    assert project.git("status", "--porcelain") == ""


def test_sixteen_writers_that_end_at_once_lose_nothing(project, agent):
    names = [f"s{number:02}" for number in range(16)]
    project.plan(*map(writer, names))
    script = f"{WRITES}; {all_have_started(16)}; say done"
    branch = project.json("run", "-j16", *agent(script))["branch"]
    assert project.git("diff", "--name-only", "main", branch).split() == [f"{n}.txt" for n in names]
    assert sorted(agent.started) == [f"{name}@1" for name in names]


def test_no_more_agents_run_than_there_are_jobs(folder, agent):
    folder.plan(*({"id": name, "needs": [], "write": []} for name in "abcde"))
    script = f"""
        mkdir "$OUT/running-$$"; {all_have_started(2)}; sleep 0.2
        ls "$OUT" | grep -c running >> "$OUT/counts"; rmdir "$OUT/running-$$"; say done
    """
    folder.run("run", "demo", "--jobs", "2", *agent(script))
    assert max(map(int, agent.read("counts").split())) <= 2
    assert len(agent.started) == 5


def test_a_segment_without_a_scope_runs_alone(folder, agent):
    folder.plan({"id": "a", "needs": []}, {"id": "b", "needs": []})
    script = 'mkdir "$OUT/only" && sleep 0.3 && rmdir "$OUT/only" && say done'
    folder.run("run", "demo", "--jobs", "2", *agent(script))
    assert agent.started == ["a@1", "b@1"]


def test_the_step_limit_holds_for_agents_that_start_together(folder, agent):
    folder.plan(*({"id": name, "needs": [], "write": []} for name in "abcde"), budget={"steps": 3})
    folder.run("run", "demo", "--jobs", "5", *agent(), code=3)
    assert len(agent.started) == 3


def test_other_branches_go_on_while_one_waits_for_the_user(project, agent):
    project.plan(writer("asks"), writer("works"), writer("later", "works"))
    script = f'test $SHEPHERD_TICKET = asks@1 && say blocked "Why?" || {{ {WRITES}; say done; }}'
    assert "Why?" in project.run("run", "demo", *agent(script), code=3).stdout
    assert project.states() == {"asks": "blocked", "works": "done", "later": "done"}
