"""The collection's own files, in a checkout and once installed."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ROLES = ROOT / "roles"
RUNTIME = ROOT / "runtime"
CHART = RUNTIME / "chart"
