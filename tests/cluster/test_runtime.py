import json
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support import lab

pytestmark = pytest.mark.extended

UNDO = {"name": "hami.gpu.runtime", "tasks_from": "undo"}
TRACES = "cat /etc/containerd/config.toml /etc/nvidia-container-runtime/config.toml; find /etc/apt; dpkg -l | grep ^ii"


def test_a_failed_restart_puts_the_file_back_and_spares_the_other_nodes(installed):
    lab.molecule("runtime_rollback")


def serve_the_toolkit_as_packages(node):
    release = lab.run("ssh", node, "sh", stdin=Path(__file__).with_name("package_toolkit.sh").read_text()).output
    with tempfile.TemporaryDirectory() as home:

        def gpg(*arguments, stdin=""):
            command = ["gpg", "--homedir", home, "--batch", "--armor", "--passphrase=", *arguments]
            return subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stdout

        gpg("--quick-generate-key", "lab", "ed25519", "sign")
        lab.run("ssh", node, "cat > /srv/nvidia/gpgkey", stdin=gpg("--export"))
        lab.run("ssh", node, "cd /srv/nvidia/stable/deb/* && cat > InRelease", stdin=gpg("--clearsign", stdin=release))


def test_one_run_installs_the_toolkit_and_makes_it_a_strict_default_and_both_can_be_undone(fresh):
    node = "worker-1"
    serve_the_toolkit_as_packages(node)
    before = lab.ssh(node, TRACES)
    wishes = {
        "hami_toolkit_install": True,
        "hami_toolkit_repository": "file:///srv/nvidia",
        "hami_runtime_default": True,
    }

    first = lab.playbook("site", **wishes)
    assert first.says(f"install the NVIDIA Container Toolkit on {node}"), first.output
    assert first.says("Smoke Job on worker-1, worker-2: Test PASSED"), first.output
    assert 'default_runtime_name = "nvidia"' in lab.ssh(node, "containerd config dump")
    assert "when-unprivileged = false" in lab.ssh(node, "cat /etc/nvidia-container-runtime/config.toml")
    second = lab.playbook("site", **wishes)
    assert (second.status, second.changes) == (0, 0), second.output

    record = json.loads(lab.get("configmap", "hami-site-record", "-n", "hami-system")["data"]["record.json"])
    entries = {"__hami_undo": [entry for entry in record["changes"] if entry.get("node") == node]}
    lab.run("ansible", node, "--become", "-m", "include_role", "-a", json.dumps(UNDO), "-e", json.dumps(entries))
    assert lab.ssh(node, TRACES) == before
