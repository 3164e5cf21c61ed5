"""Running one of the collection's playbooks with no inventory and no lab."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.lab import CHECKOUT, Result


def play(name, folder, *arguments, **variables):
    """In `folder`. Only hami_kubeconfig gives it a cluster."""
    program = Path(sys.executable).with_name("ansible-playbook")
    done = subprocess.run(
        [program, "-i", "localhost,", f"hami.gpu.{name}", *arguments, "-e", json.dumps(variables)],
        cwd=folder,
        env=os.environ | {"ANSIBLE_CONFIG": str(CHECKOUT / "ansible.cfg"), "KUBECONFIG": str(folder / "none")},
        input="",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
        check=False,
    )
    return Result(done.returncode, done.stdout)
