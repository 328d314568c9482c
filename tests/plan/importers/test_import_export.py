import json

import yaml

import import_samples as samples


def imported(project, file, *options):
    done = project.run("import", file, "--name", project.name, "--json", *options)
    return json.loads(done.stdout)


def test_an_imported_plan_goes_on_at_the_first_open_task(project):
    project.write("specs/004/spec.md")
    file = project.write("specs/004/tasks.md", samples.SPECKIT)
    report = imported(project, file, "--check", "test -f loan.py")
    assert (report["format"], report["tasks"], report["done"]) == ("speckit", 5, 2)
    turn = project.next()
    assert turn["segment"] == "T007"
    assert "specs/004/spec.md" in turn["brief"]
    assert "Add Fine" not in turn["brief"]
    project.finish("T007", code=1)
    project.write("loan.py")
    assert project.step() == "T007@2"
    assert file.read_text() == samples.SPECKIT


def test_what_was_mended_is_printed_and_kept_in_the_plan(project):
    file = project.write("tasks.md", samples.KIRO)
    assert "now 2-2" in project.run("import", file, "--name", "demo").stdout
    assert "now 2-2" in (project.plan_dir / "shepherd.yaml").read_text().partition("goal:")[0]
    project.run("validate", "demo")


def test_a_file_saved_on_windows_gives_the_same_plan(project):
    file = project.write("tasks.md", samples.SUPERPOWERS)
    imported(project, file)
    clean = (project.plan_dir / "shepherd.yaml").read_bytes()
    file.write_bytes(samples.SUPERPOWERS.replace("\n", "\r\n").encode("utf-8-sig"))
    project.name = "windows"
    imported(project, file)
    assert (project.plan_dir / "shepherd.yaml").read_bytes() == clean


def test_a_refused_import_changes_nothing(project):
    file = project.write("prd.json", samples.RALPH)
    assert "no tasks" in project.run("import", file, "--name=demo", "--from=kiro", code=2).stderr
    assert not project.plan_dir.exists()
    imported(project, file)
    before = (project.plan_dir / "shepherd.yaml").read_text()
    other = project.write("tasks.md", samples.KIRO)
    assert "exists" in project.run("import", other, "--name", "demo", code=2).stderr
    assert (project.plan_dir / "shepherd.yaml").read_text() == before


def test_an_export_has_a_packet_for_each_task_and_imports_again(project):
    api = {"id": "1.10", "title": "The API / v2", "role": "delegated-executor", "write": ["api/**"]}
    judge = {"id": "judge", "role": "reviewer", "criteria": ["No N+1"], "gate": "Now?"}
    project.plan({**api, "checks": ["make api"]}, judge, goal="Serve", protect=["api/spec.yaml"])
    report = project.json("export", "--to", "coord")
    plan = yaml.safe_load((project.root / ".coord/plan.yml").read_text())
    assert (plan["schema_version"], plan["goal"]) == (2, "Serve")
    assert plan["tasks"][0] == {
        "id": "1.10",
        "role": "delegated-executor",
        "slug": "the-api-v2",
        "task_packet": ".ai/task_001_the-api-v2.md",
        "description": "Do 1.10.",
        "depends_on": [],
        "files_in_scope": ["api/**"],
        "files_out_of_scope": ["api/spec.yaml"],
        "success_criteria": ["make api exits 0"],
    }
    packet = (project.root / ".ai/task_002_judge.md").read_text()
    assert all(text in packet for text in ("No N+1", "NEEDS_HUMAN", "## May write\n\nNothing."))
    assert report["notes"] == ["A gate is only a line in the packet: judge."]
    assert not project.journal.exists()

    project.name = "again"
    imported(project, ".coord/plan.yml")
    first, second = yaml.safe_load((project.plan_dir / "shepherd.yaml").read_text())["segments"]
    assert (first["id"], first["write"], second["needs"]) == ("1.10", ["api/**"], ["1.10"])


def test_an_export_keeps_the_file_that_it_replaces(project):
    project.plan("a")
    project.write(".coord/plan.yml", "mine\n")
    for _ in range(2):
        project.run("export", "demo", "--to", "coord")
    assert [file.read_text() for file in project.root.glob(".coord/*.bak*")] == ["mine\n"]
