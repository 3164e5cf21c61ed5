"""The wheels that an image build installs, served inside the lab because it has no route out."""

import shutil
import sys
from pathlib import Path

from lab.cache import cached, digest
from lab.commands import run
from lab.layout import CHECKOUT, CONTROL_PLANE

REQUIREMENTS = (CHECKOUT / "runtime/requirements.txt", CHECKOUT / "runtime/shim/requirements.txt")
SERVED = CONTROL_PLANE.root / "srv/wheels"


def download() -> Path:
    def build(folder: Path) -> None:
        for requirements in REQUIREMENTS:
            run(
                *(sys.executable, "-m", "pip", "download", "--python-version=3.13", "--only-binary=:all:"),
                *("--dest", folder, "--requirement", requirements),
            )

    return cached("wheels", digest(*REQUIREMENTS), build)


def publish() -> None:
    """Add the wheels that the lab does not serve yet."""
    SERVED.mkdir(exist_ok=True)
    draft = SERVED.with_name("wheel.unfinished")
    for wheel in download().iterdir():
        if not (SERVED / wheel.name).exists():
            shutil.copy(wheel, draft)
            draft.rename(SERVED / wheel.name)
