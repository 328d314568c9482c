# A feature, from an agreed specification to a review. Adapt the paths if your tests lie elsewhere.
x-values:
  goal: Add the feature
  task: |
    Who needs it, and for what:
    What is out of scope:
  spec: docs/feature.md
  check: pytest -q
goal: "{goal}"
context: "{task}"
prove: true                      # also run the checks before each step, and at the end

segments:
  - id: specify
    title: Say what it will do
    instructions: |
      Read the code that the feature touches. Then write {spec}: the interface, an example,
      and what happens on bad input. Put any open question in your note.
    write: ["/{spec}"]
    checks: ["test -s {spec}"]

  - id: tests
    title: Write the acceptance tests
    gate: Is {spec} the feature that you want?
    instructions: |
      Beside the project's other tests, write one for each statement in {spec}.
      They must fail for now. Import new names inside the tests, so that the file loads.
    write: [tests/, test/, __tests__/, spec/, "test_*.py", "*_test.*", "*.test.*", "*.spec.*"]
    checks:
      - run: "{check-fails}"
        this_step_only: true

  - id: build
    title: Build it
    role: delegated-executor
    instructions: |
      Make the new tests pass, in the style of the code around you.
      Mention the feature in the README.
    protect:
      [tests/, test/, __tests__/, spec/, "test_*.py", "*_test.*", "*.test.*", "*.spec.*",
       conftest.py, "/{spec}"]
    checks: ["{check}"]
    on_error: {retries: 3}

  - id: review
    title: Review it against the specification
    role: reviewer
    instructions: Judge the new code against {spec}.
    criteria:
      - Every statement in {spec} holds.
      - Nothing outside the feature has changed.
