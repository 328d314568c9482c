"""Making the changes to the house rules that the user picked."""

from task_shepherd.kinds.review.change import project_of
from task_shepherd.kinds.review.model.learn import Changed, Picked
from task_shepherd.kinds.review.rules import add_rule, read_rules, retire_rule
from task_shepherd.runner.actions import ActionContext


def change_rules(context: ActionContext, picked: Picked) -> Changed:
    """Safe to do again. A rule is found by its text too, since the file may have been edited."""
    project, lines = project_of(context.plan, context.state), []
    for meant in picked.get("retire", ()):
        same = [each for each in read_rules(project) if each.text == meant["text"]]
        if same := [each for each in same if each.id == meant["id"]] or same:
            lines.append(f"Retired {retire_rule(project, same[-1].id)}")
        else:
            lines.append(f"Not retired, since it is no longer there: {meant['text']}")
    for new in picked.get("add", ()):
        lines.append(f"Added {add_rule(project, new['text'], new.get('paths', ()))}")
    return {"lines": lines}
