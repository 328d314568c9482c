# A refactoring in which packages move to a new interface side by side: `shepherd run --jobs 2`.
# Describe it, adapt the paths and `pytest`, and copy a middle segment for each package.
goal: Move every caller from old_api to new_api
context: |
  Behaviour must not change.
  How the two interfaces differ:
protect: [/tests/**]
checks: [pytest -q]
prove: true                      # also run the checks before each step, and at the end

segments:
  - id: add-new
    title: Add the new interface beside the old
    instructions: Add new_api to src/core. Leave old_api working.
    write: [/src/core/**]
    checks: [grep -rqw --include='*.py' new_api src/core]

  # These two share no files, so each gets a worktree and is merged when its checks pass.
  - id: move-web
    role: delegated-executor
    needs: [add-new]
    instructions: Move src/web from old_api to new_api.
    write: [/src/web/**]
    checks: [test -d src/web, "! grep -rnw --include='*.py' old_api src/web"]

  - id: move-jobs
    role: delegated-executor
    needs: [add-new]
    instructions: Move src/jobs from old_api to new_api.
    write: [/src/jobs/**]
    checks: [test -d src/jobs, "! grep -rnw --include='*.py' old_api src/jobs"]

  - id: remove-old
    title: Remove the old interface
    needs: [move-web, move-jobs]
    instructions: Delete old_api, and whatever only it used.
    write: [/src/core/**]
    checks: ["! grep -rnw --include='*.py' old_api src"]

  # A new agent judges the whole change, and a finding goes back to the segment that wrote the file.
  - id: review
    role: reviewer
    instructions: Look for callers whose behaviour has changed.
    criteria: [Every moved call does what it did before.]
