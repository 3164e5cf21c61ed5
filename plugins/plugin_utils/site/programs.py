"""Running Helm and the image tools on the controller."""

import subprocess

from ..errors import SiteError


def run(*command: str, stdin: str = "") -> str:
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, errors="replace", check=False)
    except OSError as error:
        raise SiteError(f"{command[0]} cannot be run on the controller ({error.strerror}). Install it.") from error
    if done.returncode:
        output = (done.stderr or done.stdout).strip().splitlines()
        raise SiteError("\n".join([f"{command[0]} {command[1]} failed:", *output[-25:]]))
    return done.stdout
