import click

from task_shepherd.cli.options import Output, json_option, open_store
from task_shepherd.cli.steps import next_step
from task_shepherd.errors import BadInput
from task_shepherd.plan.find import project_root
from task_shepherd.plan.model import skill_name
from task_shepherd.runner.user import the_user
from task_shepherd.shortcuts.review import plan_for_range


@click.command("review")
@click.argument("span", default="", metavar="[BASE..HEAD]")
@click.option("--pr", "pulls", multiple=True, metavar="N", help="Review this pull request.")
@click.option("--all", "every_pull", is_flag=True, help="Review every open pull request.")
@click.option("--code-review", default="", metavar="SKILL", help="The skill for this review.")
@json_option
def command(
    span: str, pulls: tuple[str, ...], every_pull: bool, code_review: str, as_json: bool
) -> None:
    """Review a branch that someone else wrote, under its base's policy and house rules.

    Makes a plan with one step and begins it. The default is HEAD against the default branch.
    """
    if sum(map(bool, (span, pulls, every_pull))) > 1:
        raise BadInput("Give only one of BASE..HEAD, --pr and --all.")
    if code_review:
        the_user("review --code-review")
    skill = code_review and skill_name(code_review)
    output = _of_pulls(pulls, skill) if pulls or every_pull else _of_range(span, skill)
    output.print(as_json)


def _of_range(span: str, skill: str) -> Output:
    store = open_store(str(plan_for_range(project_root(), span, skill)))
    text, fields = next_step(store)
    return Output(f"Made the plan {store.plan.name}.\n\n{text}", fields)


def _of_pulls(pulls: tuple[str, ...], skill: str) -> Output:
    from task_shepherd.cli.pull_output import reviews_output
    from task_shepherd.shortcuts.review import pull_reviews

    return reviews_output(list(pull_reviews(project_root(), pulls, skill)))
