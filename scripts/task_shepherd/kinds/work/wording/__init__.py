from task_shepherd.wording import Wording

say = Wording(__file__)
