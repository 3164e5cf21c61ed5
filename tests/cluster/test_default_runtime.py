from tests.support import lab
from tests.support.objects import container

SEES_ALL = {"env": [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"}]}


def test_a_default_nvidia_runtime_is_reported_while_a_pod_relies_on_it_and_then_made_strict(fresh):
    config = lab.ssh("worker-1", "cat /etc/containerd/config.toml")
    config = config.replace("SystemdCgroup =", 'BinaryName = "/usr/bin/nvidia-container-runtime"\nSystemdCgroup =')
    lab.run("ssh", "worker-1", "cat > /etc/containerd/config.toml && systemctl restart containerd", stdin=config)
    tenant = lab.Tenant("default")

    def sees_cards(name):
        item = lab.manifest(name, container(extra=SEES_ALL), nodeName="worker-1")
        lab.eventually(lambda: tenant.create(item).status == 0)
        lab.eventually(lambda: name in tenant.pods("Running"))
        return "nvidia0" in tenant.execute(name, "ls", "/dev")

    assert sees_cards("relies")
    assert lab.playbook("site", "--check").says("pods such as default/relies rely on that")
    tenant.kubectl("delete", "pod", "relies")
    lab.eventually(lambda: not lab.playbook("site", "--check").says("Exposed"))
    first, second = lab.playbook("site"), lab.playbook("site")
    assert first.says("CDI and restart it on worker-1"), first.output
    assert first.says("Smoke Job on worker-1, worker-2: Test PASSED"), first.output
    assert (second.status, second.changes) == (0, 0), second.output
    assert not sees_cards("afterwards")
