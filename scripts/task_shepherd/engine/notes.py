"""The limits on notes, which every later brief carries."""

from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput

MOST_NOTES = 20
MOST_CHARACTERS = 500


def check_room(state: State, text: str) -> None:
    if not text.strip():
        raise BadInput("A note needs some text.")
    if len(text) > MOST_CHARACTERS:
        raise BadInput(
            f"Every later brief carries a note, so its limit is {MOST_CHARACTERS} characters, "
            f"and this one has {len(text)}. Shorten it, or point to a file."
        )
    if len(state.notes) >= MOST_NOTES:
        raise BadInput(
            f"The plan has its limit of {MOST_NOTES} notes. "
            "The user can drop one with `shepherd note PLAN --drop ID`."
        )
