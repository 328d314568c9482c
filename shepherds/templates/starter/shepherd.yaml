# Replace the two segments with your own, then run `shepherd validate` and `shepherd next`.
goal: Write down what this project does
# context: Facts that every segment needs.
# protect: [tests/contract/**]   # no segment may change these
# checks: [ruff check .]         # run for every segment that may write
prove: true                      # also run the checks before each step, and at the end

segments:
  - id: draft
    title: Draft the overview
    instructions: |
      Write OVERVIEW.md: a few sentences on what this project does.
    write: [/OVERVIEW.md]        # all that the segment may change
    checks:                      # the runner runs these; all must pass
      - test -s OVERVIEW.md
    # on_error: {retries: 2, then: block}
    # gate: May I start?         # the user approves before the segment is shown

  - id: proofread
    title: Check it against the code
    instructions: |
      Read OVERVIEW.md beside the code, and mend whatever is untrue.
    write: [/OVERVIEW.md]
    criteria:                    # shown to the agent, never run
      - Every statement matches the code.
