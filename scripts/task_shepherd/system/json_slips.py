"""Saying why a text is not JSON, in terms of what was typed."""

import json
import re


def json_slip(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not error.doc.strip():
        return "it is empty"
    if rest.startswith("```"):
        return "a Markdown code fence"
    if rest.startswith(("//", "/*", "#")):
        return "a comment"
    # Python 3.13 points at the comma, and earlier ones at the bracket.
    if re.match(r",\s*[\]}]", before[-1:] + rest) or re.match(r",\s*[\]}]", rest):
        return "a comma before a closing bracket"
    return error.msg
