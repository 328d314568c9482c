"""Finds the criteria that are plainly commands, which an import offers as checks."""

import re
import shlex

from task_shepherd.plan.importers.prose import RUNNERS

_SAID = re.compile(
    r"(?:[Rr]un:? )?(?:`(?P<quoted>[^`\n]+)`|(?P<bare>[^`\n]+?))"
    r"(?: (?:still |should |must )?(?:pass(?:es)?|succeeds?|is (?:green|clean)"
    r"|(?:exits?|returns?)(?: with)?(?: code| status)? (?:0|zero)))?"
)
_PROGRAM = re.compile(
    rf"(?:cd [\w.]\S* && )?(?:\w+=\S+ )*(?:{RUNNERS}|test|grep|sh|\./[\w./-]+)(?: |$)"
)
# Words of a sentence, as in "make sure it builds"; commands that install or do not end; and pipes,
# which hide an exit code.
_NO_CHECK = re.compile(
    r"the|an?|and|or|is|are|it|to|that|with|without|no|sure|all|in|on|for|of|when|should|must|has"
    r"|(?:show|return|print|work|fail|output|report|produce|complete|run|build|compile|exist)s"
    r"|pass(?:es)?|succeeds|dev|start|serve|watch|--watch|up|install|<.+>|\|\|?|[\u2013\u2014→-]|\(.*"
)
# These programs are English verbs too.
_SENTENCE = re.compile(
    r"(?:make|just|test|bundle|mix) [a-z]+ [a-z]|go (?!test|build|vet|run|mod|fmt)|test [a-z]"
)
_LONGEST = 500


def command_in(criterion: str) -> str:
    """The command, if the criterion is one and says no more than that it passes."""
    sentence = re.sub(r"(?<=[\w`])\.$", "", criterion.strip())
    if len(sentence) > _LONGEST or not (said := _SAID.fullmatch(sentence)):
        return ""
    command = said["quoted"] or said["bare"]
    is_bare = said["bare"] == sentence and not command.startswith(("bundle exec", "mix test"))
    if not _PROGRAM.match(command) or (is_bare and _SENTENCE.match(command)):
        return ""
    try:
        return "" if any(map(_NO_CHECK.fullmatch, shlex.split(command, posix=False))) else command
    except ValueError:
        return ""
