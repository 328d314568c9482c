import json
import os
import resource
import subprocess

import pytest

from harness import SHEPHERD

SOUND = "segments: [{id: a, instructions: x}]\n"
BOMB = "x-0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"x-{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30)
)
PAST_A_LIMIT = {
    "5 MB": SOUND + "#" * 5 * 2**20,
    "10,000 segments": "segments:\n" + "- {id: a}\n" * 10_001,
    "50 levels": f"{SOUND}x-a: {'[' * 50}{']' * 50}",
    "50 levels of nesting": f"{SOUND}x-a: {'[' * 2**20}",
    "limit of 50": f"{SOUND}x-0: &a0 x\n"
    + "".join(f"x-{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 60)),
    "500,000 values": SOUND + BOMB,
    "25 MB": f"{SOUND}x-a: &a {'x' * 2**20}\nprotect: [{'*a, ' * 2000}]",
}


def test_errors_and_warnings_come_with_file_and_line(project):
    file = project.plan(text="gaol: x\nsegments:\n  - id: a\n    instructions: fix #12\n")
    file /= "shepherd.yaml"
    done = project.run("validate", "demo", "--json", code=2)
    assert f"{file}:1: unknown key `gaol`" in done.stderr and f"{file}:4: warning:" in done.stderr
    answer = json.loads(done.stdout)
    assert answer["valid"] is False
    assert [(e["file"], e["line"]) for e in answer["errors"]] == [(str(file), 1)]
    assert [warning["line"] for warning in answer["warnings"]] == [4]
    assert f"{file}:1: unknown key `gaol`" in project.run("next", "demo", code=2).stderr
    assert not project.journal.exists()


def test_warnings_alone_pass_and_nothing_is_recorded(project):
    plan = project.plan("a")
    said = project.run("validate", plan / "shepherd.yaml").stdout
    assert "neither checks nor criteria" in said and "is valid: 1 segment, 1 warning." in said
    assert "4 segments." in project.run("validate", "selftest").stdout
    assert [*plan.iterdir()] == [plan / "shepherd.yaml"] and not (
        project.root / ".shepherd"
    ).exists()


@pytest.mark.process
def test_any_script_in_text_and_paths_under_a_c_locale(project):
    plan = project.plan(
        {
            "id": "шаг",
            "instructions_file": "手順 1.md",
            "references": "données.md",
            "checks": "true",
        },
        name="план один",
    )
    (plan / "手順 1.md").write_bytes("\ufeffGröße ändern\r\n".encode())
    (plan / "données.md").touch()
    env = {**os.environ, "LC_ALL": "C", "LANG": "C"}
    assert project.json("validate", env=env, separately=True)["valid"]
    assert "Größe ändern" in project.run("next", project.name, env=env, separately=True).stdout


@pytest.mark.process
@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_past_a_limit_is_refused_in_little_memory_and_the_limit_is_named(folder, limit):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    file = folder.write("shepherd.yaml", PAST_A_LIMIT[limit])
    done = subprocess.run([SHEPHERD, "next", file], preexec_fn=cap, capture_output=True, text=True)
    assert done.returncode == 2 and limit in done.stderr, done.stderr


def test_fifty_levels_are_within_the_limit(errors):
    assert errors(f"{SOUND}x-a: {'[' * 49}{']' * 49}") == []


def test_one_instructions_file_counts_for_each_segment_that_uses_it(errors, tmp_path):
    (tmp_path / "long.md").write_text("x" * 2**20)
    segments = [{"id": n, "instructions_file": "long.md"} for n in range(100)]
    [(_, message)] = errors(json.dumps({"segments": segments}))
    assert "limit of 5 MB" in message
