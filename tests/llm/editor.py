"""Stands in for a person's editor: makes the next replacement of a list, and fails if none is left."""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    edits, draft = map(Path, sys.argv[1:])
    (old, new), *rest = json.loads(edits.read_text())
    edits.write_text(json.dumps(rest))
    draft.write_text(draft.read_text().replace(old, new))
