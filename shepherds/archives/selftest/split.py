"""Shuffles the rows, and keeps a quarter of them for the test."""

import json
import random
from pathlib import Path

count = json.loads(Path("out/data.json").read_text())["rows"]
rows = random.Random(0).sample(range(count), count)
cut = count * 3 // 4
split = {"train": rows[:cut], "test": rows[-cut:]}
Path("out/split.json").write_text(json.dumps(split))
print("Wrote out/split.json")
