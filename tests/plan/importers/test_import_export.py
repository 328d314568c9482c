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
        "checks": [{"run": "make api"}],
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


def test_an_export_comes_back_with_its_checks(project):
    slow = {"run": "grep -q 'a, b' notes.txt", "timeout": 30, "cache": False, "reruns": 2}
    first = {"id": "a", "checks": [slow, "make gone"], "criteria": ["make docs exits 0"]}
    project.plan(first, checks=["./lint"], prove=True)
    project.run("export", "demo", "--to", "coord")
    file = project.root / ".coord/plan.yml"
    file.write_text(file.read_text().replace("make gone exits 0", "It reads well"))
    project.name = "again"
    said = project.run("import", file, "--name", "again").stdout
    plan = yaml.safe_load((project.plan_dir / "shepherd.yaml").read_text())
    assert plan["segments"][0]["checks"] == ["./lint", slow]
    assert plan["segments"][0]["criteria"] == ["It reads well", "make docs exits 0"]
    assert plan["prove"] is True
    assert "will run as checks:\n  a: ./lint\n" in said
    assert "--take-checks to make them checks:\n  a: make docs\n" in said


def test_a_plan_on_standard_input_is_listed_and_its_long_text_is_a_reference(project):
    design = "## Design\n\n" + "Colours are tokens. " * 200
    text = f"# Dark\nKeep it plain.\n{design}\n## Step 1: Tokens\nMove.\n## Step 2: Toggle\nAdd.\n"
    said = project.run("import", "-", "--name", "demo", stdin=text).stdout
    assert "Imported 2 tasks (0 done)" in said
    assert "'Step' headings (format: headings):\n  [ ] 1  Tokens\n  [ ] 2  Toggle\n" in said
    brief = project.next()["brief"]
    assert "Keep it plain." in brief
    assert "Colours" not in brief
    assert "demo/background.md" in brief
    assert (project.plan_dir / "background.md").read_text() == design.strip() + "\n"


def test_a_folder_of_backlog_tasks_keeps_their_order(project):
    for name, more in (
        ("10", "dependencies: [BACK-2]"),
        ("2", ""),
        ("2.1", "parent_task_id: task-2"),
    ):
        front = f"id: task-{name}\ntitle: Do {name}\nstatus: To Do\nlabels: []\n{more}"
        project.write(f"tasks/task-{name}.md", f"---\n{front}\n---\n")
    project.write("tasks/readme.md", "About these.")
    report = imported(project, "tasks")
    assert [task["id"] for task in report["found"]] == ["task-2", "task-2.1", "task-10"]
    assert report["notes"] == ["Files that hold no task: readme.md."]
    assert project.next()["segment"] == "task-2.1"
