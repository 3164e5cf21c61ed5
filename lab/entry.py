"""The start that lab/up, lab/down and lab/run share."""

import importlib
import os
import sys
from pathlib import Path

from lab.errors import LabError
from lab.layout import CACHE, VENV


def launch(module: str, *, needs_venv: bool = False) -> None:
    """Run the module's main() as root."""
    try:
        if os.geteuid() != 0:
            _rerun_through_sudo()
        if needs_venv and Path(sys.prefix).resolve() != VENV.resolve():
            _rerun_in_venv()
        importlib.import_module(module).main()
    except (LabError, OSError) as error:
        sys.exit(f"lab/{Path(sys.argv[0]).name}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _rerun_through_sudo() -> None:
    settings = [
        f"PATH={os.environ['PATH']}:/usr/sbin:/sbin",
        f"PYTHONPYCACHEPREFIX={CACHE}/bytecode",  # or root's files would land in the user's checkout
    ]
    try:
        os.execvp("sudo", ["sudo", "--preserve-env", "--set-home", "env", *settings, sys.executable, *sys.argv])
    except FileNotFoundError:
        raise LabError("the lab needs root, and sudo is not installed. Run this as root.") from None


def _rerun_in_venv() -> None:
    python = VENV / "bin/python"
    if not (python.exists() and (VENV / "pyvenv.cfg").exists()):
        raise LabError(f"{VENV} is missing. `make demo` installs it and starts the lab.")
    os.execv(python, [str(python), *sys.argv])
