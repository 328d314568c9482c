"""Ten measurements of each patient, and whether the disease progressed faster than the median."""

import json
from pathlib import Path

import numpy as np
from sklearn.datasets import load_diabetes


def load():
    features, progression = load_diabetes(return_X_y=True)
    return features, progression > np.median(progression)


def accuracy_of(model):
    """Fits the model on the training rows and scores it on the test rows."""
    features, labels = load()
    rows = json.loads(Path("out/split.json").read_text())
    model.fit(features[rows["train"]], labels[rows["train"]])
    right = model.predict(features[rows["test"]]) == labels[rows["test"]]
    return round(float(right.mean()), 3)


if __name__ == "__main__":
    patients, measurements = load()[0].shape
    Path("out").mkdir(exist_ok=True)
    Path("out/data.json").write_text(json.dumps({"rows": patients, "features": measurements}))
    print(f"{patients} patients, {measurements} measurements each")
