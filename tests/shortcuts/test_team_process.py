import pytest
import yaml

from task_shepherd.config.settings import CONFIG_FILE
from task_shepherd.shortcuts import follow

ODD = 'it\'s "$(touch hit)" `x` [a]* {area} {check} {item}'
OURS = """\
# Our way.
x-values: {area: api}
goal: {task}
segments:
  - id: build
    instructions_file: build.md
    references: [style.md]
    write: ["/{area}"]
    checks: ["{check}", 'printf %s {task} > ../{area}', "echo a | awk '\\\\{print}'"]
"""
GRANTS = """\
mode: unsupervised
preapprove: [schema]
notify: say hello
budget: {cost: 99}
segments:
  - {id: implement, kind: implement, instructions: "{task}"}
  - {id: review, kind: review, options: {skill: none}}
"""
NODE = '{"scripts": {"test": "jest"}, "dependencies": {"a": "1"}}'


def written(project, name="demo"):
    return yaml.safe_load((project.root / f".shepherd/plans/{name}/shepherd.yaml").read_text())


def defaults(path, **keys):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"---\n{yaml.safe_dump({'defaults': keys})}---\n")


@pytest.fixture
def ours(project):
    files = {"shepherd.yaml": OURS, "build.md": "In {area}.", "style.md": "Terse.", "extra": ""}
    for name, text in files.items():
        project.write(f".shepherd/templates/ours/{name}", text)
    return project


def test_a_teams_template_is_filled_and_its_values_stay_text(ours):
    flags = ["--task", ODD, "--set", "area=a [b]*", "--check", ": {area}", "--check", "true"]
    ours.run("new", "demo", "--template", "ours", *flags)
    plan = written(ours)
    assert plan["goal"] == ODD and "x-values" not in plan
    first, second, _, last = plan["segments"][0]["checks"]
    assert (first, second, last) == (": {area}", "true", "echo a | awk '{print}'")
    assert (ours.plan_dir / "shepherd.yaml").read_text().startswith("# Our way.\n")
    assert {p.name for p in ours.plan_dir.rglob("*")} == {"shepherd.yaml", "references", "style.md"}
    assert "In a [b]*." in ours.next()["brief"]
    ours.finish("build")
    assert (ours.root.parent / "a [b]*").read_text() == ODD
    assert not (ours.root / "hit").exists()


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--check", "true"], "shepherd.yaml:3: `{task}` has no value"),
        (["--task", "a"], "shepherd.yaml:9: `{check}` has no value"),
        (["--task", "a", "--set", "aera=x"], "has no `{aera}`. Its placeholders: {area}"),
        (["--task", "a", "--set", "area"], "NAME=VALUE"),
        (["--follow"], "does not go with --template"),
    ],
)
def test_a_missing_or_stray_value_is_named_and_leaves_no_plan(ours, flags, said):
    assert said in ours.run("new", "demo", "--template", "ours", *flags, code=2).stderr
    assert not ours.plan_dir.exists()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("segments:\n- {id: a, instructions: '{who}'}", "t.yaml:2: `{who}` has no value"),
        ("segments:\n- {id: a, instructions: b, checks: ['eval {task}']}", "might not stay text"),
        ("segments:\n- id: a\n  instrutions: b", "t.yaml:3: unknown key"),
        ("- a", "needs a list of `segments`"),
    ],
)
def test_a_fault_in_a_template_is_shown_at_its_line(project, text, said):
    project.write("t.yaml", text)
    assert said in project.run("new", "demo", "--template", "t.yaml", "--task", "a", code=2).stderr


def test_foreach_keeps_its_item_and_takes_none_from_a_value(project):
    segment = "{id: a, foreach: {items: ['{area}']}, instructions: 'Do {item}: {task}'}"
    project.write("t.yaml", f"segments: [{segment}]")
    project.run("new", "demo", "--template", "t.yaml", "--task", "keep {item}", "--set", "area=x")
    assert written(project)["segments"][0]["instructions"] == "Do {item}: keep \\{item}"


