import shutil
import subprocess
import tarfile

import pytest

from tests.support import lab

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


@pytest.mark.parametrize(
    ("source", "arguments", "delivery"),
    [(tarball, ["-e", "hami_image_registry="], "load it onto worker-1, worker-2"), (git_url, [], "build and push")],
    ids=["tarball, no registry", "git, registry"],
)
def test_site_runs_from_an_installed_collection(fresh, tmp_path, source, arguments, delivery):
    work = tmp_path / "work"
    work.mkdir()
    (work / "ansible.cfg").write_text(f"[defaults]\ncollections_path = {tmp_path}/collections\n")
    elsewhere = ["env", f"ANSIBLE_CONFIG={work}/ansible.cfg"]
    lab.run(*elsewhere, "ansible-galaxy", "collection", "install", source(tmp_path / "source"), cwd=work)
    first, second = (lab.run(*elsewhere, "ansible-playbook", "hami.gpu.site", *arguments, cwd=work) for _ in range(2))
    assert first.says(delivery)
    assert first.says("Smoke Job on worker-1, worker-2: Test PASSED")
    assert second.changes == 0, second.output
