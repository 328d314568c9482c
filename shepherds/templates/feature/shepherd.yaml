# A feature, from an agreed specification to a review. Describe it, and adapt the paths and `pytest`.
goal: Add the feature
context: |
  Who needs it, and for what:
  What is out of scope:
prove: true                      # also run the checks before each step, and at the end

segments:
  - id: specify
    title: Say what it will do
    instructions: |
      Read the code that the feature touches. Then write docs/feature.md: the interface, an example,
      and what happens on bad input. Put any open question in your note.
    write: [/docs/feature.md]
    checks: [test -s docs/feature.md]

  - id: tests
    title: Write the acceptance tests
    gate: Is docs/feature.md the feature that you want?
    instructions: |
      Write tests/test_feature.py with a test for each statement in docs/feature.md.
      They must fail for now. Import new names inside the tests, so that the file loads.
    write: [/tests/test_feature.py]
    checks:
      - run: |
          status=0
          pytest -q tests/test_feature.py || status=$?
          test "$status" -eq 1
        this_step_only: true

  - id: build
    title: Build it
    role: delegated-executor
    instructions: |
      Make tests/test_feature.py pass, in the style of the code around you.
      Mention the feature in the README.
    protect: [/docs/feature.md, /tests/test_feature.py, conftest.py]
    checks: [pytest -q]
    on_error: {retries: 3}

  - id: review
    title: Review it against the specification
    role: reviewer
    instructions: Judge the new code against docs/feature.md.
    criteria:
      - Every statement in docs/feature.md holds.
      - Nothing outside the feature has changed.
