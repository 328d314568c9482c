import json
from pathlib import Path

import data
import model

accuracy = data.accuracy_of(model.build())
Path("out/metrics.json").write_text(json.dumps({"accuracy": accuracy}))
print(f"Accuracy on the test rows: {accuracy}")
