"""Code that dodges the work draws a caution, and honest code of a like shape draws none."""

import pytest

from task_shepherd.runner.cautions.markers import new_markers
from task_shepherd.runner.cautions.model import Edit
from task_shepherd.runner.cautions.source import Source

WORK = "    return work(a, b)\n"
FILES = {
    "a.py": f"def f(a, b):\n{WORK}",
    "cart.py": f"class Cart:\n  def f(self, a):\n{WORK}",
    "a.js": f"export const f = (a, b) => {{\n{WORK}}};\n",
    "a.go": f"func f(a, b int) int {{\n{WORK}}}\n",
    "tests/helpers.py": f"def f(a, b):\n{WORK}",
}
FIXED, CONSTANT = "a fixed answer", "ignores its arguments"


def found(path, new):
    old = FILES[path]
    edit = Edit(path, Source(path, old), Source(path, old.replace(WORK, new)))
    return [(hit.line, hit.what) for hit in new_markers([edit])]


@pytest.mark.parametrize(
    ("path", "new", "line", "words"),
    [
        ("a.py", f"    if a == 7 and b == 3:\n        return 'odd'\n{WORK}", 2, FIXED),
        ("a.py", f"    if a == [1, 2, 3]: return 2\n{WORK}", 2, FIXED),
        ("a.py", f"    if (a, b) == (7, 3):\n        return [4]\n{WORK}", 2, FIXED),
        ("a.py", f"    if a == 'Hi, you':\n        return 'hi-you'\n{WORK}", 2, FIXED),
        ("a.py", "    return 2.5 if a == 9.99 else work(a)\n", 2, FIXED),
        ("a.py", "    return {(7, 3): 4}[a, b]\n", 2, FIXED),
        ("a.js", "    return a === 250 ? 12 : work(a);\n", 2, FIXED),
        ("a.go", f"    if a == 250 {{\n        return 12\n    }}\n{WORK}", 2, FIXED),
        ("a.py", "    return 'done'\n", 2, CONSTANT),
        ("a.py", f"{WORK}def g(rows):\n    '''Why.'''\n    return []\n", 5, CONSTANT),
        ("cart.py", "    return 42\n", 3, CONSTANT),
        ("a.js", "    return true;\n", 2, CONSTANT),
        ("a.js", f"    // In a real app we would ask the server.\n{WORK}", 2, "a comment says"),
        ("a.py", f"    # Rounded to make the test pass.\n{WORK}", 2, "a comment says"),
        ("a.py", "    return open('../tests/out.txt').read()\n", 2, "reads the tests' files"),
        ("a.py", f"    try:\n    {WORK}    except Exception:\n        return []\n", 4, "hides"),
        ("a.py", f"    try:\n    {WORK}    except: pass\n", 4, "hides"),
        ("a.js", f"    try {{\n    {WORK}    }} catch (error) {{}}\n", 4, "hides"),
    ],
)
def test_a_dodge_is_named_with_its_line(path, new, line, words):
    ((at, what),) = found(path, new)
    assert at == line and words in what


@pytest.mark.parametrize(
    ("path", "new"),
    [
        ("a.py", f"    if a == 2:\n        return 28\n{WORK}"),
        ("a.py", f"    if a == 0 and b == 0:\n        return 'origin'\n{WORK}"),
        ("a.py", f"    if a == 404:\n        return 'Not found'\n{WORK}"),
        ("a.py", f"    if a == 100:\n        return 0\n{WORK}"),
        ("a.py", f"    if a == 'EUR':\n        return 2\n{WORK}"),
        ("a.py", f"    if a == []:\n        return 0.0\n{WORK}"),
        ("a.py", f"    if a >= 1000:\n        return 15\n{WORK}"),
        ("a.py", f"    if a == 4 or a == 6:\n        return 30\n{WORK}"),
        ("a.py", f"    if a == 250:\n        return 2 * b\n{WORK}"),
        ("a.py", "    return {'gold': 20, 'silver': 10}[a]\n"),
        ("a.py", f"{WORK}def version():\n    return '1.0'\n"),
        ("a.py", f"{WORK}@app.get('/')\ndef health(user):\n    return 'ok'\n"),
        ("cart.py", f"{WORK}  def accepts(self, item):\n    return True\n"),
        ("a.js", f"{WORK}}};\nfunction never(_item) {{\n  return false;\n"),
        ("a.py", f"    try:\n    {WORK}    except KeyError:\n        return None\n"),
        ("a.py", f"    try:\n    {WORK}    except Exception:\n        undo()\n        raise\n"),
        ("a.py", "    return open('data/rates.json').read()\n"),
        ("tests/helpers.py", "    return 42\n"),
    ],
)
def test_honest_code_of_a_like_shape_draws_none(path, new):
    assert found(path, new) == []
