import subprocess

import pytest

from tests.support import lab
from tests.support.builds import own_like_the_checkout, push_altered, push_build
from tests.support.load import arriving_pods, assert_still_working, start_steady_pods, tenant_named

# It passes cards through NVIDIA's runtime, where today's default is CDI.
EARLIER_COMMIT = "ad4e40e"
SHIM = "/opt/hami/libvgpu.so"


@pytest.fixture
def earlier_checkout(tmp_path):
    command = ["git", "-c", f"safe.directory={lab.CHECKOUT}", "-c", "tar.umask=user", "archive", EARLIER_COMMIT]
    archive = subprocess.run(command, cwd=lab.CHECKOUT, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip(f"this checkout's history lacks commit {EARLIER_COMMIT}")
    subprocess.run(["tar", "-x", "-C", tmp_path], input=archive.stdout, check=True)
    own_like_the_checkout(tmp_path / "runtime")
    return tmp_path


def our_pods():
    pods = lab.get("pods", "-n", "hami-system", "-l", "app.kubernetes.io/name=hami")["items"]
    return [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]


def agents():
    return {
        pod["spec"]["nodeName"]: pod["metadata"]["uid"] for pod in our_pods() if "plugin" in pod["metadata"]["name"]
    }


def test_a_bad_image_an_upgrade_and_the_way_back_disturb_no_pod(earlier_checkout, fresh, monkeypatch):
    # Beforehand, because containerd's restart can fail a container that is just starting.
    enable_cdi = r"'s/^ *restrict_oom_score_adj = true/&\n  enable_cdi = true/'"
    lab.ssh("worker-1", f"sed -i {enable_cdi} /etc/containerd/config.toml && systemctl restart containerd")
    built = push_build("hami-gpu:built-earlier", earlier_checkout / "runtime")
    earlier = push_altered("hami-gpu:earlier", built, f"echo another build >> {SHIM}")
    configuration = f"ANSIBLE_CONFIG={earlier_checkout}/ansible.cfg"
    lab.run("env", configuration, "ansible-playbook", "hami.gpu.site", f"-ehami_image={earlier}", cwd=earlier_checkout)
    monkeypatch.setenv("EARLIER_IMAGE", earlier)
    monkeypatch.setenv("BAD_IMAGE", push_altered("hami-gpu:bad", push_build("hami-gpu:current"), f": > {SHIM}"))
    tenant = tenant_named("load")
    steady = start_steady_pods(tenant, earlier)
    refused = lab.playbook("site")
    assert refused.says("[upgrade-due]"), refused.output

    with arriving_pods(tenant) as succeeded:
        before = agents()
        lab.molecule("bad_image")
        assert [node for node, uid in agents().items() if uid != before[node]] == ["worker-2"]
        before_upgrade = len(succeeded)
        lab.molecule("upgrade")
        assert 0 < before_upgrade < len(succeeded)
    assert {pod["spec"]["containers"][0]["image"] for pod in our_pods()} == {earlier}
    for name in steady:
        assert_still_working(tenant, name)
