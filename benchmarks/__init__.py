"""`make bench`: each measure beside its peer and its target."""

import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
sys.path += [str(REPOSITORY / "runtime"), str(REPOSITORY / "collections")]