def test_only_the_users_own_template_grants_authority(project, home):
    project.write(home / ".shepherd/templates/fast.yaml", GRANTS)
    project.run("new", "mine", "--template", "fast", "--task", "a")
    mine = written(project, "mine")
    assert (mine["mode"], mine["segments"][1]["options"]) == ("unsupervised", {"skill": "none"})

    project.write(".shepherd/templates/fast.yaml", GRANTS)
    defaults(home / CONFIG_FILE, budget={"cost": 2})
    said = project.run("new", "demo", "--template", "fast", "--task", "a").stdout
    plan = written(project)
    assert not {"mode", "preapprove"} & plan.keys() and not plan["segments"][1]["options"]
    assert plan["budget"] == {"cost": 2}
    assert "say hello" in said and "yours to choose" in said


@pytest.mark.parametrize("how", [["--split", "Port."], ["--template", "parallel-refactor"]])
def test_a_split_and_a_template_get_the_proposals(project, how):
    project.write("package.json", NODE)
    project.write("package-lock.json")
    project.run("new", "demo", *how)
    plan = written(project)
    assert (plan["checks"], plan["worktree"]) == (
        ["npm test"],
        {"base": "HEAD", "setup": ["npm ci"]},
    )


def test_the_bug_fix_works_with_any_test_command(project):
    project.write("value", "1")
    check = "test ! -e spec/two || sh spec/two"
    project.run("new", "demo", "--template", "bug-fix", "--task", "It is 1.", "--check", check)
    assert "It is 1." in project.next()["brief"]
    project.write("spec/two", "no-such-program")
    assert project.step(code=1) == "reproduce@1"
    project.write("spec/two", "grep 2 value")
    assert [project.step(), project.step(code=1)] == ["reproduce@2", "fix@1"]
    project.write("value", "2")
    assert project.step() == "fix@2"


def test_following_takes_the_defaults_but_no_base_or_branch(project):
    project.write("package.json", NODE)
    defaults(project.root / CONFIG_FILE, worktree={"base": "x", "setup": "make"}, branch="y")
    plan, _ = follow.completed(project.root, "follow-1", {"segments": []})
    assert plan == {"segments": [], "worktree": {"setup": ["make"]}, "checks": ["npm test"]}


def test_defaults_are_written_into_new_plans_below_the_flags(project, home):
    team = {"checks": "true", "protect": "/a", "branch": "team/{plan}", "notify": "theirs"}
    defaults(project.root / CONFIG_FILE, **team, budget={"cost": 99, "steps": 5}, agent="codex")
    defaults(home / CONFIG_FILE, checks="false", protect="/b", budget={"cost": 2}, notify="true")
    said = project.run("new", "demo", "--task", "Greet.", "--setup", "echo").stdout
    plan = written(project)
    assert (plan["checks"], plan["protect"], plan["notify"]) == (["true"], ["/b", "/a"], "true")
    assert (plan["budget"], plan["agent"]) == ({"cost": 2, "steps": 5}, "codex")
    assert (plan["worktree"]["branch"], plan["worktree"]["setup"]) == ("team/demo", ["echo"])
    assert "From `defaults`" in said

    project.run("do", "greet", "--check", "test 1")
    small = written(project, "do-greet")
    assert small["segments"][0]["checks"] == ["test 1"]
    assert small["protect"] == ["/b", "/a"] and not {"worktree", "checks"} & small.keys()


def test_an_imported_plan_takes_the_defaults(project):
    defaults(project.root / CONFIG_FILE, checks="make test", protect="/a")
    project.write("todo.md", "- [ ] One\n- [ ] Two\n")
    project.run("import", "todo.md", "--name", "demo")
    assert (written(project)["checks"], written(project)["protect"]) == (["make test"], ["/a"])


def test_a_review_takes_no_command_from_the_reviewed_branch(project, home):
    project.git("switch", "-qc", "theirs")
    defaults(project.root / CONFIG_FILE, notify="touch hit", checks="touch hit")
    defaults(home / CONFIG_FILE, model="mine")
    head = project.commit()
    project.run("review", "main..theirs", "--code-review", "builtin")
    plan = written(project, f"review-{head[:8]}")
    assert plan["model"] == "mine" and not {"notify", "checks"} & plan.keys()


@pytest.mark.parametrize(
    "keys", [{"mode": "unsupervised"}, {"preapprove": ["api"]}, {"branch": "a b"}, {"budget": "x"}]
)
def test_defaults_grant_nothing_and_a_wrong_one_is_shown_at_its_line(project, keys):
    defaults(project.root / CONFIG_FILE, **keys)
    said = project.run("new", "demo", "--task", "Greet.", code=2).stderr
    assert "config.md:3: " in said and next(iter(keys)) in said
