import json
import os

import pytest

from task_shepherd.config.settings import CONFIG_FILE, ensure_config, read_config, set_keys
from task_shepherd.config.skills import review_skills
from task_shepherd.errors import BadInput
from task_support import finding

SEGMENTS = [
    {"id": "implement", "kind": "implement", "instructions": "Add it."},
    {"id": "review", "kind": "review"},
    {"id": "clarity", "kind": "clarity"},
]


def install(folder, name, description="Reviews code.", body="Steps."):
    path = folder / "skills" / name / "SKILL.md"
    path.parent.mkdir(parents=True)
    path.write_text(f"---\nname: {name}\ndescription: {description}\n---\n{body}\n")
    return path


def test_the_questions_come_before_any_agent_and_every_way_of_answering_works(local, home):
    skill = install(home / ".claude", "deep-dive", body="Read it backwards.")
    install(home / ".claude", "deploy", "Ships a preview.")
    local.plan(*SEGMENTS)
    text = local.request()["text"]
    assert (
        "code review and the clarity review" in text
        and "deep-dive" in text
        and "deploy" not in text
    )
    assert "code-review:\n" in (home / CONFIG_FILE).read_text()
    assert not (local.root / ".agents").exists()

    local.decide("code-review=/missing")
    assert "`missing` is not installed" in local.request()["text"]
    local.decide("/missing, builtin, none", code=2)
    local.decide("code-review=deep-dive")
    assert "do the clarity review?" in local.request()["text"]
    local.run("config", "clarity-review", "none", code=3, env={**os.environ, "SHEPHERD_AGENT": "1"})
    local.run("config", "clarity-review", "none")

    local.change("implement@1", {"app.py": "0\n"})
    brief = local.find(round=1)["brief"]
    assert "Read it backwards." in brief and str(skill) in brief and "Correctness (`bug`)" in brief
    assert local.next()["outcome"] == "passed"
    assert read_config(local.root)[:2] == ("", "none")


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("builtin", ("", "")),
        ("Builtin, always", ("builtin", "builtin")),
        ("builtin and none for good", ("builtin", "none")),
    ],
)
def test_one_answer_settles_both_reviews_and_may_be_kept(local, said, kept):
    local.plan(*SEGMENTS)
    assert '"builtin always"' in local.request("review-skill")["choices"][1]["command"]
    local.decide(said)
    local.begin("implement")
    assert read_config(local.root)[:2] == kept


def test_a_skill_that_goes_missing_is_asked_for_again(local, home):
    skill = install(local.root / ".agents", "ours")
    local.write(CONFIG_FILE, "---\ncode-review: ours\nclarity-review: none\n---\n")
    local.up_to_review(review={"options": {}})
    local.round(1, finding("First"))
    skill.unlink()
    assert "`ours` is not installed" in local.request()["text"]
    local.write(CONFIG_FILE, "---\ncode-review: builtin\nclarity-review: none\n---\n")
    local.find(round=2)
    assert [each["skill"] for each in local.json("ledger")["rounds"]] == ["ours", "builtin"]


def test_a_broken_file_blocks_the_plan_with_its_line(local):
    local.write(CONFIG_FILE, "---\ncode-review: builtin\nhouse-rules: maybe\n---\n")
    local.plan(*SEGMENTS)
    assert "task-shepherd-config.md:3: `house-rules` must be" in local.request()["text"]


def test_the_file_is_made_where_the_skill_is_installed_and_the_project_wins(project, home):
    install(project.root / ".claude", "task-shepherd")
    assert ensure_config(project.root) == project.root / CONFIG_FILE
    (home / ".agents").mkdir()
    (home / CONFIG_FILE).write_text("---\ncode-review: none\n---\n")
    assert read_config(project.root).code_review == ""
    (project.root / CONFIG_FILE).unlink()
    assert read_config(project.root).code_review == "none"


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_keys_are_added_and_set_with_the_users_text_kept(project, mark, newline):
    def saved(text):
        return (mark + text.replace("\n", newline)).encode()

    path = project.write(CONFIG_FILE)
    notes = "---\nMy nötes\n\n---\ncode-review: an example\n"
    path.write_bytes(saved(f"---\n# ours\ncode-review: none  # why\nbots:\n- a\nmine: 1\n{notes}"))
    ensure_config(project.root)
    set_keys(project.root, {"code-review": "Builtin"})
    set_keys(project.root, {"bots": ""})
    assert path.read_bytes() == saved(
        f"---\n# ours\ncode-review: builtin  # why\nbots:\nmine: 1\nclarity-review:\n{notes}"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("---\ncode_review: builtin\n---\n", ":2: unknown key `code_review`. Did you mean"),
        ("---\ncode-review: builtin\n", ":1: the front matter has no end"),
        ("# Title\n\ncode-review: builtin\n", ":3: `code-review` is outside the front matter"),
        ("---\ncode-review: a\ncode-review: b\n---\n", ":3: "),
        ("---\n\ncode-review: two words\n---\n", ":3: `code-review` must be one skill's name"),
        ("---\nescalate: {shema: [x]}\n---\n", "Did you mean `schema`?"),
        ("---\rcode-review: builtin\r---\r", ":1: the lines end in CR alone"),
        ("---\n- builtin\n---\n", "must be lines of `key: value`"),
    ],
)
def test_a_mistake_is_named_and_the_file_is_kept(project, text, message):
    path = project.write(CONFIG_FILE, text)
    with pytest.raises(BadInput) as error:
        read_config(project.root)
    assert message in str(error.value)
    assert path.read_bytes() == text.encode()


def test_the_command_shows_and_sets(local, home):
    assert "(not there yet)" in local.run("config").stdout
    assert not (home / CONFIG_FILE).exists()
    local.run("config", "--code-review", "builtin", "--clarity-review", "nope", code=2)
    local.run("config", "forge", "svn", code=2)
    assert "Did you mean `house-rules`?" in local.run("config", "house-rule", "off", code=2).stderr
    for key, value in {"bots": "a[bot], b", "poll-idle": "1h", "house-rules": "off"}.items():
        local.run("config", key, value)
    shown = json.loads(local.run("config", "--json").stdout)
    assert [shown[key] for key in ("code-review", "bots", "poll-idle", "house-rules")] == [
        "",
        ["a[bot]", "b"],
        3600,
        False,
    ]
    local.run("config", "--project", "code-review", "none")
    assert local.run("config", "code-review").stdout == "none\n"


def test_skills_of_every_host_and_of_plugins_are_offered(project, home):
    install(project.root / ".codex", "simplify", "Makes it shorter.")
    install(home / ".agents", "broken-review", "a: b: [")
    install(home / ".claude/plugins/cache/market/kit/1.0", "audit")
    install(home / ".agents", "task-shepherd")
    assert review_skills(project.root) == ["broken-review", "kit:audit", "simplify"]
