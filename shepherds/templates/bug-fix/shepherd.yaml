# A bug fix that starts from a failing test. Adapt the paths if your tests lie elsewhere.
x-values:
  goal: Fix the bug, and keep it fixed
  task: |
    Steps that show it:
    What happens:
    What should happen:
  check: pytest -q
goal: "{goal}"
context: "{task}"
prove: true                      # also run the checks before each step, and at the end

segments:
  - id: reproduce
    title: Show the bug in a test
    instructions: |
      Beside the project's other tests, write the smallest one that fails because of this bug.
      Assert the right behaviour, through the public interface. Do not fix anything yet.
      If you cannot reproduce the bug, close this step as blocked and say what you tried.
    write: [tests/, test/, __tests__/, spec/, "test_*.py", "*_test.*", "*.test.*", "*.spec.*"]
    checks:
      - run: "{check-fails}"
        this_step_only: true

  - id: fix
    title: Fix the cause
    instructions: |
      Find out why the new test fails, and mend the cause, not the symptom.
      Look for the same mistake elsewhere. Name the cause in your note.
    protect:
      [tests/, test/, __tests__/, spec/, "test_*.py", "*_test.*", "*.test.*", "*.spec.*",
       conftest.py, pytest.ini, pyproject.toml, setup.cfg, tox.ini]
    checks: ["{check}"]
    on_error:
      retries: 3
      hint: Read the failure before you change anything. If the test is wrong, say so as blocked.

  - id: neighbours
    title: Test the neighbouring cases
    instructions: |
      Add tests for other inputs that the same cause would have broken, and mend what they find.
    checks: ["{check}"]
    criteria:
      - No existing test is removed, skipped or weakened.
