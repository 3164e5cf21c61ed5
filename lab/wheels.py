"""The wheels that an image build installs, served inside the lab because it has no route out."""

import platform
import shutil
import sys
from pathlib import Path

from lab.cache import cached, digest
from lab.commands import run
from lab.layout import CHECKOUT, CONTROL_PLANE

REQUIREMENTS = (CHECKOUT / "runtime/requirements.txt", CHECKOUT / "runtime/shim/requirements.txt")
# Left to itself, pip would choose for this machine's glibc, and might take a wheel that the Containerfile refuses.
MANYLINUX_TAGS = ("_2_28", "2014", *(f"_2_{minor}" for minor in range(27, 4, -1)))
SERVED = CONTROL_PLANE.root / "srv/wheels"


def download() -> Path:
    platforms = [f"--platform=manylinux{tag}_{platform.machine()}" for tag in MANYLINUX_TAGS]
    options = ("--python-version=3.13", "--only-binary=:all:", *platforms)

    def build(folder: Path) -> None:
        for requirements in REQUIREMENTS:
            run(sys.executable, "-m", "pip", "download", *options, "--dest", folder, "--requirement", requirements)

    return cached("wheels", digest(*options, *REQUIREMENTS), build)


def publish() -> None:
    """Add the wheels that the lab does not serve yet."""
    SERVED.mkdir(exist_ok=True)
    draft = SERVED.with_name("wheel.unfinished")
    for wheel in download().iterdir():
        if not (SERVED / wheel.name).exists():
            shutil.copy(wheel, draft)
            draft.rename(SERVED / wheel.name)
