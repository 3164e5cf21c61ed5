"""The collection as users install it, outside the checkout."""

import shutil
import subprocess
import tarfile

from tests.support import lab
from tests.support.builds import own_like_the_checkout

GIT = ["git", "-c", "safe.directory=*", "-c", "user.name=test", "-c", "user.email=test@example.com"]


def tarball(folder):
    lab.run("ansible-galaxy", "collection", "build", "--output-path", folder)
    (built,) = folder.glob("*.tar.gz")
    with tarfile.open(built) as archive:
        assert [
            name for name in archive.getnames() if name.startswith((".", "lab", "tests")) or "pycache" in name
        ] == []
    return built


def git_url(folder):
    """Of the working tree, which may be ahead of the last commit."""
    names = subprocess.check_output([*GIT, "ls-files", "-coz", "--exclude-standard"], cwd=lab.CHECKOUT, text=True)
    for name in filter(None, names.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(lab.CHECKOUT / name, folder / name, follow_symlinks=False)
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "test"]):
        subprocess.run([*GIT, *command], cwd=folder, check=True)
    return f"git+file://{folder}"


def site_from(source, folder):
    """Installs the collection, and returns a way to run its `site` outside the checkout."""
    work = folder / "work"
    work.mkdir()
    (work / "ansible.cfg").write_text(f"[defaults]\ncollections_path = {folder}/collections\n")
    elsewhere = ["env", f"ANSIBLE_CONFIG={work}/ansible.cfg"]
    lab.run(*elsewhere, "ansible-galaxy", "collection", "install", source(folder / "source"), cwd=work)
    own_like_the_checkout(folder / "collections")
    return lambda: lab.run(*elsewhere, "ansible-playbook", "hami.gpu.site", "-e", "hami_image_registry=", cwd=work)
