# A refactoring in which packages move to a new interface side by side: `shepherd run --jobs 2`.
# Adapt the paths, and copy a middle segment for each package.
x-values:
  task: "How the two interfaces differ:"
  old: old_api
  new: new_api
  check: pytest -q
goal: Move every caller from {old} to {new}
context: |
  Behaviour must not change.
  {task}
protect: [/tests/**]
checks: ["{check}"]
prove: true                      # also run the checks before each step, and at the end

segments:
  - id: add-new
    title: Add the new interface beside the old
    instructions: Add {new} to src/core. Leave {old} working.
    write: [/src/core/**]
    checks: ["grep -rqwI -e {new} src/core"]

  # These two share no files, so each gets a worktree and is merged when its checks pass.
  - id: move-web
    role: delegated-executor
    needs: [add-new]
    instructions: Move src/web from {old} to {new}.
    write: [/src/web/**]
    checks: [test -d src/web, "! grep -rnwI -e {old} src/web"]

  - id: move-jobs
    role: delegated-executor
    needs: [add-new]
    instructions: Move src/jobs from {old} to {new}.
    write: [/src/jobs/**]
    checks: [test -d src/jobs, "! grep -rnwI -e {old} src/jobs"]

  - id: remove-old
    title: Remove the old interface
    needs: [move-web, move-jobs]
    instructions: Delete {old}, and whatever only it used.
    write: [/src/core/**]
    checks: ["! grep -rnwI -e {old} src"]

  # A new agent judges the whole change, and a finding goes back to the segment that wrote the file.
  - id: review
    role: reviewer
    instructions: Look for callers whose behaviour has changed.
    criteria: [Every moved call does what it did before.]
