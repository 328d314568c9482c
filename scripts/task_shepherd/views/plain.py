"""Other people's text, made safe to print."""

import re

_ESCAPE_SEQUENCE = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def plain(text: str) -> str:
    """Without escape sequences, control characters and direction overrides."""
    # A progress bar parts its states with carriage returns.
    spaced = re.sub(r"(?<=[^\s])\r+(?=[^\s])", " ", text)
    return re.sub(f"{_ESCAPE_SEQUENCE}|{_CONTROL}", "", spaced)
