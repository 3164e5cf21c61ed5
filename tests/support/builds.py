"""Images for the lab's registry that no playbook would build."""

import subprocess
import tempfile
from pathlib import Path

from tests.support import lab


def own_like_the_checkout(folder):
    """buildah's cache tells files apart by their owner, and these tests run as root."""
    subprocess.run(["chown", "--recursive", f"--reference={lab.CHECKOUT / 'runtime'}", folder], check=True)


def push_build(name, folder=lab.CHECKOUT / "runtime"):
    """Returns the image's reference."""
    script = (
        'image=$HAMI_LAB_REGISTRY/$0; buildah build --layers --quiet --tag "$image" '
        '--build-arg "BASE=$HAMI_LAB_BASE_IMAGE" "$1" >&2 && buildah push --quiet "$image" && echo "$image"'
    )
    return lab.run("sh", "-c", script, name, folder).output.split()[-1]


def push_altered(name, image, command):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Containerfile").write_text(f"FROM {image}\nUSER 0\nRUN {command}\nUSER 65532:65532\n")
        return push_build(name, folder)
