# A small, real scikit-learn pipeline that leads through a retry and a block.
# `shepherd selftest` plays it with a script; `shepherd next selftest` lets an agent try.
goal: Predict whose diabetes will progress faster than the median, and report how well that works
context: |
  The data set ships with scikit-learn. Run Python as `sh python.sh FILE`: the first time, that
  installs scikit-learn in an environment of its own, which can take a minute.
workdir: .
protect: [/target.json, /check.py, /python.sh, /data.py]

segments:
  - id: load
    title: Load the data
    instructions: |
      Run `sh python.sh data.py`. It records the size of the data set in out/data.json.
    write: [/out/data.json]
    checks: [sh python.sh check.py load]

  - id: split
    title: Hold out a test set
    instructions: |
      Run `sh python.sh split.py`. It writes the training and test rows to out/split.json.
      Then close this step. Change split.py only if the check finds fault with it.
    write: [/split.py, /out/split.json]
    checks: [sh python.sh check.py split]
    on_error:
      retries: 2
      hint: Look at how split.py slices the shuffled rows. Mend it and run it again.

  - id: train
    title: Reach the accuracy target
    instructions: |
      Run `sh python.sh train.py`. It fits the model in model.py and writes its accuracy on the
      test rows to out/metrics.json. That must reach the target in target.json.
      You may try a few changes to the model. The target is the user's: if it is out of reach,
      close this step as blocked and say what the model achieves.
    write: [/model.py, /out/metrics.json]
    checks: [sh python.sh check.py train]

  - id: report
    title: Report the result
    instructions: |
      Write REPORT.md: a few lines that give the accuracy exactly as it is in out/metrics.json.
    write: [/REPORT.md]
    checks: [sh python.sh check.py report]
