from task_shepherd.driver.turn import _named_folders
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.store import Store


def test_a_file_reference_opens_its_folder_to_the_agent_and_a_url_opens_none(project):
    spec = project.write("docs/spec.md")
    url = "https://example.com/../../../../private/key"
    plan = PlanDir.at(project.plan({"id": "a", "references": ["../../docs/spec.md", url]}))
    project.next()
    state = Store(plan).read()
    assert _named_folders(plan, state, state.tickets[0]) == [plan.path, spec.parent]
