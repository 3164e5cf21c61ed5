"""The kernels in kernels.ptx, which the driver compiles for whichever card it has."""

from pathlib import Path

PTX_PATH = Path(__file__).with_suffix(".ptx")
PTX = PTX_PATH.read_bytes()
