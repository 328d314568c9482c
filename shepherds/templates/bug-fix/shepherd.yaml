# A bug fix that starts from a failing test. Describe the bug, and adapt the paths and `pytest`.
goal: Fix the bug, and keep it fixed
context: |
  Steps that show it:
  What happens:
  What should happen:
prove: true                      # also run the checks before each step, and at the end

segments:
  - id: reproduce
    title: Show the bug in a test
    instructions: |
      Write tests/test_regression.py with the smallest test that fails because of this bug.
      Assert the right behaviour, through the public interface. Do not fix anything yet.
      If you cannot reproduce the bug, close this step as blocked and say what you tried.
    write: [/tests/test_regression.py]
    checks:
      # pytest exits 1 for a failed test, and otherwise for one that is missing or cannot load.
      - run: |
          status=0
          pytest -q tests/test_regression.py || status=$?
          test "$status" -eq 1
        this_step_only: true

  - id: fix
    title: Fix the cause
    instructions: |
      Find out why tests/test_regression.py fails, and mend the cause, not the symptom.
      Look for the same mistake elsewhere. Name the cause in your note.
    protect: [/tests/**, conftest.py, pytest.ini, pyproject.toml, setup.cfg, tox.ini]
    checks:
      - pytest -q tests/test_regression.py
      - pytest -q
    on_error:
      retries: 3
      hint: Read the failure before you change anything. If the test is wrong, say so as blocked.

  - id: neighbours
    title: Test the neighbouring cases
    instructions: |
      Add tests for other inputs that the same cause would have broken, and mend what they find.
    protect: [/tests/test_regression.py]
    checks: [pytest -q]
    criteria:
      - No existing test is removed, skipped or weakened.
