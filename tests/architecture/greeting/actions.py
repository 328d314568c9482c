from task_shepherd.runner.actions import ActionContext, performs

from .model import WRITE, WriteArgs, Written


def write(context: ActionContext, args: WriteArgs) -> Written:
    return {"letters": (context.workdir() / args["file"]).write_text(args["text"])}


ACTIONS = dict([performs(WRITE, write)])
